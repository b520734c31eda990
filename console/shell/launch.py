"""Opens the console: live, on a recording, on a tap, or as the tour."""

import argparse
import asyncio
import gc
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from console.errors import QuarterdeckError, UsageError
from console.headless.parser import OPTION
from console.platforms import native
from console.settings import Settings, default_options, load_palette, load_settings
from console.systems import SYSTEMS
from widgets.safe import safe_lines

if TYPE_CHECKING:
    from console.shell.app import Quarterdeck, StartupTask
    from console.shell.state import Mode

DEMO_SEED = 1
_MODES: dict[str, "Mode"] = {"replay": "replay", "diff": "replay", "tap": "tap"}
# Textual reads keys and writes the screen in threads. A thread gets its turn only if the loop
# holds the interpreter for this long at a stretch, so it must be less than any slice of work.
THREAD_SWITCH_SECONDS = 0.0002
RETURN_MEMORY_SECONDS = 45
NO_TERMINAL = """\
the console needs a terminal, and this is not one. Without a screen, use the headless commands:
  quarterdeck zappy send, playerbots send, mythril run, mahjong auto, replay FILE --json
See quarterdeck --help."""


def read_settings(args: argparse.Namespace) -> Settings:
    flags = {
        name.removeprefix(OPTION): value
        for name, value in vars(args).items()
        if name.startswith(OPTION)
    }
    settings = load_settings(args.config, args.profile, flags)
    settings.seed, settings.timeout, settings.password = args.seed, args.timeout, args.password
    if args.theme:
        is_file = args.theme.lower().endswith(".toml")
        settings.theme = str(Path(args.theme).absolute()) if is_file else args.theme
    if args.screen == "demo":
        # The tour gives orders, so it never runs on the servers of a profile.
        settings.options, settings.inherited = default_options(), {}
        settings.seed = DEMO_SEED if args.seed is None else args.seed
    if settings.keys:
        from console.shell.remaps import check_remaps

        check_remaps(settings)
    return settings


def build(
    args: argparse.Namespace, settings: Settings, stack: ExitStack, *first_tasks: "StartupTask"
) -> "Quarterdeck":
    """The console for these arguments. What must be closed after it goes on `stack`."""
    from console.shell.app import Quarterdeck
    from console.shell.state import SharedState

    palette = load_palette(settings.theme, settings.path.parent)
    mode = _MODES.get(args.screen, "live")
    shared = SharedState(settings, mode)
    startup_tasks = list(first_tasks)
    tab = next(iter(SYSTEMS))
    if args.screen == "demo":
        startup_tasks.append(partial(Quarterdeck.lead_tour, stepwise=args.step))
    elif mode != "live":
        from console.inspector.startup import prepare_diff, prepare_replay, prepare_tap

        prepare = {"replay": prepare_replay, "diff": prepare_diff, "tap": prepare_tap}[args.screen]
        startup_tasks += prepare(args, shared, stack)
        tab = args.system if mode == "tap" else "wire"
    app = Quarterdeck(shared, palette, args.tab or tab, *startup_tasks)
    if mode != "replay" and (args.record or settings.record):
        _record(app, args.record, stack)
    return app


def _record(app: "Quarterdeck", path: Path | None, stack: ExitStack) -> None:
    from console.recording.recorder import Recorder, RecordingFile
    from console.recording.rotation import RotatingFiles

    def warn(text: str) -> None:
        app.call_later(app.show_notice, f"{text}. The games go on.", "warn")

    limit = app.shared.settings.record_limit_mb * 2**20
    if path:
        recorder = Recorder(app.shared.journal, RecordingFile(path), warn)
    else:
        parts = RotatingFiles(limit, app.shared.live.state_notes)
        app.shared.journal.subscribe(parts.plan)
        recorder = Recorder(app.shared.journal, parts, warn)
    app.shared.recorder = recorder
    stack.callback(recorder.close)


def open_console(args: argparse.Namespace) -> int:
    # Start-up only makes objects that stay, so collecting during it is wasted time.
    gc.disable()
    native.prepare_sockets()
    settings = read_settings(args)
    if args.export:
        gc.enable()
        return _export(args, settings)
    with ExitStack() as stack:
        if not (native.is_terminal(sys.stdin) and native.is_terminal(sys.stdout)):
            if args.screen == "replay" and args.file:
                from console.recording.reader import Reader

                Reader(args.file).close()
            raise UsageError(NO_TERMINAL)
        app = build(args, settings, stack, _start_freeing_memory)
        gc.freeze()
        sys.setswitchinterval(THREAD_SWITCH_SECONDS)
        failure = asyncio.run(_run_until_signal(app))
    if failure:
        raise failure
    if args.screen == "diff" and not app.return_code:
        from console.reenact.diff import status_of

        return status_of(app.shared.compared)
    return app.return_code or 0


async def _start_freeing_memory(_: "Quarterdeck") -> None:
    gc.enable()
    _return_memory_regularly()


def _return_memory_regularly() -> None:
    loop = asyncio.get_running_loop()
    loop.run_in_executor(None, native.return_freed_memory)
    loop.call_later(RETURN_MEMORY_SECONDS, _return_memory_regularly)


def _export(args: argparse.Namespace, settings: Settings) -> int:
    from console.sharing import exports

    exports.prepare()
    settings.record, settings.options = False, {**settings.options, "graphics": "blocks"}

    async def run() -> str:
        native.on_exit_signal(asyncio.get_running_loop(), lambda _: app.exit())
        return await exports.export(app, args)

    with ExitStack() as stack:
        app = build(args, settings, stack)
        done = asyncio.run(run())
    for warning in app.shared.recording.reader.warnings if app.shared.recording else ():
        print(f"quarterdeck: warning: {safe_lines(warning)}", file=sys.stderr)
    print(safe_lines(done))
    return 0


async def _run_until_signal(app: "Quarterdeck") -> QuarterdeckError | None:
    """Leave as `quit` does on a signal, so that the terminal is restored."""
    native.on_exit_signal(
        asyncio.get_running_loop(), lambda number: app.exit(return_code=128 + number)
    )
    return await app.run_async()

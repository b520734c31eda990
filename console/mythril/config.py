"""Which game to run and how to reach it: flags, over `ai_config.json`, over the defaults."""

import json
import os
import re
import socket
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from console.errors import UsageError
from console.mythril.options import SCREENSHOT_MODES, TRANSPORTS
from console.mythril.protocol import Fields
from console.platforms import native
from console.processes.child import split_command
from console.shell.commands import nearest
from console.storage import read_text, user_path
from console.tab_options import Options
from console.wire.address import LOOPBACK, Address, parse_address
from console.wire.safe_json import check_depth

FILE_NAME = "ai_config.json"
MAX_FILE_BYTES = 2**20
DEFAULT_PORT = 5555
DEFAULT_PIPE = "mythril_ai"
_KEYS = {"transport": str, "screenshotMode": str, "pipeName": str, "tcpPort": int}
_ADDRESS = re.compile(r"tcp://.*|([\w.\[\]:-]*:)?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Config:
    """Which game to run and how. Making one with a value that cannot work raises `UsageError`."""

    game: str = ""
    """A command, `tcp://HOST:PORT`, `pipe://NAME`, or nothing for the sandbox.

    With the direct transport it is `module:name`, which makes a game when it is called.
    """
    directory: Path | None = None
    transport: str = "stdio"
    screenshot_mode: str = "inline"
    tcp_port: int = 0
    """0 is 5555 for a game, and any free port for the sandbox."""
    pipe_name: str = ""
    start_timeout: float = 30
    seed: int | None = None
    window: bool = False
    """Run the game on a private virtual display, where it gets a real pointer and keys."""

    def __post_init__(self) -> None:
        for name, value, known in (
            ("transport", self.transport, TRANSPORTS),
            ("screenshot mode", self.screenshot_mode, SCREENSHOT_MODES),
        ):
            if value not in known:
                raise UsageError(f"the {name} is one of {', '.join(known)}, not {value!r}")
        if not 0 <= self.tcp_port <= 65535:
            raise UsageError(f"the TCP port is at most 65535, not {self.tcp_port}")
        if self.start_timeout <= 0:
            raise UsageError("the start timeout must be more than 0")
        pipe_path(self.pipe_name)
        if self.game and not self.attach_to:
            split_command(self.game)
        if self.window and not starts_program(self):
            raise UsageError(
                "--window needs the command of a real game to start: "
                "the sandbox has no window, and a game that runs already has its own"
            )

    @property
    def attach_to(self) -> Address | Path | None:
        """Where a game that is already running listens."""
        port = self.tcp_port or DEFAULT_PORT
        if self.game.lower().startswith("pipe://"):
            return pipe_path(self.game[len("pipe://") :] or self.pipe_name)
        if self.game.lower() == "tcp://":
            return Address(LOOPBACK, port)
        return parse_address(self.game, port) if _ADDRESS.fullmatch(self.game) else None


def starts_program(config: Config) -> bool:
    """Whether the game is a program that we start, other than the sandbox."""
    return bool(config.game) and not config.attach_to and config.transport != "direct"


def with_own_address(config: Config) -> Config:
    """A game on a free port or pipe, which its command names as `{port}` or `{pipe}`."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    pipe = f"quarterdeck-{os.getpid()}-{port}"
    game = config.game.replace("{port}", str(port)).replace("{pipe}", pipe)
    return replace(config, game=game, tcp_port=port, pipe_name=pipe)


def game_name(config: Config) -> str:
    """The game's command or address, or `sandbox`."""
    return config.game or "sandbox"


def game_title(config: Config) -> str:
    """The game's name and setting, for a person to read."""
    if not config.game:
        return "the sandbox, a stand-in and not the real game"
    place = f" in {config.directory}" if config.directory and not config.attach_to else ""
    return config.game + place + (", with its window" if config.window else "")


def pipe_path(name: str) -> Path:
    """The pipe that .NET makes for a name. A pipe's whole path stands for itself."""
    if native.is_pipe_path(name) and name.isprintable():
        return Path(name)
    if "/" in name or os.sep in name or not name.isprintable():
        raise UsageError(f"{name!r} is not a pipe's name")
    return native.pipe_path(name or DEFAULT_PIPE)


def load_config(game: str, options: Options, seed: int | None) -> Config:
    """The configuration for the values of `options.LAUNCH`. It reads a file, so it blocks."""
    directory = user_path(options["game-dir"]) if options["game-dir"] else None
    if directory and not directory.is_dir():
        raise UsageError(f"the game's directory, {directory}, is not a folder")
    usual = (folder / FILE_NAME for folder in (Path(), directory) if folder)
    named = options["ai-config"]
    path = user_path(named) if named else next(filter(Path.exists, usual), None)
    saved = _read_file(path) if path else Config()
    return Config(
        game.strip(),
        directory,
        options["transport"] or saved.transport,
        options["screenshot-mode"] or saved.screenshot_mode,
        options["tcp-port"] or saved.tcp_port,
        options["pipe-name"] or saved.pipe_name,
        options["start-timeout"],
        seed,
        options["window"],
    )


def _read_file(path: Path) -> Config:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        check_depth(text.encode())
        fields = Fields(json.loads(text), "it")
        fields.values = {key: value for key, value in fields.values.items() if value is not None}
        # The file is the game's too, so only a key that is nearly one of ours is a mistake.
        for key in fields.values.keys() - {name.lower() for name in _KEYS}:
            if advice := nearest(key, _KEYS, cutoff=0.75):
                raise UsageError(f"there is no key {key!r}{advice}")
        taken: list[Any] = [fields.take(key, kind, kind()) for key, kind in _KEYS.items()]
        transport, mode, pipe, port = taken
        return Config(
            transport=re.sub("^named[ _-]?", "", transport.strip().lower()) or "stdio",
            screenshot_mode=mode.strip().lower() or "inline",
            tcp_port=port,
            pipe_name=pipe,
        )
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except (UsageError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from None

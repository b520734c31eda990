"""A system's tab: its model, its connection with retries, and the connect dialog."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Generic, Protocol, TypeVar, cast

from console.grammar import capitalised
from console.processes.sandbox import SandboxProcess
from console.profiles import left_behind
from console.settings import read_option, save_profile, show_option
from console.shell.commands import Words, command, keyed
from console.shell.pane import BasePane, Host, Shell, Status, Tone
from console.shell.reconnector import Phase, Reconnector
from console.systems import (
    SYSTEMS,
    CliModule,
    DescribeModule,
    ModelModule,
    OptionsModule,
    StoredModule,
    TourModule,
)
from console.tab_options import Options
from console.wire.address import Address, without_credentials
from console.wire.frame import Frame
from console.wire.journal import Journal
from widgets.fields import Field

M = TypeVar("M")
M_co = TypeVar("M_co", covariant=True)
_TONES: dict[Phase, Tone] = {
    "connecting": "warn",
    "connected": "good",
    "retrying": "bad",
    "offline": "bad",
}


class SystemHost(Host, Protocol[M_co]):
    """What a group of commands or a view may ask of the system's pane that holds it."""

    journal: Journal
    seed: int | None
    timeout: float
    options: Options
    sandbox: SandboxProcess | None

    @property
    def phase(self) -> Phase: ...
    @property
    def problem(self) -> str: ...
    @property
    def model(self) -> M_co: ...
    @property
    def live(self) -> M_co: ...
    @property
    def now(self) -> float: ...
    @property
    def target(self) -> str: ...
    def spawn_in_session(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]: ...
    async def restart(
        self, *, fresh_sandbox: bool = False, options: Options | None = None
    ) -> None: ...


class SystemPane(BasePane, Generic[M]):
    """A system's tab. A subclass writes `session`, and draws `self.model` as of `self.now`.

    On a recording or a tap, `session` never runs and only `view` commands do.
    """

    reconnects = True
    """False where a new connection starts the game afresh: then the tab waits for a key."""

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.journal = self.shared.journal
        self.seed = self.shared.settings.seed
        self.timeout = self.shared.settings.timeout
        """Seconds to wait for one reply."""
        self._table = SYSTEMS[name].options
        self.options: Options = {
            o.name: self.shared.settings.options.get(o.name, o.default) for o in self._table
        }
        self.sandbox: SandboxProcess | None = None
        self._reconnector = Reconnector(self.journal.now, self.redraw_soon)
        self._keeper: asyncio.Task[None] | None = None
        self._session_tasks: set[asyncio.Task[Any]] = set()
        self._restarting = asyncio.Lock()

    @property
    def model(self) -> M:
        """The state to draw: the present, or the moment that is looked back at."""
        return cast(M, self.shared.shown_model(self.system))

    @property
    def live(self) -> M:
        """The present state, for whatever acts: pollers, autopilots, AI seats."""
        return cast(M, self.shared.live.models[self.system])

    @property
    def now(self) -> float:
        """The time that `model` is seen at, on the frames' clock."""
        return self.shared.now()

    @property
    def phase(self) -> Phase:
        return self._reconnector.phase

    @property
    def problem(self) -> str:
        return self._reconnector.problem

    @property
    def frozen(self) -> bool:
        return self.shared.past is not None

    @property
    def target(self) -> str:
        """The address or command that the user chose; empty for the sandbox."""
        return str(self.options[self._table[0].name])

    async def session(self) -> None:
        """Connect by `self.options`, call `self.connected()`, and stay until the link is lost.

        End by raising a `LinkError` that says why. It is cancelled on a switch of server and on
        quitting, so close things in `finally`. After a `UsageError` it is never retried unasked.
        """
        raise NotImplementedError

    def check_options(self, options: Options) -> None:
        """Raise `UsageError` for values from the connect dialog that cannot work."""

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        """Send `data` through the client: an edited `frame`, or with None a line typed raw."""
        raise NotImplementedError

    def state_word(self) -> str:
        """A word to show in the status line in place of "connected", such as "paused"."""
        return ""

    def connected(self) -> None:
        if self.problem:
            self.show_notice(f"Connected again. Before that, {self.problem.rstrip('.')}.", "good")
        self._reconnector.connected()

    def set_phase(self, phase: Phase, problem: str = "") -> None:
        """For a session that outlives its peer's trouble, and so says itself how things stand."""
        self._reconnector.phase, self._reconnector.problem = phase, problem

    def spawn_in_session(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Like `spawn`, but cancelled when the present `session` ends."""
        task = self.spawn(work)
        self._session_tasks.add(task)
        task.add_done_callback(self._session_tasks.discard)
        return task

    async def sandbox_address(self, *arguments: str) -> Address:
        """Start this system's sandbox, with the console's seed, unless it is running already."""
        if not (self.sandbox and self.sandbox.running):
            await self._stop_sandbox()
            seed = () if self.seed is None else (f"--seed={self.seed}",)
            self.sandbox = SandboxProcess(self.system, *seed, *arguments)
            await self.sandbox.start()
        return self.sandbox.address

    async def restart(self, *, fresh_sandbox: bool = False, options: Options | None = None) -> None:
        """End the session and begin another. Never await this from within the session."""
        async with self._restarting:
            await self._end_session()
            if fresh_sandbox:
                await self._stop_sandbox()
            self.options = options or self.options
            self.set_phase("connecting")
            self._keep_connected()

    def opened(self) -> None:
        if self.shared.mode == "live":
            self._keep_connected()

    async def closing(self) -> None:
        await self._end_session()
        await self._stop_sandbox()

    def status(self) -> Status:
        if self.shared.mode != "live":
            return Status(self.shared.origin, self.shared.mode, "info")
        target = without_credentials(self.target) or "sandbox"
        if self.phase != "connected":
            return Status(target, self.phase, _TONES[self.phase])
        latency = self.shared.live.link_stats.latest_latency.get(self.system)
        return Status(target, self.state_word() or self.phase, "good", latency)

    def trouble(self) -> Words:
        if not self.problem:
            return ()
        wait = self._reconnector.seconds_to_retry
        again = f"Retrying in {wait:.0f} s. " if wait > 0.5 else ""
        sentence = f"✗ {capitalised(self.problem).rstrip('.')}. "
        retry = " retries, " if self.reconnects else " starts afresh, "
        return keyed("{}{}{retry}{}{connect} changes server.", (sentence, "bad"), again, retry)

    @command(
        "connect", "Switch between the sandbox and a real server", keys="ctrl+o", footer="connect"
    )
    async def connect_to(self, target: str | None = None) -> str | None:
        if target is None:
            values = await self._ask_where()
            if values is None:
                return None
        else:
            values = {self._table[0].name: target}
        options, dropped = self._read_options(values), self._left_behind(self._typed(values))
        await self.restart(fresh_sandbox=True, options=options)
        if dropped:
            self.show_notice(f"Left behind with the last server: {', '.join(dropped)}.", "warn")
        if name := values.get("profile"):
            chosen = {option.name: options[option.name] for option in self._table if option.label}
            left_out = ""
            if without_credentials(self.target) != self.target:
                chosen[self._table[0].name] = without_credentials(self.target)
                left_out = " without the login"
            plugin = "" if SYSTEMS[self.system].built_in else self.system
            await asyncio.to_thread(save_profile, self.shared.settings.path, name, chosen, plugin)
            return f"Saved{left_out}. Next time, start with --profile {name}"
        return None

    @command("retry", "Connect again now", keys="ctrl+r")
    async def retry(self) -> None:
        question = "This leaves the present game and starts afresh. Go on?"
        if (
            self.reconnects
            or self.phase != "connected"
            or await self.confirm("Reconnect", question)
        ):
            await self.restart()

    async def _ask_where(self) -> dict[str, str] | None:
        fields = [
            Field(o.name, o.label, show_option(self.options[o.name]), o.help)
            for o in self._table
            if o.label
        ]
        fields[0] = fields[0]._replace(placeholder="sandbox")
        fields.append(
            Field("profile", "Save as", "", "Name a profile to keep these in your settings file")
        )
        intro = f"Leave {fields[0].label} empty for the sandbox."
        return await self.form(f"Connect {self.title}", fields, intro, self._read_options)

    def _typed(self, values: dict[str, str]) -> Options:
        typed = {o.name: read_option(o, values[o.name]) for o in self._table if o.name in values}
        if str(typed[self._table[0].name]).casefold() == "sandbox":
            typed[self._table[0].name] = ""
        return typed

    def _left_behind(self, typed: Options) -> list[str]:
        from_profile = self.shared.settings.inherited
        return left_behind(SYSTEMS[self.system], self.options, from_profile, typed)

    def _read_options(self, values: dict[str, str]) -> Options:
        typed = self._typed(values)
        reset = {o.name: o.default for o in self._table if o.name in self._left_behind(typed)}
        options = {**self.options, **typed, **reset}
        self.check_options(options)
        return options

    def _keep_connected(self) -> None:
        async def session() -> None:
            try:
                await self.session()
            finally:
                for task in self._session_tasks:
                    task.cancel()

        self._keeper = self.spawn(self._reconnector.run(session, retries=self.reconnects))

    async def _end_session(self) -> None:
        if keeper := self._keeper:
            keeper.cancel()
            await asyncio.wait([keeper])

    async def _stop_sandbox(self) -> None:
        if self.sandbox:
            await self.sandbox.stop()
            self.sandbox = None


def check_contract(
    options: OptionsModule,
    cli: CliModule,
    model: ModelModule,
    stored: StoredModule,
    describe: DescribeModule,
    tour: TourModule,
    pane: type[SystemPane[Any]],
) -> None:
    """The whole of what a system provides. It is called for mypy alone, and never run."""

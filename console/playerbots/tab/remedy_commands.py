"""Commands that mend bots through SOAP, and that log them in and out through chat."""

from collections import defaultdict
from typing import Literal

from console.errors import UsageError
from console.grammar import capitalised
from console.playerbots.fleet import problems
from console.playerbots.fleet.bot import Bot
from console.playerbots.model import Model
from console.playerbots.orders.guards import REFRESH_LOSES
from console.playerbots.soap.protocol import remedy_line
from console.playerbots.tab import wording
from console.playerbots.tab.base import FleetState
from console.playerbots.tab.connection import RouteKeeper
from console.playerbots.tab.view_state import ViewState
from console.shell.commands import Candidates, command
from console.shell.system_pane import SystemHost

EFFECTS = {
    "revive": "Bring a dead bot back to life where it lies",
    "unstuck": "Send it to its inn",
    "refresh": "Heal and repair a random bot, which loses its bags' contents, talents and party",
    "teleport": "Send it to a place",
    "login": "Log it in, with the console's character as its master",
}
# On an extended server with no SOAP, an order does the same.
_AS_ORDER = {"revive": "revive", "unstuck": "summon"}
_ALWAYS_LOST = {
    "refresh": f"{capitalised(REFRESH_LOSES)}.",
    "invite": "Joining a group resets a bot's strategies, and teleports it to the console's "
    "character. When it leaves, the server erases its saved strategies.",
}
_LEAVES_PARTY = "This takes a bot away from its party, and out of any dungeon or battleground."
ASK_FROM = 6

Plan = dict[str, list[Bot]]


def _may_mend(commands: "RemedyCommands") -> bool:
    return not commands.read_only


class RemedyCommands:
    def __init__(
        self, host: SystemHost[Model], view: ViewState, state: FleetState, connection: RouteKeeper
    ) -> None:
        self._host, self._view, self._state, self._connection = host, view, state, connection

    @property
    def read_only(self) -> bool:
        return bool(self._host.options["read-only"])

    @command(
        "fix",
        "Give each chosen bot the remedy for its problem; or all with the selected bot's problem",
        keys={"F": "chosen", "E": "every"},
        footer="fix one/every",
        when=lambda self: _may_mend(self) and self._view.showing == "problems",
    )
    async def fix(self, which: Literal["chosen", "every"] = "chosen") -> str | None:
        bots = self._view.chosen_bots()
        if which == "every":
            kinds = [problem.kind for problem in self._view.selected_bot().problems[:1]]
            everyone = self._host.live.bots.values()
            bots = [bot for bot in everyone if bot.problems and bot.problems[0].kind in kinds]
        plan: Plan = defaultdict(list)
        for bot in bots:
            plan[problems.remedy_for(bot)].append(bot)
        left = plan.pop("", [])
        if not plan:
            raise UsageError(wording.why_no_remedy(left[0] if left else self._view.selected_bot()))
        notice = await self._carry_out(plan, for_problems=True)
        return f"{notice} No remedy fits {wording.names(left)}." if notice and left else notice

    def _remedies(self, typed: str) -> Candidates:
        if typed.startswith("teleport "):
            return (f"teleport {place}" for place in ("$home", *self._host.live.record.places))
        remedies = ("revive", "unstuck", "refresh", "teleport ")
        return ((name, EFFECTS[name.strip()]) for name in remedies)

    @command(
        "remedy",
        "Mend the chosen bots: revive, unstuck, refresh, or teleport PLACE",
        keys="!",
        when=_may_mend,
        complete=_remedies,
    )
    async def remedy(self, remedy: str) -> str | None:
        bots, (kind, _, place) = self._view.chosen_bots(), remedy.partition(" ")
        remedy = f"{kind.lower()} {place.strip()}".strip()
        remedy_line(remedy, "Name")
        soap, listing = self._state.open_routes().soap, self._connection.listing
        if place and soap and listing:
            remedy = f"teleport {await listing.exact_place(soap, place.strip())}"
        return await self._carry_out({remedy: bots})

    @command("log-in", "Log in the chosen bots of the console's own account", when=_may_mend)
    async def log_in(self) -> str | None:
        return await self._carry_out({"login": self._view.chosen_bots()})

    @command("log-out", "Log out the chosen bots of the console's own account", when=_may_mend)
    async def log_out(self) -> str | None:
        return await self._carry_out({"logout": self._view.chosen_bots()})

    @command("recruit", "Invite the chosen bots, to become their master", when=_may_mend)
    async def recruit(self) -> str | None:
        return await self._carry_out({"invite": self._view.chosen_bots()})

    @command("relist", "Ask the server for its bots again now")
    def relist(self) -> str:
        routes, listing = self._state.open_routes(), self._connection.listing
        if not (routes.soap and listing):
            raise UsageError(f"Not listed: {routes.why_closed('soap')}")
        listing.listed = 0
        return "Listing the server's bots."

    async def _carry_out(self, plan: Plan, for_problems: bool = False) -> str | None:
        routes, queue = self._state.open_routes(), self._state.fleet.order_queue
        by_order = (
            not routes.access.soap and not routes.why_not() and bool(self._host.live.record.master)
        )
        steps = [
            (bots, _AS_ORDER[text], False) if by_order and text in _AS_ORDER else (bots, text, True)
            for text, bots in plan.items()
        ]
        for step in steps:
            queue.check(routes, *step)
        # The problems as they were when the key was pressed, and not after the question.
        kinds = {b.key: b.problems[0].kind for bots, *_ in steps for b in bots if for_problems}
        if not await self._agreed(steps) or routes is not self._state.routes:
            return None
        for bots, text, gm in steps:
            for kind in {kinds.get(bot.key, "") for bot in bots}:
                alike = [bot for bot in bots if kinds.get(bot.key, "") == kind]
                queue.queue(routes, alike, text, gm, kind)
        return " ".join(f"{wording.names(bots)} ← {text}." for bots, text, _ in steps)

    async def _agreed(self, steps: list[tuple[list[Bot], str, bool]]) -> bool:
        lines: list[str] = []
        warnings: dict[str, None] = {}
        for bots, text, _ in steps:
            lines.append(f"{text}: {wording.count(len(bots))} ({wording.names(bots, 8)})")
            kind = text.partition(" ")[0]
            grouped = any(bot.has_master or bot.all_groups != bot.groups for bot in bots)
            if kind in _ALWAYS_LOST or (grouped and kind in ("unstuck", "teleport")):
                warnings[_ALWAYS_LOST.get(kind, _LEAVES_PARTY)] = None
        if not warnings and sum(len(bots) for bots, *_ in steps) < ASK_FROM:
            return True
        title = "This cannot be undone" if _ALWAYS_LOST["refresh"] in warnings else "Send this?"
        return await self._host.confirm(title, "\n\n".join([*lines, *warnings]))

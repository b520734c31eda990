"""Commands that act through the selected player."""

from typing import Literal

from console.errors import UsageError
from console.shell.commands import command
from console.zappy import rules
from console.zappy.autopilot import plans
from console.zappy.autopilot.plans import Plan
from console.zappy.autopilot.runner import MANUAL
from console.zappy.geometry import Point, turns
from console.zappy.rules import RESOURCES, Resource, Stock
from console.zappy.tab.base import HasTab, TabState
from widgets.fields import Item

Way = Literal["up", "right", "down", "left"]
WAYS: tuple[Way, ...] = ("up", "right", "down", "left")
ARROWS: dict[str, str] = {way: way for way in WAYS}


def in_play(group: HasTab) -> bool:
    tab = group.tab
    return tab.page in ("play", "timing") and bool(tab.player and tab.player.alive)


def on_foot(group: HasTab) -> bool:
    tab = group.tab
    return in_play(group) and tab.cursor is None and not tab.host.shared.orders_off


class PlayerCommands:
    def __init__(self, tab: TabState) -> None:
        self.tab, self.host = tab, tab.host

    def order(self, *commands: str) -> None:
        self.tab.joined().order(self.tab.member(), *commands)

    def run_plan(self, plan: Plan) -> None:
        self.tab.joined().start(self.tab.member(), plan, MANUAL)

    @command("walk", "Turn that way and take a step", keys=ARROWS, footer="walk", when=on_foot)
    def walk_toward(self, way: Way) -> None:
        member = self.tab.member()
        self.tab.joined().release(member)
        coming = member.client.unanswered
        facing = member.client.player.map.facing + coming.count("Right") - coming.count("Left")
        self.order(*turns(facing, WAYS.index(way)), "Forward")

    @command("turn", "Turn on the spot", keys={"[": "left", "]": "right"}, when=in_play)
    def turn_on_spot(self, side: Literal["left", "right"]) -> None:
        self.order(side.capitalize())

    @command("collect", "Take everything here", keys="space", footer="collect", when=in_play)
    def collect_here(self) -> None:
        self.run_plan(plans.collect(self.tab.member().client.player))

    @command("take", "Take one thing from this tile", keys="t", when=in_play)
    async def take_one(self, resource: Resource | None = None) -> None:
        here = self.tab.member().client.player.map.here.stock
        if name := resource or await self._pick("Take", here, "There is nothing on this tile."):
            self.order(f"Take {name}")

    @command("set", "Set one thing down", keys="s", when=in_play)
    async def set_one(self, resource: Resource | None = None) -> None:
        held = self.tab.member().client.player.stock
        if name := resource or await self._pick("Set down", held, "You hold nothing.", ask=True):
            self.order(f"Set {name}")

    @command(
        "fetch",
        "Walk to the nearest of a resource and take it",
        keys={"f": "food", "F": "", **{name[0].upper(): name for name in RESOURCES[1:]}},
        when=in_play,
    )
    async def fetch_nearest(self, resource: Resource | None = None) -> None:
        index = (
            RESOURCES.index(resource)
            if resource
            else await self.host.choose("Fetch the nearest", [Item(name) for name in RESOURCES])
        )
        if index is not None:
            self.run_plan(
                plans.fetch(self.tab.member().client.player, index, self.tab.joined().rng)
            )

    @command(
        "ritual", "Lay the stones and start the ritual", keys="i", footer="ritual", when=in_play
    )
    def lay_and_incant(self) -> None:
        self.run_plan(plans.perform_ritual(self.tab.member().client.player))

    @command("call", "Call the team's autopilots to a ritual here", keys="c", when=in_play)
    def call_team(self) -> None:
        self.run_plan(self.tab.member().pilot.summon())

    @command("incant", "Send Incantation, whatever lies here", keys="I", when=in_play)
    def incant_now(self) -> None:
        self.order("Incantation")

    @command("goto", "Walk to the cursor, or to X Y", keys="enter", when=in_play)
    def go_to(self, x: int | None = None, y: int | None = None) -> None:
        if x is not None and y is not None:
            self.walk_to((x, y))
        elif x is None and self.tab.cursor:
            self.walk_to(self.tab.cursor)
        else:
            raise UsageError("Pick a tile with the cursor first, or give both X and Y.")

    def walk_to(self, place: Point) -> None:
        player = self.tab.member().client.player
        self.run_plan(plans.walk(player, player.map.torus.shift(place, (0, 0))))
        self.tab.cursor = None

    @command("broadcast", "Say something to every player", keys="b", when=in_play)
    def broadcast_text(self, text: str) -> None:
        self.host.spawn_in_session(self._broadcast(text))

    async def _broadcast(self, text: str) -> None:
        held, member = self.tab.joined(), self.tab.member()
        reply = await held.order(member, f"Broadcast {text}")
        if reply.value is False and len(text.split()) > 1:
            joined = "_".join(text.split())
            question = f"This server takes no spaces in a broadcast. Send {joined!r} instead?"
            if await self.host.confirm("Broadcast refused", question):
                held.order(member, f"Broadcast {joined}")

    @command("approach", "Walk toward the latest broadcast", keys="m", when=in_play)
    def approach_sound(self) -> None:
        player = self.tab.member().client.player
        heard = player.last_call
        if not heard:
            raise UsageError("No broadcast has been heard yet.")
        self.run_plan(plans.approach(player, heard))

    @command("fork", "Lay an egg, which is a slot for one more player", keys="k", when=in_play)
    def lay_egg(self) -> None:
        self.order("Fork")

    @command("eject", "Push the others off this tile", keys="e", when=in_play)
    def eject_others(self) -> None:
        self.order("Eject")

    @command("look", "Look and count the inventory now", keys="l", when=in_play)
    def look_now(self) -> None:
        self.order("Look", "Inventory")

    @command(
        "send",
        "Send a line of the protocol as typed",
        complete=lambda group, typed: rules.COSTS,
        when=in_play,
    )
    def send_line(self, line: str) -> None:
        self.order(line)

    async def _pick(self, title: str, stock: Stock, if_empty: str, ask: bool = False) -> str | None:
        counts = {name: count for name, count in zip(RESOURCES, stock, strict=True) if count}
        if not counts:
            raise UsageError(if_empty)
        items = [Item(name, f"×{count}") for name, count in counts.items()]
        index = await self.host.choose(title, items) if ask or len(counts) > 1 else 0
        return None if index is None else items[index].label

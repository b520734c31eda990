"""Commands that give orders, and the questions that come before one is sent."""

import re
from collections.abc import Callable, Sequence

from console.errors import UsageError
from console.grammar import capitalised
from console.playerbots import protocol
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.roster import Member, Playbook
from console.playerbots.model import Model
from console.playerbots.orders import catalogue, presets, syntax
from console.playerbots.protocol import Request
from console.playerbots.routes import Routes
from console.playerbots.soap.protocol import REMEDIES
from console.playerbots.tab import wording
from console.playerbots.tab.base import FleetState
from console.playerbots.tab.remedy_commands import RemedyCommands
from console.playerbots.tab.roster_commands import RosterCommands
from console.playerbots.tab.view_commands import ViewCommands
from console.playerbots.tab.view_state import ViewState
from console.shell.commands import Candidates, command, nearest
from console.shell.system_pane import SystemHost
from widgets.fields import Field, Item

MAX_MACRO_STEPS = 12


def can_order(commands: "OrderCommands") -> bool:
    """Without a route the keys still work, so that they can say which setting would open one."""
    return not commands.read_only


class OrderCommands:
    def __init__(
        self,
        host: SystemHost[Model],
        view: ViewState,
        state: FleetState,
        views: ViewCommands,
        roster: RosterCommands,
        remedies: RemedyCommands,
    ) -> None:
        self._host, self._view, self._state = host, view, state
        self._views, self._roster, self._remedies = views, roster, remedies

    @property
    def read_only(self) -> bool:
        return bool(self._host.options["read-only"])

    def why_no_orders(self) -> str:
        if self.read_only:
            return "--read-only forbids all orders"
        return self._state.routes.why_not() if self._state.routes else ""

    def require_orders(self) -> Routes:
        why = self.why_no_orders()
        if why:
            raise UsageError(f"Not sent: {why}")
        return self._state.open_routes()

    @command(
        "attack", "Attack what the master has selected", keys="a", footer="attack", when=can_order
    )
    async def attack(self) -> str | None:
        return await self.give_order("attack")

    @command("follow", "Follow the master", keys="f", footer="follow", when=can_order)
    async def follow(self) -> str | None:
        return await self.give_order("follow")

    @command("stay", "Hold this spot", keys="s", footer="stay", when=can_order)
    async def stay(self) -> str | None:
        return await self.give_order("stay")

    @command("flee", "Run to the master and turn passive", keys="x", footer="flee", when=can_order)
    async def flee(self) -> str | None:
        return await self.give_order("flee")

    @command("summon", "Teleport to the master", keys="u", footer="summon", when=can_order)
    async def summon(self) -> str | None:
        return await self.give_order("summon")

    def suggest(self, line: str) -> Candidates:
        if self.why_no_orders():
            return ()
        return catalogue.complete(line, self._view.bot.bot_class if self._view.bot else "")

    @command(
        "order",
        "Give the chosen bots any order; the word `order` may be left out",
        complete=suggest,
    )
    async def give_order(self, order: str) -> str | None:
        return await self._give(self._view.chosen_bots(), order)

    async def fallback(self, line: str, known: Sequence[str]) -> str | None:
        verb, _, rest = line.partition(" ")
        # `revive`, and `teleport` with no place, are also words that a bot knows.
        for_bot = verb in catalogue.entries() and not rest and not self.why_no_orders()
        if verb in REMEDIES and not for_bot and not self.read_only:
            return await self._remedies.remedy(line)
        # A slip in a console command is not an order.
        if syntax.unknown_parts(verb) and (self.why_no_orders() or not self._view.bot):
            raise UsageError(f"There is no command {verb!r}{nearest(verb, known)}")
        # A lone letter is more often an editor's command, typed from habit, than an order.
        if len(verb) == 1 and verb in catalogue.entries() and not rest.strip():
            usage = catalogue.entries()[verb][0].usage
            raise UsageError(f"Not sent. To give the bots that order, type :order {usage}")
        commands = [name for name in known if name not in catalogue.entries()]
        return await self._give(self._view.chosen_bots(), line, nearest(verb, commands))

    def _group_orders(self, typed: str) -> Candidates:
        group, space, order = typed.partition(" ")
        if not space:
            return self._view.group_names()
        return ((f"{group} {line}", words) for line, words in catalogue.complete(order))

    @command("to", "Give an order to a named group, or to all", complete=_group_orders)
    async def order_group(self, group: str, order: str) -> str | None:
        return await self._give(self._view.chosen_bots(group), order)

    @command(
        "send-here",
        "Send the chosen bots to the map's pointer",
        keys="enter",
        footer="send here",
        when=lambda self: self._view.on_map and can_order(self),
    )
    async def send_to_pointer(self) -> str | None:
        here, pointer = self._view.selected_bot().position, self._view.map_view.pointer
        bots = [
            b
            for b in self._view.chosen_bots()
            if here and b.position and b.position.map == here.map
        ]
        if not pointer or not bots:
            raise UsageError("None of the chosen bots is on this map")
        # A follower would walk straight back.
        return await self._give(
            bots, f"nc -follow{syntax.SEPARATOR}go {pointer[0]:.1f};{pointer[1]:.1f}"
        )

    @command("cancel", "Drop the orders that are still queued", keys="C")
    def cancel_orders(self) -> str:
        self._state.fleet.order_queue.drop_queued("cancelled")
        return "No order is queued now."

    def _macro_names(self, _: str) -> Candidates:
        return ((name, "; ".join(steps)) for name, steps in self._state.playbook.macros.items())

    @command(
        "macro", "Give the chosen bots a saved list of orders", keys="M", complete=_macro_names
    )
    async def run_macro(self, name: str | None = None) -> str | None:
        macros = self._state.playbook.macros
        if not macros:
            raise UsageError("No macro is saved. Try :save-macro pull stay; co +aoe; attack")
        if name is None:
            items = [Item(name, "; ".join(steps)) for name, steps in macros.items()]
            if (index := await self._host.choose("Macros", items)) is None:
                return None
            name = items[index].label
        if not macros.get(name):
            raise UsageError(f"There is no macro {name!r}{nearest(name, macros)}")
        bots = self._view.chosen_bots()
        sent = await self.send_orders(bots, macros[name])
        return f"{name} → {wording.names(bots)}: {'; '.join(sent)}" if sent else None

    @command("save-macro", "Save orders, parted by semicolons, under a name")
    async def save_macro(self, name: str, steps: str) -> str:
        # `go 10;20` has semicolons of its own.
        texts = [step.strip() for step in re.split(r";(?![-\d])", steps) if step.strip()]
        if not 0 < len(texts) <= MAX_MACRO_STEPS:
            raise UsageError(f"A macro has from 1 to {MAX_MACRO_STEPS} orders")
        for text in texts:
            syntax.prepare(text)

        def save(playbook: Playbook) -> None:
            playbook.macros[name] = texts

        await self._state.edit_playbook(save)
        unknown = [part for text in texts for part in syntax.unknown_parts(text)]
        return f"Saved {name}" + (f", but {unknown[0]!r} is no known order." if unknown else ".")

    async def resend(self, data: bytes) -> str | None:
        request, line = Request.parse(data), data.decode("utf-8", "replace")
        protocol.encode(line)
        if request.order:
            self.require_orders()
            order = syntax.without_prefix(request.order, self._host.live.record.prefix)
            syntax.wipes(order)
            if not await self._agreed(request.bot, [order]):
                return None
        reply = await self._state.open_port().request(line)
        return f"{line} → {reply.text or '(empty)'}"

    async def send_orders(self, bots: list[Bot], steps: list[str]) -> list[str]:
        """Queue orders once the person has agreed to any danger. Returns what is sent."""
        routes, queue = self.require_orders(), self._state.fleet.order_queue
        if not await self.know_master():
            return []
        for step in steps:
            queue.check(routes, bots, step)
        if not await self._agreed(wording.names(bots, 200), steps):
            return []
        if routes is not self.require_orders():
            raise UsageError("Not sent: the connection changed meanwhile")
        sent = [text for step in steps for text in queue.queue(routes, bots, step)]
        await self.want(bots, lambda bot: presets.wanted_after(bot, sent))
        return sent

    async def want(self, bots: list[Bot], wanted_of: Callable[[Bot], presets.Wanted]) -> None:
        """Remember what these bots' strategies should be, so that drift shows."""
        wanted = {bot.key: wanted_of(bot) for bot in bots}

        def change(bot: Bot, member: Member) -> None:
            member.strategies = wanted[bot.key]

        await self._state.edit_members([b for b in bots if wanted[b.key] != b.wanted], change)

    async def know_master(self) -> bool:
        """A whisper is its sender's, but an order on the port is given in a player's name."""
        if self._state.open_routes().access.realm:
            return True
        if not self._host.live.record.master:
            intro = "Orders are given in a player's name: the bots' master or a GM, who is online."
            field = Field(
                "name", "Master", help="Kept with this server's roster; :master changes it"
            )
            values = await self._host.form(
                "Who gives the orders?", [field], intro, lambda v: protocol.checked_name(v["name"])
            )
            if values:
                await self._roster.set_master(values["name"])
        return bool(self._host.live.record.master)

    async def _give(self, bots: list[Bot], order: str, other_meaning: str = "") -> str | None:
        syntax.prepare(order)
        query = syntax.shown_by(order)
        heard = self._host.live.record.is_open("chat") and not order.startswith("debug")
        if query and not (heard and (bots[0].has_master or query in protocol.EXTENDED_QUERIES)):
            self._views.select_bot(bots[0].name)
            self._views.ask_query(query)
            return f"A bot answers {order} in the game's chat, so here is its {query} query."
        self.require_orders()
        unknown = syntax.unknown_parts(order)
        if unknown:
            fixed = syntax.corrected(order)
            items = [Item(fixed, "Send this instead")] if fixed else []
            items += [
                Item("Cancel", f"Send nothing{other_meaning}"),
                Item(order, "Send it as typed"),
            ]
            index = await self._host.choose(f"No order is called {unknown[0].split()[0]!r}", items)
            if index is None or index == len(items) - 2:
                return None
            order = items[index].label
        sent = await self.send_orders(bots, [order])
        if not sent:
            return None
        return f"{wording.names(bots)} ← {'; '.join(sent)}. {self._caveat(bots, order)}".strip()

    def _caveat(self, bots: list[Bot], order: str) -> str:
        by_chat, verb = self._host.live.record.is_open("chat"), syntax.needing_master(order)
        if by_chat and verb and not any(bot.has_master for bot in bots):
            return f"{verb} needs a master; if it has none, :recruit makes you that."
        if ignored := presets.why_ignored(bots, order):
            return f"{capitalised(ignored)}."
        if len(bots) > 1 and syntax.changes_strategies(order):
            return f"{capitalised(syntax.STRATEGIES_LAST)}."
        master = "its master" if by_chat else self._host.live.record.master
        return f"It attacks what {master} has selected." if order == "attack" else ""

    async def _agreed(self, names: str, steps: list[str]) -> bool:
        dangers = [danger for step in steps for danger in syntax.dangers(step)]
        question = f"{'; '.join(steps)}\n\n{'. '.join(dangers)}.\n\nSend this to {names}?"
        return not dangers or await self._host.confirm("This cannot be undone", question)

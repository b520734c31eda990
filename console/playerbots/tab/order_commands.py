"""Commands that give orders, and the questions that come before one is sent."""

import re
from collections.abc import Sequence

from console.commands import Candidates, command, nearest
from console.errors import UsageError
from console.playerbots import catalogue, orders, presets, protocol
from console.playerbots.bot import Bot
from console.playerbots.protocol import Request
from console.playerbots.roster import Playbook, Roster
from console.playerbots.tab import wording
from console.playerbots.tab.roster_commands import Enrolment
from console.playerbots.tab.view_commands import Navigation, on_map
from console.wire.frame import Frame
from widgets.fields import Field, Item

MAX_MACRO_STEPS = 12


def can_order(pane: "Ordering") -> bool:
    return not pane.why_no_orders()


class Ordering(Navigation, Enrolment):
    def why_no_orders(self) -> str:
        if self.options["read-only"]:
            return "--read-only forbids all orders"
        return "a stock server is read-only and takes no orders" if self.live.stock else ""

    def require_orders(self) -> None:
        if why := self.why_no_orders():
            raise UsageError(f"Not sent: {why}")
        self.connected_client()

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
        return catalogue.complete(line, self.bot.bot_class if self.bot else "")

    @command(
        "order",
        "Give the chosen bots any order; the word `order` may be left out",
        complete=suggest,
    )
    async def give_order(self, order: str) -> str | None:
        return await self._give(self.chosen_bots(), order)

    async def fallback(self, line: str, known: Sequence[str]) -> str | None:
        verb = line.split()[0]
        # A slip in a console command is not an order.
        if orders.unknown_parts(verb) and (self.why_no_orders() or not self.bot):
            raise UsageError(f"There is no command {verb!r}{nearest(verb, known)}")
        commands = [name for name in known if name not in catalogue.entries()]
        return await self._give(self.chosen_bots(), line, nearest(verb, commands))

    def _group_orders(self, typed: str) -> Candidates:
        group, space, order = typed.partition(" ")
        if not space:
            return self.group_names()
        return ((f"{group} {line}", words) for line, words in catalogue.complete(order))

    @command("to", "Give an order to a named group, or to all", complete=_group_orders)
    async def order_group(self, group: str, order: str) -> str | None:
        return await self._give(self.chosen_bots(group), order)

    @command(
        "send-here",
        "Send the chosen bots to the map's pointer",
        keys="enter",
        footer="send here",
        when=lambda pane: on_map(pane) and can_order(pane),
    )
    async def send_to_pointer(self) -> str | None:
        here, pointer = self.selected_bot().position, self.chart.pointer
        bots = [b for b in self.chosen_bots() if here and b.position and b.position.map == here.map]
        if not pointer or not bots:
            raise UsageError("None of the chosen bots is on this map")
        # A follower would walk straight back.
        return await self._give(
            bots, f"nc -follow{orders.SEPARATOR}go {pointer[0]:.1f};{pointer[1]:.1f}"
        )

    @command("cancel", "Drop the orders that are still queued", keys="C")
    def cancel_orders(self) -> str:
        self.fleet.dispatcher.drop_queued("cancelled")
        return "No order is queued now."

    def _macro_names(self, _: str) -> Candidates:
        return ((name, "; ".join(steps)) for name, steps in self.playbook.macros.items())

    @command(
        "macro", "Give the chosen bots a saved list of orders", keys="M", complete=_macro_names
    )
    async def run_macro(self, name: str | None = None) -> str | None:
        macros = self.playbook.macros
        if not macros:
            raise UsageError("No macro is saved. Try :save-macro pull stay; co +aoe; attack")
        if name is None:
            items = [Item(name, "; ".join(steps)) for name, steps in macros.items()]
            if (index := await self.choose("Macros", items)) is None:
                return None
            name = items[index].label
        if not macros.get(name):
            raise UsageError(f"There is no macro {name!r}{nearest(name, macros)}")
        bots = self.chosen_bots()
        sent = await self.send_orders(bots, macros[name])
        return f"{name} → {wording.names(bots)}: {'; '.join(sent)}" if sent else None

    @command("save-macro", "Save orders, parted by semicolons, under a name")
    async def save_macro(self, name: str, steps: str) -> str:
        # `go 10;20` has semicolons of its own.
        texts = [step.strip() for step in re.split(r";(?![-\d])", steps) if step.strip()]
        if not 0 < len(texts) <= MAX_MACRO_STEPS:
            raise UsageError(f"A macro has from 1 to {MAX_MACRO_STEPS} orders")
        for text in texts:
            orders.prepare(text)

        def save(playbook: Playbook) -> None:
            playbook.macros[name] = texts

        await self.edit_playbook(save)
        unknown = [part for text in texts for part in orders.unknown_parts(text)]
        return f"Saved {name}" + (f", but {unknown[0]!r} is no known order." if unknown else ".")

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        request, line = Request.parse(data), data.decode("utf-8", "replace")
        protocol.encode(line)
        if request.order:
            self.require_orders()
            order = orders.without_prefix(request.order, self.live.prefix)
            self.fleet.dispatcher.refuse_blind_wipe([request.bot], order)
            if not await self._agreed(request.bot, [order]):
                return None
        reply = await self.connected_client().request(line)
        return f"{line} → {reply.text or '(empty)'}"

    async def send_orders(self, bots: list[Bot], steps: list[str]) -> list[str]:
        """Queue orders once the person has agreed to any danger. Returns what is sent."""
        self.require_orders()
        if not await self.know_master():
            return []
        names, server = [bot.name for bot in bots], self.fleet.server
        for step in steps:
            self.fleet.dispatcher.check(names, step)
        if not await self._agreed(wording.names(bots, 200), steps) or server != self.fleet.server:
            return []
        self.require_orders()
        sent = [text for step in steps for text in self.fleet.dispatcher.queue(names, step)]
        wanted = {bot.name: presets.wanted_after(bot, sent) for bot in bots}
        await self.want(
            {bot.name: wanted[bot.name] for bot in bots if wanted[bot.name] != bot.wanted}
        )
        return sent

    async def want(self, wanted: dict[str, presets.Wanted]) -> None:
        """Remember what these bots' strategies should be, so that drift shows."""

        def change(roster: Roster) -> None:
            by_key = {name.casefold(): lists for name, lists in wanted.items()}
            for member in roster.members(wanted):
                member.strategies = by_key[member.name.casefold()]

        if wanted:
            await self.edit_roster(change)

    async def know_master(self) -> bool:
        if not self.live.master:
            intro = "Orders are given in a player's name: the bots' master or a GM, who is online."
            field = Field(
                "name", "Master", help="Kept with this server's roster; :master changes it"
            )
            values = await self.form(
                "Who gives the orders?", [field], intro, lambda v: protocol.checked_name(v["name"])
            )
            if values:
                await self.set_master(values["name"])
        return bool(self.live.master)

    async def _give(self, bots: list[Bot], order: str, other_meaning: str = "") -> str | None:
        orders.prepare(order)
        if query := orders.shown_by(order):
            self.select_bot(bots[0].name)
            self.ask_query(query)
            return f"A bot answers {order} in the game's chat, so here is its {query} query."
        self.require_orders()
        if unknown := orders.unknown_parts(order):
            fixed = orders.corrected(order)
            items = [Item(fixed, "Send this instead")] if fixed else []
            items += [
                Item("Cancel", f"Send nothing{other_meaning}"),
                Item(order, "Send it as typed"),
            ]
            index = await self.choose(f"No order is called {unknown[0].split()[0]!r}", items)
            if index is None or index == len(items) - 2:
                return None
            order = items[index].label
        sent = await self.send_orders(bots, [order])
        note = f" It attacks what {self.live.master} has selected." * ("attack" in sent)
        return f"{wording.names(bots)} ← {'; '.join(sent)}.{note}" if sent else None

    async def _agreed(self, names: str, steps: list[str]) -> bool:
        dangers = [danger for step in steps for danger in orders.dangers(step)]
        question = f"{'; '.join(steps)}\n\n{'. '.join(dangers)}.\n\nSend this to {names}?"
        return not dangers or await self.confirm("This cannot be undone", question)

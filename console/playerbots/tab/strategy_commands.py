"""Commands for roles, strategies and presets."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from console.commands import Candidates, command, nearest
from console.errors import UsageError
from console.playerbots import presets, strategies
from console.playerbots.bot import Bot
from console.playerbots.roster import Playbook, Roster
from console.playerbots.tab import wording
from console.playerbots.tab.order_commands import Ordering, can_order
from console.playerbots.tab.strategy_view import is_on


def _on_switches(pane: Ordering) -> bool:
    return pane.showing == "strategies" and can_order(pane)


class Tactics(Ordering):
    @command(
        "toggle",
        "Turn the selected strategy on or off",
        keys="space enter",
        footer="toggle",
        when=_on_switches,
    )
    async def toggle_strategy(self) -> str | None:
        bot, engine = self.selected_bot(), self.switches.engine
        name = self.switches.selected(bot)
        return await self.give_order(
            strategies.as_order(engine, {name: not is_on(bot, engine, name)})
        )

    @command(
        "role", "Give the chosen bots a role; with no word, the next that the class has", keys="r"
    )
    async def set_role(self, role: Literal["tank", "heal", "damage"] | None = None) -> str:
        bots = self.chosen_bots()
        if role is None:
            offered = [*strategies.SPECS.get(bots[0].bot_class, strategies.ROLES)] * 2
            chosen = offered[offered.index(bots[0].role) + 1 if bots[0].role in offered else 0]
        else:
            chosen = role
        if unfit := [
            b for b in bots if b.bot_class and chosen not in strategies.SPECS[b.bot_class]
        ]:
            raise UsageError(f"The class of {wording.names(unfit)} has no {chosen} role")

        changing = [bot.name for bot in bots if bot.role != chosen]

        def change(roster: Roster) -> None:
            for member in roster.members(bot.name for bot in bots):
                member.role = chosen
            for member in roster.members(changing):
                member.strategies = {}

        await self.edit_roster(change)
        return f"{wording.names(bots)}: {chosen}. :preset applies the role's strategies."

    @command(
        "preset",
        "Apply each bot's preset for its class and role, or restore it after drift",
        keys="P",
        when=can_order,
        complete=Ordering.group_names,
    )
    async def apply_presets(self, group: str | None = None) -> str | None:
        saved = self.playbook.presets
        return await self._apply(self.chosen_bots(group), lambda bot: presets.restoring(bot, saved))

    def _preset_names(self, _: str) -> Candidates:
        return ((name, f"{p.bot_class}, {p.role}") for name, p in self.playbook.presets.items())

    @command(
        "use-preset", "Apply a saved preset to the chosen bots of its class", complete=_preset_names
    )
    async def use_preset(self, name: str) -> str | None:
        preset = self.playbook.presets.get(name)
        if not preset:
            raise UsageError(f"There is no preset {name!r}{nearest(name, self.playbook.presets)}")
        wanted = presets.wanted_by(preset)
        return await self._apply(
            self.chosen_bots(), lambda bot: wanted if bot.bot_class == preset.bot_class else None
        )

    @command(
        "save-preset", "Save the selected bot's strategies as the preset for its class and role"
    )
    async def save_preset(self, name: str) -> str:
        bot = self.selected_bot()
        preset = presets.capture(bot)
        if not bot.bot_class or not (preset.co or preset.nc):
            raise UsageError(f"The class and strategies of {bot.name} are not known yet")

        def save(playbook: Playbook) -> None:
            playbook.presets.pop(name, None)
            playbook.presets[name] = preset

        await self.edit_playbook(save)
        await self.want({bot.name: presets.wanted_by(preset)})
        unseen = "" if preset.co else " It has no combat list: none was seen."
        return f"Saved {name} for a {preset.bot_class} in the {preset.role} role.{unseen}"

    async def _apply(
        self, bots: list[Bot], wanted_of: Callable[[Bot], presets.Wanted | None]
    ) -> str | None:
        self.require_orders()
        if not await self.know_master():
            return None
        unread = [bot.name for bot in bots if "who" not in bot.readings and not bot.missing]
        await self.fleet.ask_each(self.connected_client(), "who", unread)
        wanted = {bot.name: lists for bot in bots if (lists := wanted_of(bot))}
        takers: dict[str, list[str]] = defaultdict(list)
        for bot in bots:
            if order := presets.order_for(bot, wanted.get(bot.name, {})):
                takers[order].append(bot.name)
        for order, names in takers.items():
            self.fleet.dispatcher.check(names, order)
        for order, names in takers.items():
            self.fleet.dispatcher.queue(names, order)
        await self.want(wanted)
        left = [bot for bot in bots if bot.name not in wanted]
        skipped = f" None fits {wording.names(left)}." if left else ""
        return f"Applied a preset to {wording.count(len(wanted))}.{skipped}"

"""Commands for roles, strategies and presets."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from console.errors import UsageError
from console.grammar import capitalised
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.roster import Member, Playbook
from console.playerbots.model import Model
from console.playerbots.orders import presets, strategies, syntax
from console.playerbots.tab import wording
from console.playerbots.tab.base import FleetState
from console.playerbots.tab.order_commands import OrderCommands, can_order
from console.playerbots.tab.strategy_view import is_on
from console.playerbots.tab.view_state import ViewState
from console.shell.commands import Candidates, command, nearest
from console.shell.system_pane import SystemHost


class StrategyCommands:
    def __init__(
        self, host: SystemHost[Model], view: ViewState, state: FleetState, orders: OrderCommands
    ) -> None:
        self._host, self._view, self._state = host, view, state
        self._orders = orders

    @command(
        "toggle",
        "Turn the selected strategy on or off",
        keys="space enter",
        footer="toggle",
        when=lambda self: self._view.showing == "strategies" and can_order(self._orders),
    )
    async def toggle_strategy(self) -> str | None:
        bot, engine = self._view.selected_bot(), self._view.strategy_view.engine
        name = self._view.strategy_view.selected(bot)
        return await self._orders.give_order(
            strategies.as_order(engine, {name: not is_on(bot, engine, name)})
        )

    @command(
        "role", "Give the chosen bots a role; with no word, the next that the class has", keys="r"
    )
    async def set_role(self, role: Literal["tank", "heal", "damage"] | None = None) -> str:
        bots = self._view.chosen_bots()
        if role is None:
            offered = [*strategies.SPECS.get(bots[0].bot_class, strategies.ROLES)] * 2
            chosen = offered[offered.index(bots[0].role) + 1 if bots[0].role in offered else 0]
        else:
            chosen = role
        unfit = [b for b in bots if b.bot_class and chosen not in strategies.SPECS[b.bot_class]]
        if unfit:
            raise UsageError(f"The class of {wording.names(unfit)} has no {chosen} role")

        changing = {bot.key for bot in bots if bot.role != chosen}

        def change(bot: Bot, member: Member) -> None:
            member.role = chosen
            if bot.key in changing:
                member.strategies = {}

        await self._state.edit_members(bots, change)
        return f"{wording.names(bots)}: {chosen}. :preset applies the role's strategies."

    @command(
        "preset",
        "Apply each bot's preset for its class and role, or restore it after drift",
        keys="P",
        when=lambda self: can_order(self._orders),
        complete=lambda self, _: self._view.group_names(),
    )
    async def apply_presets(self, group: str | None = None) -> str | None:
        saved = self._state.playbook.presets
        return await self._apply(
            self._view.chosen_bots(group), lambda bot: presets.restoring(bot, saved)
        )

    def _preset_names(self, _: str) -> Candidates:
        return (
            (name, f"{p.bot_class}, {p.role}") for name, p in self._state.playbook.presets.items()
        )

    @command(
        "use-preset", "Apply a saved preset to the chosen bots of its class", complete=_preset_names
    )
    async def use_preset(self, name: str) -> str | None:
        preset = self._state.playbook.presets.get(name)
        if not preset:
            raise UsageError(
                f"There is no preset {name!r}{nearest(name, self._state.playbook.presets)}"
            )
        wanted = presets.wanted_by(preset)
        return await self._apply(
            self._view.chosen_bots(),
            lambda bot: wanted if bot.bot_class == preset.bot_class else None,
        )

    @command(
        "save-preset", "Save the selected bot's strategies as the preset for its class and role"
    )
    async def save_preset(self, name: str) -> str:
        bot = self._view.selected_bot()
        preset = presets.capture(bot)
        if not bot.bot_class or not (preset.co or preset.nc):
            raise UsageError(f"The class and strategies of {bot.name} are not known yet")

        def save(playbook: Playbook) -> None:
            playbook.presets.pop(name, None)
            playbook.presets[name] = preset

        await self._state.edit_playbook(save)
        await self._orders.want([bot], lambda _: presets.wanted_by(preset))
        unseen = "" if preset.co else " It has no combat list: none was seen."
        return f"Saved {name} for a {preset.bot_class} in the {preset.role} role.{unseen}"

    async def _apply(
        self, bots: list[Bot], wanted_of: Callable[[Bot], presets.Wanted | None]
    ) -> str | None:
        routes, fleet = self._orders.require_orders(), self._state.fleet
        question = (
            f"{capitalised(syntax.STRATEGIES_LAST)}.\n\nApply it to {wording.names(bots, 20)}?"
        )
        if not await self._orders.know_master() or (
            len(bots) > 1 and not await self._host.confirm("A preset lasts", question)
        ):
            return None
        if not fleet.model.record.stock:
            unread = [bot for bot in bots if "who" not in bot.readings and not bot.missing]
            await fleet.ask_all(routes, [("who", bot) for bot in unread], share=0.5)
        wanted = {bot.key: lists for bot in bots if (lists := wanted_of(bot))}
        takers: dict[str, list[Bot]] = defaultdict(list)
        for bot in bots:
            order = presets.order_for(bot, wanted.get(bot.key, {}))
            if order:
                takers[order].append(bot)
        if routes is not self._orders.require_orders():
            raise UsageError("Not sent: the connection changed meanwhile")
        for send in (fleet.order_queue.check, fleet.order_queue.queue):
            for order, some in takers.items():
                send(routes, some, order)
        await self._orders.want([b for b in bots if b.key in wanted], lambda bot: wanted[bot.key])
        left = [bot for bot in bots if bot.key not in wanted]
        skipped = f" None fits {wording.names(left)}." if left else ""
        if any(bot.bot_class and not bot.role for bot in left):
            skipped += " A stock server does not tell a role: give one with :role."
        return f"Sent a preset to {wording.count(len(wanted))}.{skipped}"

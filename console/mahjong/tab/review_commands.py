"""The commands that open a game for review, move through it, and play on from it."""

import asyncio
from pathlib import Path
from typing import Literal

from console.errors import QuarterdeckError, UsageError
from console.mahjong.game import mjai
from console.mahjong.game.tiles import HIDDEN
from console.mahjong.logs.decisions import Decision
from console.mahjong.logs.reader import walk
from console.mahjong.logs.stepper import Stepper
from console.mahjong.logs.verdicts import BotReviewer
from console.mahjong.model import Model
from console.mahjong.players.mjai_bot import MjaiBot
from console.mahjong.players.seats import AI, parse_reviewer
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.seat_commands import SeatCommands
from console.shell.commands import command
from console.shell.system_pane import SystemHost
from console.wire.journal import Journal

_VERDICTS = "console.mahjong.logs.review:verdicts"


def _reviewing(group: "ReviewCommands") -> bool:
    return group.tab.review is not None and not (group.tab.details or group.tab.drill)


def _at_a_choice(group: "ReviewCommands") -> object:
    return _reviewing(group) and group.tab.review and group.tab.review.moment


class ReviewCommands:
    """Logs and finished games."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab, seats: SeatCommands) -> None:
        self.host, self.tab, self.seats = host, tab, seats
        self._reviewer = AI
        self._judging: asyncio.Task[None] | None = None

    @command(
        "open",
        "Review a log: MJAI, Tenhou's mjlog or its JSON, gzipped or not",
        keys="o",
        view=True,
    )
    async def open_log(self, file: Path) -> None:
        from console.mahjong.logs.formats import read_log

        self._show(Stepper(await asyncio.to_thread(read_log, file), file.name))

    @command(
        "review",
        "Review the last finished game, this one so far, or go back",
        keys="R",
        view=True,
        when=lambda group: not group.tab.review,
    )
    async def review(self, which: Literal["last", "this", "back"] = "last") -> None:
        tab, model, seat = self.tab, self.host.model, self.tab.viewer
        if which == "back" or (which == "last" and tab.left_review and not model.record.final):
            self._go_back()
            return
        if which == "last" and tab.finished and not model.record.final:
            model, seat = tab.finished
        number, log = model.game, await asyncio.to_thread(walk, model.log())
        if not log.hands:
            raise UsageError("There is nothing to review: no hand was heard from its start.")
        self._show(Stepper(log, f"game {number}", seat))

    @command(
        "mistake",
        "Go to the next mistake, from the worst down",
        keys={"m": "next", "M": "previous"},
        footer="mistake",
        view=True,
        when=_reviewing,
    )
    def mistake(self, which: Literal["next", "previous"] = "next") -> str | None:
        assert self.tab.review
        self.tab.review.next_mistake(1 if which == "next" else -1)
        return None if self.tab.review.mistakes else "No mistake has been found."

    @command(
        "try",
        "Play on from here on the sandbox, to try another move",
        keys="t",
        footer="try",
        when=_at_a_choice,
    )
    async def play_on(self) -> str | None:
        review = self.tab.review
        assert review and isinstance(review.stop, Decision)
        decision, hand = review.stop, review.log.hands[review.hand]
        drawn = (step.pai for step in hand.steps if isinstance(step, mjai.Draw))
        if HIDDEN in drawn or any(HIDDEN in tiles for tiles in hand.start.tehais):
            raise UsageError("This log hides some hands, so it cannot be played on.")
        if decision.table.players == 3 or not decision.table.rules.open_tanyao:
            raise UsageError("The sandbox plays on only a game of four with open tanyao.")
        if not await self.seats.may_leave("Play on"):
            return None
        self.tab.resume = {
            "players": review.log.names,
            "max_rounds": review.log.rounds,
            "resume": {"steps": hand.steps, "played": decision.steps_before},
        }
        changes = {"mahjong": "", "game": "", "seat": str(decision.seat), "player": []}
        self.tab.review, self.tab.left_review = None, review
        await self.host.restart(options={**self.host.options, **changes})
        return "Playing on with the same wall, on the sandbox. :review back returns."

    @command(
        "hand",
        "Go to another hand of the log",
        keys={"up": "previous", "down": "next"},
        view=True,
        when=_reviewing,
    )
    def turn_hand(self, which: Literal["previous", "next"]) -> None:
        assert self.tab.review
        self.tab.review.turn_hand(1 if which == "next" else -1)

    @command(
        "reviewer", "Choose who judges a review: ai, mjai:COMMAND or mortal:COMMAND", view=True
    )
    def choose_reviewer(self, who: str) -> str:
        self._reviewer = parse_reviewer(who)
        self.judge_afresh()
        return (
            f"Reviews are judged by {'that bot' if self._reviewer.command else 'the built-in AI'}."
        )

    def judge_afresh(self) -> None:
        """Stop any judging, and start on the review that is open, if one is."""
        if self._judging:
            self._judging.cancel()
        if review := self.tab.review:
            review.verdicts, review.judged, review.problem = {}, 0, ""
            self._judging = self.host.spawn(self._judge(review))

    def _go_back(self) -> None:
        tab = self.tab
        if not (review := tab.left_review):
            raise UsageError("This game was not played on from a review.")
        tab.review, tab.details, tab.ranking = review, None, False
        if review.judged < len(review.log.hands):
            self.judge_afresh()

    def _show(self, review: Stepper) -> None:
        tab = self.tab
        tab.review, tab.details, tab.drill = review, None, None
        tab.advising, tab.ranking = True, False
        self.judge_afresh()

    async def _judge(self, review: Stepper) -> None:
        log, player = review.log, self._reviewer
        bots = {
            seat: BotReviewer(log, MjaiBot(Journal(2**10), seat, player, self.host.timeout))
            for seat in range(len(log.names) if player.command else 0)
        }
        try:
            for hand in range(len(log.hands)):
                await self._judge_hand(review, hand, bots)
                review.judged = hand + 1
                self.host.redraw_soon()
        except QuarterdeckError as fault:
            review.problem = f"The reviewer failed: {fault}"
            raise QuarterdeckError(review.problem) from None
        finally:
            await asyncio.gather(*(bot.stop() for bot in bots.values()))
        if not review.moved:
            review.go_to_mistake(0)

    async def _judge_hand(self, review: Stepper, hand: int, bots: dict[int, BotReviewer]) -> None:
        asked = []
        for each in await asyncio.to_thread(review.choices, hand):
            if not each.forced and each.question(review.log.rounds).answerable:
                move = await bots[each.seat].move(hand, each) if bots else None
                if move or not bots:
                    asked.append((each, move))
        verdicts = await self.tab.worker.call(_VERDICTS, asked, review.log.rounds)
        for (each, _), verdict in zip(asked, verdicts, strict=True):
            review.verdicts[hand, each.steps_before, each.seat] = verdict

"""The mahjong tab."""

import asyncio
from collections.abc import Sequence

from console import internal_errors
from console.errors import LinkError, QuarterdeckError, UsageError
from console.mahjong.client import UNAVAILABLE, MahjongClient, Refusal
from console.mahjong.model import Model
from console.mahjong.players.game_loop import GameLoop
from console.mahjong.tab import help, hint_view, seating
from console.mahjong.tab.base import RESULT_SECONDS, Finished, MahjongTab
from console.mahjong.tab.details_commands import DetailsCommands
from console.mahjong.tab.drill_commands import DrillCommands
from console.mahjong.tab.game_view import GameView
from console.mahjong.tab.play_commands import PlayCommands, discards
from console.mahjong.tab.review_commands import ReviewCommands
from console.mahjong.tab.seat_commands import SeatCommands
from console.mahjong.tab.view_commands import ViewCommands
from console.shell.commands import Candidates, Words, keyed
from console.shell.pane import Shell
from console.shell.system_pane import SystemPane
from console.tab_options import Options
from console.wire.frame import Frame
from widgets.surface import Surface


class Pane(SystemPane[Model]):
    """A riichi table."""

    HELP_SECTIONS = help.HELP
    COMMAND_GROUPS = (
        DrillCommands,
        ReviewCommands,
        ViewCommands,
        PlayCommands,
        DetailsCommands,
        SeatCommands,
    )

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.tab = MahjongTab(self)
        self.seat_commands = SeatCommands(self, self.tab)
        self.play_commands = PlayCommands(self, self.tab)
        self.review_commands = ReviewCommands(self, self.tab, self.seat_commands)
        self.view_commands = ViewCommands(self, self.tab, self.play_commands, self.review_commands)
        self.details_commands = DetailsCommands(self, self.tab)
        self.drill_commands = DrillCommands(self, self.tab)
        self._view = GameView(self, self.tab, self.play_commands)
        self._seating = seating.Seating(self, self.tab)
        self._bug = ""

    def draw(self, surface: Surface) -> None:
        self._view.draw(surface)

    def hint(self) -> Words:
        return hint_view.hint(self.tab)

    def trouble(self) -> Words:
        if self._bug:
            return keyed(
                "{}{retry} goes on. {}", ("✗ Play has stopped; ", "bad"), (self._bug, "bad")
            )
        return super().trouble()

    def state_word(self) -> str:
        polling = self.tab.loop and self.tab.loop.polling
        return "stopped" if self._bug else "polling" if polling else ""

    async def closing(self) -> None:
        await super().closing()
        await self.tab.worker.stop()

    def check_options(self, options: Options) -> None:
        seating.check_options(options)

    def fallback(self, line: str, known: Sequence[str]) -> object:
        return None if self.play_commands.play_named(line) else super().fallback(line, known)

    def suggest(self, line: str) -> Candidates:
        return discards(self.play_commands, line) if line else ()

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        return await self.seat_commands.resend(frame, data)

    async def session(self) -> None:
        self.check_options(self.options)
        url = self.target or str(await self.sandbox_address())
        async with MahjongClient(url, timeout=self.timeout, journal=self.journal) as client:
            try:
                self.tab.loop = await self._seating.sit(client, url)
                self.connected()
                await self._play(self.tab.loop)
                while self.tab.autopilot_seats is None:
                    await asyncio.sleep(RESULT_SECONDS)
                await asyncio.sleep(RESULT_SECONDS)
                self.spawn(self.restart(options={**self.options, "game": ""}))
                await client.link.wait_closed()
            except Refusal as refusal:
                kind = LinkError if refusal.status in UNAVAILABLE else UsageError
                raise kind(str(refusal)) from None
            finally:
                self.tab.loop, self._bug = None, ""

    async def _play(self, loop: GameLoop) -> None:
        """Play the game. A bug of ours stops it, but is no reason to drop the link and retry."""
        try:
            await loop.play()
        except QuarterdeckError:
            raise
        except Exception as error:
            self._bug = internal_errors.report(error)
            self.redraw_soon()
            raise LinkError(await loop.client.link.wait_closed()) from None
        finally:
            # A new game may cancel the loop as soon as the standings show.
            if loop.model.record.final:
                self.tab.finished = Finished(loop.model, self.tab.watched)

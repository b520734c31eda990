"""The commands of a drill."""

import asyncio
from collections import Counter
from pathlib import Path

from console.errors import UsageError
from console.mahjong.logs.verdicts import verdict_on
from console.mahjong.model import Model
from console.mahjong.study.drill import Drill
from console.mahjong.study.games import JUDGE, log_paths
from console.mahjong.tab.base import ADVISE, MahjongTab
from console.processes.worker import Worker
from console.shell.commands import command
from console.shell.system_pane import SystemHost
from console.storage import user_path

_NAMES = "console.mahjong.study.games:names_in"
_LOGS_FOR_A_NAME = 12


class DrillCommands:
    """A quiz of your own worst positions."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab) -> None:
        self.host, self.tab = host, tab

    @command(
        "drill", "Quiz yourself on your worst positions: PATH, and any --player NAME", view=True
    )
    async def drill(self, path: str) -> None:
        typed, _, named = path.partition("--player")
        paths = await asyncio.to_thread(log_paths, [user_path(typed.strip().strip("'\""))])
        player = named.strip(" ='\"") or await self._usual_player(paths)
        tab = self.tab
        tab.drill, tab.details, tab.ranking = Drill(player, len(paths)), None, False
        self.host.spawn(self._read(tab.drill, paths))

    @command(
        "answer",
        "Give your answer, or go on to the next position",
        keys="enter",
        footer="answer",
        view=True,
        when=lambda group: group.tab.drill and group.tab.drill.position and not group.tab.details,
    )
    async def answer(self) -> None:
        drill = self.tab.drill
        assert drill and drill.position
        if drill.answered:
            drill.go_on()
            return
        picked, rounds = drill.picked, drill.position.rounds
        advice = await self.tab.worker.call(ADVISE, picked.question(rounds))
        if drill.position and not drill.answered and drill.picked == picked:
            drill.answer(not verdict_on(picked, advice, rounds=rounds).mistake)

    async def _usual_player(self, paths: list[Path]) -> str:
        names, problem = Counter[str](), ""
        for path in paths[:_LOGS_FOR_A_NAME]:
            try:
                names.update(await self.tab.worker.call(_NAMES, path))
            except UsageError as error:
                problem = str(error)
        usual = [name for name in names if names[name] == max(names.values())]
        if len(usual) != 1:
            raise UsageError(
                f"Add --player and one of {', '.join(usual[:6])}." if usual else problem
            )
        return usual[0]

    async def _read(self, drill: Drill, paths: list[Path]) -> None:
        """In a worker of its own, so that no answer waits for a whole game to be judged."""
        worker, found = Worker(), False
        try:
            for path in paths:
                if self.tab.drill is not drill:
                    return
                try:
                    game = await worker.call(JUDGE, path, drill.player)
                    found = found or game.counts["judged"]
                    drill.add(game.mistakes)
                except UsageError:
                    drill.unread += 1
                drill.read += 1
                self.host.redraw_soon()
        finally:
            await worker.stop()
        if not found and self.tab.drill is drill:
            self.tab.drill = None
            raise UsageError(f"No log there shows a hand of {drill.player}.")

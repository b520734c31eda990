"""`quarterdeck sandbox zappy`, and the same server for commands that hold one themselves."""

import argparse
import asyncio
import gc
import random

from msgspec import structs

from console.errors import UsageError
from console.headless.session import Session
from console.processes.sandbox import announce, follow_console
from console.zappy.connection import check_team
from console.zappy.sandbox import arranging
from console.zappy.sandbox.dialects import DIALECTS
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.scenario import Scenario, load
from console.zappy.sandbox.server import Server

_FLAGS = ("width", "height", "teams", "slots", "frequency")


def new_server(
    scenario: Scenario, seed: int | None, like: str | None = None, residents: bool = False
) -> Server:
    """A server that is not yet listening. Raises `UsageError` for a scenario that cannot be."""
    for team in scenario.teams:
        check_team(team)
    if len(set(scenario.teams)) < len(scenario.teams):
        raise UsageError("Two teams have the same name.")
    scenario.check()
    rng, (game_kind, connection_kind) = random.Random(seed), DIALECTS[like]

    def new_game() -> Game:
        game = arranging.new_game(scenario, rng, game_kind)
        if residents:
            from console.zappy.sandbox.residents import populate

            populate(game)
            # The last game's residents hold 5 MB in cycles, which would outlast several games.
            asyncio.get_running_loop().call_soon(gc.collect)
        return game

    server = Server(new_game, scenario.frequency, scenario.start)
    server.new_connection = connection_kind
    return server


async def serve(args: argparse.Namespace, session: Session) -> int:
    scenario = load(args.scenario) if args.scenario else Scenario()
    given = {name: value for name in _FLAGS if (value := getattr(args, name)) is not None}
    server = new_server(structs.replace(scenario, **given), args.seed, args.like, args.residents)
    # The console's own game waits for its player from the start.
    server.set_clock(args.supervised and args.residents, server.frequency)
    listener = await server.listen(args.host, args.port)
    announce(args.host, listener.sockets[0].getsockname()[1])
    try:
        await (
            follow_console(server.handle_console_line)
            if args.supervised
            else asyncio.Event().wait()
        )
    finally:
        listener.close()
    return 0

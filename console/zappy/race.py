"""AIs against each other on the sandbox: `quarterdeck zappy race`, and the tab's `:race`."""

import argparse
import asyncio
import contextlib
import statistics
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from console.errors import UsageError
from console.headless.session import Session
from console.wire.address import Address
from console.zappy.connection import check_team
from console.zappy.programs import AUTOPILOT, Program, ai_command, filled_in
from console.zappy.rules import TOP_LEVEL
from console.zappy.sandbox.headless import new_server
from console.zappy.sandbox.scenario import Scenario
from console.zappy.sandbox.server import Server

_START_SECONDS = 15
_MOST_TEAMS = 8
_LEVELS = range(2, TOP_LEVEL + 1)


class Result(NamedTuple):
    """One team in one game."""

    won: bool
    levels: dict[int, int]
    """The time unit at which its first player reached each level."""
    ending: str


def read_entrants(entries: Sequence[str]) -> dict[str, str]:
    """Commands by team, from `NAME=COMMAND`. Raises `UsageError`."""
    entrants: dict[str, str] = {}
    for entry in entries:
        name, equals, command = (f"{entry}={entry}" if entry == AUTOPILOT else entry).partition("=")
        if not equals or len(name.split()) != 1 or name.startswith("-"):
            raise UsageError(
                f"an AI is NAME=COMMAND with a one-word name, or {AUTOPILOT}: not {entry!r}"
            )
        if name in entrants:
            raise UsageError(f"two AIs are named {name!r}")
        check_team(name)
        ai_command(command)
        entrants[name] = command
    if len(entrants) > _MOST_TEAMS:
        raise UsageError(f"a race takes at most {_MOST_TEAMS} AIs")
    return entrants


@contextlib.asynccontextmanager
async def entered(
    entrants: Mapping[str, str], address: Address, players: int, seed: int
) -> AsyncIterator[dict[str, list[Program]]]:
    """Runs each AI `players` times; the autopilot holds that many in one process."""
    programs: dict[str, list[Program]] = {name: [] for name in entrants}
    try:
        for index, (name, command) in enumerate(entrants.items()):
            words, copies = ai_command(command), players
            if command == AUTOPILOT:
                words, copies = [*words, f"--players={players}", f"--seed={seed + 1000 * index}"], 1
            for _ in range(copies):
                programs[name].append(program := Program())
                await program.spawn(filled_in(words, address, name))
        yield programs
    finally:
        await asyncio.gather(*(each.stop() for team in programs.values() for each in team))


async def until_started(
    programs: Mapping[str, list[Program]], joined: Callable[[], Iterable[str]]
) -> dict[str, str]:
    """Waits for each team to have a player or to end. Returns why each absent one is."""
    absent, deadline = dict(programs), asyncio.get_running_loop().time() + _START_SECONDS
    while asyncio.get_running_loop().time() < deadline:
        running = {team for team in absent if any(not p.ended.is_set() for p in absent[team])}
        await asyncio.sleep(0.02)
        for team in joined():
            absent.pop(team, None)
        if running.isdisjoint(absent):
            break
    return {team: _never_joined(each) for team, each in absent.items()}


async def race(args: argparse.Namespace, session: Session) -> int:
    entrants, first_seed = read_entrants(args.ais), 1 if args.seed is None else args.seed
    given = {name: getattr(args, name) for name in ("width", "height", "slots", "frequency")}
    settings = {"slots": args.players, **{name: value for name, value in given.items() if value}}
    games: list[dict[str, Result]] = []
    for seed in range(first_seed, first_seed + args.games):
        scenario = Scenario(teams=list(entrants), start="paused", **settings)
        server = new_server(scenario, seed, args.like)
        games.append(results := await _play(server, entrants, args.players, seed, args.limit))
        winner = next((name for name, result in results.items() if result.won), None)
        units, teams = round(server.game.now), {n: r._asdict() for n, r in results.items()}
        others = "; ".join(f"{n} {r.ending}" for n, r in results.items() if not r.won)
        outcome = f"{winner} wins" if winner else "no winner"
        session.emit(
            {"event": "game", "seed": seed, "winner": winner, "units": units, "teams": teams},
            f"seed {seed}: {outcome} at unit {units}" + (f"; {others}" if others else ""),
        )
    _print_table(session, games)
    absent = [n for n in entrants if all(g[n].ending.startswith("never joined") for g in games)]
    for name in absent:
        session.warn(f"{name} {games[-1][name].ending}")
    return 1 if absent else 0


async def _play(
    server: Server, entrants: Mapping[str, str], players: int, seed: int, limit: int
) -> dict[str, Result]:
    game, joined = server.game, set[str]()
    levels: dict[str, dict[int, int]] = {name: {} for name in entrants}

    def follow(line: str) -> None:
        if line.startswith(("pnw ", "plv ")):
            player = game.players[int(line.split()[1].removeprefix("#"))]
            joined.add(player.team)
            if player.level > 1:
                levels[player.team].setdefault(player.level, round(game.now))

    game.spectators.append(follow)
    server.refereed = True
    listener = await server.listen("127.0.0.1", 0)
    address = Address(*listener.sockets[0].getsockname())
    with contextlib.closing(listener):
        async with entered(entrants, address, players, seed) as programs:
            await until_started(programs, lambda: joined)  # The clock waits for the slowest.
            server.stop(False)
            while game.winner is None and game.now < limit and game.players:
                await asyncio.sleep(0.05)
            server.stop(True)
            alive = {player.team for player in game.players.values()}
            return {
                team: Result(
                    team == game.winner,
                    levels[team],
                    _ending(
                        team in joined,
                        team in alive or bool(game.winner),
                        levels[team],
                        programs[team],
                    ),
                )
                for team in entrants
            }


def _never_joined(programs: list[Program]) -> str:
    return f"never joined: it {programs[0].describe_end()}"


def _ending(joined: bool, alive: bool, levels: dict[int, int], programs: list[Program]) -> str:
    if not joined:
        return _never_joined(programs)
    crashed = sum(program.crashed for program in programs)
    state = f"{'was' if alive else 'died out'} at level {max(levels, default=1)}"
    return f"{state}, and {crashed} of its {len(programs)} processes crashed" if crashed else state


def _print_table(session: Session, games: list[dict[str, Result]]) -> None:
    width = max(4, *map(len, games[0]))
    session.emit(
        None, "\nMedian time units to each level; in brackets, in how many games, if not all"
    )
    session.emit(None, f"{'AI':<{width}}  {'Wins':>7}" + "".join(f"{f'L{n}':>9}" for n in _LEVELS))
    for name in games[0]:
        wins = sum(game[name].won for game in games)
        times = {n: [g[name].levels[n] for g in games if n in g[name].levels] for n in _LEVELS}
        medians = {n: round(statistics.median(each)) for n, each in times.items() if each}
        cells = (
            f"{medians.get(n, '-')}" + (f"({len(each)})" if 0 < len(each) < len(games) else "")
            for n, each in times.items()
        )
        reached = {n: len(each) for n, each in times.items()}
        total = {"event": "total", "ai": name, "games": len(games), "wins": wins}
        session.emit(
            {**total, "levels": medians, "reached": reached},
            f"{name:<{width}}  {f'{wins}/{len(games)}':>7}" + "".join(f"{c:>9}" for c in cells),
        )

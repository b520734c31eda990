"""AIs against each other on the sandbox: `quarterdeck zappy race`, and the tab's `:race`."""

import argparse
import asyncio
import contextlib
import statistics
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from console.errors import UsageError
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session
from console.headless.table import table_lines
from console.wire.address import Address
from console.wire.waiter import poll_until
from console.zappy.connection import check_team
from console.zappy.programs import AUTOPILOT, Program, ai_command, filled_in
from console.zappy.rules import FOOD, TOP_LEVEL
from console.zappy.sandbox.board import Trantorian
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.headless import new_server
from console.zappy.sandbox.scenario import Scenario
from console.zappy.sandbox.server import Server

_START_SECONDS = 15
_ENDING_SECONDS = 1
_MOST_TEAMS = 8
_LEVELS = range(2, TOP_LEVEL + 1)


class Result(NamedTuple):
    """One team in one game."""

    won: bool
    levels: dict[int, int]
    """The time unit at which its first player reached each level."""
    ending: str
    joined: bool
    crashed: bool

    def as_json(self) -> dict[str, object]:
        return {"won": self.won, "levels": self.levels, "ending": self.ending}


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
                program = Program()
                programs[name].append(program)
                await program.spawn(filled_in(words, address, name))
        yield programs
    finally:
        await asyncio.gather(*(each.stop() for team in programs.values() for each in team))


async def until_started(
    programs: Mapping[str, list[Program]], joined: Callable[[], Iterable[str]]
) -> dict[str, str]:
    """Waits for each team to have a player or to end. Returns why each absent one is."""
    absent = dict(programs)

    def settled() -> bool:
        for team in joined():
            absent.pop(team, None)
        return all(map(_all_ended, absent.values()))

    await poll_until(settled, _START_SECONDS)
    if absent:
        await asyncio.sleep(0.02)  # An AI may end before the server has read its team's name.
        settled()
    return {team: _never_joined(each) for team, each in absent.items()}


async def race(args: argparse.Namespace, session: Session) -> int:
    entrants, first_seed = read_entrants(args.ais), 1 if args.seed is None else args.seed
    given = {name: getattr(args, name) for name in ("width", "height", "slots", "frequency")}
    settings = {"slots": args.players, **{name: value for name, value in given.items() if value}}
    games: list[dict[str, Result]] = []
    seeds = range(first_seed, first_seed + args.games)
    with Results("zappy race", planned=(f"seed {seed}" for seed in seeds)) as results:
        for seed in seeds:
            scenario = Scenario(teams=list(entrants), start="paused", **settings)
            server = new_server(scenario, seed, args.like)
            game = await _play(server, entrants, args.players, seed, args.limit)
            games.append(game)
            _print_game(session, seed, round(server.game.now), game)
            faults = [f"{n} {r.ending}" for n, r in game.items() if r.crashed or not r.joined]
            results.add(Case(f"seed {seed}", "failure" if faults else "passed"))
            for fault in faults:
                session.warn(f"seed {seed}: {fault}")
        _print_table(session, games)
    return results.status


async def _play(
    server: Server, entrants: Mapping[str, str], players: int, seed: int, limit: int
) -> dict[str, Result]:
    game = server.game
    joined: dict[str, dict[int, Trantorian]] = {}
    levels: dict[str, dict[int, int]] = {name: {} for name in entrants}

    def follow(line: str) -> None:
        if line.startswith(("pnw ", "plv ")):
            player = game.players[int(line.split()[1].removeprefix("#"))]
            joined.setdefault(player.team, {})[player.id] = player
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
            await poll_until(
                lambda: game.winner or game.now >= limit or not game.players, pause=0.05
            )
            server.stop(True)
            alive = {player.team for player in game.players.values()}
            # A crash closes the connection a moment before the process is seen to end.
            gone = [each for team in joined.keys() - alive for each in programs.get(team, ())]
            await poll_until(lambda: _all_ended(gone), _ENDING_SECONDS)
            return {
                team: _result(
                    game, team, joined.get(team, {}).values(), levels[team], programs[team]
                )
                for team in entrants
            }


def _all_ended(programs: list[Program]) -> bool:
    return all(program.ended.is_set() for program in programs)


def _never_joined(programs: list[Program]) -> str:
    return f"never joined: it {programs[0].describe_end()}"


def _result(
    game: Game,
    team: str,
    players: Collection[Trantorian],
    levels: dict[int, int],
    programs: list[Program],
) -> Result:
    if not players:
        return Result(False, levels, _never_joined(programs), joined=False, crashed=False)
    # An error status may be how an AI takes its death or the game's end, but not how it leaves.
    walked_out = not game.winner and sum(not p.alive and p.stock[FOOD] > 0 for p in players)
    failed = sum(bool(program.status) for program in programs)
    crashed = max(sum(program.crashed for program in programs), min(failed, walked_out))
    alive = game.winner or any(player.alive for player in players)
    ending = f"{'was' if alive else 'died out'} at level {max(levels, default=1)}"
    if crashed:
        ending += f", and {crashed} of its {len(programs)} processes crashed"
    return Result(team == game.winner, levels, ending, joined=True, crashed=bool(crashed))


def _print_game(session: Session, seed: int, units: int, game: dict[str, Result]) -> None:
    winner = next((name for name, result in game.items() if result.won), None)
    teams = {name: result.as_json() for name, result in game.items()}
    others = "; ".join(f"{name} {result.ending}" for name, result in game.items() if not result.won)
    outcome = f"{winner} wins" if winner else "no winner"
    session.emit(
        {"event": "game", "seed": seed, "winner": winner, "units": units, "teams": teams},
        f"seed {seed}: {outcome} at unit {units}" + (f"; {others}" if others else ""),
    )


def _print_table(session: Session, games: list[dict[str, Result]]) -> None:
    rows = []
    for name in games[0]:
        wins = sum(game[name].won for game in games)
        times = {n: [g[name].levels[n] for g in games if n in g[name].levels] for n in _LEVELS}
        medians = {n: round(statistics.median(each)) for n, each in times.items() if each}
        cells = (
            f"{medians.get(n, '-')}" + (f"({len(each)})" if 0 < len(each) < len(games) else "")
            for n, each in times.items()
        )
        rows.append([name, f"{wins}/{len(games)}", *cells])
        reached = {n: len(each) for n, each in times.items()}
        total = {"event": "total", "ai": name, "games": len(games), "wins": wins}
        session.emit({**total, "levels": medians, "reached": reached}, None)
    title = "\nMedian time units to each level; in brackets, in how many games, if not all"
    headings = ["AI", ">Wins", *(f">L{level}" for level in _LEVELS)]
    session.emit(None, "\n".join([title, *table_lines(headings, rows)]))

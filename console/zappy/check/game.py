"""Plays a game to its end with twelve players, and tries every level's ritual on the way.

At each level, exactly as many players as the ritual takes stand on one tile and the rest on the
next, each with exactly its stones. First the ritual is tried with one stone or one player too few.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from math import isqrt

from msgspec import Struct, field

from console.zappy import rules
from console.zappy.check import positioning
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient, both
from console.zappy.check.raw_spectator import RawSpectator
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, RuleEnded, Silence, Starved, Warn
from console.zappy.geometry import Point, Torus, cone
from console.zappy.player.remembered_map import read_tiles
from console.zappy.protocol import Level
from console.zappy.rules import RESOURCES, RITUAL_PLAYERS, RITUAL_STONES, TOP_LEVEL, WINNERS, Stock

PLAYERS = 2 * WINNERS
_FIRST: Point = (0, 0)
_SECOND: Point = (0, -1)
_EXCUSED = (2, "sibur")
_AMPLE_FOOD = 37
_LEAST_FOOD = 4
_FOOD_A_LEVEL = 4
_SEARCH_STEPS = 300


class Played(Struct):
    problems: dict[str, tuple[RuleEnded, list[str]]] = field(default_factory=dict)
    """By rule: its first failure, and the exchange that led to it."""
    stopped_by: str = ""
    """The rule whose failure ended the game early."""
    level: int = 1
    """The level whose ritual was last tried."""
    mixed: bool = False
    """Whether five of one team and a rival stood at the top level first."""
    compared: bool = False
    """Whether what was seen was compared with the spectator's map."""
    winner: str | None = None


class _Stopped(Exception):
    pass


async def play(fixtures: Fixtures) -> Played:
    game = _Game(fixtures)
    try:
        await game.play()
    except _Stopped:
        pass
    finally:
        for player in game.players:
            player.close()
    return game.played


class _Game:
    def __init__(self, fixtures: Fixtures) -> None:
        self.fixtures, self.context = fixtures, fixtures.context
        self.players: list[RawClient] = []
        self.played = Played()
        self._food = 0

    async def play(self) -> None:
        await self._join()
        stones = Counter(2 * rules.spelled(rules.stones_for(RITUAL_STONES)))
        await self._collect(_AMPLE_FOOD, stones)
        for level in RITUAL_STONES:
            self.played.level = level
            await self._feed(level)
            await self._try_level(level)

    async def _join(self) -> None:
        fixtures, (home, *_) = self.fixtures, self.fixtures.teams
        # The reference server goes on counting those who reached the top in an earlier try.
        first_try = all(player.level < TOP_LEVEL for player in fixtures.players.values())
        fixtures.keep_only("A")
        if not fixtures.no_viewer:
            await fixtures.spectator()
        await fixtures.player(food=8)
        await fixtures.make_room(home, PLAYERS)
        for number in range(1, PLAYERS + 1):
            await fixtures.join(f"P{number}", fixtures.teams[-1] if number == WINNERS else home)
            self.players.append(await fixtures.player(f"P{number}", 0))
            self.players[-1].pipelines = True
        fixtures.players["A"].close()
        self.played.mixed = first_try and self.players[WINNERS - 1].team != home

    async def _collect(self, food: int, stones: Counter[str]) -> None:
        """All search until the last has this much food and the stones are found, then gather."""
        hungry = set(self.players)

        async def search(player: RawClient) -> None:
            for _ in range(_SEARCH_STEPS):
                if not ((hungry or +stones) and all(each.alive for each in self.players)):
                    return
                if await player.collect(2 * _AMPLE_FOOD + food, stones, steps=1) >= food:
                    hungry.discard(player)

        await both(*map(search, self.players))
        if missing := +stones:
            raise Blocked(f"twelve players searched, and found no more {', '.join(missing)}")
        viewer = None if self.fixtures.no_viewer else await self.fixtures.spectator()
        await positioning.gather(self.players, viewer)

    async def _feed(self, level: int) -> None:
        """Tops up if the next level would starve somebody, going by what the last one took."""
        counts = await both(*(player.inventory() for player in self.players))
        food = min(held.get("food", 0) for held in counts)
        a_level, self._food = max(self._food - food, _FOOD_A_LEVEL), food
        rounds = 2 if level == TOP_LEVEL - 1 else 1
        if food < rounds * a_level + 2:
            self._food = a_level * (TOP_LEVEL + 1 - level) + _LEAST_FOOD
            await self._collect(self._food, Counter())

    async def _try_level(self, level: int) -> None:
        needed, stones = RITUAL_PLAYERS[level], RITUAL_STONES[level]
        exact, rest = self.players[:needed], self.players[needed:]
        await self._lay(_SECOND, stones)
        await self._lay(_FIRST, stones)
        await self._without_each_stone(level)
        if needed > 1:
            await _walk([exact[-1], *rest], _SECOND)
            self.context.transcript.clear()
            if await self._starts(exact[0]):
                expected = f"'ko' at level {level} for {needed - 1} of its {needed} players"
                self._stop("game-players", Fail(expected, "the ritual start"))
        await both(_walk(exact, _FIRST), _walk(rest, _SECOND))
        self.context.transcript.clear()
        if not await self._starts(exact[0]):
            await self._find_what_it_wants(level)
        if level == TOP_LEVEL - 1:
            await self._finish(exact, rest)
            return
        if not (await self._starts_without_sibur(rest[0], level) or await self._starts(rest[0])):
            expected = f"a ritual of level {level} with {len(rest)} players and its stones"
            self._stop("game-players", Fail(expected, "'ko'"))
        await self._await_rise(self.players, level + 1)
        await self._check_stones_used(level, exact[0], rest[0])
        await self._check_sight(exact[0], level + 1)

    async def _lay(self, place: Point, stones: Stock) -> None:
        """Everybody goes to a tile, and leaves exactly these stones on it."""
        await _walk(self.players, place)
        for _ in range(4):
            lying = read_tiles(await self.players[0].look(), 0)[0].stock
            spare = (0, *rules.lacking(lying, stones)[1:])
            missing = rules.lacking(stones, lying)
            if not any(spare) and not any(missing):
                return
            holders = {player.name: player.stones for player in self.players}
            shares, short = rules.share_out(missing, holders)
            if any(short):
                raise Blocked(f"the players no longer hold {rules.in_words(short)}")
            orders = {n: [f"Set {name}" for name in rules.spelled(s)] for n, s in shares.items()}
            for player, name in zip(self.players[::-1], rules.spelled(spare), strict=False):
                orders.setdefault(player.name, []).append(f"Take {name}")
            await both(*(player.ask_each(orders.get(player.name, ())) for player in self.players))
        raise Blocked(f"a tile could not be made to hold just {rules.in_words(stones)}")

    async def _without_each_stone(self, level: int) -> None:
        caster, helper = self.players[:2]
        stones, taken = RITUAL_STONES[level], ""
        for name in dict.fromkeys(rules.spelled(stones)):
            if (level, name) == _EXCUSED:
                continue
            self.context.transcript.clear()
            await both(caster.expect(f"Take {name}", "ok"), helper.ask_each(_setting(taken)))
            caster, helper, taken = helper, caster, name
            wanted = stones[RESOURCES.index(name)]
            # One may have grown back, which the next Look would show.
            if await caster.count_here(name) < wanted and await self._starts(caster):
                expected = f"'ko' at level {level} with {wanted - 1} of its {wanted} {name}"
                self._stop("game-stones", Doubtful(expected, "the ritual start"))
        await helper.ask_each(_setting(taken))

    async def _starts_without_sibur(self, caster: RawClient, level: int) -> bool:
        """Tries the stone that the reference server does without, where a start does no harm."""
        if (level, "sibur") != _EXCUSED:
            return False
        await caster.expect("Take sibur", "ok")
        if await self._starts(caster):
            seen = "the ritual start, as on the reference server"
            self._note("game-stones", Warn("'ko' at level 2 with no sibur", seen))
            return True
        await caster.ask("Set sibur")
        return False

    async def _starts(self, caster: RawClient) -> bool:
        caster.send("Incantation")
        await caster.until(lambda: caster.replies, self.context.patience(rules.RITUAL_UNITS))
        if caster.replies and caster.replies[0].text.strip() != "ko":
            return True
        await caster.reply("Incantation", 0)
        return False

    async def _find_what_it_wants(self, level: int) -> None:
        await _walk(self.players, _FIRST)
        if await self._starts(self.players[0]):
            expected = f"{RITUAL_PLAYERS[level]} players to be enough at level {level}"
            self._stop("game-players", Fail(expected, f"'ko', and then {PLAYERS} accepted"))
        expected = f"{rules.in_words(RITUAL_STONES[level])} to be enough at level {level}"
        self._stop("game-stones", Fail(expected, "'ko'"))

    async def _await_rise(self, players: Sequence[RawClient], level: int) -> None:
        endings = await both(*(player.ritual_end() for player in players))
        for player, lines in zip(players, endings, strict=True):
            if player.link.closed and await self._has_ended(level):
                self._stop(
                    "win", Fail("the game to go on", f"it end with players of level {level}")
                )
            if [line.event for line in lines[-1:]] != [Level(level)]:
                seen = repr(lines[-1].text) if lines else "nothing"
                expected = f"'Current level: {level}' for each player in the ritual"
                self._stop("game-levels", Fail(expected, f"{seen} for {player.name}"))

    async def _has_ended(self, level: int) -> bool:
        """Whether players who are cut off were so by a win. If not, the server has gone down."""
        viewer = self.fixtures.viewer
        if viewer:
            await viewer.catch_up()
        if level == TOP_LEVEL or (viewer and viewer.world.winner is not None):
            return True
        raise Silence(f"'Current level: {level}'", "the connection close")

    async def _check_stones_used(self, level: int, *casters: RawClient) -> None:
        self.context.transcript.clear()
        views = await both(*(caster.look() for caster in casters))
        # A stone that grew back would not be on both tiles.
        left = set(rules.spelled(RITUAL_STONES[level])).intersection(*(view[0] for view in views))
        if left:
            seen = f"{', '.join(sorted(left))} left"
            self._note("game-stones-used", Doubtful(f"level {level} to use up its stones", seen))

    async def _check_sight(self, looker: RawClient, level: int) -> None:
        """Looks two ways, since a mirrored cone and a mirrored map are alike in one."""
        viewer, fitting = self.fixtures.watching, {1, -1}
        for turn in ("Right", "Left"):
            pose = await viewer.locate(looker) if viewer else None
            before = await _tiles(viewer) if pose else {}
            self.context.transcript.clear()
            view = await looker.look()
            if len(view) != (level + 1) ** 2:
                self._note(
                    "game-vision", Fail(f"{(level + 1) ** 2} tiles at level {level}", len(view))
                )
                return
            if not (pose and before):
                return
            after, _ = await asyncio.gather(_tiles(viewer), looker.move(turn))
            self.played.compared = True
            seen = [tile.stock for tile in read_tiles(view, 0)]
            wrong = {y: _misfits(seen, looker.torus, pose, y, before, after) for y in (1, -1)}
            fitting -= {y for y in wrong if wrong[y]}
            if not fitting:
                tiles = ", ".join(map(str, (wrong[1] or wrong[-1])[:6]))
                expected = f"Look at level {level} to list what the spectator's map holds"
                self._note("game-vision", Fail(expected, f"other things on tiles {tiles}"))
                return

    async def _finish(self, first: list[RawClient], last: list[RawClient]) -> None:
        """Six rise who are not all of one team, and leave. Then six of one team do."""
        viewer, winners = self.fixtures.watching, first
        if self.played.mixed:
            await self._await_rise(first, TOP_LEVEL)
            if await self._game_ends(first[0], viewer, rules.STEP_UNITS):
                self._stop("win", Fail("no win for five of a team and a rival", "the game end"))
            await self._check_sight(first[0], TOP_LEVEL)
            for player in first:
                player.close()
            winners = last
            if not await self._starts(last[0]):
                self._stop("game-players", Fail("a second ritual of level 7", "'ko'"))
        try:
            await both(*(player.ritual_end() for player in winners))
        except Starved:
            # The reference server says `dead` to everybody when the game is won.
            if all(p.level < TOP_LEVEL for p in winners) and any(p.died for p in winners):
                raise
        self.fixtures.game_over = True
        patience = 3 * rules.RESPAWN_UNITS
        if not await self._game_ends(winners[0], viewer, patience):
            self._note("win", Fail("the game to end with six of a team at level 8", "it go on"))
        elif viewer:
            await viewer.until(lambda: viewer.world.winner, self.context.patience(patience))
            self.played.winner = viewer.world.winner

    async def _game_ends(self, player: RawClient, viewer: RawSpectator | None, units: int) -> bool:
        """Whether `seg` comes, or the player is no longer served, within so many units."""
        try:
            for _ in range(-(-units // rules.STEP_UNITS)):
                if viewer and viewer.world.winner is not None:
                    return True
                await player.look()
        except RuleEnded:
            return True
        if viewer:
            await viewer.catch_up()
        return bool(viewer and viewer.world.winner is not None)

    def _note(self, rule: str, failure: RuleEnded) -> None:
        self.played.problems.setdefault(rule, (failure, list(self.context.transcript)))

    def _stop(self, rule: str, failure: RuleEnded) -> None:
        if starved := next((p for p in self.players if p.starved), None):
            raise Starved(starved.name)
        self.played.problems[rule] = failure, list(self.context.transcript)
        self.played.stopped_by = rule
        self.fixtures.game_over |= rule == "win"
        raise _Stopped


async def _walk(players: Sequence[RawClient], place: Point) -> None:
    await both(*(player.go(place) for player in players))


def _setting(name: str) -> list[str]:
    return [f"Set {name}"] if name else []


async def _tiles(viewer: RawSpectator | None) -> dict[Point, Stock]:
    try:
        return await viewer.tiles() if viewer else {}
    except Fail:  # `spectator-queries` reports it.
        return {}


def _misfits(
    seen: list[Stock],
    torus: Torus,
    pose: tuple[Point, int],
    south: int,
    before: dict[Point, Stock],
    after: dict[Point, Stock],
) -> list[int]:
    """The tiles of a Look that hold less than the map before it, or more than the map after."""
    place, facing = pose
    offsets = cone(isqrt(len(seen)) - 1, (facing - 1) % 4)
    places = [torus.shift(place, (x, y * south)) for x, y in offsets]
    return [
        index
        for index, (stock, at) in enumerate(zip(seen, places, strict=True))
        if any(rules.lacking(before.get(at, stock), stock))
        or any(rules.lacking(stock, after.get(at, stock)))
    ]

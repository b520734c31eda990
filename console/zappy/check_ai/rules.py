"""What an AI is put through. Each rule has a fresh sandbox and a fresh process.

Only what the AI does can be judged: whether it crashes, leaves, falls silent, or sends before its
replies have come when it did not in an undisturbed game.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from console.tap import pacing
from console.wire.frame import Direction
from console.zappy import rules
from console.zappy.check.verdicts import Blocked, Fail, RuleEnded, Unjudged, Warn
from console.zappy.check_ai.trial import Trial
from console.zappy.rules import FOOD_UNITS, QUEUE_LIMIT, RITUAL_UNITS, STARTING_FOOD
from console.zappy.sandbox.board import Trantorian
from console.zappy.sandbox.scenario import Tile

_RITUAL_BY_UNITS = 4000
_SURVIVED_UNITS = 2 * STARTING_FOOD * FOOD_UNITS
_STALL_SECONDS = 1.5
_HOLD_SECONDS = 0.06
_TEXT = "hello"
PLENTY: dict[str, Any] = {
    "hunger": False,
    "tile": [Tile(x, y, {"food": 3, "linemate": 1}) for x in range(10) for y in range(10)],
}
"""A game in which nothing stands between an AI and its first ritual."""


class Usual(NamedTuple):
    """How the AI behaves when nothing disturbs it."""

    waits: bool
    """Whether the AI waits for each reply before its next command."""
    plays_after_ritual: bool = True


async def _usual(trial: Trial, ritual: bool = False) -> Usual:
    """Runs the AI once more, undisturbed, to see whether what looks wrong is just its way."""
    control = Trial(trial.setup, **PLENTY)
    async with control.running():
        try:
            if ritual:
                await _end_of_ritual(control, await _start_of_ritual(control))
            await control.plays_on("")
        except RuleEnded:
            return Usual(waits=False, plays_after_ritual=False)
        return Usual(waits=control.ahead() < 0.2)


async def _in_step(trial: Trial, when: str, ritual: bool = False) -> None:
    try:
        await trial.plays_on(when)
    except Fail:
        # At level 2 some AIs just wait for company.
        if trial.program.crashed or not ritual or (await _usual(trial, ritual)).plays_after_ritual:
            raise
        raise Unjudged("it stops playing after an undisturbed ritual too") from None
    if trial.ahead() > 0.5 and (await _usual(trial, ritual)).waits:
        raise Fail(
            f"it to stay in step {when}",
            "it send commands before their turn, as it otherwise does not",
        )


async def joins(trial: Trial) -> str:
    async with trial.running():
        await trial.joined("after WELCOME")
        await trial.plays_on("after the handshake")
    return "it joins its team and plays"


async def commands(trial: Trial) -> str:
    async with trial.running():
        await trial.joined("after WELCOME")
        await trial.until(lambda: trial.mistakes, 600 / trial.setup.frequency)
        if not trial.mistakes:
            trial.no_crash("in an undisturbed game")
    if trial.mistakes:
        mistake, exchange = trial.mistakes[0]
        trial.transcript.clear()
        trial.transcript.extend(exchange)
        raise Fail("only the protocol's commands", mistake)
    if not trial.commands:
        raise Blocked("it sent no command", "joins")
    return f"all its {trial.commands} commands are well formed"


async def limit_of_ten(trial: Trial) -> str:
    async with trial.running():
        await trial.joined("after WELCOME")
        await trial.plays_on("after the handshake")
        for _ in range(2):
            trial.server.stop(True)
            await trial.until(lambda: trial.deepest > QUEUE_LIMIT, _STALL_SECONDS)
            trial.server.stop(False)
            await trial.until(lambda: trial.deepest > QUEUE_LIMIT, 200 / trial.setup.frequency)
        if trial.deepest > QUEUE_LIMIT:
            raise Fail("at most ten commands unanswered", trial.deepest)
        trial.no_crash("while the server stalls")
        if trial.program.ended.is_set():
            raise Blocked(f"it {trial.program.describe_end()} while the server stalled")
    return f"at most {trial.deepest} unanswered, even while the server stalls"


async def split_replies(trial: Trial) -> str:
    def shape(link: str, direction: Direction, data: bytes) -> list[pacing.Chunk]:
        return pacing.split(data) if direction == "rx" else [pacing.Chunk(data)]

    async with trial.running(shape):
        await trial.joined("when each line comes a byte at a time")
        await _in_step(trial, "when each line comes a byte at a time")
    return "it takes lines that come a byte at a time"


async def foreign_message(trial: Trial) -> str:
    async with trial.running():
        await trial.joined("after WELCOME")
        await trial.plays_on("after the handshake")
        rival = trial.rival((0, 0))
        for _ in range(3):
            trial.server.game.broadcast(rival, _TEXT)
            await asyncio.sleep(10 / trial.setup.frequency)
        await _in_step(trial, "after a rival's broadcast")
    return "a rival's broadcast does not upset it"


async def joined_replies(trial: Trial) -> str:
    def shape(link: str, direction: Direction, data: bytes) -> list[pacing.Chunk]:
        player = trial.players.get(link)
        if direction == "tx" or not (player and player.alive):
            return [pacing.Chunk(data)]
        return pacing.joined(f"message 1, {_TEXT}\n".encode() + data, _HOLD_SECONDS)

    async with trial.running(shape):
        await trial.joined("after WELCOME")
        await _in_step(trial, "when several lines come in one read")
    return "it takes several lines from one read"


async def _start_of_ritual(trial: Trial) -> Trantorian:
    await trial.joined("after WELCOME")

    def frozen() -> list[Trantorian]:
        return [body for body in trial.bodies() if body.frozen]

    if not await trial.until(frozen, trial.seconds(_RITUAL_BY_UNITS)):
        trial.no_crash("before its first ritual")
        expected = (
            f"a ritual within {_RITUAL_BY_UNITS} units, with food and a linemate on every tile"
        )
        raise Fail(expected, f"none; it {trial.program.describe_end()}")
    return frozen()[0]


async def _end_of_ritual(trial: Trial, body: Trantorian) -> None:
    await trial.until(lambda: not (body.frozen and body.alive), trial.seconds(RITUAL_UNITS))
    for depths in trial.depths.values():
        depths.clear()


async def ritual(trial: Trial) -> str:
    async with trial.running():
        body = await _start_of_ritual(trial)
        await _end_of_ritual(trial, body)
        await trial.until(lambda: False, 50 / trial.setup.frequency)
        trial.no_crash("in a ritual")
        if body.level < 2 or not body.alive:
            raise Fail(
                "it to stay for its ritual's end", f"it leave; it {trial.program.describe_end()}"
            )
    return "it reaches level 2"


async def _disturbed(trial: Trial, when: str, disturb: Callable[[Trantorian], object]) -> None:
    async with trial.running():
        body = await _start_of_ritual(trial)
        await asyncio.sleep(RITUAL_UNITS / 4 / trial.setup.frequency)
        if not body.frozen:
            raise Blocked("its ritual was over too soon; try a lower -f")
        rival = trial.rival(body.place)
        disturb(rival)
        trial.server.game.leave(rival)
        await _end_of_ritual(trial, body)
        await _in_step(trial, when, ritual=True)


async def message_in_ritual(trial: Trial) -> str:
    game = trial.server.game
    await _disturbed(
        trial, "after a message in mid-ritual", lambda rival: game.broadcast(rival, _TEXT)
    )
    return "a message in mid-ritual is not taken for its end"


async def eject_in_ritual(trial: Trial) -> str:
    game = trial.server.game
    await _disturbed(trial, "after an eject in mid-ritual", lambda rival: game.eject(rival, ""))
    return "it plays on after it is pushed out of a ritual"


async def _ends_or_returns(trial: Trial, when: str, verdict: type[Fail] = Fail) -> str:
    links, patience = len(trial.players), 2 * trial.setup.timeout
    returned = await trial.until(lambda: len(trial.players) > links, patience)
    trial.no_crash(when)
    if returned:
        return f"it connects again {when}"
    if trial.program.status is None:
        raise verdict(
            f"it to end or to connect again {when}", f"it still running after {patience:g} s"
        )
    return f"it {trial.program.describe_end()} {when}"


async def full_team(trial: Trial) -> str:
    async with trial.running():
        first = next(iter(trial.players.values()))
        if not await trial.until(lambda: first.login_answer == "ko", 2 * trial.setup.timeout):
            raise Blocked("it named no team", "joins")
        try:
            return await _ends_or_returns(trial, "when its team is full", Warn)
        finally:
            if first.team != trial.setup.team:  # The tap took its latest line for a team's name.
                raise Fail("no command after 'ko' for a full team", repr(first.team))


async def death(trial: Trial) -> str:
    async with trial.running():
        await trial.joined("after WELCOME")
        await trial.plays_on("after the handshake")
        game = trial.server.game
        game.eggs[trial.setup.team].clear()
        game.hunger = True
        for body in trial.bodies():
            body.stock[rules.FOOD] = 1
            game.eat(body)
        return await _ends_or_returns(trial, "after 'dead'")


async def lost_server(trial: Trial) -> str:
    async with trial.running():
        await trial.joined("after WELCOME")
        await trial.plays_on("after the handshake")
        trial.tap.stop_listening()
        for connection in trial.server.connections:
            connection.hang_up()
        await trial.until(lambda: False, 1)
        await trial.tap.listen(trial.tap.address)
        return await _ends_or_returns(trial, "when the server goes")


async def survival(trial: Trial) -> str:
    """Some AIs spend players on purpose, so one survivor is enough."""
    async with trial.running():
        await trial.joined("after WELCOME")
        game, born = trial.server.game, dict[Trantorian, float]()

        def oldest() -> float:
            return max(
                (game.now - born.setdefault(b, game.now) for b in trial.bodies()), default=-1
            )

        await trial.until(
            lambda: not 0 <= oldest() < _SURVIVED_UNITS, trial.seconds(3 * _SURVIVED_UNITS)
        )
        if oldest() < _SURVIVED_UNITS:
            trial.no_crash("in an ordinary game")
            lived = game.now - min(born.values(), default=0)
            # The server knows of a death before the tap has carried its `dead`.
            await trial.until(lambda: not trial.living(), trial.setup.timeout)
            starved = any(player.phase == "dead" for player in trial.players.values())
            seen = f"it {'starve' if starved else 'leave'} within {lived:.0f} units"
            raise Fail(f"a player to live {_SURVIVED_UNITS} units, twice its starting food", seen)
    return f"a player lives {_SURVIVED_UNITS} units on an ordinary map"


class Rule(NamedTuple):
    run: Callable[[Trial], Awaitable[str]]
    needs: str = "joins"
    scenario: dict[str, Any] = PLENTY


RULES = {
    "joins": Rule(joins, ""),
    "commands": Rule(commands),
    "limit-of-ten": Rule(limit_of_ten),
    "split-replies": Rule(split_replies),
    "foreign-message": Rule(foreign_message),
    "joined-replies": Rule(joined_replies, "joins foreign-message"),
    "ritual": Rule(ritual),
    "message-in-ritual": Rule(message_in_ritual, "joins foreign-message ritual"),
    "eject-in-ritual": Rule(eject_in_ritual, "joins ritual"),
    "full-team": Rule(full_team, "joins", {"slots": 0}),
    "death": Rule(death),
    "lost-server": Rule(lost_server),
    "survival": Rule(survival, "joins", {}),
}

"""Clicks that wait for their target to stand still, and then for the game to answer them.

An answer is a new line in the log, or a change of the picture that stays. The pointer rests on the
target before the picture is taken to compare with, so that a highlight under it is no answer.
"""

import contextlib
import math

from console.mythril import protocol
from console.mythril.client import WATCH, MythrilClient
from console.mythril.pictures import BadPicture
from console.mythril.protocol import Command
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.screen import SQUARE, STILL_SECONDS, Motion, Screen, looks
from console.mythril.scripts.steps import TEXT_SECONDS, ClickText
from console.mythril.text import labels
from console.mythril.text.labels import Place

STEADY_PIXELS = 2
"""How far a label may seem to move between two readings, and yet be in one place."""
GLIMPSE_SECONDS = 0.05
LEAST_LOOKS = 8
NO_ANSWER = 'nothing answered the click, in the log or the picture; "effect": false allows that'


def click_on(place: Place, client: MythrilClient) -> Command:
    """The command that clicks some text: by the pointer where that reaches, or else by name."""
    config, conversation = client.config, client.conversation
    if config.window:
        takes_names = not (conversation.paused or conversation.combat)
        by_name = takes_names and place.text in protocol.OUT_OF_REACH
    else:
        by_name = bool(config.game) or place.text in protocol.BUTTONS
    if by_name:
        return Command("CLICK_BUTTON", place.text[: protocol.MAX_LABEL])
    return Command("CLICK_COORDS", x=place.point[0], y=place.point[1])


def is_answer(line: str) -> bool:
    """Whether a line is the game's own, and says more than that a command arrived."""
    return protocol.read_reply(line.encode()).kind == "text" and not protocol.is_echo(line)


async def click_text(screen: Screen, step: ClickText, outcome: Outcome) -> None:
    place = await _steady_place(screen, step, outcome)
    if place is None:
        return
    click = click_on(place, screen.client)
    if step.effect:
        await click_for_answer(screen, click, outcome, step.seconds)
    else:
        await _send(screen.client, click, outcome)
    outcome.remark = "" if outcome.error else f"clicked {click.subject}"


async def click_for_answer(
    screen: Screen, click: Command, outcome: Outcome, seconds: float = TEXT_SECONDS
) -> None:
    """Click, and fail unless the game answers."""
    client, target = screen.client, None
    if click.action == "CLICK_COORDS":
        target = click.x // SQUARE, click.y // SQUARE
        await client.hover(click)
    seen = Motion()
    # With no picture, as in combat without a window, only the log can answer.
    with contextlib.suppress(BadPicture):
        async for waited in looks(GLIMPSE_SECONDS):
            await seen.see(await screen.look(outcome, WATCH))
            if seen.count > 1 and (target not in seen.moving(0) or waited >= 2 * STILL_SECONDS):
                break
    before, restless = seen.count and seen.image, seen.moving(0)
    said, enough = client.conversation.last_seq, seen.count + LEAST_LOOKS
    await _send(client, click, outcome)
    if outcome.error:
        return
    async for waited in looks(GLIMPSE_SECONDS):
        if any(is_answer(entry.text) for entry in client.conversation.said_after(said)):
            break
        if waited >= max(seconds, 2 * STILL_SECONDS) and (not before or seen.count >= enough):
            outcome.error = NO_ANSWER
            return
        if before:
            await seen.see(await screen.look(outcome, WATCH))
            changed = await seen.changed_since(before) - restless
            # A change elsewhere than at the target has to outlast a blink.
            if changed - seen.moving(STILL_SECONDS) or target in changed - seen.moving(0):
                break
    outcome.picture = None


async def _send(client: MythrilClient, click: Command, outcome: Outcome) -> None:
    result = await client.send(click)
    outcome.lines, outcome.error = result.lines, protocol.refusal_text(result.error)
    outcome.picture = outcome.text = None


async def _steady_place(screen: Screen, step: ClickText, outcome: Outcome) -> Place | None:
    """Where two readings in a row find the text. With None, the outcome says why not."""
    last, late_looks = None, 0
    async for waited in looks(GLIMPSE_SECONDS):
        shown = await screen.read(step.region, outcome)
        places = labels.find(shown, step.text)
        late_looks += waited >= step.seconds
        if not places:
            why = labels.not_found(shown, step.text, step.region)
        elif len({click_on(place, screen.client) for place in places}) > 1:
            outcome.error = f'{step.text!r} is at {labels.listed(places)}; a "region" can pick one'
            break
        elif last and math.dist(last.point, places[0].point) <= STEADY_PIXELS:
            return places[0]
        else:
            last, why = places[0], f"{step.text!r} keeps moving, so it was not clicked"
        # Text that is first found when the time is up still gets its second reading.
        if late_looks > bool(places):
            outcome.error = why
            break
    return None

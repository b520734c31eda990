"""Events as MyMahjong's web client needs them.

That client moves its AI seats from what changed between two drawings of the page. It lets the
drawing in which claims close go by, and it takes the last hand that grew for the one that drew.
Unless a draw comes in a drawing of its own, it waits for ever.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping

import msgspec

from console.mahjong.protocol import Event
from console.wire.waiter import poll_until

PAUSE_SECONDS = 0.1
"""MyMahjong's server sends what has happened this often."""
REMINDER_SECONDS = (1, 2, 4)
_NOTHING_ALLOWED = msgspec.json.encode(Event("allowed_actions", {"actions": [[]] * 4}))


def is_browser(headers: Mapping[str, str]) -> bool:
    return "origin" in headers and headers.get("user-agent", "").startswith("Mozilla/")


async def paced(unsent: asyncio.Queue[bytes | None]) -> AsyncIterator[bytes]:
    """The queue's events up to its None, in batches, with a pause before each draw and deal."""
    while first := await unsent.get():
        await asyncio.sleep(PAUSE_SECONDS)
        batch = [first, *(unsent.get_nowait() for _ in range(unsent.qsize()))]
        events = [msgspec.json.decode(each, type=Event) for each in batch if each]
        # The client repeats its moves at each event, for as long as an old list allows them.
        allowed = [event for event in events if event.name == "allowed_actions"]
        if allowed:
            yield _NOTHING_ALLOWED
        for event in [*_with_first_draws(events), *allowed[-1:]]:
            if event.name in ("draw_tile", "start_kyoku"):
                await asyncio.sleep(PAUSE_SECONDS)
            yield msgspec.json.encode(event)
        if None in batch:
            return
        if allowed and any("discard" in each for each in (allowed[-1].payload or {})["actions"]):
            # A busy browser may still have drawn the page only once. A changed list redraws it.
            for seconds in REMINDER_SECONDS:
                if await poll_until(unsent.qsize, seconds):
                    break
                yield _NOTHING_ALLOWED
                await asyncio.sleep(PAUSE_SECONDS)
                yield msgspec.json.encode(allowed[-1])


def _with_first_draws(events: list[Event]) -> Iterator[Event]:
    """All but the lists of allowed actions, with a dealer's fourteenth tile as a draw."""
    for event in events:
        if event.name == "start_kyoku" and event.payload:
            state, dealer = event.payload["state"], event.payload["dealer"]
            tile = state["players"][dealer]["hand"]["tiles"].pop()
            state["wall"]["tiles"].append(tile)
            yield event
            yield Event("draw_tile", {"player_index": dealer, "tile": tile})
        elif event.name != "allowed_actions":
            yield event

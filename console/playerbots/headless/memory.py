"""Where each bot stood when a command last looked, so that the next can judge those still there."""

import asyncio
import time

import msgspec

from console import storage
from console.errors import UsageError
from console.headless.session import Session
from console.playerbots.fleet.bot import STILL_YARDS, Bot
from console.playerbots.fleet.crowds import Spot
from console.playerbots.fleet.roster import MAX_BOTS, VERSION, Store, file_name
from console.playerbots.fleet.runner import Fleet
from console.playerbots.port.replies import Point


class Stand(msgspec.Struct):
    """Where a bot stood idle, from and until when, in seconds since 1970."""

    at: Point
    since: float
    until: float


class Memory(msgspec.Struct):
    version: int = VERSION
    bots: dict[str, Stand] = {}
    arrivals: list[Spot] = []


def memory_store(server: str) -> Store[Memory]:
    return Store(storage.state_folder() / "playerbots" / "stood" / file_name(server), Memory)


async def recall(fleet: Fleet, session: Session) -> None:
    """Tell the model how the places just read compare with those of the last run."""
    try:
        memory = await asyncio.to_thread(memory_store(fleet.server).load)
    except UsageError as error:
        session.warn(f"where the bots stood is forgotten: {error}")
        return
    now, compared = time.time(), []
    for key, bot in fleet.model.bots.items():
        stand, at = memory.bots.get(_name(bot)), bot.position
        if stand and at and stand.until <= now:
            moved = stand.at.distance(at) > STILL_YARDS
            compared.append((key, now - (stand.until if moved else stand.since), moved))
    text = f"where {len(compared)} bots stood at the last run"
    fleet.notes.note("recalled", text, bots=compared, arrivals=memory.arrivals)


async def remember(fleet: Fleet, session: Session) -> None:
    epoch = time.time() - fleet.notes.journal.now()

    def change(memory: Memory) -> None:
        for bot in fleet.model.bots.values():
            at, seen = bot.position, epoch + bot.read_at("position")
            if at or bot.missing:
                memory.bots.pop(_name(bot), None)
            if at and not bot.missing and bot.state != "dead":
                point = Point(at.x, at.y, at.z, at.map, at.orientation)
                memory.bots[_name(bot)] = Stand(point, seen - max(bot.idle_for, 0), seen)
        memory.bots = dict(list(memory.bots.items())[-MAX_BOTS:])
        known = dict.fromkeys([*memory.arrivals, *fleet.model.record.crowds.arrivals])
        memory.arrivals = list(known)[-MAX_BOTS:]

    store = memory_store(fleet.server)
    try:
        try:
            await asyncio.to_thread(store.update, change)
        except UsageError:
            await asyncio.to_thread(store.update, change, afresh=True)
    except UsageError as error:
        session.warn(f"the next run cannot judge the bots that stand still: {error}")


def _name(bot: Bot) -> str:
    return str(bot.guid or bot.key)

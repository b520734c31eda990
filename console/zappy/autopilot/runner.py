"""Carries out a plan through a client."""

import asyncio

from console.errors import Timeout
from console.zappy.autopilot.plans import Plan
from console.zappy.client import ZappyClient

AUTOPILOT, ASSIST, MANUAL = "autopilot", "assist", "errand"
_TIMEOUTS_BORNE = 2


async def drive(client: ZappyClient, plan: Plan, driver: str) -> str | None:
    """Run a plan and return its result. Cancelling drops the commands that are not yet sent."""
    timeouts = 0
    while True:
        try:
            step = next(plan)
        except StopIteration as end:
            result: str | None = end.value
            return result
        announce_goal(client, driver, step.goal, step.why)
        try:
            replies = [client.request(command) for command in step.commands]
            await asyncio.gather(*(replies[:-1] if step.overlaps else replies))
            timeouts = 0
        except Timeout:
            timeouts += 1
            if timeouts > _TIMEOUTS_BORNE or driver == MANUAL:
                raise


def announce_goal(client: ZappyClient, driver: str = "", goal: str = "", why: str = "") -> None:
    player = client.player
    if player.alive and player.steering != (driver, goal, why):
        text = f"{goal}: {why}" if goal else "steered by hand"
        client.link.note("goal", text, driver=driver, goal=goal, why=why)

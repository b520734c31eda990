"""`quarterdeck zappy send` and `quarterdeck zappy auto`."""

import argparse
import asyncio
import random
from functools import partial

from console.errors import LinkError
from console.headless.session import Session
from console.zappy import protocol
from console.zappy.client import Dead, Ejected, Level, Message, Reply, ZappyClient
from console.zappy.geometry import SIDES
from console.zappy.rules import RITUAL_PLAYERS


async def send(args: argparse.Namespace, session: Session) -> int:
    for command in args.commands:
        protocol.encode(command)
    client = ZappyClient(
        args.address,
        args.team,
        timeout=args.timeout,
        journal=session.journal,
        on_event=partial(_print_event, session),
    )
    try:
        async with client:
            replies = [client.request(command) for command in args.commands]
            for reply in replies:
                reply.add_done_callback(partial(_print_reply, session))
            await asyncio.gather(*replies)
    finally:
        await asyncio.sleep(0)  # Lets the last lines be printed.
        for entry in client.player.log:
            if entry.tone == "fault":
                session.warn(f"the server's fault: {entry.text}")
    if client.player.phase == "dead":
        raise client.loss()
    return 1 if client.player.diagnostics.faults else 0


def _print_reply(session: Session, done: asyncio.Future[Reply]) -> None:
    if not (done.cancelled() or done.exception()):
        reply = done.result()
        session.emit(reply._asdict(), f"{reply.command}: {reply.reply}")


def _print_event(session: Session, event: Message | Ejected | Level | Dead) -> None:
    match event:
        case Message(direction, text):
            result = {"event": "message", "direction": direction, "text": text}
            session.emit(result, f"(message from {_side(direction)}: {text})")
        case Ejected(direction):
            result = {"event": "eject", "direction": direction}
            session.emit(result, f"(pushed from {_side(direction)})")
        case Level(level):
            session.emit({"event": "level", "level": level}, f"(raised to level {level})")
        case Dead():
            session.emit({"event": "dead"}, "(dead)")


def _side(direction: int) -> str:
    return SIDES[direction] if 0 <= direction < len(SIDES) else f"direction {direction}"


async def auto(args: argparse.Namespace, session: Session) -> int:
    from console.zappy.autopilot.server_faults import ServerFaults
    from console.zappy.autopilot.team import Team

    told: dict[ZappyClient, tuple[int, str, bool]] = {}

    def emit(event: dict[str, object], text: str) -> None:
        seconds, units = round(session.journal.now(), 3), team.units
        session.emit({**event, "t": seconds, "units": units}, f"{units:>6} u  {text}")

    def report(client: ZappyClient) -> None:
        player, name = client.player, client.link.name
        before = told.get(client, (1, "", False))
        told[client] = player.level, player.steering.goal, player.phase == "dead"
        if player.level != before[0]:
            result = {"event": "level", "player": name, "level": player.level}
            emit(result, f"{name} reaches level {player.level}")
        if player.steering.goal and player.steering.goal != before[1]:
            result = {
                "event": "goal",
                "player": name,
                "goal": player.steering.goal,
                "why": player.steering.why,
            }
            emit(result, f"{name}: {player.steering.goal} ({player.steering.why})")
        if player.phase == "dead" and not before[2] and not team.won:
            emit({"event": "dead", "player": name}, f"{name} starved")

    def new_client() -> ZappyClient:
        client = ZappyClient(args.address, args.team, timeout=args.timeout, journal=session.journal)
        return faults.watch(client)

    faults = ServerFaults()
    team = Team(new_client, args.players, random.Random(args.seed), report)
    try:
        await team.play()
    except LinkError as error:
        if not team.won:
            team.why = str(error)
            raise
    finally:
        if team.pilots:
            if team.why:
                team.why += faults.summary()
            why = f": {team.why}" if team.why else ""
            ending = f"Team {args.team} wins." if team.won else f"Ended at level {team.level}{why}."
            emit({"event": "end", "level": team.level, "won": team.won, "why": team.why}, ending)
    # Fewer than six cannot win, so their planned end is the level whose ritual takes more.
    highest = next((level for level, need in RITUAL_PLAYERS.items() if need > args.players), None)
    return 0 if team.won or (highest and team.level >= highest and not team.stalled) else 1

"""`mahjong auto`: a whole game with no screen."""

import argparse
from pathlib import Path

from console.errors import UsageError
from console.grammar import counted
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session
from console.mahjong.client import MahjongClient
from console.mahjong.describe import event_summary
from console.mahjong.game import mjai
from console.mahjong.game.result import standings
from console.mahjong.logs import export
from console.mahjong.model import Model
from console.mahjong.players.game_loop import GameLoop
from console.mahjong.players.seats import PERSON, parse_names, seat_players
from console.mahjong.protocol import Event
from console.output_files import check_output

GAME = "the game"
_ROUTINE_EVENTS = {
    "skip",
    "claims",
    "claims_closed",
    "allowed_actions",
    "next_actions",
    "draw_tile",
    "seating",
}


async def auto(args: argparse.Namespace, session: Session) -> int:
    with Results("mahjong auto", planned=[GAME]) as results:
        faults = await _play(args, session)
        results.add(Case(GAME, "failure" if faults else "passed"))
    return results.status


async def _play(args: argparse.Namespace, session: Session) -> tuple[str, ...]:
    """Play a game to its end, and return the faults of its bots."""
    players = seat_players(None, args.player)
    if PERSON in players:
        raise UsageError("a person needs the console; use `remote` for a seat played from one")
    if args.save:
        check_output(args.save)

    def print_event(event: Event) -> None:
        if event.name != "end_game":
            text = None if event.name in _ROUTINE_EVENTS else event_summary(event)
            session.emit(
                {"event": event.name, **(event.payload or {})} | {"event": event.name}, text
            )

    def print_fault(text: str) -> None:
        session.warn(text)
        session.emit({"event": "fault", "message": text}, None)

    async with MahjongClient(args.url, timeout=args.timeout, journal=session.journal) as client:
        loop = GameLoop(
            client, players, bot_seconds=args.timeout, on_event=print_event, on_trouble=print_fault
        )
        await loop.sit(None, args.rounds, parse_names(args.names), args.players)
        session.emit(None, f"game {client.game_id} on {client.link.target}")
        if loop.polling:
            session.warn("the event socket did not open, so this game is played by polling")
        try:
            await loop.play()
        except BaseException:
            if args.save:
                _save_finished_hands(client.model, args.save, session)
            raise
    record, names = client.model.record, client.model.names
    scores = record.final or ()
    if args.save:
        export.save(client.model.log(), args.save)
    reason = {"reason": record.end_reason} if record.end_reason else {}
    faults = client.model.faults
    places = ", ".join(f"{names[seat]} {scores[seat]}" for seat in standings(scores))
    session.emit(
        {"event": "end_game", "scores": scores, "faults": faults, **reason}, f"end_game: {places}"
    )
    return faults


def _save_finished_hands(model: Model, path: Path, session: Session) -> None:
    """Keep what was played of a game that is cut short, and leave its own error to be told."""
    steps = model.log()
    ends = [index for index, step in enumerate(steps) if isinstance(step, mjai.EndKyoku)]
    try:
        if not ends:
            raise UsageError(f"no hand was finished, so {path} is not written")
        export.save(
            [*steps[: ends[-1] + 1], *([mjai.EndGame(model.faults)] if model.faults else [])], path
        )
        session.warn(f"the game was cut short; {path} holds {counted(len(ends), 'finished hand')}")
    except UsageError as error:
        session.warn(str(error))

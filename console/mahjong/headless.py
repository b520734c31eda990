"""`mahjong auto`: a whole game with no screen."""

import argparse

from console.errors import UsageError
from console.headless import Session
from console.mahjong.client import MahjongClient
from console.mahjong.describe import event_summary
from console.mahjong.game_loop import Driver
from console.mahjong.logs import export
from console.mahjong.players import PERSON, seat_players
from console.mahjong.protocol import Event
from console.mahjong.result import standings

_CHATTER = {
    "skip",
    "claims",
    "claims_closed",
    "allowed_actions",
    "next_actions",
    "draw_tile",
    "seating",
}


async def auto(args: argparse.Namespace, session: Session) -> int:
    players = seat_players(None, args.player)
    if PERSON in players:
        raise UsageError("a person needs the console; use `remote` for a seat played from one")
    if args.save and (args.save.exists() or not args.save.parent.is_dir()):
        raise UsageError(f"cannot save to {args.save}: it exists, or its folder does not")

    def tell(event: Event) -> None:
        if event.name != "end_game":
            text = None if event.name in _CHATTER else event_summary(event)
            session.emit(
                {"event": event.name, **(event.payload or {})} | {"event": event.name}, text
            )

    async with MahjongClient(args.url, timeout=args.timeout, journal=session.journal) as client:
        driver = Driver(
            client, players, bot_seconds=args.timeout, on_event=tell, on_trouble=session.warn
        )
        await driver.sit(None, args.rounds)
        session.emit(None, f"game {client.game_id} on {client.link.target}")
        await driver.play()
    story, names = client.model.story, client.model.names
    scores = story.final or ()
    if args.save:
        export.save(story.log(names), args.save)
    reason = {"reason": story.end_reason} if story.end_reason else {}
    places = ", ".join(f"{names[seat]} {scores[seat]}" for seat in standings(scores))
    session.emit({"event": "end_game", "scores": scores, **reason}, f"end_game: {places}")
    return 0

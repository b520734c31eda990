"""Each cause, brought about on the sandbox behind a tap."""

import asyncio
import contextlib

import pytest

from console.recording.recorder import Recorder, RecordingFile
from console.tap.server import Tap
from console.wire.address import Address
from console.wire.journal import Journal
from console.zappy.model import Model
from console.zappy.player.state import Player
from console.zappy.postmortem.causes import Truth, of_refusal
from console.zappy.postmortem.record import Record
from console.zappy.sandbox.scenario import Hatch, Tile
from console.zappy.spectator.client import watch_beside
from tests.support import run_cli
from tests.zappy.clock import hurried
from tests.zappy.servers import netcat, running

LEVEL_2 = {"linemate": 1, "deraumere": 1, "sibur": 1}
TWO = {"level": 2}
RITUAL, WAIT = ["Look", "Incantation"], ["Look"] * 8
# What lies on 0,0; then for each player how it hatches there, and what it sends.
CASES = {
    "idle": ({}, [({}, ["Look"])], ("death", "tap-1", "")),
    "ignored-food": ({"food": 1}, [({}, ["Look"] * 200)], ("death", "tap-1", "")),
    "no-food": ({}, [({}, ["Look", "Take food", "Forward"] * 70)], ("death", "tap-1", "")),
    "frozen": ({"linemate": 1}, [({"stock": {"food": 2}}, RITUAL)], ("death", "tap-1", "")),
    "unknown": ({}, [({}, ["Left"] * 200)], ("death", "tap-1", "")),
    "stones": ({"sibur": 1}, [({}, RITUAL)], ("ritual-failed", "tap-1", "")),
    "players": (LEVEL_2, [(TWO, RITUAL), ({}, [])], ("ritual-failed", "tap-1", "")),
    "stone-taken": (
        {"linemate": 1},
        [
            ({}, RITUAL),
            (TWO, [*WAIT, "Take linemate"]),
            ({"x": 5, "stock": {"linemate": 1}}, [*WAIT, "Set linemate", "Take linemate"]),
        ],
        ("ritual-failed", "tap-1", "tap-2"),
    ),
    "ejected": (
        {"linemate": 1},
        [({}, RITUAL), (TWO, [*WAIT, "Eject"])],
        ("ritual-failed", "tap-1", "tap-2"),
    ),
    "player-left": (
        LEVEL_2,
        [(TWO, RITUAL), (TWO, [None])],
        ("ritual-failed", "tap-1", "tap-2"),
    ),
    "player-died": (
        LEVEL_2,
        [(TWO, RITUAL), ({**TWO, "stock": {"food": 2}}, [])],
        ("ritual-failed", "tap-1", "tap-2"),
    ),
}


async def play(peer, commands):
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        for command in commands:
            if command is None:
                await asyncio.sleep(1)
                peer.writer.close()
            else:
                await peer.ask(command)


async def tapped(cause, graphic, journal):
    stock, players, _ = CASES[cause]
    hatch = [Hatch(**{"team": "red", "x": 0, "y": 0, **birth}) for birth, _ in players]
    async with (
        running(empty=True, respawn=False, tile=[Tile(0, 0, stock)], hatch=hatch) as server,
        contextlib.AsyncExitStack() as stack,
    ):
        tap = Tap(journal, "zappy", server.address, 5)
        await tap.listen(Address("127.0.0.1", 0))
        stack.callback(tap.close)
        if graphic:
            stack.callback(asyncio.create_task(watch_beside(tap)).cancel)
        peers = []
        for birth, _ in players:
            peers.append(await stack.enter_async_context(netcat(tap.address, "red")))
            await peers[-1].hear_until("10 10")
            if "level" in birth:
                server.game.players[len(peers) - 1].send("Current level: 2")
                await peers[-1].hear()
        await asyncio.sleep(0.7)
        await asyncio.gather(
            *(play(p, commands) for p, (_, commands) in zip(peers, players, strict=True))
        )
        await asyncio.sleep(14)


@pytest.mark.parametrize("graphic", [False, True])
@pytest.mark.parametrize("cause", CASES)
@hurried
async def test_the_cause_is_named(cause, graphic):
    journal, model = Journal(), Model()
    journal.subscribe(model.apply)
    await tapped(cause, graphic, journal)
    event, link, by = CASES[cause][2]
    (incident,) = [each for each in model.post_mortem.incidents if each[:2] == (event, link)]
    # A spectator sees that the map is bare, which is reason enough.
    assert (incident.cause, incident.by) == (
        "no-food" if graphic and cause == "unknown" else cause,
        by,
    )
    assert journal[incident.seq].text in ("dead", "ko")
    assert sum(each.event == "ritual-failed" for each in model.post_mortem.incidents) == (
        event != "death"
    )
    if cause == "stones":
        assert ("The tile held 1 sibur" in incident.detail) == graphic


def test_explain_prints_the_incidents_and_each_players_figures(tmp_path):
    @hurried
    async def record():
        journal = Journal()
        with contextlib.closing(Recorder(journal, RecordingFile(file), print)):
            await tapped("ejected", False, journal)

    async def explain():
        flags = ["--json"], ["--json", "--players"], []
        return await asyncio.gather(*(run_cli("zappy", "explain", file, *each) for each in flags))

    file = tmp_path / "game.jsonl"
    record()
    incidents, players, text = asyncio.run(explain())
    failed, *deaths = incidents.objects
    assert list(failed) == ["event", "link", "t", "cause", "detail", "by"]
    assert [(each["cause"], "by" in each) for each in deaths] == [("idle", False)] * 2
    first = players.objects[0]
    assert (first["commands"], first["wasted"], first["food"][-1][1]) == (2, {"Incantation": 1}, 0)
    assert first["idle"] == pytest.approx(12.6 - 3.07, abs=0.1)
    assert "tap-1 ritual failed (ejected): tap-2 pushed tap-1 off the tile" in text.out
    assert "tap-1 (red): starved after 126" in text.out


def test_a_death_after_an_injected_fault_is_not_the_players_doing():
    journal, model = Journal(), Model()
    journal.subscribe(model.apply)
    for way, line in (("rx", b"WELCOME"), ("tx", b"red"), ("rx", b"1"), ("rx", b"10 10")):
        journal.add("zappy", "tap-1", way, line)
    journal.add("zappy", "tap-1", "note", b"injected drop", {"kind": "fault", "lasting": True})
    journal.add("zappy", "tap-1", "rx", b"dead")
    assert [each.cause for each in model.post_mortem.incidents] == ["injected"]


def test_the_food_of_an_idle_player_falls_evenly_between_counts():
    record = Record("red", 0, 12, food=[(0, 8), (2, 10), (12, 0)])
    assert record.food_curve(7) == [8, 10, 8, 6, 4, 2, 0]


@pytest.mark.parametrize(("peers", "cause"), [(1, "players"), (2, "unknown")])
def test_the_players_are_blamed_for_a_refusal_only_if_they_were_too_few(peers, cause):
    tile = Truth(stock=(0, 1, 1, 1, 0, 0, 0), peers=peers)
    assert of_refusal(Player(level=2), tile, same_level=2).word == cause

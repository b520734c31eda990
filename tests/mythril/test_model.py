import pickle
import random

import pytest

from console.mythril import model as limits
from console.mythril.describe import describe, reproduce
from console.mythril.model import Model
from console.mythril.pictures import compare
from console.mythril.protocol import PING, SCREENSHOT, Command
from console.wire.frame import Frame
from tests.mythril.games import opened, png, uri


class Feed:
    def __init__(self):
        self.model, self.seq = Model(), 0

    def add(self, direction, data, link="mythril-1", **meta):
        self.seq += 1
        self.frame = Frame(self.seq / 100, "mythril", link, direction, data, meta, self.seq)
        return self.model.apply(self.frame)

    def exchange(self, command, *replies, **meta):
        marks = [self.add("tx", command.encode(), **meta), self.add("tx", PING.encode())]
        return marks + [self.add("rx", line.encode()) for line in (*replies, "PONG")]


def test_each_shot_knows_the_command_that_led_to_it():
    feed = Feed()
    feed.exchange(SCREENSHOT, uri(b"1"), routine="refresh")
    feed.exchange(Command("CLICK_BUTTON", "Shop"), "Clicking button: Shop")
    feed.exchange(Command("CLICK_BUTTON", "Close"), "Button not found: Close")
    for content in (b"2", b"2", b"3", b"4"):
        feed.exchange(SCREENSHOT, uri(content), routine="refresh")
    film = [(shot.number, shot.cause, shot.content.decode()) for shot in feed.model.film]
    assert film == [(1, "start", uri(b"1")), (2, "Shop", uri(b"2")), (3, "refresh", uri(b"4"))]
    assert feed.model.history == [Command("CLICK_BUTTON", "Shop")]


def test_marks_pair_replies_and_flag_errors_and_heartbeats():
    feed = Feed()
    sent, marker, refusal, pong = feed.exchange(Command("CLICK_BUTTON", "x"), "Button not found: x")
    assert [mark.routine for mark in (sent, marker, refusal, pong)] == [False, True, False, True]
    assert (refusal.answers, refusal.error) == (1, "Button not found: x")
    assert "nulls jam" in feed.add("tx", b'{"action":null}').violation
    assert "UTF-8" in feed.add("rx", b"\xff").violation
    assert "cut off" in feed.add("rx", uri(png()).encode()[:50], eol=False).violation
    assert not feed.model.film


def test_memory_is_bounded_after_thousands_of_shots():
    feed, filler = Feed(), "data:image/png;base64," + "A" * 50_000
    for number in range(3000):
        feed.exchange(Command("CLICK_BUTTON", f"b{number}"), "said " * 200)
        feed.exchange(SCREENSHOT, f"{filler}{number}")
    assert feed.model.film[-1].number == 3000
    assert len(pickle.dumps(feed.model)) < limits.MAX_FILM_BYTES + 400_000


def test_any_frames_at_all_fold_and_are_described():
    rng, feed = random.Random(1), Feed()
    pieces = [b"PONG", b"{", b"}", b'"action":', b'"WAIT"', b'"status":"ok"', b"\xff", b"null", b""]
    pieces += [b"Combat started!", b"Screenshot result: ", b".png", b"data:image/png;base64,"]
    pieces += [PING.encode(), SCREENSHOT.encode(), b'{"status":"\\ud800"}', b'{"ok":true}']
    kinds = ["connected", "picture", "stalled", "failed", "ended", "progress", "agent", "other"]
    for _ in range(8000):
        data = b"".join(rng.choices(pieces, k=rng.choice((1, 1, 2, 4))))
        facts = {name: rng.choice((1, "x", None, [])) for name in ("game", "done", "total", "path")}
        link = rng.choice(("mythril-1", "mythril-1", "mythril-stderr-1"))
        feed.add(
            rng.choice(("tx", "rx", "rx", "note")), data, link, kind=rng.choice(kinds), **facts
        )
        assert isinstance(describe(feed.frame, None).summary, str)
    assert pickle.loads(pickle.dumps(feed.model)) == feed.model


@pytest.mark.usefixtures("posix_shell")
def test_a_frame_is_reproduced_by_a_quoted_command():
    frame = Frame(0, "mythril", "mythril-1", "tx", Command("CLICK_BUTTON", "it's").encode())
    assert reproduce(frame, "'./my game' --transport stdio")["quarterdeck"] == (
        """printf '%s\\n' '{"action":"CLICK_BUTTON","target":"it'"'"'s"}' | """
        """quarterdeck mythril run - '--game='"'"'./my game'"'"''"""
    )
    assert reproduce(frame, "127.0.0.1:5555")["quarterdeck"].endswith("--game=127.0.0.1:5555")


def test_changed_regions_are_exact():
    patches = [((10, 10, 50, 30), "red"), ((700, 400, 800, 480), "#000001")]
    before, after = (opened(png("black", (800, 480), each)) for each in ((), patches))
    found = compare(before, after)
    assert sorted(found.regions) == [(10, 10, 40, 20), (700, 400, 100, 80)]
    assert found.percent == 100 * 8800 / 384_000

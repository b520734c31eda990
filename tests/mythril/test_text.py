"""Reading the screen: the engine, finding and placing labels, and what uses them."""

import asyncio
import itertools
import json
import random
from collections import Counter
from contextlib import aclosing

import pytest

from console.mythril.scripts.runner import Runner
from console.mythril.scripts.steps import read_step
from console.mythril.text import labels, reader
from console.mythril.text.labels import Label, Word
from console.mythril.text.placement import place
from console.mythril.text.reader import TextReader, Unreadable
from tests.mythril.games import (
    click,
    client_of,
    game,
    game_saying,
    heard,
    needs_ocr,
    png,
    screen,
    step,
    uri,
)
from tests.support import FIELD, PATIENCE, console, run_cli, until
from widgets.viewport import Viewport

SCREENS = FIELD / "mythril" / "screens"
BUTTONS = [(10, 100, "Next Day"), (120, 100, "Shop"), (240, 100, "Shop")]
DAYS = [
    screen((10, 4, f"Gold: {gold}"), (10, 50, "Mana: 7", "#808080"), *BUTTONS) for gold in (-5, -10)
]


def label(text, x, y):
    """As if each character were 8 pixels wide."""
    words, left = [], x
    for word in text.split():
        words.append(Word(word, (left, y, 8 * len(word), 14)))
        left += 8 * len(word) + 8
    return Label(text, (x, y, 8 * len(text), 14), (255,) * 3, (0,) * 3, tuple(words))


SHOWN = [
    *(label("Gold: -10", 0, 0), label("Mana:", 200, 0), label("3", 260, 0)),
    *(label("Explore the", 0, 100), label("old mine", 0, 120), label("mine", 400, 300)),
]


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("Gold:  -10", [(20, 7)]),
        ("Gold:-10", [(20, 7)]),
        ("-10", [(60, 7)]),
        ("Gold: -1", []),
        ("gold", []),
        ("Mana: 3", [(220, 7)]),
        ("the old mine", [(76, 107)]),
        ("mine", [(416, 307)]),
        ("min", [(48, 127), (416, 307)]),
    ],
)
def test_text_is_found_in_a_label_along_a_row_or_down_a_paragraph(text, points):
    assert [each.point for each in labels.find(SHOWN, text)] == points


def test_a_region_keeps_the_words_whose_centres_it_holds():
    assert [each.text for each in labels.within(SHOWN, (0, 0, 45, 125))] == ["Gold:", "Explore"]


def test_a_change_pairs_the_old_text_with_the_new():
    before = [label("Gold: -5", 0, 0), label("Mana: 0", 80, 0), label("Shop", 0, 50)]
    after = [label("Gold: -10", 0, 0), label("Mana: 0", 88, 0), label("Jobs", 0, 90)]
    assert labels.changes(before, after) == [("Gold: -5", "Gold: -10"), ("", "Jobs"), ("Shop", "")]


@pytest.mark.parametrize("area", [(56, 17), (110, 33)])
def test_every_label_is_placed_whole_and_none_touches_another(area):
    rng, view = random.Random(1), Viewport.of((800, 480), area, (1, 2), None, None)
    for _ in range(20):
        texts = [
            " ".join("x" * rng.randint(2, 7) for _ in range(rng.randint(1, 3))) for _ in range(20)
        ]
        places = rng.sample(list(itertools.product(range(0, 800, 200), range(0, 470, 20))), 20)
        placed = place([label(text, *at) for text, at in zip(texts, places, strict=True)], view)
        assert sorted(" ".join(each.lines) for each in placed) == sorted(texts)
        cells = Counter(
            (each.column + x, each.row + y)
            for each in placed
            for x, y in itertools.product(range(each.width + 1), range(len(each.lines)))
        )
        assert set(cells.values()) == {1}
        assert all(0 <= x <= view.columns and 0 <= y < view.rows for x, y in cells)


@needs_ocr
async def test_the_steps_that_read_and_the_life_of_the_engine(tmp_path, monkeypatch):
    text = TextReader()
    body = f"""
        if action == "SCREENSHOT": say({[uri(day) for day in DAYS]!r}[looks >= 2]); looks += 1
        elif target: say("A day has passed")
    """
    async with client_of(game(tmp_path, body, "looks = 0")) as client:

        async def error_of(action, target, seconds=0, **args):
            taken = read_step(step(action, target, seconds=seconds, **args))
            return (await Runner(client, text).take(taken, 1)).error

        assert not await error_of("EXPECT_TEXT", "Gold: -10", seconds=PATIENCE)
        assert "the nearest is 'Gold: -10'" in await error_of("EXPECT_TEXT", "Gold: -1")
        assert not await error_of("EXPECT_TEXT", "Mana: 7", region=[0, 40, 200, 40])
        assert "not in the region" in await error_of("EXPECT_TEXT", "Mana", region=[0, 0, 200, 40])
        assert not await error_of("EXPECT_TEXT", "Gold: -5", absent=True)
        assert "still on the screen" in await error_of("EXPECT_TEXT", "Shop", absent=True)
        assert "outside" in await error_of("EXPECT_TEXT", "a", absent=True, region=[999, 0, 9, 9])
        assert "not on the screen" in await error_of("CLICK_TEXT", "Jobs")
        assert not await error_of("CLICK_TEXT", "Next Day")
        assert heard(tmp_path)[-1] == click("Next Day")

    gold, mana, *_ = await text.read(DAYS[1])
    assert (gold.background, min(gold.colour) > 230, max(mana.colour) < 140) == (
        (51,) * 3,
        True,
        True,
    )
    assert labels.holds(gold.box, (40, 14)) and gold.box[2] < 90

    worker = text._worker._process
    monkeypatch.setattr(text._worker, "_idle_stop", 0)
    cancelled = asyncio.create_task(text.read(screen((9, 9, "first"))))
    await asyncio.sleep(0)
    cancelled.cancel()
    assert [each.text for each in await text.read(screen((9, 9, "second")))] == ["second"]
    await until(lambda: worker.status is not None)
    await text.aclose()


async def test_an_engine_that_fails_or_is_missing_passes_no_check(tmp_path, monkeypatch):
    absent = read_step(step("EXPECT_TEXT", "Error", absent=True))
    monkeypatch.setattr(reader, "READ", "no_model:read")
    async with client_of(game_saying(tmp_path, "SCREENSHOT", uri(png()))) as client:
        for spec, why in ((True, "No module named 'no_model'"), (None, "reading text needs")):
            monkeypatch.setattr(reader, "find_spec", lambda name, spec=spec: spec)
            async with aclosing(TextReader()) as text:
                assert why in (await Runner(client, text).take(absent, 1)).error
    with pytest.raises(Unreadable):
        await TextReader().read(png())


async def test_without_the_extra_the_tab_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "find_spec", lambda name: None)
    command = game_saying(tmp_path, "SCREENSHOT", uri(DAYS[0]))
    async with console("--tab", "mythril", "--graphics", "blocks", "--mythril", command) as person:
        await person.sees("Reading text needs")
        await person.sees("#1 start")


@needs_ocr
async def test_the_tab_prints_finds_copies_clicks_compares_and_replays(tmp_path):
    body = f"""
        if action == "SCREENSHOT": say({[uri(day) for day in DAYS]!r}[clicks > 0])
        elif target: clicks += 1
    """
    flags = ("--tab", "mythril", "--graphics", "blocks")
    command, path = game(tmp_path, body, "clicks = 0"), tmp_path / "r.jsonl"
    async with console(*flags, "--mythril", command, "--record", path) as person:
        await person.sees("▀Gold: -5▀")
        await person.press("t")
        await person.until(lambda: "Gold" not in person.text())
        await person.run("find mana")
        await person.sees("▀Mana: 7▀")
        await person.press("y")
        await person.until(lambda: person.app.clipboard == "Mana: 7")
        await person.press("down", "enter")
        await person.sees("▀Gold: -10▀")
        assert click("Next Day") in heard(tmp_path)
        await person.press("escape", "c")
        await person.sees("Gold: -5 → Gold: -10")
        await person.press("escape")
        await person.until(lambda: not person.pane.renders.made.difference)
        await person.click_on("Shop▀")
        await person.until(lambda: click("Shop") in heard(tmp_path))
    async with console("replay", path, "--tab", "mythril") as person:
        await person.until(lambda: person.shared.past and person.shared.past.source.end > 16)
        await person.press("}")
        await person.sees("Gold: -10")


@needs_ocr
async def test_read_prints_each_line_and_its_box(tmp_path):
    (path := tmp_path / "a.png").write_bytes(DAYS[0])
    result = await run_cli("mythril", "read", path, "--json")
    texts = [each["text"] for each in result.objects]
    assert texts == ["Gold: -5", "Mana: 7", "Next Day", "Shop", "Shop"]
    assert result.objects[4] == {"text": "Shop", "box": pytest.approx([240, 103, 36, 16], abs=4)}
    path.write_text("words")
    result = await run_cli("mythril", "read", path)
    assert (result.status, f"{path} is not a valid PNG" in result.err) == (2, True)


@needs_ocr
@pytest.mark.skipif(not SCREENS.exists(), reason="the real screenshots are not here")
async def test_every_word_of_the_real_screens_is_read():
    text = TextReader()
    for name, words in json.loads((SCREENS / "words.json").read_text()).items():
        read = labels.as_text(await text.read((SCREENS / name).read_bytes()))
        assert not Counter(words.split()) - Counter(read.split())
    await text.aclose()

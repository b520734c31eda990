import json
from contextlib import ExitStack

import pytest

from console import cli
from console.demo import cast
from console.demo.steps import TourStep
from console.errors import QuarterdeckError
from console.sharing import exports
from console.shell import launch
from console.systems import SYSTEMS
from tests.support import console


async def test_each_step_of_the_tour_comes_true_and_then_it_hands_over():
    async with console("demo", "--step") as person:
        tour = await person.until(lambda: person.app.tour)
        refusals, tell = [], person.app.painter.show_notice
        person.app.painter.show_notice = lambda text, tone: (
            refusals.append(text) if tone == "bad" else tell(text, tone)
        )
        chapters = set()
        while await person.until(lambda: tour.paused or not tour.leading, 90) and tour.leading:
            await person.sees("more)")
            assert not tour.missed, person.text()
            chapters.add(tour.chapter)
            caption = tour.caption()
            await person.press("space")
            await person.until(lambda last=caption: tour.caption() != last)
        await person.sees("the controls are yours")
    assert (tour.missed, refusals) == ([], [])
    assert len(chapters) == len(SYSTEMS) + 1


async def test_the_presenter_pauses_changes_chapter_and_takes_the_controls():
    async with console("demo") as person:
        await person.sees("1/5 Zappy")
        await person.press("space")
        await person.sees("(paused)")
        await person.press("pagedown")
        await person.sees("2/5 Playerbots")
        await person.press("ctrl+t")
        await person.sees("The controls are yours")
        await person.press("5")
        await person.sees("SUMMARY")
        await person.press("ctrl+t")
        await person.sees("2/5 Playerbots")
        await person.press("pageup")
        await person.sees("1/5 Zappy")


async def export_tour(monkeypatch, path, *steps):
    monkeypatch.setattr("console.demo.tour.TITLES", {"zappy": "Zappy"})
    monkeypatch.setattr(SYSTEMS["zappy"].tour, "TOUR", steps)
    monkeypatch.setattr(cast, "HASTE", 0)
    args = cli.parse(["demo", "--export", str(path), "--size", "80x24"])
    with ExitStack() as stack:
        app = launch.build(args, launch.read_settings(args), stack)
        await exports.export(app, args)


async def test_a_cast_gives_each_caption_its_whole_time_without_waiting_for_it(
    tmp_path, monkeypatch
):
    busy = [False, True, True]
    steps = TourStep("The first", (), 600, busy=lambda _: busy.pop()), TourStep("Next up", (), 300)
    await export_tour(monkeypatch, path := tmp_path / "demo.cast", *steps)
    _, *events = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    first, second = (min(t for t, _, text in events if s.caption in text) for s in steps)
    assert [t for t, _, _ in events] == sorted(t for t, _, _ in events)
    assert (first, second) == (0.5, 600.5)
    assert (events[-1][0], busy) == (900.5 + cast.LAST_SCREEN_SECONDS, [])


async def test_no_cast_is_written_of_a_step_that_did_not_come_true(tmp_path, monkeypatch):
    step = TourStep("Pigs fly", until=lambda model: False, patience=0)
    with pytest.raises(QuarterdeckError, match="did not come true: Pigs fly"):
        await export_tour(monkeypatch, tmp_path / "demo.cast", step)
    assert not (tmp_path / "demo.cast").exists()

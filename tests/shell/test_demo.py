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

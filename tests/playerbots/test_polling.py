"""The poller's choices, on a simulated clock."""

import asyncio
from collections import Counter

import pytest

from console.playerbots.access import Access
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet.poller import BUSY_BEAT, Attention, Poller
from console.playerbots.routes import Routes
from console.playerbots.sandbox.queries import answer
from console.playerbots.sandbox.world import World
from console.wire.journal import Journal
from console.wire.link import Link
from tests.playerbots.servers import SPEC_REPLIES, Scribe, StandIn, scripted
from tests.support import until


def poll(bots, rows, seconds, stock=False):
    """Returns the model, the queries asked, and the greatest age of a visible row."""
    scribe = Scribe(*map(str, range(1, bots + 1)))
    scribe.note("server", stock=stock)
    world, poller = World(bots, 1, lambda: scribe.t), Poller(scribe.model)
    visible = tuple(list(scribe.model.bots)[-rows:])
    poller.set_visible(Attention(True, visible, visible[0]))
    asked, oldest = Counter(), 0
    while scribe.t < seconds:
        if scribe.t > 3:
            oldest = max(oldest, *(scribe.model.bots[key].age(scribe.t) for key in visible))
        asks, _ = poller.choose(scribe.t, 5)
        for query, bot in asks:
            asked[query] += 1
            line = f"{query},{bot.name}"
            scribe.exchange(line, answer(world, line.encode(), stock).decode())
        scribe.t += max(BUSY_BEAT, len(asks) / poller.budget)
    return scribe.model, asked, oldest


@pytest.mark.parametrize("rows", [17, 33])
def test_visible_rows_stay_fresh_and_the_rest_are_not_starved(rows):
    model, asked, oldest = poll(1000, rows, 60)
    assert oldest <= 2
    assert "values" not in asked
    assert all(model.bots[str(guid)].zone for guid in range(1001 - rows, 1001))
    assert sum(bot.hp is not None for bot in model.bots.values()) > rows + 30


def test_every_dead_bot_of_five_thousand_is_found_in_three_minutes():
    model, _, oldest = poll(5000, 25, 180, stock=True)
    dead = {int(key) for key in model.record.troubled if model.bots[key].problems[0].kind == "dead"}
    assert dead >= {7, *range(17, 5000, 100)}
    assert oldest <= 2
    assert all(model.bots[str(guid)].zone for guid in range(4976, 5001))


def test_every_kind_of_trouble_in_the_sandbox_is_found_unseen():
    model, _, _ = poll(10, 1, 30)
    found = {key: [each.kind for each in model.bots[key].problems] for key in model.record.troubled}
    assert found == {
        "6": ["stuck"],
        "7": ["dead"],
        "8": ["gear", "bags full"],
        "9": ["low health", "failing"],
    }


def test_a_stock_server_is_not_asked_what_it_lacks():
    _, asked, _ = poll(10, 10, 10, stock=True)
    assert asked["hp"] and not {"who", "stats", "los"} & set(asked)


async def test_polling_backs_off_when_the_server_slows():
    async def sluggish(reader, writer):
        await asyncio.sleep(0.7)
        await StandIn()(reader, writer)

    model, journal = Scribe("Xiara").model, Journal()
    poller, routes = Poller(model), Routes(model, Link(journal, "playerbots"), Access(), 10)
    async with scripted(sluggish) as address, PlayerbotsClient(address) as routes.port:
        polling = asyncio.create_task(poller.run(routes, journal.now))
        await until(lambda: poller.rate < 50)
        polling.cancel()


def test_bots_that_join_during_a_round_are_seen_before_it_ends():
    scribe = Scribe(*map(str, range(1, 301)))
    poller = Poller(scribe.model)
    for step in range(260):
        if step == 100:
            bots = [{"name": str(guid)} for guid in range(1, 601)]
            scribe.note("roster", server="test", roster={"bots": bots})
        for query, bot in poller.choose(scribe.t, 5)[0]:
            scribe.exchange(f"{query},{bot.name}", SPEC_REPLIES[query].partition(" /")[0])
        scribe.t += 0.1
    assert [bot.hp for bot in scribe.model.bots.values()] == [85] * 600

import asyncio
import random
import re
from contextlib import asynccontextmanager
from itertools import pairwise

from textual.events import Paste

from console.playerbots import protocol
from console.playerbots.fleet.roster import playbook_store, roster_store
from console.playerbots.model import Model
from console.playerbots.tab.detail_view import PAGES
from tests.playerbots.servers import StandIn, scripted, world_server
from tests.support import console


@asynccontextmanager
async def tab(address, *flags, bots=("Xiara",), master="Deity", size=(80, 24)):
    roster_store(address).update(lambda roster: roster.add(bots))
    flags = ("--playerbots", address, "--master", master, "--poll-budget", 400, *flags)
    async with console("--tab", "playerbots", *flags, size=size) as user:
        await user.connected()
        yield user


def fates(user):
    return [order.fate for order in user.pane.live.book.orders]


async def test_ordering_a_bot_to_attack_and_seeing_it_fight():
    async with console("--tab", "playerbots", "--seed", 1) as user:
        await user.sees("Amberleaf")
        await user.press("a")
        await user.sees("Xiara attack ✓ confirmed")
        await user.until(lambda: re.search(r"Xiara .*▲ combat +\d+% \w", user.text()))
        await user.press("p")
        await user.sees("waits to be revived")
        replayed = Model()
        for frame in user.shared.journal.frames():
            replayed.apply(frame)
        assert replayed == user.pane.live


async def test_summon_pressed_100_times_is_sent_a_few_times_spaced_out():
    stand_in = StandIn()
    async with scripted(stand_in) as address, tab(address) as user:
        for _ in range(100):
            user.app.dispatcher.press("u")
        await user.until(lambda: stand_in.orders)
        await user.press("u", "u")
        await user.until(lambda: len(stand_in.orders) >= 2 and "queued" not in fates(user))
    assert len(stand_in.orders) <= 4
    assert all(later[0] - earlier[0] >= 1 for earlier, later in pairwise(stand_in.orders))


async def test_hostile_names_show_as_text():
    stand_in = StandIn(state="combat")
    async with scripted(stand_in) as address, tab(address, size=(140, 42)) as user:
        for name, shown in (("a[/]b",) * 2, ("[infra2] x",) * 2, ("\x1b]0;x\x07", "␛]0;x␇")):
            stand_in.replies["target"] = name
            user.pane.state.fleet.poller.request("target", user.pane.view.bot)
            await user.sees(f"42% {shown}")


async def test_the_questions_before_an_order():
    stand_in = StandIn()
    async with scripted(stand_in) as address, tab(address, master="") as user:
        await user.run("co +dps -tank")
        await user.sees("Who gives the orders?")
        await user.press(*"Ann", "enter")
        await user.sees("Xiara ← co +dps,-tank")
        await user.run("logout")
        await user.sees("Send this to Xiara?")
        await user.press("n")
        await user.until(lambda: user.pane.shown)
        await user.run("folow")
        await user.sees("Send this instead")
        await user.press("down", "down", "enter")
        await user.until(lambda: len(stand_in.orders) == 2)
        await user.run("stats")
        await user.sees("8 of 20 slots free")
    assert [order[1:] for order in stand_in.orders] == [
        ("Xiara", "Ann", "co +dps,-tank"),
        ("Xiara", "Ann", "folow"),
    ]
    assert roster_store(address).load().master == "Ann"


async def test_a_lost_order_is_not_repeated_after_reconnecting():
    stand_in = StandIn()
    stand_in.hang_up_on_order = True
    async with scripted(stand_in) as address, tab(address) as user:
        await user.press("s")
        await user.sees("? unknown")
        await user.sees("Connected again")
        asked = len(stand_in.queries)
        await user.until(lambda: len(stand_in.queries) > asked)
    assert stand_in.texts == ["stay"]


async def test_read_only_forbids_every_way_of_ordering():
    stand_in = StandIn()
    async with scripted(stand_in) as address, tab(address, "--read-only") as user:
        await user.press("a", "P", "t", "space", "b")
        await user.run("to all stay")
        await user.sees("Not sent: --read-only")
        raw = await asyncio.gather(user.pane.resend(None, b"cmd,A,B,stay"), return_exceptions=True)
        assert "--read-only" in str(raw[0])
        assert await user.pane.resend(None, b"hp,Xiara") == "hp,Xiara → 85% / 42%"
    assert not stand_in.orders


async def test_a_stock_server_is_detected_and_scanned():
    async with world_server(30, stock=True) as world, tab(world.address, bots=()) as user:
        await user.sees("A stock server")
        await user.run("scan 21 120")
        await user.sees("of 100 GUIDs")
        await user.sees("The scan found 10 bots")
        await user.run("nc +loot")
        await user.sees("Not sent: a stock server")
        await user.run("page bags")
        await user.sees("A stock server has no inventory query")
    assert len(roster_store(world.address).load().bots) == 10


async def test_building_a_roster_and_ordering_a_group(tmp_path):
    (tmp_path / "bots.txt").write_text("Oddny\r\nHaldor\r\n")
    async with world_server() as world, tab(world.address) as user:
        await user.press("D")
        await user.sees("Tamsin")
        assert "deity" not in user.pane.live.bots
        await user.run(f"import {tmp_path / 'bots.txt'}")
        await user.sees("Haldor")
        user.app.post_message(Paste("Wrenna, Nobody"))
        await user.sees("Add 2 bots")
        await user.press("y")
        await user.sees("○ offline")
        await user.press("space", "space")
        await user.run("group duo")
        await user.sees("now in duo")
        await user.run("save-macro hold stay; nc -loot")
        await user.sees("Saved hold")
        await user.run("macro hold")
        await user.until(lambda: fates(user) == ["confirmed"] * 4)
        await user.press("escape", "/", *"@duo !xia", "enter")
        await user.until(lambda: user.pane.view.bot_rows.keys == ["borin"])
    assert [m.name for m in roster_store(world.address).load().bots if m.groups] == [
        "Xiara",
        "Borin",
    ]
    assert playbook_store().load().macros == {"hold": ["stay", "nc -loot"]}


async def test_a_preset_is_applied_drifts_and_is_restored():
    async with world_server() as world, tab(world.address) as user:
        xiara = world.bots[0]
        await user.press("P")
        await user.until(lambda: "duel" not in xiara.lists["nc"])
        await user.press("t", "right", *["down"] * 6, "space")
        await user.until(lambda: fates(user)[1:] == ["confirmed"])
        assert "loot" not in xiara.lists["nc"]
        await user.run("save-preset tidy")
        await user.sees("Saved tidy for a priest in the heal role")
        world.change_map(xiara)
        await user.sees("should be off")
        await user.press("p")
        await user.sees("drift non-combat")
        await user.press("P")
        await user.until(lambda: not {"duel", "loot"} & xiara.lists["nc"])
    assert playbook_store().load().presets["tidy"].nc["loot"] is False


async def test_sending_a_bot_to_a_point_and_reading_every_page():
    async with world_server() as world, tab(world.address) as user:
        await user.press("m")
        await user.until(lambda: user.pane.view.map_view.pointer)
        await user.press("up", "up", "left", "enter")
        await user.until(lambda: fates(user) == ["confirmed"])
        goal = world.bots[0].destination
        assert (goal.x, goal.y) == tuple(round(n, 1) for n in user.pane.view.map_view.pointer)
        await user.press("d")
        for words in (
            "Experience",
            "(default)",
            "Innkeeper",
            "tradeskill",
            "Old Soot",
            "soulbound",
            "Mend",
        ):
            await user.sees(words)
            await user.press("right")
        await user.sees("formation")
        await user.run("filter mana")
        await user.until(lambda: "formation" not in user.text() and " 27" in user.text())
        asked = [f.text for f in user.shared.journal.frames() if f.text.startswith("values,")]
    assert asked == ["values,Xiara"]
    assert {q for page in PAGES.values() for q in page.queries} | {"strategy"} == {
        *protocol.QUERIES
    }


async def test_a_thousand_of_five_thousand_log_out_while_down_is_held():
    async with world_server(5000) as world:
        names = [bot.name for bot in world.bots]
        async with tab(world.address, bots=names) as user:
            bot_rows = user.pane.view.bot_rows
            await user.sees("Xiara")
            for step in range(50):
                for bot in world.bots[step * 100 : step * 100 + 100 : 5]:
                    bot.online = False
                await user.press("down")
            assert user.pane.view.bot.name == names[50]
            await user.sees("○ offline")
            for line in ("sort health", "filter !offline", "sort state"):
                await user.run("select " + names[51])
                await user.run(line)
            world.bots[51].online = False
            await user.until(lambda: user.pane.view.bot.state == "offline")
            await user.until(lambda: bot_rows.selected in bot_rows.visible())
            assert user.pane.view.bot.name == names[51]


async def test_random_keys_and_sizes():
    dice = random.Random(1)
    keys = [
        *"bpmotd[]z+-*Srhjklg",
        "up",
        "down",
        "left",
        "right",
        "space",
        "enter",
        "escape",
        "tab",
    ]
    async with world_server() as world, tab(world.address, bots=world.by_name) as user:
        await user.sees("Amberleaf")
        for size in ((20, 5), (70, 22), (140, 42), (33, 9)):
            await user.pilot.resize_terminal(*size)
            for key in dice.choices(keys, k=60):
                user.app.dispatcher.press(key)
                user.pane.redraw()
                user.pane.hint()
            await user.click(dice.randrange(size[0]), 3)
        assert user.pane.phase == "connected"


async def test_a_settings_folder_that_cannot_be_written_is_only_a_warning(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "file"))
    async with world_server() as world:
        flags = "--playerbots", world.address, "--bot", "Borin", "--master", "Deity"
        async with console("--tab", "playerbots", *flags) as user:
            await user.sees("changed only until you quit")
            await user.until(lambda: re.search(r"Borin .*━ +\d+%", user.text()))


async def test_the_overview_says_how_much_it_has_seen_and_a_bar_lists_its_bots():
    async with world_server(2000, stock=True) as world:
        for bot in world.bots[:6]:
            bot.part, bot.in_party, bot.spot = "frozen", False, world.bots[0].spot
        guids = map(str, range(1, 2001))
        async with tab(world.address, "--poll-budget", 50, bots=guids, size=(120, 36)) as user:
            await user.until(lambda: all(user.pane.live.bots[n].position for n in "123456"))
            await user.sees("2,000 listed, ")
            await user.run("filter dalaran")
            await user.sees("No bot matches /dalaran yet: 2,000 listed")
            await user.press("escape", "v")
            await user.sees("% seen")
            await user.sees("On one spot")
            await user.press("left", "end", "enter")
            await user.until(lambda: user.pane.view.bot_rows.keys == [*"123456"])
            await user.press("escape")
            await user.sees("On one spot")


async def test_a_lone_letter_is_an_order_only_in_its_longer_form():
    stand_in = StandIn()
    async with scripted(stand_in) as address, tab(address) as user:
        await user.press(":", "e", "enter")
        await user.sees("type :order e <item link>")
        await user.press(":", *"order", "space", "q", "enter")
        await user.until(lambda: stand_in.orders)
    assert stand_in.texts == ["q"]


async def test_a_refresh_says_what_is_lost_and_is_no_remedy_for_low_health(monkeypatch):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "admin")
    monkeypatch.setattr("console.playerbots.fleet.problems.RECOVERY_SECONDS", 0)
    async with world_server() as world, tab(world.address, *world.soap_flags, bots=()) as user:
        await user.press("p")
        await user.sees("does not recover")
        await user.run("select Quillon")
        await user.press("F")
        await user.sees("No remedy fits Quillon")
        await user.run("remedy refresh")
        await user.sees("deletes all that is in")
        await user.press("n")
        await user.until(lambda: user.pane.shown)
        assert not fates(user) and "Linen Scrap" in world.by_name["quillon"].bags


async def test_a_fleet_with_nobody_online_is_not_said_to_have_no_problems(monkeypatch):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "admin")
    async with world_server(stock=True) as world:
        for bot in world.bots:
            bot.online = False
        async with tab(world.address, *world.soap_flags, bots=()) as user:
            await user.press("p")
            await user.sees("Nobody is online: 10 listed, 0 online")

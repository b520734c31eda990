import asyncio

import pytest

from console.playerbots.fleet.roster import Member, roster_store
from console.playerbots.headless.orders import _verdict
from tests.playerbots.servers import Scribe, StandIn, scripted, world_server
from tests.support import run_cli, sandbox


async def order(address, *arguments):
    return await run_cli("playerbots", "order", address, "--json", "--master", "Deity", *arguments)


async def test_send_is_raw_and_an_error_reply_exits_1():
    async with sandbox("playerbots", "--stock", "--bots", 3) as child:
        done = await run_cli(
            "playerbots", "send", child.address, "--json", "hp,3", "budget,1", "hp,4"
        )
    health, budget, missing = done.objects
    assert health == {"request": "hp,3", "reply": "100%", "value": {"hp": 100, "target_hp": None}}
    assert budget["reply"].count("\n") == 10
    assert (done.status, missing["value"]) == (1, {"error": "invalid guid"})
    assert (await run_cli("playerbots", "send", child.address, "hp,1")).status == 3


async def test_what_must_not_be_sent_is_not():
    stand_in = StandIn(action="")
    async with scripted(stand_in) as address:
        refusals = await asyncio.gather(
            order(address, "--bot", "Xiara", "stay\nlogout"),
            order(address, "--bot", "Xiara", "--read-only", "stay"),
            order(address, "--bot", "Xiara", "logout"),
            run_cli("--read-only", "playerbots", "send", address, "cmd,Xiara,Deity,stay"),
            order(address, "--bot", "Xiara", "--yes", "wipe"),
        )
        assert [done.status for done in refusals] == [2] * 5
        assert "Xiara" in refusals[2].err and "--yes" in refusals[2].err
        done = await order(address, "--bot", "Xiara", r"co +dps -tank\\folow")
    assert stand_in.texts == [r"co +dps,-tank\\\\folow"]
    assert (done.status, done.objects[0]["fate"]) == (0, "delivered")
    assert "did you mean" in done.err


async def test_a_lost_reply_is_unknown_and_never_sent_again():
    stand_in = StandIn()
    stand_in.hang_up_on_order = True
    async with scripted(stand_in) as address:
        done = await order(address, "--bot", "Xiara", "--bot", "Borin", "summon")
    assert (done.status, [each["fate"] for each in done.objects]) == (3, ["unknown", "failed"])
    assert stand_in.texts == ["summon"]


async def test_a_saved_roster_is_ordered_by_group_and_checked_for_problems():
    party = [Member(name, groups=("party",)) for name in ("Xiara", "Mirefoot")]
    async with world_server() as world:
        roster_store(world.address).update(lambda r: r.bots.extend([*party, Member("Oddny")]))
        ordered = await order(world.address, "--group", "party", "--confirm", "attack")
        status = ("playerbots", "status", world.address, "--json")
        listed, troubled, healthy = await asyncio.gather(
            run_cli(*status),
            run_cli(*status, "--problems"),
            run_cli(*status, "--problems", "--bot", "Borin"),
        )
    assert ordered.status == 1
    assert [(each["bot"], each["fate"]) for each in ordered.objects] == [
        ("Xiara", "confirmed"),
        ("Mirefoot", "failed"),
    ]
    assert (listed.status, len(listed.objects)) == (0, 3)
    kinds = {each["bot"]: each["problems"][0]["kind"] for each in troubled.objects}
    assert (troubled.status, kinds) == (1, {"Mirefoot": "stuck", "Oddny": "dead"})
    assert (healthy.status, healthy.out) == (0, "")


async def test_a_name_that_the_locale_cannot_spell_is_escaped(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    async with sandbox("playerbots") as server:
        result = await run_cli("playerbots", "status", server.address, "--bot", "Zoë")
    assert result.status == 0
    assert "Zo\\xeb" in result.out


async def test_a_bot_that_was_not_read_is_no_pass():
    async with scripted(StandIn(hp="???")) as garbled, world_server(stock=True) as stock:
        unreadable, nameless = await asyncio.gather(
            run_cli("playerbots", "status", garbled, "--bot", "Xiara", "--problems"),
            run_cli("playerbots", "status", stock.address, "--bot", "Xiara"),
        )
    assert unreadable.status == 3
    assert unreadable.out == "1 listed, 1 online, 0 read, 0 judged: not every bot could be read\n"
    assert "Xiara: its hp could not be read" in unreadable.err
    assert (nameless.status, "not judged: Xiara" in nameless.err) == (1, True)


@pytest.mark.parametrize(
    ("text", "replies", "verdict"),
    [
        ("nc +stay", {}, "skipped"),
        ("nc +stay", {"state": "bot not found"}, "skipped"),
        ("nc +stay", {"state": "combat", "strategy": "Strategies: dps"}, "passed"),
        ("nc +stay", {"state": "???", "strategy": "Strategies: dps"}, "skipped"),
        ("emote wave", {}, "passed"),
    ],
)
def test_confirm_needs_every_query_that_could_show_the_effect(text, replies, verdict):
    scribe = Scribe("Xiara")
    given = scribe.order(text)
    bot = scribe.read(after=25, **(replies and {"action": "", **replies}))
    assert _verdict(given, bot, confirm=True) == verdict
    assert _verdict(given, bot, confirm=False) == "passed"


async def test_an_empty_file_of_names_does_not_order_the_whole_roster(tmp_path):
    (tmp_path / "names").touch()
    stand_in = StandIn()
    async with scripted(stand_in) as address:
        roster_store(address).update(lambda roster: roster.add(["Xiara"]))
        done = await order(address, "--bots-from", tmp_path / "names", "stay")
    assert (done.status, stand_in.texts) == (2, [])


async def test_soap_off_loopback_is_refused_before_the_password_is_wanted(monkeypatch):
    monkeypatch.delenv("QUARTERDECK_PASSWORD", raising=False)
    done = await run_cli("playerbots", "list", "8888", "--soap", "a.invalid", "--account", "gm")
    assert (done.status, "ssh -N -L 7878:127.0.0.1:7878 a.invalid" in done.err) == (2, True)

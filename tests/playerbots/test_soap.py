"""SOAP's fixed commands and its replies, written here as the real server words them."""

import asyncio
import random

import pytest

from console.errors import UsageError
from console.playerbots.fleet.characters import Character, directory_store
from console.playerbots.soap import protocol
from console.playerbots.soap.protocol import Command
from tests.playerbots.servers import world_server
from tests.support import run_cli

CACHED = (
    "Displaying cached info for character: \n|- Name: Zoë (Guid: GUID Full: 0x000000000000007b "
    "Type: Player Low: 123) \n|- Account: 14 \n|- Class: 6 \n|- Race: 4 \n|- Gender: 1 \n"
    "|- Level: 58 \n|- Mail Count: 2 \n|- Guild: 7 \n|- Group ID: GUID Full: 0x1f50000000000009 "
    "Type: Group Low: 9 \n|- ArenaTeam 2x2: 0 \n|- ArenaTeam 3x3: 0 \n|- ArenaTeam 5x5: 0"
)


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "admin")


def test_replies_are_read_even_when_they_are_not_well_formed():
    body = (
        b"<ns1:executeCommandResponse><result>Characters at account RNDBOT1 (Id: 2)&#xD;\n"
        b"  Zo\xc3\xab (GUID 12) - Night Elf - Death Knight - 80 - [ONLINE]&#xD;\n"
        b"  Borin (GUID 13) - Dwarf - Priest - 1&#xD;\n  Odd (GUID 14)&#xD;\n&#x1;\xff</result>"
    )
    assert protocol.listed_characters(protocol.output(body)) == [
        Character("Zoë", 12, "death knight", 80, True, random=True),
        Character("Borin", 13, "priest", 1, False, random=True),
        Character("Odd", 14, random=True),
    ]
    assert protocol.cached_character(CACHED) == Character("Zoë", 123, "death knight", 58, group=9)
    assert [protocol.output(each) for each in (b"<result/>", b"<html>")] == ["", None]


@pytest.mark.parametrize(
    "line",
    [
        "playerbots rndbot refresh",
        "playerbots rndbot refresh ",
        "playerbots rndbot refresh %",
        "playerbots rndbot refresh Xi_ra",
        "playerbots rndbot refresh x'or'1",
        "playerbots rndbot init Xiara",
        "unstuck Xiara",
        "revive Xiara\nserver exit",
        "account onlinelist",
        "pinfo Xiara",
        "server exit",
    ],
)
def test_only_the_fixed_commands_can_be_sent(line):
    with pytest.raises(UsageError):
        protocol.envelope(line)


def test_whatever_is_typed_a_remedy_names_one_bot_or_is_refused():
    dice, sent = random.Random(1), 0
    for _ in range(3000):
        bot, place = ("".join(dice.choices("aZë7%_' \n<$", k=dice.randint(0, 3))) for _ in "ab")
        remedy = dice.choice(["revive", "unstuck", "refresh", f"teleport {place}"])
        try:
            line = protocol.remedy_line(remedy, bot)
        except UsageError:
            continue
        sent += 1
        assert bot.isalpha() or (bot.isdigit() and remedy != "refresh")
        command = Command.parse(protocol.element(protocol.envelope(line), "command"))
        assert (command.subject, command.remedy) == (bot, remedy)
    assert sent > 100


async def test_list_joins_names_to_guids_and_status_then_needs_no_roster():
    async with world_server(25, stock=True) as world:
        world.bots[1].online = False
        done = await run_cli("playerbots", "list", world.address, *world.soap_flags, "--json")
        assert len(directory_store(world.address).load().characters) == 25
        flags = *world.soap_flags, "--json", "--poll-budget", 1000
        status = await run_cli("playerbots", "status", world.address, *flags)
    assert (done.status, len(done.objects)) == (0, 25)
    assert done.objects[:2] == [
        {"bot": "Xiara", "guid": 1, "class": "priest", "level": 60, "online": True},
        {"bot": "Borin", "guid": 2, "class": "warrior", "level": 60, "online": False},
    ]
    troubled = {
        each["bot"]: each["problems"][0]["kind"] for each in status.objects[:9] if each["problems"]
    }
    assert troubled == {"Oddny": "dead"}


async def test_each_remedy_is_confirmed_by_its_effect():
    async with world_server(stock=True) as world:

        async def remedy(*words):
            flags = *world.soap_flags, "--json", "--confirm"
            done = await run_cli("playerbots", "remedy", world.address, *flags, "--bot", *words)
            return done.status, *((o["sent"], o["fate"], o["reason"]) for o in done.objects)

        assert await asyncio.gather(
            remedy("oddny", "--bot", "Xiara", "revive"),
            remedy("6", "unstuck"),
            remedy("quillon", "--yes", "refresh"),
            remedy("Kestrel", "refresh"),
            remedy("Tamsin", "--bot", "Nobody", "teleport", "rime"),
            remedy("Borin", "teleport", "Nowhere"),
            remedy("Borin", "teleport", "Amberleaf"),
        ) == [
            (
                0,
                ("revive Oddny", "confirmed", "it is alive"),
                ("", "unconfirmable", "already so: it is alive, so nothing was sent"),
            ),
            (0, ("unstuck Mirefoot inn", "confirmed", "it teleported")),
            (0, ("playerbots rndbot refresh Quillon", "confirmed", "it is healed")),
            (2,),
            (
                1,
                ("", "failed", "the server has no character of that name or GUID"),
                ("teleport name Tamsin RimeFjord", "confirmed", "it teleported"),
            ),
            (
                1,
                (
                    "teleport name Borin Nowhere",
                    "failed",
                    "Teleport location 'Nowhere' does not exist.",
                ),
            ),
            (2,),
        ]


async def test_read_only_and_a_missing_route_send_nothing():
    async with world_server(stock=True) as world:
        command = "playerbots", "remedy", world.address, "--bot", "Oddny", "revive"
        read_only, no_soap = await asyncio.gather(
            run_cli("--read-only", *command, *world.soap_flags), run_cli(*command)
        )
    assert (read_only.status, no_soap.status, world.by_name["oddny"].hp) == (2, 2, 0)
    assert "SOAP.Enabled" in no_soap.err

"""The chat route: logging in, whispering, and what must never be sent or kept."""

import asyncio
import base64
import hashlib
import json
import random
import re

import pytest

from console.errors import UsageError
from console.playerbots.access import Access
from console.playerbots.chat import crypto, packets
from console.playerbots.chat.conversation import Exchange
from console.playerbots.chat.packets import Message, Opcode
from console.playerbots.describe import describe
from console.playerbots.options import OPTIONS
from console.playerbots.sandbox import logon
from console.playerbots.sandbox.realm import Visitor
from console.storage import settings_folder
from console.wire.frame import Frame
from tests.mythril.games import game
from tests.peers import refusing
from tests.playerbots.servers import Scribe, world_server
from tests.support import console, run_cli, sandbox


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "admin")


@pytest.fixture
def logons(monkeypatch):
    """The session key of each attempt to log on; an empty one was refused."""
    keys, check = [], logon.check_password

    async def counted(*streams):
        keys.append(await check(*streams))
        return keys[-1]

    monkeypatch.setattr(logon, "check_password", counted)
    return keys


def stock_tab(world, *flags):
    address = "--playerbots", world.address, "--poll-budget", 400
    return console("--tab", "playerbots", *address, *flags, size=(120, 30))


def test_the_cipher_agrees_with_the_real_servers():
    """The expected bytes came from AzerothCore's own `AuthCrypt`, for a key of 0 to 39."""
    key = bytes(range(40))
    assert (
        crypto.HeaderCipher(crypto.SERVER_HEADERS, key).apply(bytes(8)).hex() == "da4770c4efd0bceb"
    )
    assert (
        crypto.HeaderCipher(crypto.CLIENT_HEADERS, key).apply(bytes(8)).hex() == "e65788e6a6ce4785"
    )


@pytest.mark.parametrize(("zeros", "dropped"), [(0, 0), (1, 2), (2, 2), (3, 4)])
def test_the_session_key_drops_leading_zeros_in_pairs(zeros, dropped):
    secret = bytes(zeros) + bytes(range(1, 33 - zeros))
    key = crypto.session_key(int.from_bytes(secret, "little"))
    assert key[0::2] == hashlib.sha1(secret[dropped::2]).digest()
    assert key[1::2] == hashlib.sha1(secret[dropped + 1 :: 2]).digest()


@pytest.mark.parametrize("text", [".server exit", "!die", "x" * 256, "a\tb"])
def test_a_whisper_that_the_server_would_run_or_drop_is_refused(text):
    with pytest.raises(UsageError):
        packets.checked_whisper(text)


def test_answers_to_queries_are_told_from_what_the_bot_says_meanwhile():
    said = [b"Following", b"85%", b"combat", b"invalid command: sync", b"Hello"]
    heard = [Message(packets.WHISPER, 7, data) for data in said]
    exchange = Exchange(0, "Xiara", queries=["hp", "state"], heard=heard)
    assert [each.data for each in exchange.take_answers()] == [b"85%", b"combat"]
    assert [each.data for each in exchange.heard] == [b"Following", b"Hello"]


def test_no_packet_is_a_fault_in_the_model_or_the_wire_tab():
    dice, scribe = random.Random(1), Scribe("Xiara")
    for _ in range(3000):
        meta = {"opcode": int(dice.choice(list(Opcode)))}
        data = bytes(dice.choices([0, 0, 0, 1, 7, 65, 255], k=dice.randint(0, 40)))
        mark = scribe.frame(direction := dice.choice(("tx", "rx")), data, meta)
        assert mark is None or mark.violation in ("", "the packet is cut short")
        assert describe(Frame(0, "playerbots", "chat-1", direction, data, meta), None).summary


@pytest.mark.parametrize("host", ["realm.example", "192.0.2.1", "a.localhost"])
def test_soap_beyond_loopback_is_refused_unless_permitted(host):
    options = {each.name: each.default for each in OPTIONS} | {"account": "gm"}
    for local in ("7878", "localhost", "[::1]:7878"):
        assert not Access.read(options | {"soap": local}).warning
    with pytest.raises(UsageError, match=f"ssh -N -L 79:127.0.0.1:79 {host}`"):
        Access.read(options | {"soap": f"{host}:79"})
    assert "no TLS" in Access.read(options | {"soap": host, "allow-plain-soap": True}).warning


async def test_an_order_by_chat_and_nothing_secret_in_its_recording(tmp_path, logons):
    async with world_server(stock=True) as world:
        done = await run_cli(
            *("playerbots", "order", world.address, *world.chat_flags, "--json", "--confirm"),
            *("--bot", "Xiara", "--bot", "Nobody", "--record", tmp_path / "chat.jsonl", "stay"),
        )
    assert done.status == 1
    assert [(each["fate"], each["answers"]) for each in done.objects] == [
        ("confirmed", ["Staying"]),
        ("failed", []),
    ]
    frames = [json.loads(line) for line in (tmp_path / "chat.jsonl").read_text().splitlines()[1:]]
    secret = [f for f in frames if "logon" in f or f.get("opcode") in (0x1EC, 0x1ED)]
    assert [frame["data"] for frame in secret] == [""] * 8
    recorded = b"".join(base64.b64decode(f.get("data64", "")) + str(f).encode() for f in frames)
    assert logons[0] not in recorded and b"admin" not in recorded.lower()


async def test_a_refused_password_is_status_3_and_is_tried_once(monkeypatch, logons):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "hunter2")
    async with world_server(stock=True) as world:
        order = "playerbots", "order", world.address, "--bot", "Xiara", "stay", *world.chat_flags
        results = await asyncio.gather(
            run_cli(*order),
            run_cli(*order, *world.soap_flags),
            run_cli("playerbots", "doctor", world.address, *world.soap_flags, *world.chat_flags),
        )
    assert [done.status for done in results] == [3] * 3
    assert all("refused" in done.out + done.err for done in results)
    assert not any("hunter2" in done.out + done.err for done in results)
    assert logons == [b""]


async def test_the_doctor_names_the_setting_of_each_route_that_is_closed():
    async with sandbox("playerbots", "--stock", "--realm-port", 0) as child:
        with refusing() as closed:
            done = await run_cli(
                *("playerbots", "doctor", child.address, "--json", "--soap", closed),
                *("--realm", await child.announced("realm")),
                *("--account", "Admin", "--character", "Deity"),
            )
        assert "soap" not in child.addresses
    assert done.status == 3
    assert {each["route"]: each["ok"] for each in done.objects} == {
        "port": True,
        "soap": False,
        "chat": True,
    }
    assert "SOAP.Enabled = 1" in done.objects[1]["setting"]


async def test_a_stock_server_is_named_mended_and_commanded_with_the_same_keys():
    async with (
        world_server(stock=True) as world,
        stock_tab(world, *world.soap_flags, *world.chat_flags) as user,
    ):
        await user.sees("● chat")
        await user.sees("11 in world")
        await user.run("select Xiara")
        await user.press("s")
        await user.sees("Xiara stay ✓ confirmed “Staying”")
        await user.run("select Oddny")
        await user.press("p")
        await user.sees("F tries revive on Oddny")
        await user.press("F", "o")
        await user.sees("✓ confirmed: it is alive")
        await user.run("select Pellam")
        await user.run("log-in")
        await user.sees("it is online")
        await user.run("nc ?")
        await user.sees("“Strategies: chat")
        await user.run("select Haldor")
        await user.press("s")
        await user.sees("stay needs a master")
        await user.run("recruit")
        await user.sees("resets a bot's strategies")
        await user.press("y")
        await user.until(lambda: re.search("Haldor +invite +✓ confirmed “Hello”", user.text()))
        await user.until(lambda: all(user.pane.live.find(n).all_groups for n in ("Xiara", "Borin")))
        await user.run("mark-all party1")
        await user.press("P")
        await user.sees("outlives a restart")
        await user.press("n")
        replayed = type(user.pane.live)()
        for frame in user.shared.journal.frames():
            replayed.apply(frame)
        assert replayed == user.pane.live


async def test_the_tab_asks_for_the_password_and_again_only_on_a_key(monkeypatch, logons):
    monkeypatch.delenv("QUARTERDECK_PASSWORD")
    async with world_server(stock=True) as world, stock_tab(world, *world.chat_flags) as user:
        await user.sees("ends any other login")
        await user.press(*"hunter2")
        await user.sees("•••••••")
        await user.press("enter")
        await user.sees("refused the account or password")
        user.pane.state.routes.port.close()
        await user.sees("Connected again")
        await user.until(lambda: "refused" in user.pane.live.record.routes["chat"])
        await user.press("ctrl+r")
        await user.sees("Log in as admin")
        await user.press(*"admin", "enter")
        await user.sees("● chat")
        assert not any(b"hunter2" in frame.data for frame in user.shared.journal.frames())
    assert list(map(bool, logons)) == [False, True]
    assert not list(settings_folder().glob("*.toml"))


async def test_a_drop_is_told_and_the_anti_cheat_module_gets_no_answer(monkeypatch, logons):
    enter = Visitor._enter

    def enter_then_drop(visitor, guid):
        enter(visitor, guid)
        visitor._send(Opcode.ANTI_CHEAT, b"a key")
        asyncio.get_running_loop().call_later(0.1, visitor.writer.close)

    monkeypatch.setattr(Visitor, "_enter", enter_then_drop)
    async with world_server(stock=True) as world, stock_tab(world, *world.chat_flags) as user:
        await user.sees("anti-cheat")
        frames = user.shared.journal.frames()
    assert not any(b"a key" in frame.data for frame in frames)
    assert {f.meta["opcode"] for f in frames if f.dir == "tx" and "opcode" in f.meta} <= {
        *(0x1ED, 0x037, 0x03D, 0x391, 0x095, 0x050)
    }
    assert len(logons) == 1


async def test_read_only_whispers_only_queries():
    async with (
        world_server(stock=True) as world,
        stock_tab(world, *world.soap_flags, *world.chat_flags, "--read-only") as user,
    ):
        await user.sees("● chat")
        routes = user.pane.state.routes
        for attempt in (
            routes.chat.order("Xiara", "stay"),
            routes.chat.command("login", "Pellam"),
            routes.soap.run("revive Oddny"),
        ):
            with pytest.raises(UsageError, match="--read-only"):
                await attempt


async def test_no_child_inherits_the_password(tmp_path):
    start = 'with open(here + "/env", "w") as file: print(*os.environ, file=file)'
    async with console("--tab", "mythril", "--mythril", game(tmp_path, start=start)) as user:
        await user.until(lambda: (tmp_path / "heard").exists())
    names = (tmp_path / "env").read_text().split()
    assert "XDG_STATE_HOME" in names and "QUARTERDECK_PASSWORD" not in names

import asyncio
import json
import random
import subprocess

import pytest
from PIL import Image

from console.errors import LinkError, UsageError
from console.mythril import client as client_module
from console.mythril import connection, protocol
from console.mythril.client import Command, Config, GameLost, MythrilClient
from console.mythril.pictures import encode_png
from console.processes.child import own_command
from tests.mythril.games import (
    click,
    client_of,
    game,
    game_saying,
    heard,
    png,
    png_claiming,
    script,
    survivors,
    uri,
)
from tests.support import PATIENCE, until


@pytest.fixture
def quick_heart(monkeypatch):
    monkeypatch.setattr(client_module, "HEARTBEAT_SECONDS", 0.02)


async def test_a_five_megabyte_line_and_then_a_pong_both_arrive(tmp_path):
    noise = encode_png(Image.frombytes("RGB", (1200, 1100), random.Random(1).randbytes(3_960_000)))
    assert len(uri(noise)) > 5 * 2**20
    async with client_of(game_saying(tmp_path, "SCREENSHOT", uri(noise))) as client:
        shot, ping = await asyncio.gather(client.screenshot(), client.ping())
    assert (shot.picture, shot.lines) == (noise, [])
    assert ping.lines == ["PONG"]


async def test_a_bad_picture_is_a_clear_error_and_the_next_command_works(tmp_path):
    bad = {
        "data:image/png;base64,@@@@": "not valid base64",
        uri(b"no picture"): "not a valid PNG",
        uri(png(size=(800, 480))[:200]): "not a valid PNG",
        uri(png_claiming(60_000, 60_000)): "60000x60000, past the limit of 16,777,216 pixels",
        f"Screenshot result: {tmp_path}/absent.png": "No such file",
        f"Screenshot result: {tmp_path}/folder.png": "is not a file",
    }
    (tmp_path / "folder.png").mkdir()
    async with client_of(game_saying(tmp_path, "SCREENSHOT", *bad, uri(png()))) as client:
        for why in bad.values():
            result = await client.screenshot()
            assert why in result.error
            assert result.picture is None
            assert (await client.ping()).ok
        assert (await client.screenshot()).picture == png()


async def test_the_earlier_dialect_in_both_screenshot_modes(tmp_path, monkeypatch):
    monkeypatch.setattr("console.mythril.connection.LATE_PICTURE_SECONDS", PATIENCE)
    body = f"""
        if action == "SCREENSHOT":
            say(f"Taking screenshot: {{args['filename']}} (inline: {{args['inline']}})")
            open(args["filename"], "wb").write({png("blue")!r})
            late = {uri(png())[22:]!r} if args["inline"] else args["filename"]
        if action == "PING" and late:
            say("PONG")
            say("Screenshot result: " + late)
            late = ""
            continue
    """
    command = game(tmp_path, body, 'late = ""')
    for mode, picture in (("inline", png()), ("path", png("blue"))):
        async with client_of(command, screenshot_mode=mode, directory=tmp_path) as client:
            assert (await client.screenshot()).picture == picture


async def test_a_wait_lasts_even_where_the_game_answers_at_once(tmp_path):
    async with client_of(game(tmp_path)) as client:
        began = asyncio.get_running_loop().time()
        await client.wait(0.2)
        assert asyncio.get_running_loop().time() - began >= 0.19
    assert (tmp_path / "heard").read_text().count('{"seconds":0.2}') == 1


@pytest.mark.parametrize("alive", ['{"status": "ok", "result": "PONG"}', '{"status": "ok"}'])
async def test_a_game_that_does_only_what_the_spec_says(tmp_path, alive):
    body = f"""
        reply = {{"status": "ok"}}
        if action == "SCREENSHOT" and args["inline"]:
            reply["image"] = {uri(png())[22:]!r}
        elif action == "SCREENSHOT":
            reply["path"] = here + "/taken.png"
            open(reply["path"], "wb").write({png("blue")!r})
        elif target == "Nothing":
            reply = {{"status": "error", "message": "no such button"}}
        say({alive!r} if action == "PING" else json.dumps(reply))
        if action == "EXIT":
            sys.exit()
        continue
    """
    async with client_of(game(tmp_path, body, "sees_first_frame = True")) as client:
        assert await client.click("Settings") == (['{"status": "ok"}'], "", None)
        assert "no such button" in (await client.click("Nothing")).error
        assert (await client.click_at(1, 2)).ok
        assert (await client.wait(0)).ok
        assert await client.screenshot() == (['{"status": "ok", "image": "(picture)"}'], "", png())
        assert (await client.send(Command("SCREENSHOT", inline=False))).picture == png("blue")
        assert (await client.ping()).lines == [alive]
        assert (await client.exit()).ok


async def test_a_json_log_line_is_not_taken_for_the_first_pong(tmp_path):
    body = 'if target: time.sleep(0.05); say("Clicking button: " + target)'
    async with client_of(game(tmp_path, body, """say('{"status": "loading"}')""")) as client:
        for label in "AB":
            assert (await client.click(label)).lines == [f"Clicking button: {label}"]


async def test_a_wait_is_busy_and_not_stalled(tmp_path, quick_heart):
    async with client_of(game(tmp_path, 'if action == "WAIT": hang()')) as client:
        client.timeout = 0.01
        waiting = asyncio.create_task(client.wait(600))
        await until(lambda: heard(tmp_path))
        assert not await client.until(lambda: client.health != "waiting", 0.1)
        waiting.cancel()


async def test_a_stall_names_its_command_and_nothing_more_is_sent_until_it_lifts(tmp_path):
    body = 'while target == "Pause" and not os.path.exists(here + "/go"): time.sleep(0.01)'
    async with client_of(game(tmp_path, body), timeout=0.3) as client:
        for label in ("Pause", "Collect"):
            with pytest.raises(GameLost, match="stalled after CLICK_BUTTON Pause"):
                await client.click(label)
        assert client.health == "stalled"
        client.timeout = 10
        (tmp_path / "go").touch()
        await until(lambda: client.health == "ready")
        assert heard(tmp_path) == [click("Pause")]


async def test_the_heartbeat_finds_a_stall_that_comes_later(tmp_path, quick_heart):
    body = "pings += clicked\nif pings > 2: hang()\nclicked |= bool(target)"
    async with client_of(game(tmp_path, body, "pings = clicked = 0")) as client:
        assert (await client.click("Shop")).ok
        client.timeout = 0.3
        assert "stalled after CLICK_BUTTON Shop" in await until(lambda: client.problem)


async def test_a_crash_gives_its_status_and_the_end_of_stderr(tmp_path):
    body = """
        if target:
            say("Clicking button: Shop")
            print(*(f"line {n}" for n in range(100)), sep="\\n", file=sys.stderr)
            sys.exit(7)
    """
    async with client_of(game(tmp_path, body)) as client:
        with pytest.raises(GameLost, match=r"during CLICK_BUTTON Shop.*status 7") as lost:
            await client.click("Shop")
        assert client.health == "crashed"
        await client.restart()
        assert (await client.ping()).ok
    assert str(lost.value).endswith("line 98\nline 99")
    assert "line 50" not in str(lost.value)
    assert lost.value.lines == ["Clicking button: Shop"]


async def test_a_slow_start_has_a_timeout_of_its_own(tmp_path):
    command = game(tmp_path, start="time.sleep(0.4)")
    async with client_of(command, timeout=0.1):
        pass
    with pytest.raises(GameLost, match="--start-timeout"):
        await client_of(game(tmp_path, start="hang()"), start_timeout=0.2).restart()
    assert not survivors(tmp_path)


async def test_the_first_click_waits_for_a_frame_and_only_the_first(tmp_path):
    async with client_of(game(tmp_path, start="sees_first_frame = True")) as client:
        for label in ("Shop", "Jobs"):
            await client.click(label)
        await client.restart()
        await client.click("Shop")
        actions = [each["action"] for each in heard(tmp_path) if each["action"] != "EXIT"]
    assert actions == ["SCREENSHOT", "CLICK_BUTTON", "CLICK_BUTTON", "SCREENSHOT", "CLICK_BUTTON"]


async def test_attaching_to_a_game_that_replies_on_its_stdout_is_explained():
    peers = []
    async with await asyncio.start_server(
        lambda _, peer: peers.append(peer), "127.0.0.1", 0
    ) as server:
        with pytest.raises(GameLost, match="reply on its stdout"):
            await client_of(str(server.sockets[0].getsockname()[1]), timeout=1).restart()
        for peer in peers:
            peer.close()


async def test_a_missing_program():
    with pytest.raises(LinkError, match="cannot start no-such-game"):
        await client_of("no-such-game").restart()


async def test_combat_takes_attack_and_defend_with_no_pong():
    async with MythrilClient(Config(transport="direct")) as client:
        assert (await client.click("Test Combat")).lines[-1] == "Combat started!"
        assert client.health == "combat"
        assert (await client.click("Attack")).lines[-1] == "Hero's turn."
        assert "all but Attack and Defend" in (await client.screenshot()).error
        assert (await client.click("Defend")).lines == ["Healer defends!", "Healer's turn."]
        assert (await client.exit()).ok
        assert client.health == "ended"


async def test_leaving_combat_in_the_window_is_noticed(tmp_path, quick_heart):
    body = """
        if target == "Test Combat":
            say("Combat started!")
            open(here + "/fight", "w")
        if os.path.exists(here + "/fight"):
            continue
        if target:
            say("Opened " + target)
    """
    async with client_of(game(tmp_path, body)) as client:
        await client.click("Test Combat")
        assert client.health == "combat"
        (tmp_path / "fight").unlink()
        await until(lambda: client.health == "ready")
        # So quick a heart may have a second PONG on its way, which would end the click early.
        assert (await client.click("Shop")).ok
        assert await client.expect("Opened Shop", PATIENCE)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('if action == "EXIT": continue', ""),
        ('if action == "PING" and fights: continue', "combat"),
        ("if fights: continue", "stalled"),
        ('if action == "PING" and clicked: say("PONG"); sys.exit()', "the game has exited|crashed"),
    ],
)
async def test_a_game_must_be_seen_alive_at_the_end(tmp_path, monkeypatch, body, why):
    monkeypatch.setattr(client_module, "SHUTDOWN_SECONDS", 0)
    body += """
if target == "Test Combat": say("Combat started!"); fights = True
if target == "Defend": say("Hero's turn.")
clicked |= bool(target)
"""
    async with client_of(game(tmp_path, body, "fights = clicked = False")) as client:
        await client.click("Test Combat" if "fights:" in body else "Shop")
        if why in ("", "combat"):
            await client.finish()
        else:
            client.timeout = 0.2 if why == "stalled" else PATIENCE
            with pytest.raises(GameLost, match=why):
                await client.finish()
    assert survivors(tmp_path) == []


async def test_combat_that_starts_in_the_window_is_no_stall(tmp_path):
    body = 'if action == "PING": say("PONG"); say("Combat started!"); hang()'
    async with client_of(game(tmp_path, body)) as client:
        await until(lambda: client.health == "combat")


async def test_a_crash_while_a_line_is_expected(tmp_path):
    body = 'if action == "PING": say("PONG"); time.sleep(0.2); sys.exit(4)'
    with pytest.raises(GameLost, match="status 4"):
        async with client_of(game(tmp_path, body)) as client:
            await client.expect("Gold", 30)


async def test_a_cancelled_command_keeps_its_own_replies(tmp_path):
    body = """
        while target and not os.path.exists(here + "/go"): time.sleep(0.01)
        if target: say("Clicking button: " + target)
    """
    async with client_of(game(tmp_path, body)) as client:
        clicking = asyncio.create_task(client.click("Jobs"))
        await until(lambda: heard(tmp_path))
        clicking.cancel()
        (tmp_path / "go").touch()
        assert (await client.click("Shop")).lines == ["Clicking button: Shop"]


async def test_a_raw_line_is_sent_unless_it_jams():
    async with MythrilClient(Config(transport="direct")) as client:
        assert (await client.send_raw(b'{"action":"DANCE"}')).error == "Unknown command: DANCE"
        assert await client.send_raw(b"") == ([], "", None)
        for line in (b'{"action":null}', b"a\nb", b"x" * (protocol.MAX_COMMAND + 1)):
            with pytest.raises(UsageError):
                await client.send_raw(line)
        assert (await client.ping()).ok


STUBBORN = """
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    open(here + "/pids", "a").write(f"{helper.pid}\\n")
"""


async def test_a_game_is_first_asked_to_exit(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "EXIT_SECONDS", PATIENCE)
    async with client_of(game(tmp_path)):
        pass
    assert heard(tmp_path) == [{"action": "EXIT"}]


async def test_a_game_that_ignores_exit_is_ended_with_its_whole_group(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "EXIT_SECONDS", 0.2)
    async with client_of(game(tmp_path, 'if action == "EXIT": continue', STUBBORN)):
        assert len(survivors(tmp_path)) == 2
    await until(lambda: not survivors(tmp_path))


@pytest.mark.parametrize("ending", ["kill", "terminate"])
async def test_no_game_outlives_a_controller_that_is_killed(tmp_path, ending):
    (tmp_path / "s.json").write_bytes(script("PING", {"action": "WAIT", "args": {"seconds": 99}}))
    command = game(tmp_path, 'if action == "WAIT": hang()')
    argv = own_command("mythril", "run", "s.json", "--json", "--game", command)
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE) as controller:
        assert json.loads(controller.stdout.readline())["ok"]
        await until(lambda: heard(tmp_path))
        getattr(controller, ending)()
    await until(lambda: not survivors(tmp_path))

"""For each system: a real client is recorded, then served its recording, which is also resent."""

import json
import shlex

import pytest

from console.processes.child import own_command
from tests.reenact.recordings import listening
from tests.support import run_cli, sandbox

STEPS = [{"action": "CLICK_BUTTON", "target": "Shop"}, {"action": "SCREENSHOT"}]
SOAP = "--soap {soap} --account admin"
RUNS = {
    "zappy": ("", "zappy send {address} Look Right Forward Look", ""),
    "playerbots": (
        "--soap-port 0",
        f"playerbots order {{address}} {SOAP} --master Deity --bot Xiara stay",
        SOAP,
    ),
    "mythril": ("--transport tcp", "mythril run s.json --game tcp://{address}", ""),
    "mahjong": (
        "",
        "mahjong auto {address} --rounds 1" + "".join(f" --player {n}=simple" for n in range(4)),
        "",
    ),
}


async def places(server, flags):
    return {"address": server.address, "soap": "soap" in flags and await server.announced("soap")}


@pytest.mark.parametrize("system", RUNS)
async def test_a_client_is_served_as_it_was_and_a_server_answers_the_same(
    system, tmp_path, monkeypatch
):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "admin")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.json").write_text(json.dumps(STEPS))
    flags, client, login = RUNS[system]
    async with sandbox(system, "--seed", 1, *flags.split()) as server:
        first = await run_cli(
            *client.format(**await places(server, flags)).split(), "--record", "a"
        )
    assert first.status == 0, first.err

    async with listening("serve", "a", system, "--once") as served:
        again = await run_cli(*client.format(address=served.address, soap=served.address).split())
        assert again.status == 0, again.err
        assert (await served.ended())[0] == 0
    last_lines = [each.out.splitlines()[-1].partition("Game:")[0] for each in (first, again)]
    assert last_lines[0] == last_lines[1]

    async with sandbox(system, "--seed", 1, *flags.split()) as server:
        words = f"--to {{address}} {login}".format(**await places(server, flags)).split()
        resent = await run_cli("resend", "a", system, *words, "--record", "b")
    assert (resent.status, "the same in all" in resent.out) == (0, True), resent.out + resent.err
    assert (await run_cli("diff", "a", "b")).status == 0
    assert "YWRtaW46" not in (tmp_path / "b").read_text()


async def test_a_mythril_recording_stands_in_for_the_game_and_a_new_step_leaves_it(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.json").write_text(json.dumps(STEPS))
    (tmp_path / "other.json").write_text(json.dumps(STEPS).replace("Shop", "Jobs"))
    real, served = (
        shlex.join(own_command(*x.split())) for x in ("sandbox mythril", "serve a mythril")
    )
    assert (await run_cli("mythril", "run", "s.json", "--game", real, "--record", "a")).status == 0
    assert (
        await run_cli("mythril", "run", "s.json", "--game", served, "--record", "b")
    ).status == 0
    assert (await run_cli("diff", "a", "b")).status == 0
    left = await run_cli("mythril", "run", "other.json", "--game", served)
    assert (left.status, "left the recording" in left.out + left.err) == (3, True)
    assert (await run_cli("resend", "a", "mythril", "--to", real)).status == 0

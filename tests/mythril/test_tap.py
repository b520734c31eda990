import asyncio
from contextlib import asynccontextmanager

from console.mythril.config import Config
from console.mythril.tap import GameTap
from console.wire.journal import Journal
from tests.support import console, run_cli, until
from tests.wire.test_tap import ANY_PORT

PING = b'{"Action":"PING"}\n'


@asynccontextmanager
async def served():
    tap = GameTap(Journal(), Config(), 20)
    await tap.listen(ANY_PORT)
    yield tap
    tap.close()
    await tap.wait_closed()


async def pong(reader):
    while b"PONG" not in (line := await reader.readline()):
        assert line, "the connection ended"


def starts(tap):
    return sum(bool(frame.meta.get("launched")) for frame in tap.journal.frames())


async def test_clients_take_turns_at_one_game_and_the_next_gets_a_new_one_after_its_end():
    async with served() as tap:
        first, first_writer = await asyncio.open_connection(*tap.address)
        first_writer.write(PING)
        await pong(first)
        second, second_writer = await asyncio.open_connection(*tap.address)
        second_writer.write(PING)
        first_writer.write(PING + b'{"Act')
        await pong(first)
        assert not any(frame.link == "tap-2" for frame in tap.journal.frames())
        first_writer.close()
        await pong(second)
        assert starts(tap) == 1
        second_writer.write(b'{"Action":"EXIT"}\n')
        await second.read()
        second_writer.close()

        third, third_writer = await asyncio.open_connection(*tap.address)
        third_writer.write(PING)
        third_writer.write_eof()
        await pong(third)
        third_writer.close()
        assert starts(tap) == 2
    await until(lambda: not tap.relays)


async def test_another_controllers_run_shows_in_the_tab(tmp_path):
    (script := tmp_path / "run.json").write_text(
        '[{"Action": "CLICK_BUTTON", "Target": "Settings"}, {"Action": "SCREENSHOT"}]'
    )
    async with console("--no-text", "tap", "mythril") as person:
        tap = person.shared.tap
        await person.until(lambda: tap.address.port)
        game = f"tcp://{tap.address}"
        result = await run_cli("mythril", "run", script, "--game", game, cwd=tmp_path)
        assert result.status == 0, result.out + result.err
        await person.sees("Settings")
        assert person.pane.model.film


async def test_a_game_that_cannot_start_ends_the_tap_with_its_cause():
    result = await run_cli("tap", "mythril", "--json", "--game", "./no-such-game")
    assert result.status == 3
    assert "no-such-game" in result.err

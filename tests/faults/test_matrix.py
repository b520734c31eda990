"""Every client meets every kind of bad peer, in the console and with no screen."""

import subprocess
from contextlib import ExitStack
from functools import cache

import pytest

from console.processes.child import own_command
from console.wire.address import parse_address
from tests.faults.clients import CLIENTS
from tests.faults.saboteur import FAULTS, Saboteur
from tests.peers import refusing, serve
from tests.support import console, run_cli, sandbox

every_client = pytest.mark.parametrize("system", CLIENTS)
every_fault = pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)


@pytest.fixture(scope="module")
def server():
    """Gives the address of a healthy sandbox, which tests share."""
    with ExitStack() as stack:

        @cache
        def start(system):
            command = own_command("sandbox", system, "--port=0", *CLIENTS[system].sandbox)
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
            )
            stack.callback(process.terminate)
            return parse_address(process.stdout.readline().decode().split()[-1], 0)

        yield start


async def headless(system, address, folder, timeout):
    client = CLIENTS[system]
    arguments = (*client.headless(address), "--json", "--timeout", timeout)
    return await run_cli(*arguments, stdin=client.stdin, cwd=folder)


def console_on(system, address, server):
    """The console on `system`, with another system's tab pointed at a healthy server."""
    other = CLIENTS[bystander(system)].flags(server(bystander(system)))
    return console("--tab", system, "--timeout", 3, *CLIENTS[system].flags(address), *other)


def bystander(system):
    return "mahjong" if system == "playerbots" else "playerbots"


def complaints(person, system):
    """What the Wire tab marks as having gone wrong."""
    live = person.shared.live
    return [
        mark.error or mark.violation
        for seq, mark in live.marks.items()
        if live.frame(seq).system == system and (mark.error or mark.violation)
    ]


async def others_carry_on(person, system):
    await person.run(f"tab {bystander(system)}")
    await person.connected()
    await person.sees(CLIENTS[bystander(system)].ready)
    await person.run(f"tab {system}")


async def recovers(person):
    """By itself, or on the retry key where a new connection starts the game afresh."""
    if not person.pane.reconnects and person.pane.phase == "offline":
        await person.press("ctrl+r")
    await person.connected()


@every_client
async def test_refused(system, server, tmp_path):
    with refusing() as address:
        result = await headless(system, address, tmp_path, 10)
        async with console_on(system, address, server) as person:
            await person.sees("refused")
            await person.sees("ctrl+r")
            await others_carry_on(person, system)
    assert (result.status, result.out) == (3, "")
    assert "refused" in result.err


@every_fault
@every_client
async def test_headless_on_a_peer_that_is_bad_from_the_start(system, fault, tmp_path):
    async with serve(Saboteur(None, fault).handle) as address:
        result = await headless(system, address, tmp_path, 0.4)
    assert result.status == 3, result.err
    assert result.err.startswith("quarterdeck: ")
    assert "\x1b" not in result.err
    assert all(isinstance(line, dict) for line in result.objects)


@every_fault
@every_client
async def test_the_console_when_an_order_meets_a_fault(system, fault, server):
    client = CLIENTS[system]
    saboteur = Saboteur(server(system), fault, client.order)
    async with serve(saboteur.handle) as address, console_on(system, address, server) as person:
        await person.connected()
        await person.sees(client.ready)
        pane = person.pane
        await person.press(*client.keys)
        problem = await person.until(lambda: pane.problem)
        assert complaints(person, system)
        await person.sees(problem[1:20])
        await others_carry_on(person, system)
        await recovers(person)
        await person.sees(client.ready if system != "mahjong" else "East 1")
    assert saboteur.orders == 1


@every_client
async def test_one_byte_at_a_time(system, server, tmp_path):
    client = CLIENTS[system]
    saboteur = Saboteur(server(system), order=client.order, dribble=True)
    async with serve(saboteur.handle) as address:
        async with console_on(system, address, server) as person:
            await person.connected()
            await person.sees(client.ready)
            await person.press(*client.keys)
            await person.until(lambda: saboteur.orders == 1)
            assert not any(mark.violation for mark in person.shared.live.marks.values())
        result = await headless(system, address, tmp_path, 10)
    assert (result.status, result.err) == (0, "")


@every_client
async def test_a_restart(system, server):
    client = CLIENTS[system]
    saboteur = Saboteur(server(system), order=client.order)
    async with (
        sandbox(system, *client.sandbox) as afresh,
        serve(saboteur.handle) as address,
        console_on(system, address, server) as person,
    ):
        await person.connected()
        await person.sees(client.ready)
        await person.press(*client.keys)
        await person.until(lambda: saboteur.orders)
        saboteur.server = afresh.address
        saboteur.drop_all()
        await person.until(lambda: person.pane.problem)
        await recovers(person)
        await person.sees(client.ready)
    assert saboteur.orders == 1

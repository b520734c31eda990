import asyncio

from console.errors import LinkError, UsageError
from console.shell.reconnector import Reconnector


async def test_waits_grow_start_afresh_after_a_steady_link_and_end_on_bad_usage(monkeypatch):
    clock, starts = [0.0], []

    async def sleep(seconds):
        clock[0] += seconds

    async def session():
        starts.append(clock[0])
        if len(starts) == 4:
            reconnector.connected()
            clock[0] += 60
        raise LinkError("lost") if len(starts) < 5 else UsageError("no such team")

    monkeypatch.setattr(asyncio, "sleep", sleep)
    reconnector = Reconnector(lambda: clock[0], lambda: None)
    await reconnector.run(session, retries=True)
    assert starts == [0, 0.5, 1.5, 3.5, 64]
    assert (reconnector.phase, reconnector.problem) == ("offline", "no such team")

"""The child process that runs the learnt player."""

import asyncio
import threading

import pytest

from console.processes.worker import Worker


async def test_a_call_that_cannot_be_sent_does_not_take_the_next_ones_reply():
    worker = Worker()
    try:
        with pytest.raises(TypeError, match="pickle"):
            await worker.call("operator:not_", threading.Lock())
        assert await asyncio.wait_for(worker.call("operator:add", 2, 3), 60) == 5
    finally:
        await worker.stop()

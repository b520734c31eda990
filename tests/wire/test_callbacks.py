import asyncio

import pytest

from console.wire import callbacks as module
from console.wire.callbacks import Callbacks
from tests.support import until


def broken(value):
    raise KeyError(value)


async def broken_later(value):
    await asyncio.sleep(0)
    raise KeyError(value)


@pytest.mark.parametrize("callback", [broken, broken_later])
async def test_the_first_error_wakes_the_client_and_is_raised_once(callback):
    woken = asyncio.Event()
    callbacks = Callbacks(woken.set)
    callbacks.call(callback, "first")
    callbacks.call(callback, "second")
    await woken.wait()
    with pytest.raises(KeyError, match="first"):
        await callbacks.finish(10)
    callbacks.check()


async def test_async_callbacks_run_in_order_and_an_endless_one_does_not_hold_up_closing():
    heard, callbacks = [], Callbacks()

    async def hear(value):
        heard.append(value)
        await asyncio.Event().wait()

    for value in range(3):
        callbacks.call(hear, value)
    await callbacks.finish(0.01)
    assert heard == [0, 1, 2]


async def test_an_error_that_nobody_collects_is_logged(monkeypatch):
    monkeypatch.setattr(module, "UNCLAIMED_SECONDS", 0)
    logged = []
    asyncio.get_running_loop().set_exception_handler(lambda _, told: logged.append(told))
    Callbacks().call(broken, "lost")
    assert (await until(lambda: logged))[0]["exception"].args == ("lost",)

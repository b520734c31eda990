"""A person's control of a script or an agent: pausing it, approving its steps, advising it."""

import asyncio
from collections.abc import Awaitable, Callable

from console.mythril.agents.loop import Approver
from console.mythril.scripts.steps import Step


class Approval(Approver):
    def __init__(
        self, agreed: Callable[[Step], Awaitable[bool]], changed: Callable[[], None]
    ) -> None:
        self._agreed, self._changed = agreed, changed
        self.one_by_one = False
        self.stepping = False
        """This script alone waits before each step, and before its checks too."""
        self.proposal: Step | None = None
        """The step that waits for a yes or a no."""
        self.advice: list[str] = []
        self._going = asyncio.Event()
        self._decision: asyncio.Future[bool] | None = None

    @property
    def paused(self) -> bool:
        return not self._going.is_set()

    def begin(self) -> None:
        self.advice.clear()
        self.stepping = False
        self._going.set()

    def toggle_pause(self) -> None:
        (self._going.set if self.paused else self._going.clear)()

    def decide(self, yes: bool) -> None:
        self.proposal = None
        if self._decision and not self._decision.done():
            self._decision.set_result(yes)

    async def unpaused(self) -> None:
        await self._going.wait()

    async def permits(self, step: Step) -> bool:
        await self.unpaused()
        if self.one_by_one or self.stepping:
            self.proposal, self._decision = step, asyncio.get_running_loop().create_future()
            self._changed()
            try:
                if not await self._decision:
                    return False
            finally:
                self.proposal = None
        return await self._agreed(step)

    async def feedback(self) -> list[str]:
        await self.unpaused()
        advice, self.advice = self.advice, []
        return advice

"""The testing loop: ask the agent, check its commands, run them, and tell it what happened."""

import contextlib
import json
from collections.abc import AsyncIterator
from typing import Literal, NamedTuple, Protocol

from console.errors import UsageError
from console.grammar import counted
from console.mythril import protocol
from console.mythril.agents.answers import Answer
from console.mythril.agents.briefing import briefing
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.runner import Runner, check_runnable
from console.mythril.scripts.steps import Step
from console.mythril.text import labels
from console.mythril.text.reader import Unreadable

MAX_RESULT = 1500
MAX_SCREEN_TEXT = 6000
MAX_MISTAKES = 10
NO_VERDICT = "Give a command, or a line that starts with DONE or FAILED."
TOO_EARLY = (
    "Your DONE came before you had seen these results. Say DONE or FAILED in an answer alone."
)
SEEN_NOTHING = "You have not looked at the game yet, so DONE is not taken. Give a command first."
_ENDINGS = {
    "done": "is done",
    "failed": "reports a failure",
    "step-limit": "met the limit",
    "no-verdict": "stopped without a verdict",
}


class Agent(Protocol):
    name: str
    watches: bool
    """The agent is shown the screen after each of its turns, without having to ask."""

    async def get_commands(self, prompt: str) -> Answer | None:
        """The agent's answer to a prompt. None if the agent has gone."""

    async def send_image(self, outcome: Outcome) -> None:
        """Pass on the picture of a screenshot that was just taken."""


class Approver:
    """Decides whether each of an agent's commands may run. This one lets everything through."""

    async def permits(self, step: Step) -> bool:
        return True

    async def feedback(self) -> list[str]:
        """What a person has added since the last call."""
        return []


class Remark(NamedTuple):
    text: str
    mistake: bool = False


class End(NamedTuple):
    reason: Literal["done", "failed", "step-limit", "no-verdict"]
    steps: int
    text: str

    def __str__(self) -> str:
        return f"The agent {_ENDINGS[self.reason]} after {counted(self.steps, 'step')}."


async def run_agent(
    agent: Agent, runner: Runner, goal: str, max_steps: int, approver: Approver
) -> AsyncIterator[Remark | Outcome | End]:
    """Yield what the agent says and does, and last an `End`.

    Each command is a step, and so is a turn with only mistakes. A DONE counts only if the agent
    has seen the game, and has heard the result of everything that it asked for.
    """
    client = runner.client
    news = [briefing(client.config), f"You may give {max_steps} commands.", f"The goal: {goal}"]
    steps, advice = 0, await approver.feedback()
    screen_is_new = has_looked = reminded = False
    while True:
        can_see = client.health != "ended" and (client.health != "combat" or client.config.window)
        if agent.watches and not screen_is_new and can_see:
            outcome = await _take(agent, runner, protocol.SCREENSHOT, steps)
            yield outcome
            _raise_if_lost(outcome)
            news.append(_result(outcome))
            screen_is_new = outcome.picture is not None
            has_looked |= screen_is_new
        news += [f"The person watching says: {each}" for each in advice]
        answer = await agent.get_commands("\n".join(news))
        if answer is None:
            yield End("no-verdict", steps, "")
            return
        if answer.words:
            yield Remark(answer.words)
        news = [f"Not run: {each}" for each in answer.mistakes[:MAX_MISTAKES]]
        for mistake in news:
            yield Remark(mistake, mistake=True)
        at_limit = steps >= max_steps
        if answer.mistakes and not answer.commands:
            steps += 1
        for step in answer.commands:
            if steps >= max_steps:
                yield End("step-limit", steps, answer.words)
                return
            steps += 1
            if refusal := await _refusal(step, runner, approver):
                news.append(f"{step}: {refusal}")
                yield Remark(news[-1], mistake=True)
                continue
            outcome = await _take(agent, runner, step, steps)
            yield outcome
            _raise_if_lost(outcome)
            # A plain EXIT has no result that could change a verdict.
            if step.action != "EXIT" or outcome.error or not answer.ending:
                news.append(_result(outcome))
                has_looked |= step.action not in ("EXIT", "PING")
            screen_is_new = step.action == "SCREENSHOT" and not outcome.error
        advice = await approver.feedback()
        concluded = answer.ending == "failed" or (answer.ending and has_looked and not news)
        if answer.ending and concluded and not advice:
            yield End(answer.ending, steps, answer.words)
            return
        if at_limit or (reminded and not (news or advice)):
            yield End("step-limit" if news else "no-verdict", steps, answer.words)
            return
        reminded = not (news or advice)
        if reminder := _reminder(answer, results=bool(news), advised=bool(advice)):
            news.append(reminder)
            yield Remark(reminder, mistake=True)


def _reminder(answer: Answer, *, results: bool, advised: bool) -> str:
    if results:
        return TOO_EARLY if answer.ending == "done" else ""
    if advised:
        return ""
    return SEEN_NOTHING if answer.ending else NO_VERDICT


async def _refusal(step: Step, runner: Runner, approver: Approver) -> str:
    """Why a step is not to be run, or nothing."""
    if runner.client.health == "ended":
        return "not run, because the game has exited"
    try:
        check_runnable(step, runner.client.config)
    except UsageError as error:
        return f"not run, because {error}"
    return "" if await approver.permits(step) else "the person watching skipped it"


async def _take(agent: Agent, runner: Runner, step: Step, number: int) -> Outcome:
    outcome = await runner.take(step, number)
    if outcome.picture and step.action == "SCREENSHOT":
        with contextlib.suppress(Unreadable):
            outcome.text = await runner.reader.read(outcome.picture)
        await agent.send_image(outcome)
    return outcome


def _raise_if_lost(outcome: Outcome) -> None:
    if outcome.lost:
        raise outcome.lost


def _result(outcome: Outcome) -> str:
    verdict = f"failed ({outcome.error})" if outcome.error else "ok"
    said = f"; the game said {json.dumps(outcome.lines, ensure_ascii=False)}"
    result = f"{outcome.step}: {verdict}{said if outcome.lines else ''}"[:MAX_RESULT]
    if outcome.text is None:
        return result
    return f"{result}\nThe text on the screen: {labels.describe(outcome.text)[:MAX_SCREEN_TEXT]}"

"""`quarterdeck zappy check-ai`."""

import argparse
import asyncio

from console.headless.results import Results
from console.headless.session import Session
from console.wire.waiter import run_together
from console.zappy.check.printer import Printer, choose
from console.zappy.check.runner import Pending, report_in_order
from console.zappy.check.verdicts import Judged, Reliance, RuleEnded, condensed
from console.zappy.check_ai.rules import RULES
from console.zappy.check_ai.trial import Setup, Trial
from console.zappy.connection import check_team
from console.zappy.programs import ai_command

_AT_ONCE = 4


async def check_ai(args: argparse.Namespace, session: Session) -> int:
    with Results("zappy check-ai", junit=args.junit) as results:
        await _check_ai(args, session, results)
    return results.status


async def _check_ai(args: argparse.Namespace, session: Session, results: Results) -> None:
    check_team(args.team)
    choice = choose(RULES, RULES, args.only, args.skip)
    printer = Printer(choice, session, results)
    seed, command = args.seed or 0, ai_command(args.command)
    if not any("{port}" in word for word in command):
        session.warn("the command has no {port}, so the AI cannot know where to connect")
    setup = Setup(
        command, args.team, args.frequency, args.like, seed, args.timeout, session.journal
    )
    room = asyncio.Semaphore(_AT_ONCE)

    async def work(name: str, pending: Pending) -> None:
        async with room:
            pending[name].set_result(await judge(name, setup))

    # Survival takes longest, so it starts first.
    order = sorted(choice.rules, key=lambda name: name != "survival")
    await report_in_order(
        "an AI",
        choice.rules,
        lambda name: Reliance(trusts=RULES[name].needs.split()),
        lambda pending: run_together(*(work(name, pending) for name in order)),
        session.journal,
        printer.show,
    )
    printer.sum_up()


async def judge(name: str, setup: Setup) -> Judged:
    trial, began = Trial(setup, **RULES[name].scenario), setup.journal.now()
    ending: str | RuleEnded
    try:
        ending = await RULES[name].run(trial)
    except RuleEnded as verdict:
        ending = verdict
    failed = isinstance(ending, RuleEnded) and ending.result == "fail"
    errors = [f"stderr: {line}" for line in trial.errors[-4:]] if failed else []
    judged = Judged.of(name, ending, condensed([*trial.transcript, *errors]))
    return judged._replace(seconds=setup.journal.now() - began)

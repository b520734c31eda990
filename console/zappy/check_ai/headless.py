"""`quarterdeck zappy check-ai`."""

import argparse
import asyncio
from functools import partial

from console.headless.session import Session
from console.zappy.check.headless import Printer
from console.zappy.check.runner import Pending, condensed, report_in_order
from console.zappy.check.verdicts import Judged, Verdict
from console.zappy.check_ai.rules import RULES
from console.zappy.check_ai.trial import Setup, Trial
from console.zappy.connection import check_team
from console.zappy.model import Finding
from console.zappy.programs import ai_command

_AT_ONCE = 4


async def check_ai(args: argparse.Namespace, session: Session) -> int:
    check_team(args.team)
    printer = Printer(args, session, RULES, RULES)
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
    works = [partial(work, name) for name in sorted(printer.rules, key=lambda n: n != "survival")]
    await report_in_order(
        "an AI",
        printer.rules,
        lambda name: RULES[name].needs.split(),
        works,
        session.journal,
        printer.show,
    )
    return await printer.finish("zappy check-ai")


async def judge(name: str, setup: Setup) -> Judged:
    trial, began = Trial(setup, **RULES[name].scenario), setup.journal.now()
    try:
        result, detail, cause = "pass", await RULES[name].run(trial), ""
    except Verdict as verdict:
        result, detail, cause = verdict.result, str(verdict), verdict.cause
    errors = [f"stderr: {line}" for line in trial.errors[-4:]] if result == "fail" else []
    exchange = condensed([*trial.transcript, *errors])
    return Judged(Finding(name, result, detail, exchange, cause), setup.journal.now() - began)

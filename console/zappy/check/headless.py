"""`quarterdeck zappy check`."""

import argparse
import random
from functools import partial

from console.errors import UsageError
from console.grammar import counted
from console.headless.results import Results
from console.headless.session import Session, warn
from console.processes.child import split_command
from console.wire.address import parse_address
from console.zappy.check import own_server
from console.zappy.check.plan import Plan
from console.zappy.check.pool import run_check_afresh
from console.zappy.check.printer import Printer, choose
from console.zappy.check.rule_table import (
    ALL_RULES,
    CRASH_RULES,
    GAME_RULES,
    PLAY,
    RULES,
    SLOW_RULES,
)
from console.zappy.check.rules.joining import FILLED_AT_MOST, SLOTS_NEEDED
from console.zappy.check.runner import run_check
from console.zappy.connection import check_team
from console.zappy.options import DEFAULT_PORT, DEFAULT_TEAM


async def check(args: argparse.Namespace, session: Session) -> int:
    with Results("zappy check", junit=args.junit) as results:
        await _check(args, session, results)
    return results.status


async def _check(args: argparse.Namespace, session: Session, results: Results) -> None:
    if (args.server is None) == (args.address is None):
        raise UsageError("give either the ADDRESS of a running server, or --server COMMAND")
    own = args.server is not None
    command = split_command(args.server) if own else []
    usual_teams = [DEFAULT_TEAM, "blue"] if own else [DEFAULT_TEAM]
    teams = list(dict.fromkeys(args.teams or own_server.given_teams(command) or usual_teams))
    for team in teams:
        check_team(team)
    usual = [
        *RULES,
        *(SLOW_RULES if args.whole_game or own else ()),
        *(CRASH_RULES if args.crash_inputs else ()),
        *(GAME_RULES if args.whole_game or own else ()),
    ]
    choice = choose(ALL_RULES, usual, args.only, args.skip)
    printer, rules, journal = Printer(choice, session, results), choice.rules, session.journal
    plays = any(ALL_RULES[name].group == PLAY for name in rules)
    if not plays and (args.play or args.seed is not None):
        raise UsageError("--seed and --play are for random play, which the chosen rules leave out")
    seed = random.randrange(10_000) if args.seed is None else args.seed
    plan = Plan(seed, args.play or 0, choice.skipped)
    if own:
        start = partial(own_server.started, command, teams, journal, args.timeout)
        seconds = own_server.seconds_allowed(command) + plan.seconds
        await run_check_afresh(start, journal, rules, printer.show, warn, plan, seconds)
    else:
        address = parse_address(args.address, DEFAULT_PORT)
        filling = f"; full-team then fills {teams[0]}, up to {FILLED_AT_MOST}"
        needs = f"the check needs up to {SLOTS_NEEDED} free slots and a quiet game"
        warn(needs + filling if "full-team" in rules else needs)
        await run_check(address, teams, journal, rules, args.timeout, printer.show, plan)
    left_out = (
        f"{counted(len(SLOW_RULES | GAME_RULES), 'rule')} that take long were left out "
        "(--whole-game adds them)"
    )
    printer.sum_up("" if own or args.whole_game or args.only else left_out)

"""`quarterdeck zappy check`."""

import argparse
from collections import Counter

from console.commands import nearest
from console.errors import UsageError
from console.headless import Session, warn
from console.wire.address import parse_address
from console.zappy.check.rules.joining import FILLED_AT_MOST, SLOTS_NEEDED
from console.zappy.check.runner import run_check
from console.zappy.check.suite import CRASH_RULES, RULES
from console.zappy.connection import check_team
from console.zappy.model import Finding
from console.zappy.options import DEFAULT_PORT, DEFAULT_TEAM

_EXCHANGE_SHOWN = 8


async def check(args: argparse.Namespace, session: Session) -> int:
    teams, known = args.teams or [DEFAULT_TEAM], [*RULES, *CRASH_RULES]
    for team in teams:
        check_team(team)
    for name in args.only or ():
        if name not in known:
            raise UsageError(f"there is no rule {name!r}{nearest(name, known)}\n{' '.join(known)}")
    rules = [
        name for name in known if name in (args.only or (known if args.crash_inputs else RULES))
    ]
    address = parse_address(args.address, DEFAULT_PORT)
    filling = (
        f"; full-team then fills {teams[0]}, up to {FILLED_AT_MOST}" if "full-team" in rules else ""
    )
    warn(f"the check needs up to {SLOTS_NEEDED} free slots and a quiet game{filling}")

    def show(finding: Finding) -> None:
        lines = [f"{finding.result:<4}  {finding.rule:<19} {finding.detail}"]
        if finding.result in ("warn", "fail") or args.only:
            lines += [f"        {line}" for line in finding.exchange[-_EXCHANGE_SHOWN:]]
        session.emit(finding._asdict(), "\n".join(lines))

    findings = await run_check(address, teams, session.journal, rules, args.timeout, show)
    counts = Counter(finding.result for finding in findings)
    session.emit(None, ", ".join(f"{counts[r]} {r}" for r in ("pass", "warn", "fail", "skip")))
    return 1 if counts["fail"] else 0

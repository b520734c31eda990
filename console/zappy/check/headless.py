"""`quarterdeck zappy check`, and the choosing and printing of rules that `check-ai` shares."""

import argparse
import asyncio
from collections import Counter
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import partial

from console.commands import nearest
from console.errors import UsageError
from console.grammar import counted
from console.headless.junit import Case, Verdict, write_junit
from console.headless.session import Session, warn
from console.output_files import JUNIT, check_output
from console.processes.child import split_command
from console.wire.address import parse_address
from console.zappy.check import own_server
from console.zappy.check.rules.joining import FILLED_AT_MOST, SLOTS_NEEDED
from console.zappy.check.runner import run_check, run_check_afresh
from console.zappy.check.suite import ALL_RULES, CRASH_RULES, GAME_RULES, RULES
from console.zappy.connection import check_team
from console.zappy.model import Finding
from console.zappy.options import DEFAULT_PORT, DEFAULT_TEAM

_EXCHANGE_SHOWN = 8
_VERDICTS: dict[str, Verdict] = {"fail": "failure", "skip": "skipped"}


class Printer:
    """Chooses rules by `--only` and `--skip`, prints their findings, and writes `--junit`."""

    def __init__(
        self,
        args: argparse.Namespace,
        session: Session,
        known: Collection[str],
        usual: Collection[str],
    ) -> None:
        self._args, self._session = args, session
        chosen = _matching(args.only, known) if args.only else list(usual)
        self._skipped = [name for name in _matching(args.skip or (), known) if name in chosen]
        self.rules = [name for name in chosen if name not in self._skipped]
        if not self.rules:
            raise UsageError("--skip leaves no rule to try")
        if args.junit:
            check_output(args.junit, JUNIT)
        self._width = max(map(len, chosen))
        self._cases: list[Case] = []
        self._counts: Counter[str] = Counter()

    def show(self, finding: Finding, seconds: float = 0) -> None:
        lines = [f"{finding.result:<4}  {finding.rule:<{self._width}}  {finding.detail}"]
        if finding.result in ("warn", "fail") or self._args.only:
            lines += [f"        {line}" for line in finding.exchange[-_EXCHANGE_SHOWN:]]
        self._session.emit(finding._asdict(), "\n".join(lines))
        self._counts[finding.result] += 1
        output = "\n".join([f"{finding.result}: {finding.detail}", *finding.exchange])
        verdict = _VERDICTS.get(finding.result, "passed")
        self._cases.append(Case(finding.rule, verdict, finding.detail, seconds, output))

    async def finish(self, suite: str, left_out: str = "") -> int:
        """Print the summary, and return the exit status."""
        for name in self._skipped:
            self.show(Finding(name, "skip", "left out by --skip"))
        summary = ", ".join(f"{self._counts[r]} {r}" for r in ("pass", "warn", "fail", "skip"))
        self._session.emit(None, f"{summary}; {left_out}" if left_out else summary)
        if left_out and self._session.as_json:
            warn(left_out)
        if self._args.junit:
            properties = {"left out": left_out} if left_out else None
            await asyncio.to_thread(write_junit, self._args.junit, suite, self._cases, properties)
        return 1 if self._counts["fail"] else 0


async def check(args: argparse.Namespace, session: Session) -> int:
    if (args.server is None) == (args.address is None):
        raise UsageError("give either the ADDRESS of a running server, or --server COMMAND")
    own = args.server is not None
    teams = list(dict.fromkeys(args.teams or ([DEFAULT_TEAM, "blue"] if own else [DEFAULT_TEAM])))
    for team in teams:
        check_team(team)
    usual = [
        *RULES,
        *(CRASH_RULES if args.crash_inputs else ()),
        *(GAME_RULES if args.whole_game or own else ()),
    ]
    printer = Printer(args, session, ALL_RULES, usual)
    rules, journal = printer.rules, session.journal
    if own:
        start = partial(
            own_server.started, split_command(args.server), teams, journal, args.timeout
        )
        await run_check_afresh(start, journal, rules, printer.show, warn)
    else:
        address = parse_address(args.address, DEFAULT_PORT)
        filling = f"; full-team then fills {teams[0]}, up to {FILLED_AT_MOST}"
        needs = f"the check needs up to {SLOTS_NEEDED} free slots and a quiet game"
        warn(needs + filling if "full-team" in rules else needs)
        await run_check(address, teams, journal, rules, args.timeout, printer.show)
    left_out = (
        f"{counted(len(GAME_RULES), 'rule')} that play the game to its end were left out "
        "(--whole-game adds them)"
    )
    return await printer.finish(
        "zappy check", "" if own or args.whole_game or args.only else left_out
    )


def _matching(patterns: Collection[str], known: Collection[str]) -> list[str]:
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise UsageError(
                f"there is no rule {pattern!r}{nearest(pattern, known)}\n{' '.join(known)}"
            )
    return [name for name in known if any(fnmatchcase(name, pattern) for pattern in patterns)]

"""A tap as the flags ask for it, and the faults that are typed for it."""

import argparse
import asyncio
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from console.errors import UsageError
from console.history.filter import seconds_of, typed_filter
from console.shell.commands import nearest
from console.systems import SYSTEMS
from console.tap.faults import KINDS, InjectedFault
from console.tap.server import Tap
from console.wire.address import Address, parse_address
from console.wire.journal import Journal

MAX_DELAY_SECONDS = 3600
MAX_FAULTS = 32


def typed_fault(text: str) -> InjectedFault:
    """A fault from `KIND FILTER`, or `UsageError`."""
    head, _, terms = text.strip().partition(" ")
    kind, equals, value = head.lower().partition("=")
    if kind not in KINDS:
        advice = nearest(kind, KINDS) or "."
        kinds = "delay=200ms, split, drop, repeat or cut"
        raise UsageError(f"a fault starts with {kinds}, not {head!r}{advice}")
    if equals and kind != "delay":
        raise UsageError(f"{kind} takes no value")
    seconds = seconds_of("delay=", value, "ms") if kind == "delay" else 0
    if seconds > MAX_DELAY_SECONDS:
        raise UsageError(f"a delay is at most {MAX_DELAY_SECONDS} s")
    rule = typed_filter(terms)
    if rule.afterwards:
        raise UsageError(f"{rule.afterwards} is known only once a frame has passed: too late here")
    return InjectedFault(kind, rule.matches, text.strip(), seconds)


def add_fault(tap: Tap, text: str) -> None:
    if len(tap.faults) >= MAX_FAULTS:
        raise UsageError(f"a tap takes at most {MAX_FAULTS} faults")
    tap.faults = (*tap.faults, typed_fault(text))


def line_tap(args: argparse.Namespace, journal: Journal) -> Tap:
    port = SYSTEMS[args.system].tap_port
    return Tap(journal, args.system, parse_address(args.to or str(port), port), args.timeout)


def tap_for(args: argparse.Namespace, journal: Journal) -> tuple[Tap, Address]:
    """The tap that the flags ask for, and where it is to listen."""
    tap = (SYSTEMS[args.system].make_tap or line_tap)(args, journal)
    for text in args.fault or ():
        add_fault(tap, text)
    return tap, parse_address(args.listen, 0)


@asynccontextmanager
async def serving(args: argparse.Namespace, tap: Tap, address: Address) -> AsyncIterator[Address]:
    """Listens, with the link of its own that a flag names in `args.beside`, and then closes."""
    bound = await tap.listen(address)
    task = asyncio.create_task(pkgutil.resolve_name(args.beside)(tap)) if args.beside else None
    try:
        yield bound
    finally:
        if task:
            task.cancel()
        tap.close()
        await tap.wait_closed()

"""An order as a person types it, and the form that the server needs."""

import re

from console.errors import UsageError
from console.playerbots import catalogue
from console.playerbots.protocol import QUERIES, encode
from console.playerbots.strategies import ENGINES

# The shipped configuration asks for four backslashes, and four also work without it.
SEPARATOR = "\\" * 4
# Seconds between two orders to one bot: longer than its AI takes to pick up the first.
SPACING = 1.0

_SHOWN_BY = {
    **{verb: verb for verb in ("stats", "who", "los", "quests", "spells", "target")},
    **dict.fromkeys(("c", "items", "inv"), "inventory"),
}


def parts(order: str) -> list[str]:
    """The simple orders in a compound one."""
    return [" ".join(part.split()) for part in re.split(r"\\+", order) if part.strip()]


def strategy_terms(part: str) -> tuple[str, list[str]]:
    """`co +dps -tank` as ("co", ["+dps", "-tank"]); no terms for any other kind of order."""
    engine, _, arguments = part.partition(" ")
    if engine not in ENGINES:
        return engine, []
    terms = re.split(r",|\s(?=[-+~?])", arguments)
    return engine, [re.sub(r"^([-+~]) ", r"\1", term.strip()) for term in terms if term.strip()]


def prepare(order: str) -> list[str]:
    """The texts to send for a typed order, which is usually one.

    A bot keeps one pending argument for each verb. So strategy changes to one list are merged,
    and any other repeated verb starts a new text, to be sent a moment later.
    """
    encode(order)
    texts: list[dict[str, str]] = []
    for part in parts(order):
        engine, terms = strategy_terms(part)
        verb = catalogue.split_verb(part)[0] or part
        if not texts or (verb in texts[-1] and not terms):
            texts.append({})
        if terms:
            earlier = strategy_terms(texts[-1].get(verb, ""))[1]
            part = f"{engine} {','.join(earlier + terms)}"
        texts[-1][verb] = part
    if not texts:
        raise UsageError("the order is empty")
    return [SEPARATOR.join(text.values()) for text in texts]


def with_prefix(order: str, prefix: str) -> str:
    return SEPARATOR.join(prefix + part for part in order.split(SEPARATOR))


def without_prefix(order: str, prefix: str) -> str:
    return SEPARATOR.join(part.removeprefix(prefix) for part in order.split(SEPARATOR))


def dangers(order: str) -> list[str]:
    """What each destructive part of the order does."""
    found = (catalogue.lookup(part) for part in parts(order))
    return [entry.meaning for entry in found if entry and entry.destructive]


def unknown_parts(order: str) -> list[str]:
    return [part for part in parts(order) if not catalogue.split_verb(part)[0]]


def corrected(order: str) -> str | None:
    """The order with each unknown verb replaced by the nearest known one, if all have one."""
    unknown = unknown_parts(order)
    fixed = [catalogue.suggest(part) if part in unknown else part for part in parts(order)]
    return SEPARATOR.join(part for part in fixed if part) if all(fixed) else None


def shown_by(order: str) -> str | None:
    """The query that shows what this order would only whisper in the game's chat."""
    if len(parts(order)) != 1:
        return None
    verb, arguments = catalogue.split_verb(order)
    if verb == "debug":
        return arguments if arguments in QUERIES else None
    if arguments == "?":
        return "strategy" if verb in ENGINES else "position" if verb == "go" else None
    return _SHOWN_BY.get(verb)

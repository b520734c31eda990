"""An order as a person types it, and the form that the server needs."""

import re

from console.errors import UsageError
from console.playerbots.orders import catalogue
from console.playerbots.orders.strategies import ENGINES
from console.playerbots.protocol import QUERIES, encode

# The shipped configuration asks for four backslashes, and four also work without it.
SEPARATOR = "\\" * 4
# Seconds between two orders to one bot: longer than its AI takes to pick up the first.
SPACING = 1.0
STRATEGIES_LAST = "the server saves every strategy change, so this outlives a restart"

_SHOWN_BY = {
    **{verb: verb for verb in ("stats", "who", "los", "quests", "spells", "target")},
    **dict.fromkeys(("c", "items", "inv"), "inventory"),
}
_NEEDING_MASTER = ("follow", "stay", "flee", "runaway", "grind", "go", "attack", "summon")
# What the server strips before it reads the verb: where to answer, and which bots are meant.
_LEAD = re.compile(
    r"""(?: \#[wprga]\ | queue\ | @(?:(?:no)?aura|aggroby)\ ?(?:"[^"]*"\ ?|\S+\ ) | @\S*\ )*+""",
    re.IGNORECASE | re.VERBOSE,
)


def bare(part: str) -> str:
    """A simple order without the prefixes, such as `@tank` and `#p`, that the server strips."""
    return _LEAD.sub("", part, count=1)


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
        lead = part.removesuffix(bare(part))
        engine, terms = strategy_terms(bare(part))
        verb = lead + (catalogue.split_verb(bare(part))[0] or bare(part))
        if not texts or (verb in texts[-1] and not terms):
            texts.append({})
        if terms:
            earlier = strategy_terms(bare(texts[-1].get(verb, "")))[1]
            part = f"{lead}{engine} {','.join(earlier + terms)}"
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
    heard = _as_heard(order)
    deaf = any({"-chat", "~chat"} & {*strategy_terms(part)[1]} for part in heard)
    found = [entry.meaning for entry in map(catalogue.lookup, heard) if entry and entry.destructive]
    return [*found, "Without chat, a bot ignores nearly all orders for good"] if deaf else found


def wipes(order: str) -> bool:
    """Whether it holds `wipe`, which is safe only with a master. `do wipe` raises `UsageError`."""
    heard = _as_heard(order)
    if any(re.match(r"(do|d) wipe\b", part) for part in heard):
        raise UsageError("do wipe can crash the server, master or not, so it is never sent")
    return "wipe" in (part.partition(" ")[0] for part in heard)


def _as_heard(order: str) -> list[str]:
    """The parts as a bot may read them. Leading punctuation may be the server's command prefix."""
    unprefixed = (re.sub(r"^(?:(?!@|#[wprga] )\W)+", "", part) for part in parts(order))
    return [bare(part) for part in unprefixed]


def needing_master(order: str) -> str:
    """The first of its verbs that a bot with no master ignores, or ""."""
    verbs = (catalogue.split_verb(bare(part))[0] for part in parts(order))
    return next((verb for verb in verbs if verb in _NEEDING_MASTER), "")


def is_question(order: str, gm: bool = False) -> bool:
    """Whether an answer in chat is all that shows it worked."""
    if gm:
        return order == "invite"
    entries = [catalogue.lookup(bare(part)) for part in parts(order)]
    return order.endswith("?") or all(entry and entry.question for entry in entries)


def changes_strategies(order: str) -> bool:
    terms = (term for part in parts(order) for term in strategy_terms(bare(part))[1])
    return any(term[0] in "+-~" for term in terms)


def unknown_parts(order: str) -> list[str]:
    return [part for part in parts(order) if not catalogue.split_verb(bare(part))[0]]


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

"""The numbers of the game. Times are in time units, of which a server runs f a second."""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

Resource = Literal["food", "linemate", "deraumere", "sibur", "mendiane", "phiras", "thystame"]
RESOURCES: tuple[Resource, ...] = get_args(Resource)
DENSITIES = (0.5, 0.3, 0.15, 0.1, 0.1, 0.08, 0.05)
FOOD = 0

Stock = tuple[int, ...]
"""A count of each resource, in the order of RESOURCES."""
NOTHING: Stock = (0,) * len(RESOURCES)

COSTS = {
    "Forward": 7,
    "Right": 7,
    "Left": 7,
    "Look": 7,
    "Inventory": 1,
    "Broadcast": 7,
    "Connect_nbr": 0,
    "Fork": 42,
    "Eject": 7,
    "Take": 7,
    "Set": 7,
    "Incantation": 300,
}
QUERIES = ("Look", "Inventory", "Connect_nbr")
STEP_UNITS = COSTS["Forward"]
RITUAL_UNITS = COSTS["Incantation"]
FOOD_UNITS = 126
RESPAWN_UNITS = 20
STARTING_FOOD = 10
STARTING_STOCK: Stock = (STARTING_FOOD, *NOTHING[1:])
QUEUE_LIMIT = 10
TOP_LEVEL = 8
WINNERS = 6
SPECTATOR_TEAM = "GRAPHIC"

# Both by the level that the ritual starts from.
RITUAL_PLAYERS = {1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 6, 7: 6}
RITUAL_STONES: dict[int, Stock] = {
    1: (0, 1, 0, 0, 0, 0, 0),
    2: (0, 1, 1, 1, 0, 0, 0),
    3: (0, 2, 0, 1, 0, 2, 0),
    4: (0, 1, 1, 2, 0, 1, 0),
    5: (0, 1, 2, 1, 3, 0, 0),
    6: (0, 1, 2, 3, 0, 1, 0),
    7: (0, 2, 2, 2, 2, 2, 1),
}


def total(stocks: Iterable[Sequence[int]]) -> Stock:
    return tuple(map(sum, zip(NOTHING, *stocks, strict=True)))


def stones_for(levels: Iterable[int]) -> Stock:
    return total(RITUAL_STONES[level] for level in levels)


def lacking(needed: Sequence[int], held: Sequence[int]) -> Stock:
    return tuple(max(0, need - have) for need, have in zip(needed, held, strict=True))


def common(one: Sequence[int], other: Sequence[int]) -> Stock:
    return tuple(map(min, one, other))


def changed(stock: Stock, resource: int, by: int) -> Stock:
    return (*stock[:resource], max(0, stock[resource] + by), *stock[resource + 1 :])


def spelled(stock: Sequence[int]) -> list[str]:
    """One word for each unit, as Look lists them."""
    return [name for name, count in zip(RESOURCES, stock, strict=True) for _ in range(count)]


def in_words(stock: Sequence[int]) -> str:
    counted = zip(RESOURCES, stock, strict=True)
    return ", ".join(f"{count} {name}" for name, count in counted if count) or "nothing"


def share_out(missing: Stock, holders: dict[str, Stock]) -> tuple[dict[str, Stock], Stock]:
    """Who is to lay which stones, spread over many hands, and what nobody holds."""
    shares = dict.fromkeys(holders, NOTHING)
    short = NOTHING
    for stone, count in enumerate(missing):
        for _ in range(count):
            able = [name for name, held in holders.items() if held[stone] > shares[name][stone]]
            if able:
                name = min(able, key=lambda name: sum(shares[name]))
                shares[name] = changed(shares[name], stone, 1)
            else:
                short = changed(short, stone, 1)
    return {name: share for name, share in shares.items() if any(share)}, short

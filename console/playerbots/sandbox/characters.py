"""Who and what is in the sandbox's world."""

from typing import NamedTuple

ACCOUNT = PASSWORD = "admin"
MASTER, MASTER_GUID = "Deity", 900_001


class Zone(NamedTuple):
    name: str
    map: int
    x: float
    y: float
    creatures: tuple[str, ...]


ZONES = (
    Zone("Amberleaf", 530, 10350, -6360, ("Bramble Wolf", "Glimmer Moth", "Moss Lurker")),
    Zone("Salt Downs", 0, -8910, -130, ("Gorse Boar", "Hedge Bandit")),
    Zone("Ash'kar", 1, -7150, -1340, ("Cinder Lizard", "Old Soot, the Burrower")),
    Zone("Rime Fjord", 571, 2230, 5250, ("Floe Bear", "Drowned Oarsman")),
)
PLACES = {
    "AmberleafInn": (ZONES[0], 40, 0),
    "AmberleafMill": (ZONES[0], -60, 150),
    "SaltDowns": (ZONES[1], 0, 0),
    "Ashkar": (ZONES[2], 0, 0),
    "RimeFjord": (ZONES[3], 0, 0),
}
"""Where a teleport can go: a zone, and yards north and west of its middle."""


class Character(NamedTuple):
    name: str
    description: str
    part: str
    """`party` follows the master, `roams` grinds alone, and the rest are kinds of trouble."""


NAMED = (
    Character("Xiara", "Elf F Holy priest", "party"),
    Character("Borin", "Dwarf M Protection warrior", "party"),
    Character("Zoë", "Human F Frost mage", "party"),
    Character("Kestrel", "Elf M Survival hunter", "party"),
    Character("Tamsin", "Human F Combat rogue", "party"),
    Character("Mirefoot", "Dwarf M Retribution paladin", "snagged"),
    Character("Oddny", "Orc F Elemental shaman", "dead"),
    Character("Haldor", "Human M Blood death knight", "laden"),
    Character("Quillon", "Elf M Destruction warlock", "fumbling"),
    Character("Wrenna", "Elf F Balance druid", "portals"),
)
ALTS = (
    Character("Pellam", "Human M Arms warrior", "party"),
    Character("Quince", "Elf F Restoration druid", "party"),
)
"""The master's other characters. They start offline, and a stock port never knows them."""
PARTY = tuple(each.name for each in NAMED if each.part in ("party", "snagged"))

SPELLS = {
    "tank": ("Shield Slam", "Taunting Shout", "Brace"),
    "heal": ("Searing Light", "Mend", "Greater Mend"),
    "damage": ("Quick Strike", "Finishing Blow", "Volley"),
}
QUESTS = ("Wolves at the Mill", "Wanted: Old Soot", "A Letter for the Ferryman")
NPCS = ("Innkeeper Maudry", "Pedlar Fenn")
JUNK = "Cracked Fang"

_SYLLABLES = (
    *("ba", "ce", "di", "fo", "ga", "he", "ji", "ka", "lo", "mu"),
    *("na", "pe", "ri", "so", "ta", "ul", "ve", "wy", "ys", "zu"),
)
STUCK = ("frozen", "wedged", "locked", "halted")
"""Hanging in the air, short of a destination, in an endless fight, and idle for good."""
# By the last two digits of the GUID. An abandoned bot is sound, but keeps its last master's trace.
_RARE_PARTS = {17: "dead", 41: "laden", 73: "fumbling", 47: "abandoned"}
_RARE_PARTS |= dict(zip((59, 29, 83, 97), STUCK, strict=True))


def character(guid: int) -> Character:
    """The bot with this GUID, the same for every seed."""
    if guid > MASTER_GUID:
        return ALTS[guid - MASTER_GUID - 1]
    if guid <= len(NAMED):
        return NAMED[guid - 1]
    scrambled = guid * 7919 % 20**4
    name = "".join(_SYLLABLES[scrambled // 20**place % 20] for place in range(4)).capitalize()
    description = NAMED[guid % len(NAMED)].description
    return Character(name, description, _RARE_PARTS.get(guid % 100, "roams"))

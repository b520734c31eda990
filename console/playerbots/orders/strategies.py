"""Strategy names, the classes and roles that they belong to, and presets of them."""

import re
from collections.abc import Collection
from functools import lru_cache

import msgspec
from msgspec.structs import force_setattr

Changes = dict[str, bool]
"""Strategy names, each wanted on or off."""

ENGINES = {"co": "combat", "nc": "non-combat", "de": "dead"}
"""The verb that edits each list, and the state in which `strategy` shows that list."""

ROLES = ("tank", "heal", "damage")
SPECS: dict[str, dict[str, tuple[str, ...]]] = {
    "warrior": {"tank": ("tank",), "damage": ("arms", "fury")},
    "paladin": {"tank": ("tank",), "heal": ("heal",), "damage": ("dps", "offheal")},
    "death knight": {"tank": ("blood",), "damage": ("frost", "unholy")},
    "druid": {"tank": ("bear",), "heal": ("heal",), "damage": ("cat", "caster", "offheal")},
    "priest": {"heal": ("heal", "holy heal"), "damage": ("shadow", "holy dps")},
    "shaman": {"heal": ("resto",), "damage": ("ele", "enh")},
    "rogue": {"damage": ("dps", "melee")},
    "hunter": {"damage": ("bm", "mm", "surv")},
    "mage": {"damage": ("arcane", "fire", "frostfire", "frost")},
    "warlock": {"damage": ("affli", "demo", "destro")},
}
_CLASS_SPELLINGS = {name.replace(" ", ""): name for name in SPECS} | {"dk": "death knight"}
ALIASES = {
    "druid": {"tank": "bear", "dps": "cat", "dps debuff": "caster debuff"},
    "death knight": {"tank": "blood"},
    "priest": {"dps": "shadow", "aoe": "shadow aoe", "dps debuff": "shadow debuff"},
}
_OWN = {
    "warrior": "pull, aoe",
    "paladin": "cure, boost, cc, healer dps, bthreat; rshadow, rfrost, rfire, baoe, barmor, bcast, "
    "bspeed; bhealth, bmana, bdps, bstats",
    "death knight": "pull, frost aoe, unholy aoe, bdps",
    "druid": "cat aoe, caster aoe, caster debuff, cure, melee, buff, boost, cc, healer dps",
    "priest": "pull, shadow aoe, shadow debuff, cure, buff, boost, rshadow, cc, healer dps",
    "shaman": "aoe, cure, healer dps, boost; strength of earth, stoneskin, tremor, earthbind; "
    "searing, magma, flametongue, wrath, frost resistance; healing stream, mana spring, cleansing, "
    "fire resistance; wrath of air, windfury, nature resistance, grounding",
    "rogue": "pull, aoe, boost, stealthed, stealth, cc",
    "hunter": "boost, pet, cc, trap weave, aoe; bspeed, bdps, bmana, rnature",
    "mage": "pull, aoe, cure, buff, boost, cc, firestarter; bmana, bdps",
    "warlock": "pull, boost, cc, pet, meta melee, tank, aoe; imp, voidwalker, succubus, felhunter, "
    "felguard; ss self, ss master, ss tank, ss healer; curse of agony, curse of elements, "
    "curse of doom, curse of exhaustion, curse of tongues, curse of weakness; "
    "firestone, spellstone",
}
OWN = {name: [group.split(", ") for group in text.split("; ")] for name, text in _OWN.items()}
"""Each class's strategies besides its `SPECS`. In any group but the first, one replaces another."""
_SHARED = re.compile(
    "nc|racials|loot|gather|emote|passive|save mana|food|chat|default|ready check|dead|flee|kite|"
    "(start )?duel|potions|cast time|threat|focus|tell target|pvp|return|lfg|custom(::.*)?|reveal|"
    "collision|(new )?rpg|travel|explore|map( full)?|sit|mark rti|adds|close|ranged|behind|bg|"
    "mount|battleground|warsong|alterac|arathi|eye|isle|arena|rtsc|attack tagged|debug( .*)?|"
    "maintenance|group|guild|grind|avoid aoe|tank face|move random|formation|move from group|"
    "worldbuff|follow|stay|runaway|flee from adds|guard|dps assist|dps aoe|tank assist|quest|"
    "accept all quests|aq20|mc|bwl|karazhan|naxx|voa|uld|onyxia|icc|wotlk-.*"
)
ROLE_EXTRAS = {
    "tank": ("tank assist", "tank face"),
    "heal": ("dps assist", "cure", "save mana", "healer dps"),
    "damage": ("dps assist", "aoe", "boost", "threat"),
}
MOVEMENT = ("follow", "stay", "runaway", "guard", "flee from adds")
ASSISTS = ("dps assist", "dps aoe", "tank assist")
NON_COMBAT_DEFAULTS = (
    *("nc", "food", "chat", "follow", "default", "quest", "loot"),
    *("gather", "duel", "pvp", "mount", "emote"),
)

_MOVING = {
    "follow": "Keep up with the master",
    "stay": "Hold the spot",
    "guard": "Return to the spot after a fight",
    "runaway": "Keep away from enemies",
    "passive": "Start no fight and do not fight back",
    "grind": "Attack any suitable creature around",
}
_COMBAT = {
    "dps assist": "Attack the group's target",
    "dps aoe": "Attack as many enemies as possible",
    "tank assist": "Take enemies off the others",
    "tank face": "Turn the enemy away from the group",
    "aoe": "Use area spells",
    "boost": "Use long cooldowns",
    "behind": "Fight from the target's back",
    "threat": "Hold back before drawing the enemy",
    "cure": "Remove poisons, diseases and curses",
    "save mana": "Choose cheaper spells",
    "healer dps": "Deal damage when nobody needs healing",
    "flee from adds": "Back away from newly arrived enemies",
}
_NON_COMBAT = {
    "loot": "Loot corpses",
    "gather": "Pick herbs, mine and skin",
    "food": "Eat and drink to recover",
    "buff": "Keep buffs up",
    "mount": "Mount when the master does",
    "quest": "Take and hand in quests",
    "duel": "Accept duels",
    "pvp": "Fight enemy players",
    "emote": "Emote now and then",
    "chat": "Obey orders; without it only `do` and `reset` work",
    "nc": "The class's own upkeep",
    "default": "Answer invitations, trades and the like",
}
_OUT_OF_COMBAT = re.compile("b(?!oost)|r|cure|pet|stealth$|ss |imp|void|succ|fel|firestone|spells")
# The words of `who` that name a talent tree, where they differ from the strategy's name.
_TREES = {
    "protection": "tank",
    "holy": "heal",
    "discipline": "heal",
    "restoration": "heal",
    "retribution": "dps",
    "balance": "caster",
    "elemental": "ele",
    "enhancement": "enh",
    "marksmanship": "mm",
    "survival": "surv",
    "demonology": "demo",
    "destruction": "destro",
}


class Preset(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Strategies to keep on or off, for bots of one class and role."""

    bot_class: str
    role: str
    co: Changes = {}
    nc: Changes = {}

    def __post_init__(self) -> None:
        spelled = re.sub("[ _-]", "", self.bot_class.lower())
        force_setattr(self, "bot_class", _CLASS_SPELLINGS.get(spelled, self.bot_class))
        force_setattr(self, "role", role_named(self.role))


def role_named(word: str) -> str:
    word = word.strip().lower()
    return {"healer": "heal", "dps": "damage"}.get(word, word)


@lru_cache(maxsize=1024)
def class_of(description: str) -> str:
    """The class that a `who` description names, or ""."""
    match = re.search(rf"\b({'|'.join(SPECS)})\b", description.lower())
    return match[1] if match else ""


@lru_cache(maxsize=1024)
def role_of(description: str) -> str:
    """The role that a `who` description's talent tree suggests, or "" if the class is unknown."""
    specs = SPECS.get(class_of(description), {})
    trees = _trees(description)
    fitting = (role for role, names in specs.items() if trees & {role, *names})
    return next(fitting, "damage" if specs else "")


def listed_name(name: str, bot_class: str) -> str:
    """The name under which `strategy` lists `name`."""
    return ALIASES.get(bot_class, {}).get(name, name)


def class_specs(bot_class: str) -> list[str]:
    return [name for names in SPECS.get(bot_class, {}).values() for name in names]


def own_names(bot_class: str) -> list[str]:
    return [*class_specs(bot_class), *(name for group in OWN.get(bot_class, ()) for name in group)]


@lru_cache(maxsize=4096)
def lacks(bot_class: str, name: str) -> bool:
    """Whether the server ignores this strategy for the class; for every class, if that is ""."""
    classes = [bot_class] if bot_class in SPECS else SPECS
    owned = any(listed_name(name, each) in own_names(each) for each in classes)
    return not owned and not _SHARED.fullmatch(name)


def rivals(name: str, bot_class: str) -> set[str]:
    """The strategies that turning `name` on turns off."""
    specs = [] if bot_class == "hunter" else class_specs(bot_class)
    groups = (MOVEMENT, ASSISTS, specs, *OWN.get(bot_class, [])[1:])
    return {rival for group in groups if name in group for rival in group} - {name}


def choices(engine: str, bot_class: str) -> list[str]:
    """The names worth offering for a list; those of every class if the class is unknown."""
    specs = class_specs(bot_class) or [name for each in SPECS for name in class_specs(each)]
    common = (*specs, *_COMBAT, "passive", "stay") if engine == "co" else (*_MOVING, *_NON_COMBAT)
    own = [name for name in own_names(bot_class) if name not in specs]
    own = [name for name in own if _OUT_OF_COMBAT.match(name) or engine == "co"]
    names = (listed_name(name, bot_class) for name in (*common, *own))
    return [name for name in dict.fromkeys(names) if not lacks(bot_class, name)]


def meaning(name: str) -> str:
    known = _MOVING.get(name) or _COMBAT.get(name) or _NON_COMBAT.get(name)
    if known:
        return known
    roles = [role for role in ROLES if any(name in each.get(role, ()) for each in SPECS.values())]
    return f"A class's way to fight, in the {' or '.join(roles)} role" if roles else ""


def standard_preset(description: str, role: str) -> Preset | None:
    """The built-in preset for a bot, or None if its class cannot fill the role."""
    bot_class = class_of(description)
    specs = SPECS.get(bot_class, {}).get(role)
    if not specs:
        return None
    spec = next((name for name in specs if name in _trees(description)), specs[0])
    names = (spec, *ROLE_EXTRAS[role], *([f"{spec} aoe"] if role == "damage" else []))
    combat = {listed_name(name, bot_class): True for name in names}
    upkeep = {"food": True, "buff": True, "duel": False, "pvp": False}
    return Preset(bot_class, role, possible(combat, bot_class), possible(upkeep, bot_class))


def possible(changes: Changes, bot_class: str) -> Changes:
    """The changes, less those that turn on what the class lacks."""
    return {name: on for name, on in changes.items() if not (on and lacks(bot_class, name))}


def captured(engine: str, bot_class: str, active: Collection[str]) -> Changes:
    """A list as a preset holds it. Movement is left to orders such as `follow` and `stay`."""
    names = dict.fromkeys([*choices(engine, bot_class), *active])
    return {name: name in active for name in names if name not in (*MOVEMENT, "passive")}


def as_order(engine: str, changes: Changes) -> str:
    return f"{engine} {','.join('-+'[on] + name for name, on in changes.items())}"


def _trees(description: str) -> set[str]:
    return {_TREES.get(word, word) for word in description.lower().replace("blood elf", "").split()}

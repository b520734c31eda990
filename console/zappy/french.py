"""The French protocol, of servers that greet with BIENVENUE, as a translation of the English one.

Everything else in the system works in English. A line that is not known is returned as it is.
"""

import re

GREETING = "BIENVENUE"
EGG_PATIENCE_UNITS = 700
"""How long to wait for the slot of an egg, which here takes 600 units to ripen."""
_VERBS = {
    "Forward": "avance",
    "Right": "droite",
    "Left": "gauche",
    "Look": "voir",
    "Inventory": "inventaire",
    "Broadcast": "broadcast",
    "Connect_nbr": "connect_nbr",
    "Fork": "fork",
    "Eject": "expulse",
    "Take": "prend",
    "Set": "pose",
    "Incantation": "incantation",
}
_NOUNS = {"food": "nourriture", "player": "joueur", "egg": "oeuf"}
_REPLY_STARTS = {
    "WELCOME": GREETING,
    "Elevation underway": "elevation en cours",
    "Current level": "niveau actuel",
    "eject": "deplacement",
    "dead": "mort",
}
_ENGLISH_VERBS, _ENGLISH_NOUNS, _ENGLISH_STARTS = (
    {french: english for english, french in table.items()}
    for table in (_VERBS, _NOUNS, _REPLY_STARTS)
)
_WORD = re.compile(r"[a-z]+")


def command_in_french(line: str) -> str:
    return _command(line, _VERBS, _NOUNS)


def command_in_english(line: str) -> str:
    return _command(line, _ENGLISH_VERBS, _ENGLISH_NOUNS)


def reply_in_french(line: str) -> str:
    french = _reply(line, "[]", "{}", _NOUNS, _REPLY_STARTS)
    return french.replace(":", " :") if line.startswith("Current level") else french


def reply_in_english(line: str) -> str:
    return _reply(line, "{}", "[]", _ENGLISH_NOUNS, _ENGLISH_STARTS)


def _command(line: str, verbs: dict[str, str], nouns: dict[str, str]) -> str:
    verb, space, argument = line.partition(" ")
    if verb.lower() != "broadcast":
        argument = nouns.get(argument, argument)
    return verbs.get(verb, verb) + space + argument


def _reply(line: str, old: str, new: str, nouns: dict[str, str], starts: dict[str, str]) -> str:
    if line.startswith(old[0]) and line.endswith(old[1]):
        return new[0] + _WORD.sub(lambda word: nouns.get(word[0], word[0]), line[1:-1]) + new[1]
    for start, translated in starts.items():
        if line.startswith(start):
            return translated + line.removeprefix(start)
    return line

"""What keyboards, multiplexers and editors do to the keys and colours of the console."""

from collections.abc import Mapping

# What the digit row gives without shift on a French or Belgian keyboard.
AZERTY_DIGITS = {"&": "1", "é": "2", '"': "3", "'": "4", "(": "5", "à": "0"}
# Defaults that a settings file may already use for something else, in any scope. The file wins.
YIELDING_KEYS = frozenset({"f2", "f4", "f9", "ctrl+z"})


def in_gnu_screen(env: Mapping[str, str]) -> bool:
    """Over ssh only `TERM` tells, and tmux may use the same one."""
    return "STY" in env or (env.get("TERM", "").startswith("screen") and "TMUX" not in env)


def intercepted_keys(env: Mapping[str, str]) -> set[str]:
    """The keys that, with its default settings, the program around the console does not pass on."""
    keys = set()
    if "TMUX" in env or env.get("TERM", "").startswith("tmux"):
        keys.add("ctrl+b")
    if env.get("TERM_PROGRAM") == "vscode":
        keys |= {"ctrl+p", "ctrl+q"}
    return keys

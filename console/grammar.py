"""Turns of phrase that every tab needs."""


def counted(count: int, noun: str, digits: str = "") -> str:
    """A count with its noun, plural if need be. `digits` is the number's format, such as ","."""
    return f"{count:{digits}} {noun if count == 1 else noun + 's'}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the names and commands in the rest as they are."""
    return text[:1].upper() + text[1:]

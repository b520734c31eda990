"""How a rule ends other than by passing."""


class Verdict(Exception):
    result = ""


class Fail(Verdict):
    result = "fail"

    def __init__(self, expected: str, seen: object) -> None:
        super().__init__(f"expected {expected}; saw {seen}")


class Warn(Fail):
    """Clients can live with it, or the reference server does it too."""

    result = "warn"


class Skip(Verdict):
    """The rule could not be tried, perhaps because of a fault that another rule reports."""

    result = "skip"


class Silence(Fail):
    """No reply came, or the connection closed."""

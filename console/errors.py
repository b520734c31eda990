"""Failures that are told to the user as a sentence, each with its exit status."""

__all__ = ["LinkError", "QuarterdeckError", "Timeout", "UsageError"]


class QuarterdeckError(Exception):
    """The base of every expected failure. By itself, it means that a step or check failed."""

    exit_status = 1


class UsageError(QuarterdeckError):
    """A bad argument, command or file."""

    exit_status = 2


class LinkError(QuarterdeckError):
    """The peer could not be reached, refused us or was lost."""

    exit_status = 3


class Timeout(LinkError):
    """The peer did not answer in time."""

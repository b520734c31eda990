"""A form's fields and a list's items. They are apart so that a pane loads no dialog early."""

from typing import NamedTuple


class Field(NamedTuple):
    name: str
    label: str
    value: str = ""
    help: str = ""
    placeholder: str = ""
    secret: bool = False
    """Shown as dots, and taken exactly as typed."""


class Item(NamedTuple):
    label: str
    help: str = ""
    key: str = ""

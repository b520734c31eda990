"""What dialogs are made from. Apart from them, so that a pane loads no dialog until it asks."""

from typing import NamedTuple


class Field(NamedTuple):
    name: str
    label: str
    value: str = ""
    help: str = ""
    placeholder: str = ""


class Item(NamedTuple):
    label: str
    help: str = ""
    key: str = ""

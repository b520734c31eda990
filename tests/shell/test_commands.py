from pathlib import Path
from typing import Literal

import pytest

from console.errors import UsageError
from console.shell.commands import MissingArgument, bindings_of, command, commands_of


class Base:
    @command("say", "Say it", keys="s")
    def say(self, times: int, text: str = ""): ...


class Owner(Base):
    @command("go", "Go", keys={"up": "north", "down": "south"})
    def go(self, way: Literal["north", "south"], fast: bool | None = None): ...

    @command("save", "Save")
    def save(self, file: Path, /): ...


def read(line):
    name, _, arguments = line.partition(" ")
    return commands_of(Owner)[name].read_arguments(arguments)


def test_arguments_are_typed_and_the_last_takes_the_rest_as_it_stands():
    assert read('say 2 it\'s  "a" \\\\ b') == [2, 'it\'s  "a" \\\\ b']
    assert read("go NORTH on") == ["north", True]
    assert read("save ~/a b.txt") == [Path.home() / "a b.txt"]


@pytest.mark.parametrize(
    ("line", "words"),
    [("say two", "times is a whole number"), ("go west", "way is one of north, south")],
)
def test_a_bad_argument_is_named(line, words):
    with pytest.raises(UsageError, match=words):
        read(line)


def test_a_missing_argument_gives_the_usage():
    with pytest.raises(MissingArgument, match=r"go north\|south \[on\|off\]"):
        read("go")


def test_choices_complete_argument_by_argument():
    assert commands_of(Owner)["go"].candidates(Owner(), "north o") == ["north on", "north off"]


def test_a_remap_frees_the_old_key_and_takes_the_new_one():
    bindings = bindings_of(Owner, {"go north": ["s"]})
    assert {each.key: each.line for each in bindings} == {"s": "go north", "down": "go south"}

"""The shape of the source, and the public surface that programs are written against."""

import argparse
import ast
import dataclasses
import graphlib
import importlib
import inspect
import pkgutil
import re
import typing
from pathlib import Path

import pytest

import console
from console import cli
from console.shell.system_pane import SystemPane
from console.shell.tab_area import pane_class
from console.systems import SYSTEMS

PUBLIC_SURFACE = Path(__file__).with_name("public-surface.txt")
PUBLIC_MODULES = (
    "console.errors",
    "console.wire.frame",
    "console.wire.address",
    "console.wire.journal",
    "console.zappy.client",
    "console.playerbots.client",
    "console.mythril.client",
    "console.mahjong.client",
)


def signature_of(function):
    """How it is called. Annotations are left out, since they name classes that may move."""
    signature = inspect.signature(function)
    parameters = [
        each.replace(
            annotation=each.empty,
            default=each.default
            if each.default is each.empty or isinstance(each.default, str | int | float | None)
            else ...,
        )
        for each in signature.parameters.values()
    ]
    call = str(signature.replace(parameters=parameters, return_annotation=signature.empty))
    return f"{call} async" if inspect.iscoroutinefunction(function) else call


def fields_of(kind):
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return getattr(kind, "_fields", None) or getattr(kind, "__struct_fields__", ())


def lines_of(name, value):
    if inspect.isfunction(value):
        yield f"{name}{signature_of(value)}"
    elif not inspect.isclass(value):
        yield name
        for member in filter(inspect.isclass, typing.get_args(value)):
            yield from lines_of(f"{name}|{member.__name__}", member)
    else:
        yield name
        fields = fields_of(value)
        for place, field in enumerate(fields):
            yield f"{name}.{field} is field {place}"
        own = [base for base in value.__mro__ if base.__module__.startswith("console.")]
        if issubclass(value, Exception):
            yield from (f"{name} is a {base.__name__}" for base in own[1:])
        for member in sorted({member for base in own for member in vars(base)} - set(fields)):
            found = inspect.getattr_static(value, member)
            function = getattr(found, "__func__", found)
            if member.startswith("_") and (fields or member not in ("__init__", "__aenter__")):
                continue
            call = signature_of(function) if inspect.isfunction(function) else ""
            yield f"{name}.{member}{call}"


def public_surface():
    for module in map(importlib.import_module, PUBLIC_MODULES):
        for name in module.__all__:
            yield from lines_of(f"{module.__name__}:{name}", getattr(module, name))


def test_the_public_surface_is_the_pinned_one():
    """A line may be added to the file, or gain an optional parameter. None may go."""
    assert sorted(public_surface()) == PUBLIC_SURFACE.read_text("utf-8").splitlines()


SOURCE = Path(console.__file__).parent
every_system = pytest.mark.parametrize("system", SYSTEMS)


@every_system
def test_a_system_has_the_common_shape(system):
    modules = "options cli headless protocol model stored semantics describe client pane tour"
    for name in (*modules.split(), "sandbox/server", "tab/base", "tab/layout", "tab/help"):
        assert (SOURCE / system / f"{name}.py").exists() or (SOURCE / system / name).is_dir()
    assert "check_contract(" in (SOURCE / system / "__init__.py").read_text("utf-8")


@every_system
def test_a_pane_holds_its_commands_and_inherits_none(system):
    pane = pane_class(system)
    assert pane.__bases__ == (SystemPane,)
    assert all(group.__bases__ == (object,) for group in pane.COMMAND_GROUPS)
    declaring = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
        for path in (SOURCE / system).rglob("*.py")
        if re.search(r"^ +@command\(", path.read_text("utf-8"), re.M)
    }
    assert declaring == {group.__module__ for group in pane.COMMAND_GROUPS}
    assert all(re.fullmatch(rf"console\.{system}\.tab\.\w+_commands", each) for each in declaring)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under `TYPE_CHECKING` count too."""
    paths = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): path
        for path in SOURCE.rglob("*.py")
    }
    imports = {
        name: paths.keys()
        & {
            imported
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom)
            for imported in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        }
        for name, path in paths.items()
    }
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(paths)


def test_every_headless_command_names_a_coroutine():
    def parsers(parser):
        yield parser
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for child in action.choices.values():
                    yield from parsers(child)

    names = {parser.get_default("run") for parser in parsers(cli.build_parser())} - {None}
    assert len(names) > 10
    assert all(inspect.iscoroutinefunction(pkgutil.resolve_name(name)) for name in names)


def test_the_library_page_names_every_public_name():
    page = (SOURCE.parent / "docs" / "library.md").read_text("utf-8")
    for module in map(importlib.import_module, PUBLIC_MODULES):
        assert [name for name in module.__all__ if not re.search(rf"`{name}\b", page)] == []

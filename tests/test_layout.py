"""The shape of the source, and the public surface that programs are written against."""

import dataclasses
import importlib
import inspect
import typing
from pathlib import Path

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

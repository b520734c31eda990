"""The private names of Textual that are in use exist, and are used in two files only."""

import ast
import inspect
import sys

import pytest
from textual.app import App
from textual.driver import Driver

from tests.support import ROOT, console

GATHERED = ["widgets/textual_private.py", "console/shell/driver.py"]


def private_names(path):
    """Attributes that are read or written, and methods that are defined."""
    nodes = list(ast.walk(ast.parse((ROOT / path).read_text("utf-8"))))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return {name for name in names if name.startswith("_") and not name.endswith("__")}


async def test_each_private_name_exists():
    async with console("--tab", "wire") as person:
        app = person.app
        owners = (App, vars(app), app.console, app.screen)
        known = {*vars(app), *(name for owner in owners for name in dir(owner))}
    assert private_names(GATHERED[0]) <= known
    assert "._handle_exception(" in inspect.getsource(App)


@pytest.mark.skipif(sys.platform == "win32", reason="the driver is for Unix")
def test_each_private_name_of_the_driver_exists():
    from textual.drivers.linux_driver import LinuxDriver

    theirs = "".join(map(inspect.getsource, (LinuxDriver, Driver, App)))
    own = {"_suspended", "_encoding", "_lookalikes", "_resume_in_foreground", "_read"}
    assert [name for name in private_names(GATHERED[1]) - own if f".{name}" not in theirs] == []


def test_no_other_file_that_uses_textual_reaches_into_it():
    for path in (*ROOT.glob("console/**/*.py"), *ROOT.glob("widgets/*.py")):
        source = path.read_text("utf-8")
        if path.relative_to(ROOT).as_posix() not in GATHERED:
            assert "from textual._" not in source, path
            for name in private_names(GATHERED[0]) - {"_driver", "_filters"}:
                assert f".{name}" not in source, (path, name)
            assert "app._" not in source, path

"""Test results as JUnit XML, the file that CI services read."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from console.output_files import JUNIT, write_output
from widgets.safe import safe_lines

Verdict = Literal["passed", "failure", "error", "skipped"]
"""An error is a test that could not reach its verdict, as when its peer crashed."""


class Case(NamedTuple):
    name: str
    verdict: Verdict = "passed"
    message: str = ""
    """Why it did not pass. The first line is the summary."""
    seconds: float = 0
    output: str = ""
    group: str = ""
    """The `classname`, by which viewers group cases. By default it is the suite's name."""
    earlier_failures: Sequence[str] = ()
    """Why each earlier try failed. A case that has these and passed is flaky."""


def write_junit(
    path: Path, suite: str, cases: Sequence[Case], properties: Mapping[str, str] | None = None
) -> None:
    """Write one suite, whole, over an earlier JUnit file. Blocks, and raises `UsageError`."""
    verdicts = [case.verdict for case in cases]
    totals = {
        "name": suite,
        "tests": len(cases),
        "failures": verdicts.count("failure"),
        "errors": verdicts.count("error"),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    root = ElementTree.Element("testsuites", _attributes(totals))
    # The schema of Jenkins's xUnit plug-in allows these on a suite, and not on the root.
    own = {"skipped": verdicts.count("skipped"), "timestamp": f"{datetime.now():%FT%T}"}
    element = _add(root, "testsuite", **totals, **own)
    if properties:
        listed = _add(element, "properties")
        for name, value in properties.items():
            _add(listed, "property", name=name, value=value)
    for case in cases:
        _add_case(element, case, suite)
    ElementTree.indent(root)
    write_output(path, ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n", JUNIT)


def _add_case(parent: ElementTree.Element, case: Case, suite: str) -> None:
    names = {"classname": case.group or suite, "name": case.name}
    element = _add(parent, "testcase", **names, time=f"{case.seconds:.3f}")
    if case.verdict != "passed":
        _add(element, case.verdict, case.message, message=case.message.partition("\n")[0])
    # These are Maven Surefire's names, which Jenkins and others know.
    retried = "flakyFailure" if case.verdict == "passed" else "rerunFailure"
    for why in case.earlier_failures:
        _add(
            _add(element, retried, message=why.partition("\n")[0], type="failure"),
            "stackTrace",
            why,
        )
    if case.output:
        _add(element, "system-out", case.output)


def _add(
    parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: object
) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, _attributes(attributes))
    element.text = _legal(text)
    return element


def _attributes(values: Mapping[str, object]) -> dict[str, str]:
    return {name: _legal(str(value)) for name, value in values.items()}


def _legal(text: str) -> str:
    """Text without the characters that XML forbids."""
    return safe_lines(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")

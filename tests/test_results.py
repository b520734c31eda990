import asyncio
from xml.etree import ElementTree

import pytest

from console.errors import LinkError, UsageError
from console.headless import results as results_module
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.table import table_lines


@pytest.fixture(autouse=True)
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(results_module, "warn", said.append)
    return said


def is_green(path):
    return not any(each.tag in ("failure", "error") for each in ElementTree.parse(path).iter())


@pytest.mark.parametrize(
    ("planned", "verdicts", "status", "named"),
    [
        ("ab", {"a": "passed", "b": "passed"}, 0, []),
        ("ab", {"a": "passed", "b": "left out"}, 0, []),
        ("ab", {"a": "passed"}, 1, ["not judged: b"]),
        ("aa", {"a": "passed"}, 1, ["not judged: a"]),
        ("ab", {"a": "passed", "b": "skipped"}, 1, ["not judged: b"]),
        ("ab", {"a": "failure", "b": "passed"}, 1, []),
        ("ab", {"a": "failure", "b": "error"}, 3, []),
        ("a", {"a": "left out"}, 1, ["nothing was judged"]),
        ("", {}, 1, ["nothing was judged"]),
    ],
)
def test_status_0_needs_all_that_was_planned(tmp_path, warnings, planned, verdicts, status, named):
    with Results("suite", planned, path := tmp_path / "new" / "junit.xml") as results:
        for name, verdict in verdicts.items():
            if verdict == "left out":
                results.leave_out(name, "it does not apply")
            else:
                results.add(Case(name, verdict))
    assert (results.status, is_green(path), warnings) == (status, status == 0, named)


@pytest.mark.parametrize("error", [LinkError("lost"), asyncio.CancelledError(), KeyError("bug")])
def test_a_run_that_is_cut_short_leaves_a_red_file_though_all_had_passed(tmp_path, error):
    with Results("suite", "a", path := tmp_path / "junit.xml") as results:
        results.add(Case("a"))
    with pytest.raises(type(error)), Results("suite", "a", path) as results:
        assert not path.exists()
        results.add(Case("a"))
        raise error
    assert not is_green(path)


def test_a_file_that_is_no_junit_file_is_refused_before_the_run(tmp_path):
    (path := tmp_path / "main.c").write_text("int main;")
    with pytest.raises(UsageError, match="is not a JUnit file"), Results("suite", "a", path):
        pytest.fail("the run began")
    assert path.read_text() == "int main;"


def test_a_table_is_as_wide_as_its_cells():
    assert table_lines(["BOT", ">HP", "ZONE"], [["東東", 5, None], ["a\x1b", 100, "x"]]) == [
        "BOT    HP  ZONE",
        "東東    5",
        "a␛    100  x",
    ]

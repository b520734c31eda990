from xml.etree import ElementTree

from console.headless.junit import Case, write_junit


def test_each_verdict_is_counted_and_any_text_stays_legal_xml(tmp_path):
    odd = "<a>&\0\x1b\ud800\uffff]]>"
    cases = [
        Case("fine", seconds=1.5, output=odd),
        Case("flaky", earlier_failures=["once\nin detail"]),
        Case(odd, "failure", "wrong\nin detail", group="rules", earlier_failures=["before"]),
        Case("crash", "error", odd),
        Case("later", "skipped", "not run"),
    ]
    write_junit(path := tmp_path / "junit.xml", "suite", cases, {"game": odd})
    (suite,) = ElementTree.parse(path).getroot()
    counts = [suite.get(name) for name in ("tests", "failures", "errors", "skipped", "time")]
    assert counts == ["5", "1", "1", "1", "1.500"]
    assert [[part.tag for part in case] for case in suite.iter("testcase")] == [
        ["system-out"],
        ["flakyFailure"],
        ["failure", "rerunFailure"],
        ["error"],
        ["skipped"],
    ]
    failure = suite.find("testcase[@classname='rules']/failure")
    assert (failure.get("message"), failure.text) == ("wrong", "wrong\nin detail")


def test_each_element_has_only_the_attributes_that_jenkins_allows(tmp_path):
    """As `junit-10.xsd` of its xUnit plug-in lists them."""
    counts = {"name", "time", "tests", "failures", "errors"}
    allowed = {
        "testsuites": counts,
        "testsuite": counts | {"skipped", "timestamp"},
        "testcase": {"name", "time", "classname"},
        "property": {"name", "value"},
        **{tag: {"message", "type"} for tag in ("failure", "error", "skipped", "rerunFailure")},
    }
    cases = [
        Case(each, each, "why", 1, "out", "g", ["x"]) for each in ("failure", "error", "skipped")
    ]
    write_junit(path := tmp_path / "junit.xml", "suite", cases, {"game": "ours"})
    for element in ElementTree.parse(path).iter():
        assert set(element.attrib) <= allowed.get(element.tag, set()), element.tag

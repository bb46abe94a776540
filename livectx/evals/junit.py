"""Runs as JUnit XML, which CI services show."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from livectx.evals.report import Outcome, Report

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_junit(reports: Sequence[Report], problems: Sequence[str] = ()) -> str:
    """A `testsuite` for each suite, variant and model. `problems` are suites that could not run."""
    root = Element("testsuites", name="livectx eval")
    for report in reports:
        for score in report.scores:
            name = f"{score.suite} / {score.variant} / {score.model}"
            suite = SubElement(root, "testsuite", name=name, time=f"{score.ms / 1000:.3f}")
            for outcome in score.cases:
                _add_case(suite, outcome, is_repeated=report.repeat > 1)
    if problems:
        suite = SubElement(root, "testsuite", name="Suites that could not run")
        for problem in problems:
            SubElement(SubElement(suite, "testcase", name=problem), "error", message=problem)
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(root)
    xml = _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'


def _add_case(suite: Element, outcome: Outcome, *, is_repeated: bool) -> None:
    name = f"{outcome.question} ({outcome.repeat})" if is_repeated else outcome.question
    case = SubElement(suite, "testcase", name=name, classname=suite.attrib["name"])
    case.set("time", f"{outcome.ms / 1000:.3f}")
    if outcome.stage:
        tag = "error" if outcome.stage == "error" else "failure"
        message = f"{outcome.stage}: {outcome.reason}"
        SubElement(case, tag, type=outcome.stage, message=message).text = outcome.answer

"""Test reports as JUnit XML."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement

from casework.core.model.errors import SetupError
from casework.kinds.workflows.models import Fault, Report

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Suite(NamedTuple):
    file: str
    faults: list[Fault]
    report: Report | None
    """This is None if the workflow has faults, so that its tests were not run."""
    seconds: float


def write_junit(path: Path, suites: list[Suite]) -> None:
    root = Element("testsuites")
    for suite in suites:
        parent = _add(root, "testsuite", name=suite.file, time=f"{suite.seconds:.3f}")
        if suite.faults:
            _add_case(
                parent, suite.file, "check", suite.faults[0].line, "error", list(map(str, suite.faults))
            )
        for it in suite.report.cases if suite.report else ():
            _add_case(parent, suite.file, it.name, it.line, "failure", it.failures)
    for parent in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            parent.set(attribute, str(sum(1 for _ in parent.iter(tag))))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}. Name another file.") from error


def _add_case(parent: Element, file: str, name: str, line: int, kind: str, problems: list[str]) -> None:
    case = _add(parent, "testcase", name=name, classname=Path(file).stem, file=file, line=str(line))
    if problems:
        _add(case, kind, message=problems[0]).text = _NOT_IN_XML.sub("\ufffd", "\n".join(problems))


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, tag, {name: _NOT_IN_XML.sub("\ufffd", it) for name, it in attributes.items()})

"""Test reports as JUnit XML."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement

from casework.core.model.errors import SetupError

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Check(NamedTuple):
    name: str
    group: str
    kind: Literal["failure", "error"]
    problems: list[str]
    """It has passed if there are none."""
    place: Mapping[str, str] = {}
    """This has its `file` and `line`, if it is written somewhere."""


class Suite(NamedTuple):
    name: str
    checks: list[Check]
    seconds: float


def write_junit(path: Path, suites: list[Suite]) -> None:
    root = Element("testsuites")
    for suite in suites:
        parent = _add(root, "testsuite", name=suite.name, time=f"{suite.seconds:.3f}")
        for it in suite.checks:
            case = _add(parent, "testcase", name=it.name, classname=it.group, **it.place)
            if it.problems:
                _add(case, it.kind, message=it.problems[0]).text = _NOT_IN_XML.sub(
                    "\ufffd", "\n".join(it.problems)
                )
    for parent in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            parent.set(attribute, str(sum(1 for _ in parent.iter(tag))))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}. Name another file.") from error


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, tag, {name: _NOT_IN_XML.sub("\ufffd", it) for name, it in attributes.items()})

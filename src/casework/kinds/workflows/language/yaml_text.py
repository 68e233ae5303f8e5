"""YAML 1.2 as JSON values, with the line and column of each.

libyaml finds the structure. What a plain word means is decided here, and more strictly than by any
version of YAML: it is a number only if JSON would write it so, which keeps `007` and `+33123` as text.
"""

import math
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import yaml

from casework.core.model import limits
from casework.core.model.schemas import Place
from casework.core.model.text import clean, with_plain_line_ends
from casework.kinds.workflows.models import Fault

Position = tuple[int, int]
"""A position is a line and a column, both counted from 0."""

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,18})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_LOST_IN_COMMENT = re.compile(r" +#(?=\S).*\$\{\{")
_PASTED_SPACE = re.compile(r"[ -]*+(\w[\w-]*+:)?\xa0")
_CHARS_PER_VALUE, _HINTED_CHARS = 64, 500
_QUOTE_IT = "Put the whole value in quotes."
_TOO_DEEP = f"This nests more than {limits.NESTING} levels deep. Flatten it."
_HINTS = {
    r"^```": "Remove the lines of backticks around the workflow.",
    r"^ *\t": "Indent with spaces, not tabs.",
    r"""[\[{][^"']*\$\{\{""": f"Between [ ] or {{ }}, an expression needs quotes. {_QUOTE_IT}",
    r"\$\{\{.*: ": f"YAML takes the colon in the expression for its own. {_QUOTE_IT}",
    r"\$\{\{": _QUOTE_IT,
    r": .*: ": f"YAML takes the second colon for its own. {_QUOTE_IT}",
    r"": "Check the indentation and the quotes here.",
}


class GivenUp(Exception):
    """No more faults are looked for. The last one says why."""


def add_fault(faults: list[Fault], fault: Fault) -> None:
    if len(faults) == limits.WORKFLOW_FAULTS:
        fault.message = "There are more faults from here on. Mend the others first."
    if len(faults) <= limits.WORKFLOW_FAULTS:
        faults.append(fault)
    if len(faults) > limits.WORKFLOW_FAULTS:
        raise GivenUp


class _Node(NamedTuple):
    value: Any
    size: int
    depth: int


class Document:
    """A parsed YAML text.

    `value` is None if the text is not YAML, and whatever is wrong with it is added to `faults`.
    """

    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = with_plain_line_ends(text), file
        self.value: Any = None
        self.keys: dict[Place, Position] = {}
        self.starts: dict[Place, Position] = {}
        self.faults: list[Fault] = []
        try:
            self.value = _Reader(self).read()
        except GivenUp:
            pass
        except yaml.MarkedYAMLError as error:
            self.faults.append(self._syntax_fault(error))
        except (yaml.YAMLError, UnicodeError):
            odd = re.search("[^\t\n -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]", self.text)
            before = self.text[: odd.start() if odd else 0].split("\n")
            self.faults.append(
                self.at((len(before) - 1, len(before[-1])), "Remove the control character here.")
            )

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def at(self, position: Position, message: str) -> Fault:
        return Fault(
            file=self.file, line=position[0] + 1, column=position[1] + 1, message=clean(message, 1_000)
        )

    def fault(self, place: Place, message: str, *, at_key: bool = False, near: str = "") -> Fault:
        """Make a fault that points at the value at `place`, at its key, or at the words `near` within it."""
        line, column = self.position(place, at_key=at_key)
        for number in range(line, min(line + 500, len(self.lines))) if near else ():
            if (found := self.lines[number].find(near.partition("\n")[0], column * (number == line))) >= 0:
                return self.at((number, found), message)
        return self.at((line, column), message)

    def position(self, place: Place, *, at_key: bool = False) -> Position:
        """Return the position of the nearest thing that is written.

        A missing key has none, and neither has what an alias stands for.
        """
        while place and place not in self.starts:
            place, at_key = place[:-1], True
        return (at_key and self.keys.get(place)) or self.starts.get(place, (0, 0))

    def _syntax_fault(self, error: yaml.MarkedYAMLError) -> Fault:
        mark = error.problem_mark
        for number, text in enumerate(self.lines[: mark.line + 1 if mark else 0]):
            if found := _PASTED_SPACE.match(text):
                return self.at((number, found.end() - 1), "This is a no-break space. Type a plain one.")
        if error.context_mark and re.search("quoted scalar|simple key", error.context or ""):
            mark = error.context_mark
        line = min(mark.line if mark else 0, len(self.lines) - 1)
        written = self.lines[line][:_HINTED_CHARS]
        hint = next(hint for pattern, hint in _HINTS.items() if re.search(pattern, written))
        why = (
            _TOO_DEEP if "depth" in str(error.problem) else f"This is not valid YAML: {error.problem}. {hint}"
        )
        return self.at((line, mark.column if mark else 0), why)


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._next: Callable[[], Any] = yaml.CBaseLoader(document.text).get_event
        self._anchors: dict[str, _Node] = {}
        self._size = 0

    def read(self) -> Any:
        found: list[Any] = []
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and getattr(event, "value", None) != "":
                if found:
                    self._stop(event, "A second document begins here. Give each workflow a file of its own.")
                found.append(self._node(event, ()).value)
        return found[0] if found else {}

    def _node(self, event: Any, place: Place) -> _Node:
        self._document.starts[place] = event.start_mark.line, event.start_mark.column
        size_before = self._size
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._stop(
                    event, f"There is no anchor &{event.anchor} above. If this is text, put it in quotes."
                )
            node = self._anchors[str(event.anchor)]
        elif event.tag not in (None, "tag:yaml.org,2002:str"):
            self._stop(event, f"YAML takes {event.tag} for a tag, and a workflow has none. {_QUOTE_IT}")
        elif isinstance(event, yaml.ScalarEvent):
            node = _Node(self._scalar(event), 1 + len(event.value) // _CHARS_PER_VALUE, 0)
        elif len(place) >= limits.NESTING:
            node = _Node(None, 0, 1)
        else:
            node = self._list(place) if isinstance(event, yaml.SequenceStartEvent) else self._mapping(place)
        if len(place) + node.depth > limits.NESTING:
            self._stop(event, _TOO_DEEP)
        self._size = size_before + node.size
        if self._size > limits.WORKFLOW_VALUES:
            self._stop(
                event,
                f"With its aliases written out, this is over {limits.WORKFLOW_VALUES:,} values. Use fewer.",
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any) -> Any:
        if event.style or event.tag:
            return event.value
        end, lines = event.end_mark, self._document.lines
        if end.line < len(lines) and _LOST_IN_COMMENT.match(lines[end.line], end.column):
            self._note(event, f"YAML takes the # for the start of a comment. {_QUOTE_IT}")
        return meaning(event.value)

    def _list(self, place: Place) -> _Node:
        nodes: list[_Node] = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            nodes.append(self._node(event, (*place, len(nodes))))
        return _holding([node.value for node in nodes], nodes)

    def _mapping(self, place: Place) -> _Node:
        values: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        nodes = []
        while not isinstance(key := self._next(), yaml.MappingEndEvent):
            if (name := getattr(key, "value", None)) is None:
                self._stop(key, "A key must be text. An expression begins with a dollar sign: ${{ ... }}.")
            if name in values:
                first = self._document.keys[*place, name][0] + 1
                self._note(key, f"The key {name!r} is already in line {first}. Keep one of them.")
                nodes.append(self._node(self._next(), (*place, f"{name} again")))
                continue
            self._document.keys[*place, name] = key.start_mark.line, key.start_mark.column
            nodes.append(node := self._node(self._next(), (*place, name)))
            if name == "<<" and not key.style:
                merged = self._merged(key, node) | merged
            else:
                values[name] = node.value
        return _holding(merged | values if merged else values, nodes)

    def _merged(self, key: Any, node: _Node) -> dict[str, Any]:
        parts = node.value if isinstance(node.value, list) else [node.value]
        if not all(isinstance(part, dict) for part in parts):
            self._stop(key, "<< takes a mapping, or a list of them.")
        return {name: value for part in reversed(parts) for name, value in part.items()}

    def _note(self, event: Any, message: str) -> None:
        position = event.start_mark.line, event.start_mark.column
        add_fault(self._document.faults, self._document.at(position, message))

    def _stop(self, event: Any, message: str) -> NoReturn:
        self._note(event, message)
        raise GivenUp


def _holding(value: Any, nodes: list[_Node]) -> _Node:
    return _Node(
        value, 1 + sum(node.size for node in nodes), 1 + max((node.depth for node in nodes), default=0)
    )


def meaning(word: str) -> Any:
    """Return the JSON value that a word without quotes stands for."""
    if word in _WORDS:
        return _WORDS[word]
    if (number := _NUMBER.fullmatch(word)) is None:
        return word
    if number.lastindex:
        return float(word) if math.isfinite(float(word)) else word
    return int(word) if abs(int(word)) < 2**63 else word


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else None
        if meaning(data) is not data or re.search("[\x85\u2028\u2029]", data):
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def written(value: Any) -> str:
    """Write a JSON value as YAML that reads back the same."""
    return yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
    )

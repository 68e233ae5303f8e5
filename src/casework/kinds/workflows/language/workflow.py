"""A workflow, compiled."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from casework.core.model.fields import Schema
from casework.core.model.schema_forms import model_of
from casework.core.model.schemas import Place
from casework.core.runtime.project.triggers import Signature
from casework.kinds.workflows.language import format
from casework.kinds.workflows.language.formulas import Formula
from casework.kinds.workflows.language.interpolation import Constant, Template
from casework.kinds.workflows.language.yaml_text import Document
from casework.kinds.workflows.models import Fault
from casework.tools.tool import Options

NOTHING = Constant(None)


@dataclass
class Step:
    id: str
    place: Place
    written: format.Step
    options: Options
    title: Template = field(default_factory=lambda: NOTHING)
    condition: Formula | Constant | None = None
    each: Template | None = None
    arguments: Template = field(default_factory=lambda: Constant({}))
    has_secrets: bool = False
    children: list["Step"] = field(default_factory=list)
    output: Template | None = None
    error: Template | None = None
    """A step with `end` fails its case with this message."""
    loop_condition: Formula | None = None
    lock: Template | None = None
    on_error: list["Step"] = field(default_factory=list)
    undo: "Step | None" = None

    @property
    def is_loop(self) -> bool:
        return self.each is not None or self.written.loop_condition is not None

    def walk(self) -> Iterator["Step"]:
        yield self
        for child in (*self.children, *self.on_error, *filter(None, [self.undo])):
            yield from child.walk()


@dataclass
class Cases:
    each: Template
    title: Template | None
    metadata: Template
    concurrency: int


@dataclass
class Hook:
    secret: str
    inputs: Template | None
    mission: str | None
    signature: Signature


@dataclass
class MailTrigger:
    mailbox: str
    inputs: Template
    mission: str | None


@dataclass
class Test:
    place: Place
    written: format.Test
    mocks: dict[str, format.Mock | list[format.Mock]]
    expect: format.Expect
    assertions: list[Formula]


@dataclass
class Workflow:
    """A compiled workflow. If it has `faults`, it holds whatever could be made out."""

    document: Document
    name: str = ""
    title: str = ""
    description: str = ""
    inputs: dict[str, Schema] = field(default_factory=dict)
    resources: dict[str, format.Resource] = field(default_factory=dict)
    timers: list[format.Trigger] = field(default_factory=list)
    hook: Hook | None = None
    mail: MailTrigger | None = None
    cases: Cases | None = None
    steps: list[Step] = field(default_factory=list)
    by_id: dict[str, Step] = field(default_factory=dict)
    output: Template = field(default_factory=lambda: NOTHING)
    tests: list[Test] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)
    """These are all the workflow's expressions, except those of its tests."""
    secrets: set[str] = field(default_factory=set)
    """The workflow's steps use these secrets."""

    @property
    def faults(self) -> list[Fault]:
        """Return the faults that show without knowing the catalog or any other agent."""
        return self.document.faults

    @property
    def form(self) -> type[BaseModel]:
        return model_of(self.inputs)

    @cached_property
    def reads_answerers(self) -> bool:
        return any(path.names[:2] == ("case", "answered_by") for it in self.formulas for path in it.paths)

    def literal(self, tools: str, argument: str) -> Iterator[tuple[Step, str]]:
        """Yield each step whose tool's name begins with `tools`, with its argument `argument` if that is
        plain text.
        """
        for step in (step for outer in self.steps for step in outer.walk()):
            given: Any = step.written.arguments.get(argument)
            if (step.written.uses or "").startswith(tools) and isinstance(given, str):
                yield step, given

    def delegations(self) -> Iterator[tuple[Step, str]]:
        yield from self.literal("workflow.run", "workflow")
        yield from self.literal("agent.run", "agent")

    def inputs_of_cases(self) -> set[str]:
        """Return the names of the inputs that a case reads."""
        inside = (it for it in self.formulas if it.place[0] in ("steps", "output"))
        read = [path.names for formula in inside for path in formula.paths if path.names[0] == "inputs"]
        return set(self.inputs) if ("inputs",) in read else {names[1] for names in read}

"""Check a workflow against what it uses: the catalog, other agents and other workflows."""

import contextlib
from collections.abc import Iterator
from typing import Any

from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.fields import Schema
from casework.core.model.schema_forms import model_of
from casework.core.model.schemas import Place, checker_for, in_words, types_of, usable_part
from casework.core.model.text import suggest
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.formulas import Formula, Path
from casework.kinds.workflows.language.interpolation import OPENING, Fields, Items, Secret, Template, Text
from casework.kinds.workflows.language.workflow import Step, Test, Workflow
from casework.kinds.workflows.language.yaml_text import GivenUp, add_fault
from casework.kinds.workflows.models import Fault
from casework.tools.builtin.delegation import DELEGATIONS
from casework.tools.tool import BuiltIn, CatalogTool, FunctionTool


def check(workflow: Workflow, environment: WorkflowEnvironment) -> list[Fault]:
    """Return every fault of a workflow, in the order of the text."""
    checker = _Checker(workflow, environment.adding(workflow))
    with contextlib.suppress(GivenUp):
        checker.check()
    unique = {(it.line, it.column, it.message): it for it in checker.faults}
    return [unique[key] for key in sorted(unique)]


class _Checker:
    def __init__(self, workflow: Workflow, environment: WorkflowEnvironment) -> None:
        self._workflow, self._environment = workflow, environment
        self.faults = list(workflow.faults)

    def _note(self, place: Place, message: str, *, at_key: bool = False, near: str = "") -> None:
        add_fault(self.faults, self._workflow.document.fault(place, message, at_key=at_key, near=near))

    def check(self) -> None:
        workflow = self._workflow
        if workflow.name in self._environment.agents:
            self._note(("name",), f"An agent in Python is called {workflow.name!r} too. Rename one.")
        for step in (step for outer in workflow.steps for step in outer.walk()):
            if step.written.uses is not None:
                self._check_step(step, step.written.uses)
        for formula in workflow.formulas:
            for path in formula.paths:
                self._schema_at(path, formula)
        for step, name in workflow.delegations():
            self._check_delegation(step, name)
        self._check_resources()
        for test in workflow.tests:
            self._check_test(test)

    def _check_step(self, step: Step, uses: str) -> None:
        try:
            tool = self._environment.catalog.listed(uses)
        except CaseworkError as error:
            return self._note((*step.place, "uses"), str(error))
        place, given = (*step.place, "with"), step.written.arguments
        for option, value in step.options._asdict().items():
            if value is not None and option not in tool.options:
                self._note(
                    (*step.place, option), f"`{option}` does not apply to {uses}. Remove it.", at_key=True
                )
        if (step.undo or step.place[-1] == "undo") and not isinstance(tool, FunctionTool):
            self._note((*step.place, "uses"), f"{uses} may wait, so it can neither have an undo nor be one.")
        if step.has_secrets and not tool.takes_secrets:
            self._note(place, f"{uses} takes no secret, since what it is given is kept.", near="secrets.")
        for name in (name for name in tool.literal if OPENING in str(given.get(name))):
            self._note((*place, name), f"`{name}` cannot hold an expression, so that data never chooses it.")
        if self._fits(step.arguments, given, tool.arguments, place, uses) and isinstance(tool, BuiltIn):
            self._try(tool, given, place)
        if uses == "llm.generate" and isinstance(given.get("tools"), list):
            for number, name in enumerate(given["tools"]):
                self._check_offer(str(name), (*place, "tools", number))

    def _check_offer(self, name: str, place: Place) -> None:
        try:
            if not isinstance(self._environment.catalog.listed(name), FunctionTool):
                self._note(
                    place, f"A model cannot be given {name}, since it may wait. Make it a step of its own."
                )
        except CaseworkError as error:
            self._note(place, str(error))

    def _fits(self, template: Template, given: Any, schema: Schema, place: Place, owner: str) -> bool:
        """Check an argument. What is written out is checked by the schema, and an expression by its type."""
        before, computed = len(self.faults), dict(_computed(template, ()))
        for at, why in checker_for(usable_part(schema)).faults(given):
            if why.startswith("There is no such field"):
                self._note(
                    (*place, *at),
                    f"{owner} has no {why.replace('There is no such field', repr(at[-1]))}",
                    at_key=True,
                )
            elif why == "Field required":
                self._note((*place, *at), f"{owner} needs `{'.'.join(map(str, at))}`.")
            elif not any(at[: len(other)] == other for other in computed):
                self._note((*place, *at), f"`{_last_name(at)}`: {why}.")
        for at, part in computed.items():
            wanted, actual = types_of(_inside(schema, schema, at) or {}), self._types_of(part)
            if wanted and actual and not any(_suffices(it, wanted) for it in actual):
                why = f"It must be {in_words(wanted)}, and this gives {in_words(actual)}"
                self._note((*place, *at), f"`{_last_name(at)}`: {why}.")
        return len(self.faults) == before

    def _try(self, tool: CatalogTool, given: Any, place: Place) -> None:
        """Let a built-in tool check its arguments, since it knows more about them than their schema says."""
        try:
            tool.accept(given)
        except Invalid as error:
            for field, why in error.fields:
                at = tuple(int(it) if it.isdecimal() else it for it in field.split(".") if it)
                if not _is_computed(given, at):
                    self._note((*place, *at), f"{why.rstrip('.?')}{'?' if why.endswith('?') else '.'}")

    def _types_of(self, template: Template) -> list[str]:
        if isinstance(template, Formula):
            if template.only is not None:
                return [it for it in types_of(self._schema_at(template.only, None)) if it != "null"]
            return [template.json_type] if template.json_type else []
        return ["string"] if isinstance(template, Secret) else []

    def _schema_at(self, path: Path, formula: Formula | None) -> Schema:
        """Return the schema of what an expression reads, and note any field that cannot be there."""
        if len(path.names) < 2:
            return {}
        (root, name), workflow = path.names[:2], self._workflow
        step, whole = workflow.by_id.get(name), workflow.inputs.get(name, {}) if root == "inputs" else {}
        if root == "errors" and step and formula and not (step.written.continue_on_error or step.on_error):
            self._note(formula.place, f"{name!r} needs `continue_on_error: true` for this.", near=path.text)
        if (root, name) == ("case", "answered_by") and formula and len(path.names) > 2:
            asking = [key for key, it in workflow.by_id.items() if it.written.uses == "human.ask"]
            if (asked := path.names[2]) not in asking:
                why = f"There is no step {asked!r} that uses human.ask. {suggest(asked, asking)}"
                self._note(formula.place, why, near=path.text)
        if root == "steps" and step:
            tool = self._environment.catalog.tools.get(step.written.uses or "")
            whole = {"type": "array"} if step.is_loop else tool.result(step.written.arguments) if tool else {}
        for depth in range(3, len(path.names) + 1):
            if _inside(whole, whole, path.names[2:depth]) is None:
                holder, field = _inside(whole, whole, path.names[2 : depth - 1]) or {}, path.names[depth - 1]
                known = holder.get("properties")
                why = suggest(field, known) if known else f"It is {in_words(types_of(holder))}."
                if formula:
                    self._note(
                        formula.place,
                        f"{'.'.join(path.names[: depth - 1])} has no {field!r}. {why}",
                        near=path.text,
                    )
                return {}
        return _inside(whole, whole, path.names[2:]) or {}

    def _check_delegation(self, step: Step, name: str) -> None:
        environment, tool, place = (
            self._environment,
            DELEGATIONS.get(str(step.written.uses)),
            (*step.place, "with"),
        )
        if tool is None or OPENING in name:
            return None
        known = {*environment.workflows, *(environment.agents if tool.whom == "agent" else ())}
        if name not in known:
            return self._note(
                (*place, tool.whom), f"There is no {tool.whom} {name!r}. {suggest(name, known)}"
            )
        own, other = self._workflow.name, environment.workflows.get(name)
        if other and (name == own or own in (ways := environment.called_by(other))):
            way = " → ".join([own, name, *([] if name == own else ways[own])])
            self._note((*place, tool.whom), f"This makes a cycle: {way}. A workflow cannot run itself.")
        given = step.written.arguments.get(tool.what, {})
        template = step.arguments.fields.get(tool.what) if isinstance(step.arguments, Fields) else None
        if isinstance(given, dict):
            self._fits(
                template or Fields({}), given, environment.launch_form(name), (*place, tool.what), name
            )

    def _check_resources(self) -> None:
        declared = [
            (slug, it.name, (it.key, it.row_schema))
            for slug, agent in self._environment.agents.items()
            for it in agent.resources
        ]
        for workflow in self._environment.workflows.values():
            shapes = {
                name: (it.key, model_of(it.fields).model_json_schema())
                for name, it in workflow.resources.items()
            }
            declared += [(workflow.name, *it) for it in shapes.items()]
        own = {name: shape for owner, name, shape in declared if owner == self._workflow.name}
        for owner, name, shape in declared:
            if own.get(name, shape) != shape:
                advice = "Leave it out here to use that one, or rename one."
                self._note(
                    ("resources", name), f"{owner!r} declares {name!r} differently. {advice}", at_key=True
                )
        known = {*self._workflow.resources, *(name for _, name, _ in declared)}
        for step, name in self._workflow.literal("resource.", "resource"):
            if name not in known:
                self._note(
                    (*step.place, "with", "resource"),
                    f"There is no resource {name!r}. {suggest(name, known)}",
                )

    def _check_test(self, test: Test) -> None:
        expect, place = test.expect, (*test.place, "expect")
        for name in test.mocks:
            self._check_named(name, (*test.place, "mocks", name), with_tool=True)
        for name in expect.arguments:
            self._check_named(name, (*place, "with", name), with_tool=True)
        for key, names in (("ran", expect.ran), ("skipped", expect.skipped), ("undone", expect.undone or [])):
            for number, name in enumerate(names):
                self._check_named(name, (*place, key, number), with_tool=False)
        for formula in test.assertions:
            for path in (it for it in formula.paths if it.names[0] == "calls" and len(it.names) > 1):
                self._check_named(path.names[1], formula.place, with_tool=True, near=path.text)

    def _check_named(self, dotted: str, place: Place, *, with_tool: bool, near: str = "") -> None:
        """Check that a dotted name is a step.

        `outer.inner` is a step of the workflow that the step `outer` runs.
        """
        workflow: Workflow | None = self._workflow
        step: Step | None = None
        for name in dotted.split("."):
            steps = {"undo": step.undo} if step and step.undo else workflow.by_id if workflow else {}
            if (step := steps.get(name)) is None:
                why = f"There is no step {dotted!r}. {suggest(name, steps)}"
                return self._note(place, why, at_key=True, near=near)
            called = step.written.arguments.get("workflow") if step.written.uses == "workflow.run" else None
            workflow = self._environment.workflows.get(str(called))
        if with_tool and step and step.children:
            self._note(place, f"{dotted!r} uses no tool itself. Name one of its steps.", at_key=True)


def _computed(template: Template, place: Place) -> Iterator[tuple[Place, Template]]:
    """Yield the parts of a value that only a run will know."""
    if isinstance(template, Fields | Items):
        parts = template.fields.items() if isinstance(template, Fields) else enumerate(template.items)
        for name, part in parts:
            yield from _computed(part, (*place, name))
    elif isinstance(template, Formula | Text | Secret):
        yield place, template


def _is_computed(given: Any, place: Place) -> bool:
    """Return whether an expression is on the way to `place`, or inside what is there."""
    for name in place:
        if isinstance(given, dict) and name in given:
            given = given[name]
    return OPENING in str(given)


def _inside(schema: Any, whole: Schema, place: Place) -> Schema | None:
    """Return the schema of a part of a value: empty if it is unknown, and None if it cannot exist."""
    if not isinstance(schema, dict):
        return {}
    if str(schema.get("$ref")).startswith("#/$defs/"):
        schema = whole.get("$defs", {}).get(schema["$ref"].removeprefix("#/$defs/"), {})
    if not place:
        return dict(schema)
    if len(options := [it for it in schema.get("anyOf", ()) if it != {"type": "null"}]) == 1:
        schema = options[0]
    if isinstance(place[0], int):
        return _inside(schema.get("items"), whole, place[1:])
    if place[0] in (properties := schema.get("properties", {})):
        return _inside(properties[place[0]], whole, place[1:])
    others, types = schema.get("additionalProperties"), types_of(schema)
    return None if others is False or (types and "object" not in types) else _inside(others, whole, place[1:])


def _suffices(actual: str, wanted: list[str]) -> bool:
    return actual in wanted or (
        {actual, *wanted} >= {"integer", "number"} and actual in ("integer", "number")
    )


def _last_name(place: Place) -> str:
    return next((name for name in reversed(place) if isinstance(name, str)), "with")

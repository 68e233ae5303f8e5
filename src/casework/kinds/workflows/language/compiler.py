"""Compile a workflow's text into a `Workflow`, with every fault that shows in the text alone."""

import contextlib
import keyword
from dataclasses import replace
from typing import Any

from casework.core.model import limits
from casework.core.model.fields import Schema
from casework.core.model.schema_forms import faults_in_fields, spelt_out
from casework.core.model.schemas import Place, in_words
from casework.core.model.text import label, suggest
from casework.kinds.workflows.language import format
from casework.kinds.workflows.language.formulas import Formula, Path
from casework.kinds.workflows.language.interpolation import Constant, Template, Text
from casework.kinds.workflows.language.parsing import Parser, Scope
from casework.kinds.workflows.language.triggers import TriggerCompiler
from casework.kinds.workflows.language.workflow import Cases, Step, Test, Workflow
from casework.kinds.workflows.language.yaml_text import Document, GivenUp
from casework.tools.tool import Options

_JOB, _CASE = ("id", "title", "started_at"), ("id", "title", "index", "answered_by")
_KINDS = ("uses", "steps", "parallel", "end")
_TAKEN = ("inputs", "item", "steps", "errors", "job", "case", "secrets", "true", "false", "null")
_NEEDS = {"as": "each", "concurrency": "each", "max_rounds": "while"}
_NEEDS |= dict.fromkeys(("with", "undo", *Options._fields), "uses")
_NOT_TOGETHER = (("each", "while"), ("on_error", "continue_on_error"), ("end", "output"))
_OF_A_RUN = ("status", "output", "error", "inputs", "steps", "calls")


def compile_workflow(text: str, file: str) -> Workflow:
    """Compile a workflow. This never raises, and whatever is wrong is in the result's `faults`."""
    workflow = Workflow(Document(text, file))
    if workflow.document.value is not None or not workflow.faults:
        with contextlib.suppress(GivenUp):
            _Compiler(workflow).compile()
    return workflow


class _Compiler(Parser):
    def __init__(self, workflow: Workflow) -> None:
        super().__init__(workflow.document)
        self._workflow = workflow

    def compile(self) -> None:
        workflow, file = self._workflow, self.part(format.File, self.document.value, ())
        workflow.name, workflow.description = file.name or "", file.description.strip()
        workflow.title = file.title or label(workflow.name)
        workflow.inputs = self._fields(file.inputs, ("inputs",))
        workflow.resources = {
            name: self._resource(it, ("resources", name)) for name, it in file.resources.items()
        }
        TriggerCompiler(self, workflow).compile(file.triggers, has_cases=file.cases is not None)
        scope = Scope({"inputs": file.inputs.keys(), "job": _JOB})
        if file.cases is not None:
            workflow.cases = self._cases(self.part(format.Cases, file.cases, ("cases",)), scope)
            scope = scope.with_variables("item")
        scope = Scope({**scope.variables, "case": _CASE, "steps": None, "errors": None})
        if file.steps is not None:
            workflow.steps, scope = self._steps(file.steps, ("steps",), scope, together=False)
        workflow.output = self.template(file.output, ("output",), scope)
        workflow.formulas, self.formulas = self.formulas, []
        self._tests(file.tests, Scope(dict.fromkeys(_OF_A_RUN), scope.steps))
        for formula, path in self.out_of_reach:
            self.note(formula.place, self._why_out_of_reach(formula, path), near=path.text)

    def _fields(self, fields: dict[str, Any], place: Place) -> dict[str, Schema]:
        faults = list(faults_in_fields(fields))
        for at, why in faults:
            self.note((*place, *at), why, at_key=why.startswith("There is no key"))
        if any(not at for at, _ in faults):
            raise GivenUp
        faulty = {at[0] for at, _ in faults}
        return {
            name: {"default": None} if name in faulty else spelt_out(schema)
            for name, schema in fields.items()
        }

    def _resource(self, value: Any, place: Place) -> format.Resource:
        resource = self.part(format.Resource, value, place)
        resource.fields = self._fields(resource.fields or {}, (*place, "fields"))
        if resource.key and resource.key not in resource.fields:
            self.note(
                (*place, "key"),
                f"There is no field {resource.key!r}. {suggest(resource.key, resource.fields)}",
            )
        return resource

    def _cases(self, cases: format.Cases, scope: Scope) -> Cases:
        each, scope = self._list(cases.each or [], ("cases", "each"), scope), scope.with_variables("item")
        title = None if cases.title is None else self.template(cases.title, ("cases", "title"), scope)
        return Cases(
            each, title, self.template(cases.metadata, ("cases", "metadata"), scope), cases.concurrency
        )

    def _list(self, value: list[Any] | str, place: Place, scope: Scope) -> Template:
        faults, each = len(self.document.faults), self.template(value, place, scope)
        kind = each.json_type if isinstance(each, Formula) else None
        if (
            isinstance(value, str)
            and isinstance(each, Constant | Text)
            and faults == len(self.document.faults)
        ):
            self.note(
                place, "`each` is a list, or one expression that gives one, such as ${{ inputs.orders }}."
            )
        elif kind not in (None, "array"):
            self.note(place, f"`each` must give a list, and this gives {in_words([str(kind)])}.")
        return each

    def _steps(
        self, values: list[Any], place: Place, scope: Scope, *, together: bool
    ) -> tuple[list[Step], Scope]:
        """Compile a list of steps, and return them with what expressions can read after them."""
        if not values:
            self.note(place, "This needs at least one step.")
        if sum(map(place.count, ("steps", "parallel", "on_error"))) > limits.BLOCK_NESTING:
            self.note(place, f"Steps nest at most {limits.BLOCK_NESTING} deep. Use a sub-workflow.")
            return [], scope
        steps, after = [], scope
        for number, value in enumerate(values):
            if len(self._workflow.by_id) >= limits.WORKFLOW_STEPS or number >= limits.WORKFLOW_STEPS:
                why = f"A workflow has at most {limits.WORKFLOW_STEPS:,} steps. Use a loop or a sub-workflow."
                self.note((*place, number), why)
                break
            step, done = self._step(value, (*place, number), scope if together else after)
            steps.append(step)
            after = after.after(done)
        return steps, after

    def _step(self, value: Any, place: Place, scope: Scope) -> tuple[Step, frozenset[str]]:
        """Compile a step, and return it with the ids of the steps whose results can be read after it."""
        written = self.part(format.Step, value, place)
        step = Step(
            written.id or "", place, written, Options(*(getattr(written, it) for it in Options._fields))
        )
        if step.id and (first := self._workflow.by_id.setdefault(step.id, step)) is not step:
            line = self.document.position(first.place)[0] + 1
            self.note((*place, "id"), f"The id {step.id!r} is already in line {line}. Rename one.")
        if isinstance(value, dict):
            self._check_keys(value, place)
        if written.condition is False:
            step.condition = Constant(False)
        elif isinstance(written.condition, str):
            step.condition = self.condition(written.condition, (*place, "if"), scope)
        inner = scope
        if written.each is not None:
            step.each = self._list(written.each, (*place, "each"), scope)
            if written.variable in _TAKEN or keyword.iskeyword(written.variable):
                self.note((*place, "as"), f"The name {written.variable!r} is taken. Choose another.")
            else:
                inner = scope.with_variables(written.variable, f"{written.variable}_index")
        if written.loop_condition is not None:
            inner = scope.with_variables("previous", "round_index")
            step.loop_condition = self.condition(written.loop_condition, (*place, "while"), inner)
        inner = self._body(step, inner)
        after = (scope if step.is_loop else inner).after([step.id])
        if written.on_error is not None:
            step.on_error, after = self._steps(written.on_error, (*place, "on_error"), after, together=False)
        return step, after.steps

    def _body(self, step: Step, scope: Scope) -> Scope:
        written, place = step.written, step.place
        step.title = self.template(written.title or label(step.id), (*place, "title"), scope)
        self._arguments(step, scope)
        if written.lock is not None:
            step.lock = self.template(written.lock, (*place, "lock"), scope)
        if written.undo is not None:
            step.undo = self._undo(step, scope.with_variables("result"))
        if written.end is not None:
            self._end(step, self.part(format.End, written.end, (*place, "end")), scope)
        for kind, values in (("steps", written.steps), ("parallel", written.parallel)):
            if values is not None:
                step.children, scope = self._steps(values, (*place, kind), scope, together=kind == "parallel")
        if "output" in written.model_fields_set:
            step.output = self.template(written.output, (*place, "output"), scope)
        return scope

    def _arguments(self, step: Step, scope: Scope) -> None:
        place, secrets = (*step.place, "with"), set[str]()
        step.arguments = self.template(step.written.arguments, place, replace(scope, secrets=secrets))
        step.has_secrets = bool(secrets)
        self._workflow.secrets |= secrets

    def _undo(self, step: Step, scope: Scope) -> Step:
        """Compile a step's undo as a step of its own, whose id is that of the step and then `.undo`."""
        undo = self.part(format.Undo, step.written.undo, place := (*step.place, "undo"))
        written = format.Step.model_construct(id=f"{step.id}.undo", uses=undo.uses, arguments=undo.arguments)
        self._arguments(compiled := Step(written.id, place, written, Options()), scope)
        return compiled

    def _end(self, step: Step, end: format.End, scope: Scope) -> None:
        place = *step.place, "end"
        if end.error is not None and end.output is not None:
            self.note(place, "`end` has either an `output` or an `error`.")
        step.output = self.template(end.output, (*place, "output"), scope)
        step.error = None if end.error is None else self.template(end.error, (*place, "error"), scope)

    def _check_keys(self, value: dict[str, Any], place: Place) -> None:
        if sum(value.get(kind) is not None for kind in _KINDS) != 1:
            return self.note(place, "A step has exactly one of `uses`, `steps`, `parallel` and `end`.")
        for first, second in (pair for pair in _NOT_TOGETHER if set(pair) <= value.keys()):
            self.note((*place, second), f"`{second}` does not go with `{first}`. Remove one.", at_key=True)
        for key in (key for key, needed in _NEEDS.items() if key in value and needed not in value):
            self.note((*place, key), f"`{key}` goes only with `{_NEEDS[key]}`.", at_key=True)
        if "output" in value and "uses" in value:
            self.note((*place, "output"), "`output` goes only with `steps` or `parallel`.", at_key=True)

    def _why_out_of_reach(self, formula: Formula, path: Path) -> str:
        (root, name), by_id = path.names[:2], self._workflow.by_id
        if whole := next((it for it in by_id if "-" in it and f"{root}.{it}" in formula.source), None):
            return f"CEL reads the dash as a minus. Write {root}['{whole}'], or use _ in the id."
        if (step := by_id.get(name)) is None:
            return f"There is no step {name!r}. {suggest(name, by_id)}"
        for outer in by_id.values():
            if (
                outer.is_loop
                and outer is not step
                and _holds(outer, step.place)
                and not _holds(outer, formula.place)
            ):
                return f"{name!r} is inside the loop {outer.id!r}. Read its results as steps.{outer.id}."
            if (
                outer.written.parallel
                and sum(_holds(it, step.place) != _holds(it, formula.place) for it in outer.children) == 2
            ):
                return (
                    f"{name!r} runs at the same time as this, in {outer.id!r}. Read it in a step after that."
                )
        return f"{name!r} has no result yet when this is worked out. Put that step before this one."

    def _tests(self, values: list[Any], scope: Scope) -> None:
        names = set()
        for number, value in enumerate(values):
            place = "tests", number
            written = self.part(format.Test, value, place)
            if written.name and written.name in names:
                self.note((*place, "name"), "Another test has this name. Rename one.")
            names.add(written.name)
            if written.items is not None and self._workflow.cases is None:
                self.note((*place, "items"), "`items` is for a workflow with `cases`.", at_key=True)
            mocks = {name: self._mocks(it, (*place, "mocks", name)) for name, it in written.mocks.items()}
            expect, assertions = format.Expect(), list[Formula]()
            if written.expect is not None:
                expect, assertions = self._expect(written.expect, (*place, "expect"), scope)
            self._workflow.tests.append(Test(place, written, mocks, expect, assertions))

    def _expect(self, value: Any, place: Place, scope: Scope) -> tuple[format.Expect, list[Formula]]:
        expect = self.part(format.Expect, value, place)
        if isinstance(value, dict) and "output" not in value and not any(value.values()):
            self.note(place, "A test must expect something, such as `status: completed`.", at_key=True)
        sources = [expect.assertions] if isinstance(expect.assertions, str) else expect.assertions
        made = (
            self.condition(source, (*place, "assert", number), scope) for number, source in enumerate(sources)
        )
        return expect, [formula for formula in made if formula]

    def _mocks(self, value: Any, place: Place) -> format.Mock | list[format.Mock]:
        if isinstance(value, list):
            return [self._mock(it, (*place, number)) for number, it in enumerate(value)]
        return self._mock(value, place)

    def _mock(self, value: Any, place: Place) -> format.Mock:
        if not isinstance(value, dict) or ("result" in value) == (value.get("error") is not None):
            self.note(place, "A mock is either {result: ...} or {error: ...}, or a list of those.")
            return format.Mock()
        return self.part(format.Mock, value, place)


def _holds(step: Step, place: Place) -> bool:
    return place[: len(step.place)] == step.place

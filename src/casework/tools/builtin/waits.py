"""The tools that wait: for a person, for a time and for an event."""

from typing import Annotated, Any, Self

from pydantic import AwareDatetime, Field, model_validator

from casework.core.model import limits
from casework.core.model.clock import SECOND, to_micros
from casework.core.model.durations import Seconds
from casework.core.model.errors import Invalid
from casework.core.model.fields import Schema
from casework.core.model.records import Name
from casework.core.model.schema_forms import model_of, values_of
from casework.core.model.schemas import checker_for
from casework.core.runtime.api.inputs import File
from casework.tools.tool import Arguments, BuiltIn, Fields, ToolUse, Values, having

Length = Annotated[float, Field(ge=0)]

People = str | list[str | None] | None

_APPROVAL: Values = {"approved": {"type": "boolean"}}
_OUTCOME: Values = _APPROVAL | {
    "by": {"type": "array", "items": {"type": "string"}, "default": []},
    "note": {"type": "string", "default": ""},
}


def filled_in(fields: dict[str, Schema], mocked: Any) -> Values:
    """Complete the mock of a form. It may leave fields out, but those that it gives must be right."""
    defaults = {name: schema["default"] for name, schema in fields.items() if "default" in schema}
    given = (
        {k: v for k, v in mocked.items() if v != defaults.get(k, ...)} if isinstance(mocked, dict) else mocked
    )
    if faults := checker_for(having(fields)).faults(given):
        raise Invalid.at("Its result does not fit the step's fields", faults)
    return defaults | dict(given)


class _Question(Arguments):
    show: Any = None
    """What the person sees beside the form."""
    document: str | File | None = None
    """A file, or the id of an output, to show. A field with `format: document` lets the person edit it."""
    assignee: str | None = None
    """A person's email address."""
    due: Seconds | None = None
    """When the inbox calls the question late."""
    by: People = None
    """Only these may answer: email addresses or names of groups."""
    exclude: People = None
    """These may not answer, such as case.answered_by.ID."""
    remind: Seconds | None = None
    """The time between reminders."""
    escalate_after: Seconds | None = None
    """After this time, those in `escalate_to` are told and may answer too."""
    escalate_to: People = None


class _Ask(_Question):
    fields: Fields = _APPROVAL
    """The form: a JSON Schema for each field, which is required unless it has a default."""
    initial: Values | None = None
    """The form begins with these values."""
    outside: str | None = None
    """The address of somebody without an account, who is sent a link to this question."""
    default: Values | None = None
    """The answer after the step's `timeout`. Without one, the step then fails."""


class Ask(BuiltIn):
    """Ask a person in the inbox, and give what they fill in. The step's title is the question."""

    name, takes, options = "human.ask", _Ask, ("timeout",)

    def result(self, given: Values) -> Schema:
        return having(given.get("fields", _APPROVAL))

    async def perform(self, use: ToolUse) -> Values:
        given = dict(self.accept(use.arguments))
        form = model_of(given.pop("fields"))
        return values_of(
            await use.case.ask(use.title, form, **given, timeout=use.options.timeout, key=use.key)
        )

    def as_real(self, accepted: _Ask, mocked: Any) -> Values:
        return filled_in(accepted.fields, mocked)


class _Approve(_Question):
    approvals: Annotated[int, Field(ge=1, le=limits.APPROVALS)] = 1
    """This many different people must approve."""


class Approve(BuiltIn):
    """Wait until enough different people have approved, or one has refused. `by` in the result lists them."""

    name, takes, options = "human.approve", _Approve, ("timeout",)

    def result(self, given: Values) -> Schema:
        return having(_OUTCOME)

    async def perform(self, use: ToolUse) -> Values:
        given = dict(self.accept(use.arguments))
        return (
            await use.case.approve(use.title, **given, timeout=use.options.timeout, key=use.key)
        ).model_dump()

    def as_real(self, accepted: _Approve, mocked: Any) -> Values:
        return filled_in(_OUTCOME, mocked)


class _Sleep(Arguments):
    seconds: Length = 0
    minutes: Length = 0
    hours: Length = 0
    days: Length = 0
    until: AwareDatetime | None = None
    """A moment with its time zone, such as 2031-03-01T09:00:00Z."""

    @property
    def length(self) -> float:
        return self.seconds + 60 * (self.minutes + 60 * (self.hours + 24 * self.days))

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.until is None) == (self.model_fields_set <= {"until"}):
            raise ValueError("Give either a length in seconds, minutes, hours or days, or `until`")
        if self.length > limits.WAIT_DAYS * 86_400:
            raise ValueError(f"A wait is at most {limits.WAIT_DAYS:,} days")
        return self


class Sleep(BuiltIn):
    """Wait for a length of time or until a moment, holding nothing. A test does not wait."""

    name, takes, outside = "time.sleep", _Sleep, False

    def result(self, given: Values) -> Schema:
        return {"type": "null"}

    async def perform(self, use: ToolUse) -> None:
        it: _Sleep = self.accept(use.arguments)
        seconds = it.length if it.until is None else (to_micros(it.until) - use.run.now()) / SECOND
        await use.case.sleep(use.title, seconds, key=use.key)

    async def simulate(self, accepted: _Sleep) -> None:
        return None


class _Event(Arguments):
    event: Name
    """The name under which it is sent to the case or to its job."""
    fields: Fields | None = None
    """What its data must have. Without these, it is any JSON value."""
    default: Any = None
    """The data after the step's `timeout`. Without one, the step then fails."""


class WaitForEvent(BuiltIn):
    """Wait for an event from another system, and give its data."""

    name, takes, options = "event.wait", _Event, ("timeout",)

    def result(self, given: Values) -> Schema:
        return having(given.get("fields"))

    async def perform(self, use: ToolUse) -> Any:
        it: _Event = self.accept(use.arguments)
        how: Values = {"timeout": use.options.timeout, "default": it.default, "key": use.key}
        if it.fields is None:
            return await use.case.wait_for(use.title, it.event, **how)
        return values_of(await use.case.wait_for(use.title, it.event, model_of(it.fields), **how))

    def as_real(self, accepted: _Event, mocked: Any) -> Any:
        return mocked if accepted.fields is None else filled_in(accepted.fields, mocked)

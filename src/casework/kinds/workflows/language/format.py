"""The keys of a workflow file. The compiler checks by these, and the JSON Schema comes from them."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, SkipValidation

from casework.core.model import limits
from casework.core.model.durations import Seconds
from casework.core.model.records import Line
from casework.core.runtime.project.triggers import Signature

WORKFLOW_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"

Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$")]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
Concurrency = Annotated[int, Field(ge=1, le=limits.CONCURRENCY)]
Mapping = dict[str, Any]
_FEW = Field(max_length=limits.WORKFLOW_PARTS)


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class Undo(Part):
    uses: str
    """A tool of the catalog that does not wait."""
    arguments: Mapping = Field(default={}, alias="with")
    """The tool's arguments. They can read `result`, the result of the step that is undone."""


class End(Part):
    output: Any = None
    """The case completes with this."""
    error: str | None = None
    """The case fails with this message, and its steps are undone."""


class Step(Part):
    """Has one of `uses`, `steps`, `parallel` and `end`."""

    id: Name
    """Later steps read its result as steps.ID."""
    title: str | None = None
    """What operators see. By default, the id."""
    condition: bool | str = Field(default=True, alias="if")
    """The step is skipped if this is false."""
    uses: str | None = None
    """A tool of the catalog."""
    arguments: Mapping = Field(default={}, alias="with")
    """The tool's arguments."""
    steps: list[SkipValidation["Step"]] | None = None
    """Steps that run one after another."""
    parallel: list[SkipValidation["Step"]] | None = None
    """Steps that run at the same time."""
    end: SkipValidation[End | None] = None
    """Ends the case here. No later step runs."""
    loop_condition: str | None = Field(default=None, alias="while")
    """The step runs again for as long as this is true. It reads `previous`, the last round's result."""
    max_rounds: Annotated[int, Field(ge=1, le=limits.WHILE_ROUNDS)] = 100
    """The step fails if `while` is still true after this many rounds."""
    lock: str | None = None
    """One case of the mission at a time runs a step with this key."""
    each: list[Any] | str | None = None
    """A list. The step runs once for each item, and its result is the list of results."""
    variable: Variable = Field(default="it", alias="as")
    """What the item is called. Its position, from 0, has this name with _index after it."""
    concurrency: Concurrency = 1
    """How many items of `each` run at once."""
    output: Any = None
    """The result of `steps` or `parallel`. By default, the results of its steps by their ids."""
    continue_on_error: bool = False
    """If it fails, its result is null, errors.ID is the message, and the case goes on."""
    on_error: list[SkipValidation["Step"]] | None = None
    """If it fails, these steps run with the message in errors.ID, and the case goes on."""
    undo: SkipValidation[Undo | None] = None
    """What reverses it, if the case later fails or is stopped."""
    retries: Annotated[int, Field(ge=0, le=limits.RETRIES)] | None = None
    """How many more attempts follow a failure."""
    timeout: Seconds | None = None
    """For each attempt, or for a wait."""
    effect: Line | None = None
    """What it does to the outside world, for rules to read."""
    once: bool | None = None
    """If it is cut off, a person is asked whether it happened, and it does not just run again."""
    estimate: Annotated[Decimal, Field(ge=0, le=limits.STEP_DOLLARS, strict=False)] | None = None
    """The most dollars that an attempt costs. Budgets reserve it."""


class Cases(Part):
    each: list[Any] | str
    """A list. Each of its items is a case, which reads it as `item`."""
    title: str | None = None
    metadata: Mapping = {}
    """Labels for operators and rules."""
    concurrency: Concurrency = 100


class Webhook(Part):
    secret: Variable
    """The name of the secret with which the sender signs."""
    signature: Signature = "standard"
    """How it signs: as Standard Webhooks describes, as GitHub or Stripe do, or with the secret as a token."""


class Trigger(Part):
    """Has one of `cron`, `webhook` and `mailbox`. Any workflow can also be started by hand."""

    cron: Line | None = None
    timezone: Line = "UTC"
    webhook: Webhook | None = None
    mailbox: Annotated[str, Field(pattern=WORKFLOW_NAME)] | None = None
    """A mailbox of casework.toml. Each of its messages is a case."""
    inputs: Mapping | None = None
    """These can read a webhook's `body` or a mailbox's `mail`. Without them, those give the inputs."""
    mission: Line | None = None
    """The name of the mission for its jobs, which is made if there is none."""


class Resource(Part):
    key: str
    """The field that tells one row from another."""
    fields: Mapping
    title: Line | None = None


class Mock(Part):
    """Has one of `result` and `error`."""

    result: Any = None
    error: str | None = None
    by: str | None = None
    """For `human.ask`, the address of whoever answers."""


class Expect(Part):
    status: Literal["completed", "failed"] | None = None
    output: Any = None
    """The run's whole output: with `cases`, a list."""
    ran: list[str] = []
    skipped: list[str] = []
    """Steps that did not run, in any case."""
    undone: list[str] | None = None
    """All the steps that were undone, in the order of their undoing."""
    error: Annotated[str, Field(min_length=1)] | None = None
    """Words in the error of the run, or of one of its cases."""
    arguments: dict[str, Mapping | list[Mapping]] = Field(default={}, alias="with")
    """By step: some of the arguments of every call, or a list with those of each call."""
    assertions: list[str] | str = Field(default=[], alias="assert")
    """Expressions that must be true. They read status, output, error, inputs, steps and calls."""


class Test(Part):
    name: Line
    inputs: Mapping = {}
    items: list[Any] | None = None
    """In place of what cases.each would give."""
    started_at: Annotated[AwareDatetime, Field(strict=False)] | None = None
    """What job.started_at is."""
    mocks: dict[str, SkipValidation[Mock | list[Mock]]] = {}
    """By step. A list is for successive calls, retries included."""
    expect: SkipValidation[Expect]


class File(Part):
    """A Casework workflow."""

    name: Annotated[str, Field(pattern=WORKFLOW_NAME)]
    """Its slug as an agent."""
    title: Line | None = None
    description: str = ""
    inputs: Mapping = {}
    """The launch form: a JSON Schema for each field, which is required unless it has a default."""
    resources: Annotated[dict[Name, SkipValidation[Resource]], _FEW] = {}
    """Rows that the jobs of a mission share."""
    triggers: Annotated[list[SkipValidation[Trigger | Literal["manual"]]], _FEW] = []
    cases: SkipValidation[Cases | None] = None
    """Without this, a run is one case."""
    steps: list[SkipValidation[Step]]
    output: Any = None
    """Of each case. A run with `cases` gives the list."""
    tests: Annotated[list[SkipValidation[Test]], Field(max_length=limits.WORKFLOW_TESTS)] = []

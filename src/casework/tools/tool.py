"""Define the interface of a tool in the catalog."""

import inspect
from abc import ABC, abstractmethod
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Protocol

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from casework.core.model.errors import Invalid
from casework.core.model.fields import Schema
from casework.core.model.money import Amount
from casework.core.model.schema_forms import check_fields, spelt_out

if TYPE_CHECKING:
    from casework.core.runtime.api.case import Case
    from casework.core.runtime.execution.passes import Pass
    from casework.core.runtime.execution.tool_calls import CallableTool


Values = dict[str, Any]
Fields = Annotated[dict[str, Schema], AfterValidator(check_fields)]
"""A form is given as the JSON Schema of each field, by its name."""


class Options(NamedTuple):
    """The options of a tool's step, as for `case.step`. An option that is None is not set."""

    effect: str | None = None
    retries: int | None = None
    timeout: float | None = None
    once: bool | None = None
    estimate: Amount | None = None

    def over(self, defaults: "Options") -> "Options":
        chosen: list[Any] = [other if own is None else own for own, other in zip(self, defaults, strict=True)]
        return Options(*chosen)


class ToolUse(Protocol):
    """One use of a tool in a case, as the tool sees it."""

    run: "Pass"
    title: str
    key: str
    arguments: Values
    options: Options

    @property
    def case(self) -> "Case": ...

    async def step(self, tool: "FunctionTool") -> Any:
        """Call the tool as a recorded step, and return its result."""

    def offer(self, name: str) -> "CallableTool":
        """Return another tool of the catalog in the form in which a model can call it."""


class CatalogTool(ABC):
    name: str
    defaults = Options()
    options: tuple[str, ...] = ()
    """A step may set these options."""
    outside = True
    """If this is set the tool reaches beyond the workflow, so a test must mock it."""
    takes_secrets = False
    literal: tuple[str, ...] = ()
    """These are the arguments that data must not choose."""

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    @abstractmethod
    def arguments(self) -> Schema: ...

    def result(self, given: Values) -> Schema:
        """Return the schema of the result for arguments as a workflow writes them, as far as that can be
        known.
        """
        return {}

    @abstractmethod
    def accept(self, values: Values) -> Any:
        """Return the arguments as the tool's other methods take them, or raise `Invalid`."""

    @abstractmethod
    async def perform(self, use: ToolUse) -> Any:
        """Do it as one or more steps of a case, and give a JSON value."""

    async def simulate(self, accepted: Any) -> Any:
        """Do it in a test. Only for a tool that does not reach outside."""
        raise NotImplementedError

    def as_real(self, accepted: Any, mocked: Any) -> Any:
        """Return what a real run would have made of a mock's result."""
        return mocked


class FunctionTool(CatalogTool):
    """A tool that is a single step and never waits. A model can be given these."""

    options = Options._fields
    not_for_models: tuple[str, ...] = ()
    """A model is not told of these arguments, and may not give them."""

    @abstractmethod
    async def call(self, run: "Pass", accepted: Any) -> Any:
        """Make one attempt, inside the tool's step."""

    async def perform(self, use: ToolUse) -> Any:
        return await use.step(self)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)


class BuiltIn(CatalogTool):
    """A tool that ships with Casework.

    Its docstring describes it, and the model in `takes` describes its arguments.
    """

    takes: type[Arguments]

    @property
    def description(self) -> str:
        return inspect.getdoc(self) or ""

    @property
    def arguments(self) -> Schema:
        return _schema_of(self.takes)

    def accept(self, values: Values) -> Any:
        try:
            return self.takes.model_validate(values)
        except ValidationError as error:
            raise Invalid.from_pydantic(f"The input of {self.name} is not valid", error.errors()) from None


@cache
def _schema_of(takes: type[Arguments]) -> Schema:
    return takes.model_json_schema()


def having(fields: Any) -> Schema:
    """Return the schema of a result with exactly these fields.

    They are unknown if an expression gives them.
    """
    if not isinstance(fields, dict):
        return {}
    properties: Values = {name: spelt_out(it) if isinstance(it, dict) else {} for name, it in fields.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}

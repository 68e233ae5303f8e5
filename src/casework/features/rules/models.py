"""Rules, as people write them and as they are kept."""

from operator import not_
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from casework.core.model import limits
from casework.core.model.records import Decision, Name, Phase, Record

STRICTNESS: tuple[Decision, ...] = ("allow", "pause", "stop")
_People = Annotated[
    list[Annotated[Name, StringConstraints(to_lower=True)]],
    Field(max_length=limits.NAMES_PER_QUESTION, exclude_if=not_, description="Addresses or names of groups."),
]


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    when: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.EXPRESSION_CHARS)
    ] = Field(description="A condition in CEL.")
    decision: Decision
    phase: Phase = "before"
    approvals: Annotated[int, Field(ge=1, le=limits.APPROVALS, exclude_if=lambda it: it == 1)] = 1
    by: _People = []
    exclude: _People = []
    exclude_starter: bool = Field(
        default=False, exclude_if=not_, description="Whoever started the job may not approve."
    )
    version: int = Field(default=0, description="The revision that last changed it. Ignored when sent.")

    @model_validator(mode="after")
    def _terms_go_with_a_pause(self) -> Self:
        if self.decision != "pause" and (
            self.approvals > 1 or self.by or self.exclude or self.exclude_starter
        ):
            raise ValueError("only a rule that asks a person can say who approves")
        return self


class Rules(BaseModel):
    model_config = ConfigDict(extra="forbid")

    rules: Annotated[list[Rule], Field(max_length=limits.RULES)]
    revision: int | None = Field(
        default=None, description="When sent, refuse if the rules have changed since."
    )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [rule.name for rule in self.rules]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two rules are called {twice!r}, and each needs a name of its own")
        return self


class Match(NamedTuple):
    """A rule that applies to a step."""

    scope: str
    rule: Rule
    error: str | None
    """This says why it could not be evaluated, which counts as a pause."""

    @property
    def decision(self) -> Decision:
        return "pause" if self.error else self.rule.decision


class Example(Record):
    step_id: str
    case_id: str
    title: str
    case_title: str
    arguments: dict[str, object]
    decision: Decision
    rule: str
    error: str | None


class Backtest(Record):
    checked: int = 0
    allow: int = 0
    pause: int = 0
    stop: int = 0
    errors: int = Field(default=0, description="Of the pauses, those because a rule could not be evaluated.")
    complete: bool = Field(default=True, description="False if older steps were left out.")
    examples: list[Example] = Field(default_factory=list)


class Ruling(NamedTuple):
    """What the rules decide about a step."""

    phase: str
    decision: str
    matches: list[Match]
    """These are the rules that decide it."""
    show: str | None = None
    """For a pause, this is what the person is shown."""
    covers: str | None = None
    """For a pause, this is a digest of all that the person approves."""

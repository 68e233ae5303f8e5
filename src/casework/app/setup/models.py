"""The file that `casework export` writes. It names everything by name, and has no id and no secret."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from casework.core.model import limits
from casework.core.model.records import Email, Line, Name, Record
from casework.core.model.text import SLUG
from casework.features.autonomy.models import AutonomyPolicy
from casework.features.budgets.models import Allowance
from casework.features.groups.models import GROUP_NAME
from casework.features.rules.models import Rule
from casework.kinds.chat.models import ChatSettings

Slug = Annotated[str, StringConstraints(pattern=f"^{SLUG}$")]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ScheduleSetup(_Part):
    title: Line
    agent: Line
    cron: Line
    timezone: Line = "UTC"
    input: Any = {}
    enabled: bool = True


class MissionSetup(_Part):
    """What is left out stays as it is. A list that is given replaces the one that is there."""

    metadata: dict[str, Any] = {}
    agents: list[Line] | None = None
    budget: Allowance | None = None
    rules: list[Rule] = []
    schedules: list[ScheduleSetup] = []
    autonomy: list[AutonomyPolicy] = []


class Needs(_Part):
    """The names of the secrets and connections that the exporting workspace had."""

    secrets: list[Line] = Field(default=[], description="Each is AGENT/SETTING, or workspace/SETTING.")
    connections: list[Line] = []


class Setup(_Part):
    """What is left out stays as it is, and nothing that has a name of its own is ever deleted."""

    format: Literal[1] = 1
    budget: Allowance | None = None
    agent_budgets: dict[Line, Allowance | None] = {}
    rules: list[Rule] = []
    groups: dict[
        Annotated[str, StringConstraints(pattern=GROUP_NAME)],
        Annotated[list[Email], Field(max_length=limits.GROUP_MEMBERS)],
    ] = {}
    missions: dict[Name, MissionSetup] = {}
    chat_agents: dict[Slug, ChatSettings] = {}
    workflows: dict[Slug, str] = Field(
        default={}, description="The text of each one that was made in the console."
    )
    needs: Needs = Needs()


class Application(_Part):
    setup: Setup
    dry_run: bool = False
    seen: str | None = Field(default=None, description="The `state` of a dry run. Refuse if it has changed.")


class SetupDifference(Record):
    name: str
    change: Literal["add", "change", "remove"]
    diff: str


class Applied(Record):
    dry_run: bool
    differences: list[SetupDifference]
    only_here: list[str] = Field(
        description="What the workspace has and the file does not. It is left alone."
    )
    missing_secrets: list[str]
    state: str

"""The parts of the Supervaizer v2 contract that we read: what an agent declares, and what it answers."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError

from casework.core.model import limits
from casework.core.model.text import clean
from casework.kinds.controllers.contract_fields import Caption, ContractModel, FieldSpecs, Prose, TheirId

START, PREVIEW, STOP, SYNC, CONFIGURE = (
    "job.start",
    "job.start.preview",
    "job.stop",
    "job.sync",
    "job.configure",
)
SUBMIT, AWAITING = "step.awaiting.submit", "case.step.awaiting"
CONFIGURATOR, JOB_ANALYTICS = "job.configurator", "job.analytics"
GET_ARTIFACT, RESUME = "artifact.get", "rule.checkpoint.resume"

Few = Field(max_length=limits.FORM_FIELDS)


class Labelled(ContractModel):
    id: TheirId
    label: Caption = ""
    description: Prose = ""


class DeclaredAction(Labelled):
    mutating: bool = True
    kind: Caption = "command"
    """An action of the kind `help` proposes a value for the launch form's `target_field`."""
    target_field: TheirId | None = None
    dry_run: bool = False


class ArtifactType(ContractModel):
    type: Caption
    label: Caption = ""


class Checkpoints(ContractModel):
    secret_refs: list[str] = []


class Capabilities(ContractModel):
    surfaces: Annotated[list[TheirId], Few] = []
    surface_definitions: list[Labelled] = []
    actions: Annotated[
        list[
            Annotated[DeclaredAction, BeforeValidator(lambda it: {"id": it} if isinstance(it, str) else it)]
        ],
        Few,
    ] = []
    case_lanes: Annotated[list[Labelled], Few] = []
    artifact_types: Annotated[list[ArtifactType], Few] = []
    rule_checkpoints: Checkpoints | None = None


class Submit(ContractModel):
    action: Caption = ""
    label: Caption = ""


class CostEstimate(ContractModel):
    unit: Caption = ""
    min: float | None = None
    max: float | None = None
    basis: Caption = ""


class SetupStep(ContractModel):
    fields: FieldSpecs = []


class SetupPlan(ContractModel):
    steps: Annotated[list[SetupStep], Few] = []
    cost_estimate: CostEstimate | None = None

    @classmethod
    def within(cls, written: dict[str, Any] | None) -> "SetupPlan":
        """Read a setup plan.

        A plan may be any object, and one of another shape has no steps and no estimate.
        """
        try:
            return cls.model_validate(written or {})
        except ValidationError:
            return cls()


class Setup(ContractModel):
    plan: dict[str, Any] | None = None
    preview_action: TheirId = PREVIEW
    start_action: TheirId = START
    submit_action: TheirId = SUBMIT


class JobPolicy(ContractModel):
    sync: Submit | None = None
    setup: Setup | None = None


class Display(ContractModel):
    columns: Annotated[list[Caption], Few] = []


class MountedView(ContractModel):
    view: str
    surface: TheirId


class Dataset(Labelled):
    auto_surface: bool = False
    display: Display | None = None


class DeclaredResource(Dataset):
    operations: list[str] = []
    fields: FieldSpecs = []
    mounted_views: list[MountedView] = []


class WidgetData(ContractModel):
    dataset_id: TheirId | None = Field(default=None, alias="datasetId")
    action: TheirId | None = None
    input: dict[str, Any] = {}
    values: list[dict[str, Any]] | dict[str, Any] | None = None


class Visualization(ContractModel):
    type: str = "table"
    spec: dict[str, Any] | None = None


class Widget(ContractModel):
    title: Caption = ""
    data: WidgetData | None = None
    visualization: Visualization = Visualization()


Widgets = Annotated[list[Widget], Field(max_length=limits.WIDGETS)]


class Dashboard(Labelled):
    surface: TheirId = "mission.analytics"
    widgets: Widgets = []


class ExistingBinding(ContractModel):
    action: TheirId = "workspace_binding.options"
    value_field: str = "agent_workspace_ref"
    label_field: str = "display_name"


class NewBinding(ContractModel):
    surface: TheirId = "workspace_binding.create"
    action: TheirId = "workspace_binding.create"
    fields: FieldSpecs = []


class Binding(ContractModel):
    required: bool = False
    existing: ExistingBinding | None = None
    create: NewBinding | None = None
    reference_label: Caption = "Workspace reference"
    reference_help: Prose = ""


class Sku(ContractModel):
    sku: TheirId


class Endpoint(ContractModel):
    controller_url: Caption = "/a2a"


class Parameter(ContractModel):
    name: TheirId
    description: Prose = ""
    is_secret: bool = False
    is_required: bool = False


class Card(ContractModel):
    """One agent: its `supervaizer.v2`, with a few fields from around that."""

    slug: TheirId
    name: Caption = ""
    description: Prose = ""
    parameters_setup: Annotated[list[Parameter], Few] = []
    gone: bool = False
    """If this is set the agent takes no job, since its controller no longer has it or has no v2 registration
    for it.
    """
    a2a: Endpoint = Endpoint()
    capabilities: Capabilities = Capabilities()
    job_policy: JobPolicy = JobPolicy()
    resources: Annotated[list[DeclaredResource], Few] = []
    datasets: Annotated[list[Dataset], Few] = []
    dashboards: Annotated[list[Dashboard], Few] = []
    workspace_binding: Binding | None = None
    billing_catalog: Annotated[list[Sku], Few] | None = None

    @cached_property
    def actions(self) -> dict[str, DeclaredAction]:
        return {it.id: it for it in self.capabilities.actions}

    @property
    def setup(self) -> Setup:
        return self.job_policy.setup or Setup()

    @property
    def sync_action(self) -> str | None:
        if self.job_policy.sync is not None:
            return self.job_policy.sync.action or SYNC
        return SYNC if SYNC in self.actions else None


class Effect(ContractModel, extra="allow"):
    type: Caption = ""
    job_id: str | None = None
    status: Caption = ""
    message: Prose = ""
    item: dict[str, Any] | None = None
    items: list[dict[str, Any]] | None = None
    rows: list[dict[str, Any]] | None = None
    errors: list[Any] | None = None
    gaps: list[dict[str, Any]] | None = None
    summary: dict[str, Any] | None = None
    count: Any = None
    data: dict[str, Any] | None = None


class Suggestion(ContractModel):
    message: Prose = ""
    severity: Caption = "info"


class Draft(ContractModel):
    field: TheirId
    value: Any = None
    suggestions: Annotated[list[Suggestion], Few] = []


class DryRun(ContractModel):
    cost_incurred: CostEstimate | None = None


class Reply(ContractModel, extra="allow"):
    """A controller's reply to an action."""

    status: Literal["ok", "error"]
    effects: list[Effect] = []
    job_state: Any = None
    observed_at: Any = None
    setup_plan: dict[str, Any] | None = None
    draft: Draft | None = None
    dry_run: DryRun | None = None

    @property
    def rows(self) -> list[dict[str, Any]]:
        found = [
            row for it in self.effects for row in it.rows or it.items or (it.data or {}).get("rows") or ()
        ]
        limits.check_count("The controller's answer", len(found), limits.DATASET_ROWS, "rows")
        return [row for row in found if isinstance(row, dict)]

    @property
    def words(self) -> str:
        said = [it.message for it in self.effects if it.message]
        for error in (error for it in self.effects for error in (it.errors or ())[:20]):
            said.append(": ".join(map(str, error.values())) if isinstance(error, dict) else str(error))
        return clean(" ".join(f"{it.rstrip('.')}." for it in said), limits.ERROR_CHARS)


class Text(ContractModel):
    """A text that is under review."""

    title: Caption = ""
    field: Caption = ""
    language: Caption = "markdown"
    value: str = ""
    validation: list[dict[str, Any]] = []


class Section(ContractModel):
    title: Caption = ""
    fields: FieldSpecs = []


class Reducer(Labelled):
    """One figure that is computed from a dataset's rows."""

    reducer: Caption = "row_count"
    field: str = ""
    numerator_field: str = ""
    denominator_field: str = ""
    suffix: Caption = ""


class ShownDataset(Dataset):
    input: dict[str, Any] = {}
    metrics: Annotated[list[Reducer], Field(max_length=limits.WIDGETS)] = []


class Document(ContractModel):
    """A surface. Each type of document uses some of these, and all are drawn from whichever it has."""

    type: Caption = ""
    title: Caption = ""
    description: Prose = ""
    markdown: str = ""
    fields: FieldSpecs = []
    sections: Annotated[list[Section], Field(max_length=limits.WIDGETS)] = []
    values: dict[str, Any] = {}
    document: Text | None = None
    columns: list[Any] = []
    rows: Annotated[list[dict[str, Any]], Field(max_length=limits.DATASET_ROWS)] = []
    widgets: Widgets = []
    datasets: Annotated[list[ShownDataset], Field(max_length=limits.WIDGETS)] = []
    controls: FieldSpecs = []
    submit: Submit | None = None
    preview: Submit | None = None


class Loaded(ContractModel):
    document: dict[str, Any]

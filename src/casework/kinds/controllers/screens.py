"""Decide which of a controller's surfaces and actions become buttons, and which become pages."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic import BaseModel

from casework.core.model.blocks import Block, Text
from casework.core.model.text import label
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.screens import ACTION_PREFIX, Action, Screen
from casework.kinds.controllers import context, contract, dashboards, documents, intake
from casework.kinds.controllers.contract import CONFIGURE, START, Dashboard, Document, Labelled
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent

Show = Callable[[CallContext, Any], Awaitable[list[Block]]]
"""This function is given a form's values, and returns the blocks to show."""

SEND = "casework.send"

_DRAWN_ELSEWHERE = (
    "resource.",
    "dataset.",
    "workspace_binding.",
    "mission.agent.resource.",
    "mission.agent.dataset.",
)


class Page(Screen):
    def __init__(self, name: str, title: str, show: Show) -> None:
        self.name, self.title, self.show = name, title, show


class DashboardPage(Page):
    """A page that is drawn from a surface's document, with the filters that the document has."""

    def __init__(self, remote_agent: RemoteAgent, name: str, title: str, surface: str) -> None:
        super().__init__(name, title, partial(_surface, remote_agent, surface))
        self.surface, self.needs_job = surface, surface == contract.JOB_ANALYTICS


class Button(Action):
    """A surface, an action, or both under one id. Its form is its surface's."""

    def __init__(
        self, declared: Labelled, mutating: bool, show: Show, act: Callable[..., Awaitable[Any]]
    ) -> None:
        self.surface = self.action_id = declared.id
        self.name, self.title, self.description = (
            _in_address(declared.id),
            _title(declared),
            declared.description,
        )
        self.on = "case" if declared.id.startswith(("case.", "step.")) else "job"
        self.mutating, self.lane, self.show, self.function = mutating, "actions", show, partial(act, self)
        self.form = documents.ANY_VALUES

    def fits(self, function: str | None, draft: bool) -> bool:
        return (
            self.on == "job"
            if function is None
            else self.on == "case" and not function.startswith(ACTION_PREFIX)
        )


class Call(BaseModel):
    """One action with its whole input, as a configurator or a reopened question sends it."""

    title: str
    surface: str
    action: str
    input: dict[str, Any]
    case_id: str | None = None
    step_id: str | None = None
    """The step's id is the controller's, and the case's id is ours."""


class CallButton(Action):
    """The action whose cases send a `Call`. Nobody can press it."""

    def __init__(self, function: Callable[..., Awaitable[Any]]) -> None:
        self.name, self.title, self.description, self.on = SEND, "Send", "", "job"
        self.mutating, self.lane, self.is_listed, self.function = True, "actions", False, function
        self.form = documents.ANY_VALUES

    def fits(self, function: str | None, draft: bool) -> bool:
        return False


def declare(
    remote_agent: RemoteAgent, definition: AgentDefinition, act: Callable[..., Awaitable[Any]]
) -> None:
    card = remote_agent.card
    mounted = {view.surface for it in card.resources for view in it.mounted_views}
    own = {
        START,
        contract.PREVIEW,
        contract.STOP,
        contract.AWAITING,
        contract.SUBMIT,
        contract.GET_ARTIFACT,
        contract.RESUME,
    }
    own |= {
        context.ASSIGN,
        *card.setup.model_dump(exclude={"plan"}).values(),
        *mounted,
        *(it.surface for it in card.dashboards),
    }
    own |= {widget.data.action or "" for it in card.dashboards for widget in it.widgets if widget.data}
    described = {it: Labelled(id=it) for it in card.capabilities.surfaces} | dict(card.actions)
    described |= {it.id: it for it in card.capabilities.surface_definitions}
    pages = [_dashboard(remote_agent, it) for it in card.dashboards]
    if remote_agent.has(contract.JOB_ANALYTICS) and contract.JOB_ANALYTICS not in own:
        pages.append(
            DashboardPage(remote_agent, contract.JOB_ANALYTICS, "Job analytics", contract.JOB_ANALYTICS)
        )
    pages += [
        Page(f"dataset.{it.id}", it.label, partial(_dataset, remote_agent, it))
        for it in card.datasets
        if it.auto_surface
    ]
    for name, it in described.items():
        if name in own or name.startswith(_DRAWN_ELSEWHERE):
            continue
        if name == card.sync_action:
            button = Button(Labelled(id=name, label="Sync now"), False, partial(_sync, remote_agent), act)
        elif name in card.actions or name == CONFIGURE:
            mutating = name not in card.actions or card.actions[name].mutating
            button = Button(it, mutating, partial(_invoke, remote_agent, name), act)
        elif name.startswith("mission."):
            title = f"{card.name} analytics" if name == "mission.analytics" and not it.label else _title(it)
            pages.append(DashboardPage(remote_agent, name, title.strip(), name))
            continue
        else:
            button = Button(it, False, partial(_surface, remote_agent, name), act)
        button.is_listed = not _is_offered_elsewhere(remote_agent, button)
        definition.actions[button.name] = button
    definition.dashboards = {_in_address(it.name): it for it in pages}
    definition.datasets = {
        it.id: Page(it.id, it.label, partial(_dataset, remote_agent, it)) for it in card.datasets
    }
    if card.setup.preview_action in card.actions:
        definition.preview = Page("preview", "Preview", partial(_preview, remote_agent))


def _is_offered_elsewhere(remote_agent: RemoteAgent, button: Button) -> bool:
    """Return whether a button belongs in a tab, the configurator or the launch form, and not among the job's
    buttons.
    """
    name = button.action_id
    if name in (contract.CONFIGURATOR, contract.JOB_ANALYTICS):
        return True
    if name in remote_agent.card.actions and remote_agent.card.actions[name].kind == "help":
        return True
    return (
        remote_agent.has(contract.CONFIGURATOR)
        and button.on == "job"
        and button.mutating
        and not remote_agent.has(name)
    )


def _in_address(name: str) -> str:
    return "".join(it if it.isalnum() or it in "._-" else "_" for it in name)


def _title(declared: Labelled) -> str:
    return declared.label or label(declared.id.rpartition(".")[2])


async def _surface(remote_agent: RemoteAgent, surface: str, call_context: CallContext, _: Any) -> list[Block]:
    return await documents.blocks_in(
        remote_agent, call_context, surface, await remote_agent.load(call_context, surface)
    )


def _dashboard(remote_agent: RemoteAgent, dashboard: Dashboard) -> Page:
    async def show(call_context: CallContext, _: Any) -> list[Block]:
        return await dashboards.blocks_in(
            remote_agent, call_context, dashboard.surface, Document(widgets=dashboard.widgets)
        )

    title = dashboard.label or label(dashboard.id)
    if dashboard.widgets:
        return Page(dashboard.id, title, show)
    return DashboardPage(remote_agent, dashboard.id, title, dashboard.surface)


async def _dataset(
    remote_agent: RemoteAgent, dataset: contract.Dataset, call_context: CallContext, _: Any
) -> list[Block]:
    rows = await dashboards.dataset_rows(
        remote_agent, call_context, f"mission.agent.dataset.{dataset.id}", dataset.id, {}
    )
    return [dashboards.table_of(dataset, rows)]


async def _invoke(
    remote_agent: RemoteAgent, action: str, call_context: CallContext, values: Any, surface: str | None = None
) -> list[Block]:
    return documents.blocks_of(
        await remote_agent.invoke(call_context, surface or action, action, values or {})
    )


async def _preview(remote_agent: RemoteAgent, call_context: CallContext, launch: Any) -> list[Block]:
    named = (
        (await documents.load(remote_agent, call_context, START)).preview if remote_agent.has(START) else None
    )
    said = await _invoke(
        remote_agent,
        (named and named.action) or remote_agent.card.setup.preview_action,
        call_context,
        launch,
        START,
    )
    return said or [Text("The controller accepts this."), documents.pairs("Values", launch)]


async def _sync(remote_agent: RemoteAgent, call_context: CallContext, _: Any) -> list[Block]:
    reply = await remote_agent.invoke(
        call_context, contract.SYNC, remote_agent.card.sync_action or contract.SYNC, {}
    )
    return [
        Text(
            "The record was brought up to date."
            if await intake.take(remote_agent, call_context, reply)
            else "Nothing is new."
        )
    ]

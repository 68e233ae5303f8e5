"""Which of a controller's surfaces and actions become buttons, and which become pages."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic import BaseModel

from casework.core.model.blocks import Block, Text
from casework.core.model.text import label
from casework.core.runtime.project.definition import Definition
from casework.core.runtime.project.screens import ACTION_PREFIX, Action, Screen
from casework.kinds.controllers import contract, dashboards, documents, intake
from casework.kinds.controllers.contract import CONFIGURE, START, Dashboard, Document, Labelled
from casework.kinds.controllers.remote_agent import About, Peer

Show = Callable[[About, Any], Awaitable[list[Block]]]
"""It is given a form's values."""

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

    def __init__(self, peer: Peer, name: str, title: str, surface: str) -> None:
        super().__init__(name, title, partial(_surface, peer, surface))
        self.surface, self.needs_job = surface, surface == contract.JOB_ANALYTICS


class Button(Action):
    """A surface, an action, or both under one id. Its form is its surface's."""

    def __init__(
        self, about: Labelled, mutating: bool, show: Show, act: Callable[..., Awaitable[Any]]
    ) -> None:
        self.surface = self.action_id = about.id
        self.name, self.title, self.description = _in_address(about.id), _title(about), about.description
        self.on = "case" if about.id.startswith(("case.", "step.")) else "job"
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


def declare(peer: Peer, definition: Definition, act: Callable[..., Awaitable[Any]]) -> None:
    card = peer.card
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
        "context.assign",
        *card.setup.model_dump(exclude={"plan"}).values(),
        *mounted,
        *(it.surface for it in card.dashboards),
    }
    own |= {widget.data.action or "" for it in card.dashboards for widget in it.widgets if widget.data}
    described = {it: Labelled(id=it) for it in card.capabilities.surfaces} | dict(card.actions)
    described |= {it.id: it for it in card.capabilities.surface_definitions}
    pages = [_dashboard(peer, it) for it in card.dashboards]
    if peer.has(contract.JOB_ANALYTICS) and contract.JOB_ANALYTICS not in own:
        pages.append(DashboardPage(peer, contract.JOB_ANALYTICS, "Job analytics", contract.JOB_ANALYTICS))
    pages += [
        Page(f"dataset.{it.id}", it.label, partial(_dataset, peer, it))
        for it in card.datasets
        if it.auto_surface
    ]
    for name, it in described.items():
        if name in own or name.startswith(_DRAWN_ELSEWHERE):
            continue
        if name == card.sync_action:
            button = Button(Labelled(id=name, label="Sync now"), False, partial(_sync, peer), act)
        elif name in card.actions or name == CONFIGURE:
            mutating = name not in card.actions or card.actions[name].mutating
            button = Button(it, mutating, partial(_invoke, peer, name), act)
        elif name.startswith("mission."):
            title = f"{card.name} analytics" if name == "mission.analytics" and not it.label else _title(it)
            pages.append(DashboardPage(peer, name, title.strip(), name))
            continue
        else:
            button = Button(it, False, partial(_surface, peer, name), act)
        button.is_listed = not _is_offered_elsewhere(peer, button)
        definition.actions[button.name] = button
    definition.dashboards = {_in_address(it.name): it for it in pages}
    definition.datasets = {it.id: Page(it.id, it.label, partial(_dataset, peer, it)) for it in card.datasets}
    if card.setup.preview_action in card.actions:
        definition.preview = Page("preview", "Preview", partial(_preview, peer))


def _is_offered_elsewhere(peer: Peer, button: Button) -> bool:
    """Whether its place is a tab, the configurator or the launch form, and not the job's buttons."""
    name = button.action_id
    if name in (contract.CONFIGURATOR, contract.JOB_ANALYTICS):
        return True
    if name in peer.card.actions and peer.card.actions[name].kind == "help":
        return True
    return peer.has(contract.CONFIGURATOR) and button.on == "job" and button.mutating and not peer.has(name)


def _in_address(name: str) -> str:
    return "".join(it if it.isalnum() or it in "._-" else "_" for it in name)


def _title(about: Labelled) -> str:
    return about.label or label(about.id.rpartition(".")[2])


async def _surface(peer: Peer, surface: str, about: About, _: Any) -> list[Block]:
    return await documents.blocks_in(peer, about, surface, await peer.load(about, surface))


def _dashboard(peer: Peer, dashboard: Dashboard) -> Page:
    async def show(about: About, _: Any) -> list[Block]:
        return await dashboards.blocks_in(peer, about, dashboard.surface, Document(widgets=dashboard.widgets))

    title = dashboard.label or label(dashboard.id)
    if dashboard.widgets:
        return Page(dashboard.id, title, show)
    return DashboardPage(peer, dashboard.id, title, dashboard.surface)


async def _dataset(peer: Peer, dataset: contract.Dataset, about: About, _: Any) -> list[Block]:
    rows = await dashboards.dataset_rows(peer, about, f"mission.agent.dataset.{dataset.id}", dataset.id, {})
    return [dashboards.table_of(dataset, rows)]


async def _invoke(
    peer: Peer, action: str, about: About, values: Any, surface: str | None = None
) -> list[Block]:
    return documents.blocks_of(await peer.invoke(about, surface or action, action, values or {}))


async def _preview(peer: Peer, about: About, launch: Any) -> list[Block]:
    named = (await documents.load(peer, about, START)).preview if peer.has(START) else None
    said = await _invoke(
        peer, (named and named.action) or peer.card.setup.preview_action, about, launch, START
    )
    return said or [Text("The controller accepts this."), documents.pairs("Values", launch)]


async def _sync(peer: Peer, about: About, _: Any) -> list[Block]:
    reply = await peer.invoke(about, contract.SYNC, peer.card.sync_action or contract.SYNC, {})
    return [
        Text(
            "The record was brought up to date."
            if await intake.take(peer, about, reply)
            else "Nothing is new."
        )
    ]

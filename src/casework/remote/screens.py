"""Which of a controller's surfaces and actions become buttons, and which become pages."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from casework.model.blocks import Block, Table, Text
from casework.model.text import label
from casework.remote import contract, documents, intake
from casework.remote.contract import CONFIGURE, START, Dashboard, Labelled
from casework.remote.peer import About, Peer
from casework.runtime.definition import Definition
from casework.runtime.screens import ACTION_PREFIX, Action, Screen

Show = Callable[[About, Any], Awaitable[list[Block]]]
"""It is given a form's values."""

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
    own |= {"context.assign", *dict(card.setup).values(), *mounted, *(it.surface for it in card.dashboards)}
    own |= {widget.data.action or "" for it in card.dashboards for widget in it.widgets if widget.data}
    described = {it: Labelled(id=it) for it in card.capabilities.surfaces} | dict(card.actions)
    described |= {it.id: it for it in card.capabilities.surface_definitions}
    pages = [Page(it.id, it.label or label(it.id), partial(_dashboard, peer, it)) for it in card.dashboards]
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
            pages.append(Page(name, _title(it), partial(_surface, peer, name)))
            continue
        else:
            button = Button(it, False, partial(_surface, peer, name), act)
        definition.actions[button.name] = button
    definition.dashboards = {_in_address(it.name): it for it in pages}
    definition.datasets = {it.id: Page(it.id, it.label, partial(_dataset, peer, it)) for it in card.datasets}
    if card.setup.preview_action in card.actions:
        definition.preview = Page("preview", "Preview", partial(_preview, peer))


def _in_address(name: str) -> str:
    return "".join(it if it.isalnum() or it in "._-" else "_" for it in name)


def _title(about: Labelled) -> str:
    return about.label or label(about.id.rpartition(".")[2])


async def _surface(peer: Peer, surface: str, about: About, _: Any) -> list[Block]:
    return await documents.blocks_in(peer, about, surface, await peer.load(about, surface))


async def _dashboard(peer: Peer, dashboard: Dashboard, about: About, _: Any) -> list[Block]:
    if not dashboard.widgets:
        return await _surface(peer, dashboard.surface, about, None)
    return await documents.drawn(peer, about, dashboard.surface, dashboard.widgets)


async def _dataset(peer: Peer, dataset: contract.Dataset, about: About, _: Any) -> list[Block]:
    rows = await documents.dataset_rows(peer, about, f"mission.agent.dataset.{dataset.id}", dataset.id, {})
    if columns := dataset.display and dataset.display.columns:
        rows = [{name: row.get(name) for name in columns} for row in rows]
    return [Table(dataset.label, rows)]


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

"""Export a workspace's setup, and apply one in a single commit."""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from casework.app.setup import differences, store
from casework.app.setup.changes import Change, Changes
from casework.app.setup.differences import Part, as_data
from casework.app.setup.models import Application, Applied, Needs, Setup
from casework.core.ledger.changes import audit
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text, limits
from casework.core.model.costs import WORKSPACE
from casework.core.model.errors import CaseworkError, Conflict, Invalid, StorageError
from casework.core.model.roles import Role
from casework.core.runtime.values.digests import digest
from casework.core.workspace.actor import Actor
from casework.features.connections import service as connections
from casework.kinds.chat.agent import as_agent as as_chat_agent
from casework.kinds.chat.grants import Grant
from casework.kinds.chat.registry import ChatAgents
from casework.kinds.workflows.agent import as_agent
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.published import WorkflowStore

_CHANGED_MEANWHILE = (
    "Somebody has changed the setup meanwhile, so nothing was applied. Look at the differences again."
)


class _TakenBack(Exception):
    """This ends a commit without any effect, which a refusal alone would not do after the first change."""

    def __init__(self, refusal: CaseworkError | None) -> None:
        self.refusal = refusal


async def export(actor: Actor) -> Any:
    actor.who.require(Role.ADMIN)
    return as_data(await actor.ledger.read(store.current))


async def apply(actor: Actor, application: Application) -> Applied:
    """Make the workspace as the setup says, all or nothing. A dry run makes the same changes and takes them
    back.
    """
    actor.who.require(Role.ADMIN)
    here, new = await actor.ledger.read(store.current), application.setup
    if application.seen not in (None, state := _state_of(here)):
        raise Conflict(_CHANGED_MEANWHILE)
    old_parts, new_parts = differences.parts_of(here), differences.parts_of(new)
    found = {
        part: it
        for part, value in new_parts.items()
        if (it := differences.difference(part, old_parts.get(part), value))
    }
    maker, changes = await _with_new_agents(actor, here, new), {}
    for part in found:
        with _naming(part):
            changes[part] = await maker.of(part, old_parts.get(part), new_parts[part])
    try:
        await actor.ledger.write(_apply_all, actor, state, changes, application.dry_run)
    except _TakenBack as taken_back:
        if taken_back.refusal is not None:
            raise taken_back.refusal from None
    else:
        await actor.workspace.service(ChatAgents).refresh(announce=False)
        await actor.workspace.service(WorkflowStore).refresh()
    return Applied(
        dry_run=application.dry_run,
        differences=list(found.values()),
        only_here=differences.only_in(here, new),
        missing_secrets=await _missing_secrets(maker.actor, here.needs, new.needs),
        state=state,
    )


def _apply_all(uow: UnitOfWork, actor: Actor, state: str, changes: dict[Part, Change], dry_run: bool) -> None:
    uow.flush()
    if _state_of(store.current(uow.db)) != state:
        raise Conflict(_CHANGED_MEANWHILE)
    try:
        for part, change in changes.items():
            with _naming(part):
                change(uow)
                uow.flush()
    except Invalid as refusal:
        raise _TakenBack(refusal) from None
    if dry_run:
        raise _TakenBack(None)
    audit.record(uow, actor.audit_entry("setup.apply", WORKSPACE, changes=len(changes)))


async def _with_new_agents(actor: Actor, here: Setup, new: Setup) -> Changes:
    """Let the other parts be checked as if the file's workflows and chat agents were there already."""
    workspace, published = actor.workspace, actor.workspace.service(WorkflowStore)
    agents, compiled = dict(workspace.registry.agents), []
    for name in new.workflows.keys() & new.chat_agents.keys():
        raise Invalid(
            f"Nothing was applied. A workflow and a chat agent are both called {name!r}. Rename one."
        )
    for name, text in new.workflows.items():
        with _naming(Part("workflows", name)):
            limits.check_size("It", len(text.encode()), limits.WORKFLOW_BYTES, "Split it.")
            workflow = await asyncio.to_thread(compile_workflow, text, name)
            if workflow.faults or workflow.name != name:
                raise Invalid(
                    str(workflow.faults[0]) if workflow.faults else f"Its text must say `name: {name}`."
                )
            if name in agents and name not in here.workflows:
                raise Conflict("An agent or a file of the project has this name here. Rename one.")
            compiled.append(workflow)
            agents[name] = as_agent(workflow, published.project.catalog, 0)
    for name, settings in new.chat_agents.items():
        agents.setdefault(
            name, as_chat_agent(name, settings, published.project.catalog, lambda: Grant((), ()))
        )
    trial = replace(actor, workspace=replace(workspace, registry=replace(workspace.registry, agents=agents)))
    mission_ids = {name: ids.new_id() for name in new.missions} | await actor.ledger.read(store.mission_ids)
    return Changes(trial, published.environment.adding(*compiled), mission_ids)


async def _missing_secrets(actor: Actor, here: Needs, wanted: Needs) -> list[str]:
    registry, names = actor.workspace.registry, set(wanted.secrets) - set(here.secrets)
    for slug, agent in registry.agents.items():
        if agent.settings is not None:
            names.update(f"{slug}/{it}" for it in (await actor.workspace.settings(agent.settings)).missing)
    missing = [
        f"The setting {name} of {owner} is not set."
        for owner, _, name in (it.rpartition("/") for it in sorted(names - set(here.secrets)))
    ]
    known = {it.name: it.problem for it in await connections.listing(actor)}
    missing += [f"There is no connection {it}." for it in wanted.connections if it not in known]
    missing += [
        f"The connection {name} cannot be used. {problem}" for name, problem in known.items() if problem
    ]
    return missing


def _state_of(setup: Setup) -> str:
    return digest(json_text.dump(as_data(setup)))


@contextlib.contextmanager
def _naming(part: Part) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except CaseworkError as error:
        raise Invalid(f"Nothing was applied, because of the {part}. {error}") from None

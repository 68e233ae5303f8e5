"""Read, check, draft and publish workflows. Operators write them, and admins publish."""

import asyncio
import re
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.errors import Conflict, FieldError, Invalid, NotFound
from casework.core.model.records import Line, Page
from casework.core.model.roles import Role
from casework.core.model.text import clean, count, suggest
from casework.core.workspace.actor import Actor
from casework.kinds.workflows import store, texts
from casework.kinds.workflows.language.checker import check
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.format import WORKFLOW_NAME
from casework.kinds.workflows.language.json_schema import json_schema
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.models import Draft, Fault, Version, VersionRecord, WorkflowRecord
from casework.kinds.workflows.published import WorkflowStore, new_version_of
from casework.kinds.workflows.testing.suite import run_tests
from casework.tools.catalog import CatalogSection
from casework.tools.records import PluginRecord

Number = Annotated[int, Field(ge=0, lt=2**31)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    spec: str | dict[str, Any] = Field(description="The workflow as YAML text, or the same as a JSON object.")

    @cached_property
    def text(self) -> str:
        return texts.text_of(self.spec)


class Labelled(Spec):
    file: Line | None = Field(default=None, description="A label for messages. Nothing is opened.")

    @property
    def label(self) -> str:
        return self.file or "workflow"


class Checked(BaseModel):
    name: str | None
    faults: list[Fault]
    warnings: list[Fault] = Field(default=[], description="These do not keep it from being published.")


class NewVersion(Spec):
    base: Number | None = Field(description="The version that this is an edit of, or null if there is none.")


class NewDraft(NewVersion):
    revision: Number | None = Field(default=None, description="Refuse if your draft is no longer this one.")


async def listing(actor: Actor) -> dict[str, WorkflowRecord]:
    actor.who.require(Role.OPERATOR)
    return await actor.ledger.read(store.everything, None if actor.can(Role.ADMIN) else actor.who.email)


async def get(actor: Actor, name: str) -> WorkflowRecord:
    if name not in (known := await listing(actor)):
        raise NotFound(f"There is no workflow {name!r}. {suggest(name, known)}")
    return known[name]


async def history(actor: Actor, name: str, paging: PageRequest) -> Page[VersionRecord]:
    await get(actor, name)
    return await actor.ledger.read(store.history, name, paging)


async def version(actor: Actor, name: str, number: int) -> Version:
    actor.who.require(Role.OPERATOR)
    return await actor.ledger.read(store.version, name, number)


def catalog(actor: Actor) -> list[PluginRecord]:
    actor.who.require(Role.OPERATOR)
    tools = actor.workspace.service(WorkflowStore).environment.catalog
    return [
        *(plugin.record() for plugin in tools.plugins.values()),
        *(it.describe(tools) for it in actor.ledger.extensions.all(CatalogSection)),
    ]


def schema(actor: Actor) -> dict[str, Any]:
    actor.who.require(Role.OPERATOR)
    return json_schema(actor.workspace.service(WorkflowStore).environment.catalog)


async def inspect(actor: Actor, spec: Spec, label: str) -> tuple[Workflow, list[Fault]]:
    actor.who.require(Role.OPERATOR)

    def work() -> tuple[Workflow, list[Fault]]:
        workflow = compile_workflow(spec.text, label)
        return workflow, check(workflow, actor.workspace.service(WorkflowStore).environment)

    return await asyncio.to_thread(work)


async def draft(actor: Actor, name: str, author: str | None = None) -> Draft | None:
    """Return the person's own draft, or for an admin that of `author`."""
    actor.who.require(Role.OPERATOR if author in (None, actor.who.email) else Role.ADMIN)
    return await actor.ledger.read(store.draft, name, author or actor.who.email)


async def save_draft(actor: Actor, name: str, new: NewDraft) -> Draft:
    """Save a draft, whatever its faults. This changes nothing that runs."""
    actor.who.require(Role.OPERATOR)
    _check_name(name)
    text = clean(new.text, len(new.text))
    audit_entry = actor.audit_entry("workflow.draft", name)
    return await actor.write(
        audit_entry, store.save_draft, name, actor.who.email, text, new.base, new.revision
    )


async def begin(actor: Actor, name: str) -> Draft:
    """Make a draft of a new workflow, with an example to write over."""
    actor.who.require(Role.OPERATOR)
    _check_name(name)
    audit_entry, agents = actor.audit_entry("workflow.draft", name), list(actor.workspace.registry.agents)
    return await actor.write(audit_entry, store.begin, name, actor.who.email, texts.starter(name), agents)


def _check_name(name: str) -> None:
    if not re.fullmatch(WORKFLOW_NAME, name):
        raise Invalid(f"{name!r} cannot be a workflow's name. Use 1 to 64 letters, digits, `_`, `-` or `.`.")


async def discard_draft(actor: Actor, name: str, author: str | None = None) -> None:
    """Discard their own draft. An admin may name another `author`."""
    author = author or actor.who.email
    actor.who.require(Role.OPERATOR if author == actor.who.email else Role.ADMIN)
    await actor.write(
        actor.audit_entry("workflow.discard", name, author=author), store.discard_draft, name, author
    )


async def publish(actor: Actor, name: str, new: NewVersion, own_draft: int | None = None) -> VersionRecord:
    """Publish a workflow if its check is clean and its tests pass.

    The tests are run here, whatever an earlier run said.
    """
    workflow = await _sound(actor, name, new)
    await check_tests(workflow, actor.workspace.service(WorkflowStore).environment)
    return await _publish(actor, workflow, new.base, None, own_draft)


async def check_tests(workflow: Workflow, environment: WorkflowEnvironment) -> None:
    """Refuse to publish a workflow unless it has tests and they pass."""
    if not workflow.tests:
        raise Invalid("It was not published, since it has no test. Add one under `tests`.")
    report = await run_tests(workflow, environment)
    if report.failed:
        failed = [FieldError(it.name, it.failures[0]) for it in report.cases if not it.passed]
        raise Invalid.listing(f"It was not published, since {count(report.failed, 'test')} failed", failed)


async def restore(actor: Actor, name: str, number: int) -> VersionRecord:
    """Publish an earlier version again, as the next one."""
    actor.who.require(Role.ADMIN)
    old, current = await version(actor, name, number), (await get(actor, name)).current
    workflow = await _sound(actor, name, Spec(spec=old.source))
    return await _publish(actor, workflow, current.number if current else None, number)


async def withdraw(actor: Actor, name: str) -> None:
    """Withdraw a workflow. No new job starts, and those that have begun go on."""
    actor.who.require(Role.ADMIN)
    if (await get(actor, name)).current is None:
        raise Conflict(f"The workflow {name!r} is not published, so there is nothing to withdraw.")
    for other in actor.workspace.service(WorkflowStore).environment.workflows.values():
        if any(called == name for _, called in other.delegations()):
            raise Conflict(f"The workflow {other.name!r} runs this one. Change or withdraw that first.")
    await actor.write(actor.audit_entry("workflow.withdraw", name), store.withdraw, name)
    await actor.workspace.service(WorkflowStore).refresh()


async def _sound(actor: Actor, name: str, spec: Spec) -> Workflow:
    actor.who.require(Role.ADMIN)
    workflow, faults = await inspect(actor, spec, name)
    if faults:
        fields = [FieldError(f"line {it.line}, column {it.column}", it.message) for it in faults]
        raise Invalid.listing(f"It was not published, since it has {count(len(faults), 'fault')}", fields)
    if (other := actor.workspace.registry.agents.get(name)) and other.chats:
        raise Conflict(f"It was not published, since a chat agent is called {name!r}. Rename one.")
    if renamed := name_faults(workflow, name):
        raise Invalid(f"It was not published. {renamed[0].message}")
    return workflow


def name_faults(workflow: Workflow, name: str) -> list[Fault]:
    """Return a fault if the text has another name than the workflow that it is a draft of."""
    if workflow.name in ("", name):
        return []
    why = f"It says `name: {workflow.name}` and this is {name!r}. Change that back, or make a new workflow."
    return [workflow.document.fault(("name",), why)]


async def _publish(
    actor: Actor, workflow: Workflow, base: int | None, restores: int | None, own_draft: int | None = None
) -> VersionRecord:
    number = await actor.ledger.write(
        store.publish, new_version_of(workflow), base, actor.who.email, restores, own_draft
    )
    await actor.workspace.service(WorkflowStore).refresh()
    return VersionRecord(**dict(await version(actor, workflow.name, number)))

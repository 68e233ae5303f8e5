"""The screens, forms and outputs of a controller's agent, which it is asked for each time."""

import asyncio
import contextlib
import json
from collections.abc import Mapping
from typing import Any

from casework.core.ledger.changes import audit
from casework.core.ledger.queries import jobs
from casework.core.ledger.rows import OutputRow
from casework.core.model import ids
from casework.core.model.blocks import Block, Surface, Table, Text
from casework.core.model.errors import NotFound
from casework.core.model.records import Source
from casework.core.model.text import label
from casework.core.runtime.api.views import ActionPrompt, Help, SurfaceContext
from casework.core.runtime.project.screens import Action, Screen
from casework.core.runtime.values.forms import Form
from casework.kinds.controllers import dashboards, documents, intake
from casework.kinds.controllers.connection import Unreached, Unsure
from casework.kinds.controllers.contract import GET_ARTIFACT, START, Document, Reply, SetupPlan
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent
from casework.kinds.controllers.report_models import OutputReport
from casework.kinds.controllers.screens import Button, DashboardPage, Page
from casework.kinds.controllers.store import outputs, queries

_CONTENT = ("content", "content_base64", "markdown", "text", "value")


class RemoteSurfaceContext(SurfaceContext):
    def __init__(self, remote_agent: RemoteAgent, *usual: Any) -> None:
        super().__init__(*usual)
        self._remote_agent = remote_agent

    @staticmethod
    async def call_context_of(
        remote_agent: RemoteAgent, mission_id: str, actor: str, job_id: str | None, case_id: str | None
    ) -> CallContext:
        known = await remote_agent.ledger.read(queries.reported_job, job_id) if job_id else None
        their_case = case_id and await remote_agent.ledger.read(queries.their_case_id, case_id)
        return CallContext(mission_id, actor, known.their_id if known else job_id, their_case)

    async def call_context(self) -> CallContext:
        return await self.call_context_of(
            self._remote_agent, self.mission_id, self.person, self.job_id, self.case_id
        )

    async def surface(self, screen: Screen, *args: Any) -> Surface:
        assert isinstance(screen, Page | Button)
        return Surface(
            title=screen.title,
            blocks=await screen.show(await self.call_context(), args[-1] if args else None),
        )

    async def dashboard(self, screen: Screen, filters: Mapping[str, str]) -> Surface:
        if not isinstance(screen, DashboardPage):
            return await self.surface(screen)
        remote_agent, call_context, launch = self._remote_agent, await self.call_context(), {}
        if screen.needs_job and self.job_id:
            launch = json.loads((await remote_agent.ledger.read(jobs.with_input, self.job_id))[1])
        written = await remote_agent.load(call_context, screen.surface, {**launch, **filters})
        document = remote_agent.link.read(Document, written)
        if document.datasets or document.controls:
            blocks = await dashboards.blocks_in(
                remote_agent, call_context, screen.surface, document, launch, filters
            )
        else:
            blocks = await documents.blocks_in(remote_agent, call_context, screen.surface, written)
        return Surface(title=screen.title, blocks=blocks, filters=dashboards.filters_of(document, filters))

    async def dataset(self, screen: Screen) -> list[dict[str, Any]]:
        (table,) = (await self.surface(screen)).blocks
        assert isinstance(table, Table)
        return list(table.rows)

    async def launch_form(self) -> Form:
        """Return the fields of its setup plan, and those that only the surface `job.start` has."""
        remote_agent, call_context = self._remote_agent, await self.call_context()
        planned = {
            it.id: it for step in SetupPlan.within(remote_agent.card.setup.plan).steps for it in step.fields
        }
        shown = (
            documents.fields_in(await documents.load(remote_agent, call_context, START))
            if remote_agent.has(START)
            else []
        )
        fields = [*planned.values(), *(it for it in shown if it.id not in planned)]
        return documents.OpenForm(await documents.schema_for(remote_agent, call_context, START, fields))

    async def accept_launch(self, values: Any, source: Source) -> str:
        """Check a launch. A job is accepted while its controller is down, and starts when that is back."""
        form: Form = documents.ANY_VALUES
        with contextlib.suppress(Unreached, Unsure):
            form = form if source.type == "external" else await self.launch_form()
        return form.accept(f"The input for {self.agent.slug!r}", values)

    def helpers(self) -> dict[str, str]:
        return {
            it.id: it.label
            or (f"Suggest: {label(it.target_field)}" if it.target_field else label(it.id.replace(".", " ")))
            for it in self._remote_agent.card.actions.values()
            if it.dry_run or it.kind == "help"
        }

    def estimate(self) -> list[Block]:
        given = SetupPlan.within(self._remote_agent.card.setup.plan).cost_estimate
        return [documents.cost_range("Estimated cost", given)] if given else []

    async def run_helper(self, name: str, values: dict[str, Any]) -> Help:
        if name not in self.helpers():
            return await super().run_helper(name, values)
        remote_agent, call_context = self._remote_agent, CallContext(self.mission_id, self.person)
        if (declared := remote_agent.card.actions[name]).dry_run:
            audit_entry = audit.AuditEntry(
                self.person, "action.run", self.agent.slug, self.mission_id, {"name": name}
            )
            await self.ledger.write(audit.record, audit_entry)
            reply = await remote_agent.invoke(call_context, START, name, values, key=ids.new_id())
        else:
            reply = await remote_agent.invoke(
                call_context, START, name, {"field": declared.target_field, "values": values}
            )
        draft = {it.field: it.value for it in [reply.draft] if it and it.value is not None}
        blocks = documents.blocks_of(reply)
        if draft:
            blocks.insert(0, Text("The proposed value is in the form. Check it before you start the job."))
        return Help(Surface(title=self.helpers()[name], blocks=blocks), draft)

    async def offer(self, action: Action) -> ActionPrompt:
        assert isinstance(action, Button)
        is_sent = action.mutating or action.action_id in self._remote_agent.card.actions
        return await self._offer(action.surface) if is_sent else ActionPrompt(None, [])

    async def fetch(self, row: OutputRow) -> OutputRow:
        remote_agent, (place, output) = self._remote_agent, intake.reference_in(row)
        if GET_ARTIFACT not in remote_agent.card.actions:
            raise NotFound(f"The content of {row.title!r} stays with its agent, which has no {GET_ARTIFACT}.")
        named = output.model_dump(exclude_defaults=True) | {"artifact_id": output.id}
        reply = await remote_agent.invoke(
            (await self.call_context())._replace(**place),
            "case.step.detail",
            GET_ARTIFACT,
            named | {"artifact": named},
        )
        whole = remote_agent.link.read(OutputReport, named | _content_in(remote_agent, reply))
        row = (await asyncio.to_thread(intake.row_of, remote_agent.ledger.blobs, whole, place))._replace(
            id=row.id
        )
        await remote_agent.ledger.write(outputs.keep, row)
        return row

    async def _offer(self, surface: str) -> ActionPrompt:
        remote_agent, call_context = self._remote_agent, await self.call_context()
        if not remote_agent.has(surface):
            return ActionPrompt(None, [])
        written = await remote_agent.load(call_context, surface)
        fields = documents.fields_in(remote_agent.link.read(Document, written))
        blocks: list[Block] = await documents.blocks_in(remote_agent, call_context, surface, written)
        return ActionPrompt(
            documents.OpenForm(await documents.schema_for(remote_agent, call_context, surface, fields)),
            blocks,
        )


def _content_in(remote_agent: RemoteAgent, reply: Reply) -> dict[str, Any]:
    """Return an output's content from a reply.

    The contract leaves open where it goes, so any other data is taken whole, as JSON.
    """
    outer = [*(it.model_dump(exclude_none=True) for it in reply.effects), reply.model_extra or {}]
    inner = [
        part
        for it in outer
        for name in ("data", "item", "artifact")
        if isinstance(part := it.get(name), dict)
    ]
    for part in (*inner, *outer):
        if name := next((it for it in _CONTENT if part.get(it) is not None), None):
            described = {it: part[it] for it in ("media_type", "filename") if part.get(it)}
            usual = {"media_type": "text/markdown"} if name == "markdown" else {}
            return usual | described | {name if name == "content_base64" else "content": part[name]}
    if not (content := next(iter(inner), None) or reply.rows):
        raise remote_agent.link.nonsense("it has no content")
    return {"content": content, "media_type": "application/json"}

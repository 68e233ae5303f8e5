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
from casework.core.runtime.api.views import Help, Offer, Stage
from casework.core.runtime.project.screens import Action, Screen
from casework.core.runtime.values.forms import Form
from casework.kinds.controllers import dashboards, documents, intake
from casework.kinds.controllers.connection import Unreached, Unsure
from casework.kinds.controllers.contract import GET_ARTIFACT, START, Document, Reply, SetupPlan
from casework.kinds.controllers.remote_agent import About, Peer
from casework.kinds.controllers.report_models import OutputReport
from casework.kinds.controllers.screens import Button, DashboardPage, Page
from casework.kinds.controllers.store import outputs, queries

_CONTENT = ("content", "content_base64", "markdown", "text", "value")


class RemoteStage(Stage):
    def __init__(self, peer: Peer, *usual: Any) -> None:
        super().__init__(*usual)
        self._peer = peer

    @staticmethod
    async def about_of(
        peer: Peer, mission_id: str, actor: str, job_id: str | None, case_id: str | None
    ) -> About:
        known = await peer.ledger.read(queries.reported_job, job_id) if job_id else None
        their_case = case_id and await peer.ledger.read(queries.their_case_id, case_id)
        return About(mission_id, actor, known.their_id if known else job_id, their_case)

    async def about(self) -> About:
        return await self.about_of(self._peer, self.mission_id, self.person, self.job_id, self.case_id)

    async def surface(self, screen: Screen, *args: Any) -> Surface:
        assert isinstance(screen, Page | Button)
        return Surface(
            title=screen.title, blocks=await screen.show(await self.about(), args[-1] if args else None)
        )

    async def dashboard(self, screen: Screen, filters: Mapping[str, str]) -> Surface:
        if not isinstance(screen, DashboardPage):
            return await self.surface(screen)
        peer, about, launch = self._peer, await self.about(), {}
        if screen.needs_job and self.job_id:
            launch = json.loads((await peer.ledger.read(jobs.with_input, self.job_id))[1])
        written = await peer.load(about, screen.surface, {**launch, **filters})
        document = peer.link.read(Document, written)
        if document.datasets or document.controls:
            blocks = await dashboards.blocks_in(peer, about, screen.surface, document, launch, filters)
        else:
            blocks = await documents.blocks_in(peer, about, screen.surface, written)
        return Surface(title=screen.title, blocks=blocks, filters=dashboards.filters_of(document, filters))

    async def dataset(self, screen: Screen) -> list[dict[str, Any]]:
        (table,) = (await self.surface(screen)).blocks
        assert isinstance(table, Table)
        return list(table.rows)

    async def launch_form(self) -> Form:
        """The fields of its setup plan, and those that only the surface `job.start` has."""
        peer, about = self._peer, await self.about()
        planned = {it.id: it for step in SetupPlan.within(peer.card.setup.plan).steps for it in step.fields}
        shown = documents.fields_in(await documents.load(peer, about, START)) if peer.has(START) else []
        fields = [*planned.values(), *(it for it in shown if it.id not in planned)]
        return documents.OpenForm(await documents.schema_for(peer, about, START, fields))

    async def accept_launch(self, values: Any, source: Source) -> str:
        """A job is accepted while its controller is down, and starts when that is back."""
        form: Form = documents.ANY_VALUES
        with contextlib.suppress(Unreached, Unsure):
            form = form if source.type == "external" else await self.launch_form()
        return form.accept(f"The input for {self.agent.slug!r}", values)

    def helpers(self) -> dict[str, str]:
        return {
            it.id: it.label
            or (f"Suggest: {label(it.target_field)}" if it.target_field else label(it.id.replace(".", " ")))
            for it in self._peer.card.actions.values()
            if it.dry_run or it.kind == "help"
        }

    def estimate(self) -> list[Block]:
        given = SetupPlan.within(self._peer.card.setup.plan).cost_estimate
        return [documents.cost_range("Estimated cost", given)] if given else []

    async def run_helper(self, name: str, values: dict[str, Any]) -> Help:
        if name not in self.helpers():
            return await super().run_helper(name, values)
        peer, about = self._peer, About(self.mission_id, self.person)
        if (declared := peer.card.actions[name]).dry_run:
            deed = audit.Deed(self.person, "action.run", self.agent.slug, self.mission_id, {"name": name})
            await self.ledger.write(audit.record, deed)
            reply = await peer.invoke(about, START, name, values, key=ids.new_id())
        else:
            reply = await peer.invoke(about, START, name, {"field": declared.target_field, "values": values})
        draft = {it.field: it.value for it in [reply.draft] if it and it.value is not None}
        blocks = documents.blocks_of(reply)
        if draft:
            blocks.insert(0, Text("The proposed value is in the form. Check it before you start the job."))
        return Help(Surface(title=self.helpers()[name], blocks=blocks), draft)

    async def offer(self, action: Action) -> Offer:
        assert isinstance(action, Button)
        is_sent = action.mutating or action.action_id in self._peer.card.actions
        return await self._offer(action.surface) if is_sent else Offer(None, [])

    async def fetch(self, row: OutputRow) -> OutputRow:
        peer, (place, output) = self._peer, intake.reference_in(row)
        if GET_ARTIFACT not in peer.card.actions:
            raise NotFound(f"The content of {row.title!r} stays with its agent, which has no {GET_ARTIFACT}.")
        named = output.model_dump(exclude_defaults=True) | {"artifact_id": output.id}
        reply = await peer.invoke(
            (await self.about())._replace(**place),
            "case.step.detail",
            GET_ARTIFACT,
            named | {"artifact": named},
        )
        whole = peer.link.read(OutputReport, named | _content_in(peer, reply))
        row = (await asyncio.to_thread(intake.row_of, peer.ledger.blobs, whole, place))._replace(id=row.id)
        await peer.ledger.write(outputs.keep, row)
        return row

    async def _offer(self, surface: str) -> Offer:
        peer, about = self._peer, await self.about()
        if not peer.has(surface):
            return Offer(None, [])
        written = await peer.load(about, surface)
        fields = documents.fields_in(peer.link.read(Document, written))
        blocks: list[Block] = await documents.blocks_in(peer, about, surface, written)
        return Offer(documents.OpenForm(await documents.schema_for(peer, about, surface, fields)), blocks)


def _content_in(peer: Peer, reply: Reply) -> dict[str, Any]:
    """The contract leaves open where the content goes. Any other data is taken whole, as JSON."""
    outer = [*(it.model_dump(exclude_none=True) for it in reply.effects), reply.model_extra or {}]
    inner = [
        part
        for it in outer
        for name in ("data", "item", "artifact")
        if isinstance(part := it.get(name), dict)
    ]
    for part in (*inner, *outer):
        if name := next((it for it in _CONTENT if part.get(it) is not None), None):
            about = {it: part[it] for it in ("media_type", "filename") if part.get(it)}
            usual = {"media_type": "text/markdown"} if name == "markdown" else {}
            return usual | about | {name if name == "content_base64" else "content": part[name]}
    if not (content := next(iter(inner), None) or reply.rows):
        raise peer.link.nonsense("it has no content")
    return {"content": content, "media_type": "application/json"}

"""Run one sync with a controller about one job: tell it what it has to hear, and ask how the job goes."""

import asyncio
import json
from collections.abc import Awaitable

from casework.core.model import ids, json_text, limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import TooLarge, Unavailable
from casework.core.model.records import Source
from casework.core.model.status import ENDED, Status
from casework.core.runtime.execution.gate import Gate
from casework.kinds.controllers import checkpoints, contract, documents, gate, intake
from casework.kinds.controllers.connection import Refused, Unreached, Unsure
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent
from casework.kinds.controllers.report_models import OutputReport
from casework.kinds.controllers.store import following, queries, questions
from casework.kinds.controllers.store.checkpoints import CheckpointRequest
from casework.kinds.controllers.store.following import Sync
from casework.kinds.controllers.store.queries import OutboxItem
from casework.kinds.controllers.store.questions import Asked, Wording
from casework.kinds.controllers.tables import OutboxRow

_TO_TAKE_EFFECT = 30 * SECOND
"""This says how long a controller may go on reporting as if it had not been told."""
_TELLINGS = 3
_AT_ONCE = 8
_UNKNOWN = "It is not known whether the last answer arrived, and the controller still waits for one."


class SyncRunner:
    def __init__(self, remote_agent: RemoteAgent, rules: Gate, sync: Sync) -> None:
        self._remote_agent, self._ledger, self._rules, self._sync = (
            remote_agent,
            remote_agent.ledger,
            rules,
            sync,
        )
        self._job, self._known = sync.job, sync.known
        self._call_context = CallContext(sync.job.mission_id, job_id=sync.known.their_id)
        self._trouble: Unavailable | None = None
        self._has_news: bool | None = None
        self._room = asyncio.Semaphore(_AT_ONCE)

    async def run(self) -> None:
        outbox_items = await self._ledger.read(queries.outbox_of, self._job.id)
        await self._noting(self._stop())
        await asyncio.gather(*(self._noting(self._do(it)) for it in outbox_items if self._is_ready(it)))
        if self._sync.is_sync_due and not isinstance(self._trouble, Unreached):
            await self._noting(self._fetch_state(outbox_items))
        trouble = None if self._trouble is None else str(self._trouble)
        if (
            self._job.status == Status.CANCELLED
            and self._known.status not in ENDED
            and contract.STOP not in self._remote_agent.card.actions
        ):
            trouble = trouble or f"Its agent has no {contract.STOP}, so the work may go on there."
        await self._ledger.write(
            following.finish_sync,
            self._sync,
            self._has_news,
            trouble,
            self._remote_agent.card.sync_action is not None,
        )

    async def _noting(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Unavailable as error:
            self._trouble = self._trouble or error

    def _is_ready(self, outbox_item: OutboxItem) -> bool:
        if outbox_item.row.kind == "gate":
            if outbox_item.step_status == Status.AWAITING:
                return outbox_item.wake_at is not None and outbox_item.wake_at <= self._ledger.clock.now()
            return self._sync.is_sync_due or not (outbox_item.is_behind_others or outbox_item.row.attempts)
        if self._job.status == Status.CANCELLED or self._job.paused:
            return False
        return outbox_item.row.kind == "surface" or (
            outbox_item.answer is not None and outbox_item.row.sent_at is None
        )

    async def _do(self, outbox_item: OutboxItem) -> None:
        async with self._room:
            if not isinstance(self._trouble, Unreached):
                await {"gate": self._resume, "surface": self._fetch_form, "answer": self._submit}[
                    outbox_item.row.kind
                ](outbox_item)

    async def _fetch_state(self, outbox_items: list[OutboxItem]) -> None:
        remote_agent, began, source = (
            self._remote_agent,
            self._ledger.clock.now(),
            Source.model_validate_json(self._job.source),
        )
        self._has_news = bool(self._has_news)
        if remote_agent.card.sync_action is None:
            return
        named = {
            "external_ref": source.reference,
            "source": {"type": "external", "external_ref": source.reference},
        }
        try:
            reply = await remote_agent.invoke(
                self._call_context,
                contract.SYNC,
                remote_agent.card.sync_action,
                named if source.reference else {},
            )
        except Refused:
            if self._job.status in ENDED and self._known.status is None and self._known.stops:
                await self._ledger.write(following.give_up, self._job.id)
            raise
        self._has_news |= await intake.take(remote_agent, self._call_context, reply)
        for row in (it.row for it in outbox_items if it.row.kind == "answer" and it.row.sent_at is not None):
            if (row.sent_at or 0) < began - (
                limits.ACTION_SECONDS * SECOND if row.notice is None else _TO_TAKE_EFFECT
            ):
                await self._ledger.write(questions.ask_again, row, row.notice or _UNKNOWN)

    async def _stop(self) -> None:
        """Tell the controller to stop the job.

        It is told again only if it has since reported that the job goes on.
        """
        job, known, remote_agent = self._job, self._known, self._remote_agent
        if job.status != Status.CANCELLED or known.status in ENDED or known.stops >= _TELLINGS:
            return
        is_overdue = known.sync_at > (known.stopped_at or 0) + 2 * _TO_TAKE_EFFECT
        if known.stops and not (
            is_overdue and self._sync.is_sync_due and known.status and job.trouble is None
        ):
            return
        if (
            await self._ledger.write(following.count_stop, job.id, known.stops, known.stops + 1)
            and contract.STOP in remote_agent.card.actions
        ):
            try:
                reply = await remote_agent.invoke(
                    self._call_context, contract.STOP, contract.STOP, {}, key=f"{job.id}-stop"
                )
            except Unreached:
                await self._ledger.write(following.count_stop, job.id, known.stops + 1, known.stops)
                raise
            self._has_news = await intake.take(remote_agent, self._call_context, reply)

    async def _resume(self, outbox_item: OutboxItem) -> None:
        """Tell the controller how a pause has ended.

        Sending it twice does no harm, so it is sent until it is acknowledged.
        """
        paused, job = checkpoints.Paused.model_validate_json(outbox_item.row.detail), self._job
        arrival, asked = CheckpointRequest(paused.checkpoint, paused.digest, None), paused.checkpoint
        verdict = await gate.decide(self._ledger, self._rules, job.mission_id, job.id, arrival)
        if verdict.decision == "pause":
            return
        told = checkpoints.answer_for(job.id, arrival, verdict)
        told |= {
            "occurrence_id": asked.occurrence_id,
            "phase": asked.phase,
            "decision_id": outbox_item.row.id,
        }
        call_context, is_heard = (
            self._call_context._replace(case_id=asked.case_id, step_id=asked.step_id),
            False,
        )
        try:
            reply = await self._remote_agent.invoke(
                call_context, contract.RESUME, contract.RESUME, told, key=outbox_item.row.id
            )
            is_heard = not any(it.status == "pending_delivery" for it in reply.effects)
        except Refused as error:
            self._trouble = error
        self._has_news = True
        if is_heard or outbox_item.row.attempts + 1 >= _TELLINGS:
            await self._ledger.write(following.finish, outbox_item.row.id)
        else:
            await self._ledger.write(following.mark, outbox_item.row, None, None, True)

    async def _fetch_form(self, outbox_item: OutboxItem) -> None:
        asked = Asked.model_validate_json(outbox_item.row.detail)
        try:
            asked, wording = await self._wording(asked)
        except (Refused, Unsure, TooLarge) as error:
            wording = questions.wording_of(asked.awaiting)._replace(
                notice=f"Only this question's fields can be shown. {error}"
            )
        await self._ledger.write(questions.ask_with, outbox_item.row, asked, wording)

    async def _wording(self, asked: Asked) -> tuple[Asked, Wording]:
        remote_agent, call_context = (
            self._remote_agent,
            self._call_context._replace(case_id=asked.case_id, step_id=asked.step_id),
        )
        document, plain = (
            await documents.load(remote_agent, call_context, asked.surface),
            questions.wording_of(asked.awaiting),
        )
        fields, text = documents.fields_in(document) or asked.awaiting.fields, document.document
        schema, output = await documents.schema_for(remote_agent, call_context, asked.surface, fields), None
        shown = {
            "about": document.description or document.markdown or json.loads(plain.show or "null"),
            "rows": document.rows,
        }
        shown |= {it.label or it.id: it.default for it in fields if it.read_only}
        if text is not None:
            limits.check_size(
                "Its document", len(text.value.encode()), limits.DOCUMENT_BYTES, "Review it in parts."
            )
            media_type = "text/markdown" if text.language == "markdown" else "text/plain"
            made = OutputReport(
                id="document", type="document", title=text.title, media_type=media_type, content=text.value
            )
            output = await asyncio.to_thread(intake.row_of, self._ledger.blobs, made, {})
            shown["checks"] = [{k: v for k, v in it.items() if k != "id"} for it in text.validation]
            if text.field in schema["properties"]:
                schema["properties"][text.field] = {
                    "type": "string",
                    "format": "document",
                    "title": text.title or "Document",
                }
        shown = {name: it for name, it in shown.items() if it not in (None, "", [])}
        show = json_text.dump(shown.get("about") if shown.keys() == {"about"} else shown) if shown else None
        action = asked.action or (document.submit.action if document.submit else "")
        return asked.model_copy(update={"action": action}), Wording(
            json_text.dump(schema), show, None, output
        )

    async def _submit(self, outbox_item: OutboxItem) -> None:
        """Send an answer, after marking it as sent.

        If we never learn how it went, a later sync shows whether the step still waits.
        """
        ledger, remote_agent, asked = (
            self._ledger,
            self._remote_agent,
            Asked.model_validate_json(outbox_item.row.detail),
        )
        if (
            sent := await ledger.write(following.mark, outbox_item.row, ledger.clock.now(), None, True)
        ) is None:
            return
        call_context = CallContext(
            self._job.mission_id,
            outbox_item.answered_by or "",
            self._known.their_id,
            asked.case_id,
            asked.step_id,
        )
        key, action = (
            f"{ids.step_of(sent.id)}-{outbox_item.answered_at}",
            asked.action or remote_agent.card.setup.submit_action,
        )
        try:
            reply = await remote_agent.invoke(
                call_context,
                asked.surface or contract.AWAITING,
                action,
                json.loads(outbox_item.answer or "{}"),
                key=key,
            )
        except Unreached:
            await ledger.write_patiently(following.mark, sent, None, None, False)
            raise
        except Refused as error:
            await ledger.write_patiently(questions.ask_again, sent, f"The last answer was not taken. {error}")
        except Unsure:
            await self._told(sent, _UNKNOWN)
            raise
        else:
            await self._told(sent, "The controller took the last answer, and asks again.")
            self._has_news = True
            await intake.take(remote_agent, call_context, reply)

    async def _told(self, sent: OutboxRow, notice: str) -> None:
        await self._ledger.write_patiently(following.mark, sent, self._ledger.clock.now(), notice, False)

"""Decide for each call of a replayed case whether it gets its record, runs for real, or stops the case."""

import json
from typing import Any, NamedTuple, NoReturn

from casework.core.ledger.queries.common import value
from casework.core.ledger.rows import StepRow
from casework.core.model import conversation, ids
from casework.core.model.arguments import TOO_LARGE, plain_arguments, to_keep
from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.status import Status
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.step_executor import StepExecutor
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.waits import WaitingStep
from casework.core.runtime.values.codec import PLAIN
from casework.core.runtime.values.forms import form_for
from casework.features.inbox.wait import Question
from casework.features.replays.models import Divergence
from casework.features.replays.recording import ENDED, Recording
from casework.features.replays.replay_pass import ReplayPass


class Asked(NamedTuple):
    """What today's code put before a person, at a question that has a record."""

    initial: str | None
    show: str
    document_id: str | None


class RecordedOutcomes:
    """This is the `StandIn` of a replayed case."""

    def __init__(self, run: ReplayPass, recording: Recording) -> None:
        self._run, self._recording, self.model = run, recording, run.replay.model
        self.asked: dict[str, Asked] = {}
        """These are by the id of the recorded step."""
        self.ran: list[str] = []
        """These are the keys of the steps that ran for real."""
        self.without_outcome: list[Divergence] = []
        """These calls were still open when the case ended. They matter only if the code now needs them."""
        self._changed_conversations: set[str] = set()

    async def step(self, executor: StepExecutor) -> Any:
        run, name = self._run, executor.name
        is_named = name.title in run.replay.rerun
        if executor.settings_digest() is not None:
            return await self._model_call(executor, is_named)
        if is_named and not (executor.effect or executor.once or executor.has_undo):
            return await self._run_for_real(executor)
        if not is_named and (record := self._recording.take(name, lambda it: it.digest == executor.digest)):
            return await self._recorded_result(executor, record)
        arguments = to_keep(run.mask.value(plain_arguments(executor.arguments())))
        if is_named:
            await self._stop(
                name, "It is named in rerun, but has an effect, once or an undo.", executor.effect, arguments
            )
        # The digest of a tool's step is the id of the model call that asked for it, which may be a new one.
        is_tool = ids.job_of(executor.digest) == run.claim.job.id and TOO_LARGE not in arguments
        if is_tool and (record := self._recording.take(name, lambda it: it.arguments == arguments)):
            return await self._recorded_result(executor, record)
        reason = (
            "It has other arguments than at the time." if self._recording.has(name) else "It has no record."
        )
        await self._stop(name, reason, executor.effect, arguments)

    async def _model_call(self, executor: StepExecutor, is_named: bool) -> Any:
        recording, name = self._recording, executor.name
        paid = {it.step.id for it in recording.paid_calls}
        can_use_the_past = not is_named and executor.digest not in self._changed_conversations
        is_other_model = self.model is not None and executor.arguments()["model"] != self.model
        if is_other_model:
            await self._stop(
                name, "A Pydantic AI agent brings its own model. Change that in the code.", executor.effect
            )
        record = recording.take(
            name, lambda it: (can_use_the_past or it.id in paid) and self._is_same_call(executor, it)
        )
        if record is None or record.id in paid:
            # The later calls of a conversation have the id of its first step as their digest.
            if ids.job_of(executor.digest) == self._run.claim.job.id:
                self._changed_conversations.add(executor.digest)
            if record is None:
                return await self._run_for_real(executor)
            self.ran.append(name.key)
        executor.restore(
            [it for it in conversation.load(recording.messages[record.id]) if not conversation.is_partial(it)]
        )
        return await self._recorded_result(executor, record)

    def _is_same_call(self, executor: StepExecutor, record: StepRow) -> bool:
        stored, exchange = self._recording.messages.get(record.id), executor.exchange(record)
        if record.digest != executor.digest or stored is None or exchange is None:
            return False
        if conversation.load(stored)[:1] != conversation.load(exchange.messages)[:1]:
            return False
        if record.settings_digest is not None:
            return record.settings_digest == executor.settings_digest()
        # A record from before ledger format 0009 has only the model, the tools' names and the instructions.
        then, now = json.loads(record.arguments or "{}"), executor.arguments()
        return all(then.get(it) == now[it] for it in ("model", "tools"))

    async def _run_for_real(self, executor: StepExecutor) -> Any:
        await self._run.check_open()
        self.ran.append(executor.name.key)
        return await executor.run_to_end(
            self._run.new_step(executor.name, executor.digest, effect=executor.effect)
        )

    async def _recorded_result(self, executor: StepExecutor, record: StepRow) -> Any:
        run = self._run
        await self._use(executor.name, record)
        try:
            result = executor.codec().load(executor.subject, record.result or "null", record.exact, run.vault)
        except CaseworkError as misfit:
            await self._stop(executor.name, str(misfit), executor.effect, record.arguments)
        run.mask_secrets_in(record, result)
        return result

    async def wait(self, waiting_step: WaitingStep) -> Any:
        run, name = self._run, waiting_step.name
        record = self._recording.take(name, lambda it: it.digest == waiting_step.digest)
        if isinstance(waiting_step, Question):
            return await self._answer(
                waiting_step, record or self._recording.take(name, lambda it: it.key == name.key)
            )
        if waiting_step.only_passes_time:
            record = (record or run.new_step(name, waiting_step.digest))._replace(status=Status.COMPLETED)
        if record is None:
            await self._stop(name, "It has no record.")
        await self._use(name, record)
        return await waiting_step.outcome(record)

    async def _answer(self, question: Question, record: StepRow | None) -> Any:
        run, name = self._run, question.name
        show = run.mask.json(PLAIN.store(f"`show` of {name.title!r}", question.show).json)
        initial = question.stored_initial()
        put = f'{{"show":{show},"initial":{initial or "null"}}}'
        if record is None:
            await self._stop(name, "Nobody was asked this at the time.", None, put)
        self.asked[record.id] = Asked(initial, show, question.document)
        await self._use(name, record)
        try:
            return form_for(question.model).load("The recorded answer", record.result or "null")
        except Invalid as misfit:
            await self._stop(name, str(misfit), None, put)

    async def delegation(self, name: Name, digest: str, arguments: dict[str, Any]) -> StepRow:
        if (record := self._recording.take(name, lambda it: it.digest == digest)) is None:
            kept = to_keep(self._run.mask.value(plain_arguments(arguments)))
            await self._stop(name, "No job was delegated with this input.", "delegate", kept)
        await self._use(name, record)
        return record

    async def _use(self, name: Name, record: StepRow) -> None:
        """Make a record that of the call. This raises its failure, and returns only if it has a result."""
        run = self._run
        await run.check_open()
        if record.status not in ENDED:
            self.without_outcome.append(
                Divergence(
                    step=name.title, reason="The case ended before this step did.", effect=record.effect
                )
            )
            await run.supervisor.park(WaitReason())
        run.steps[name.key] = record
        if record.status == Status.FAILED:
            run.raise_failure(record)

    async def _stop(
        self, name: Name, reason: str, effect: str | None = None, arguments: str | None = None
    ) -> NoReturn:
        await self._run.check_open()
        self._run.divergences.append(
            Divergence(step=name.title, reason=reason, effect=effect, arguments=value(arguments))
        )
        await self._run.supervisor.park(WaitReason())

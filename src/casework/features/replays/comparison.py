"""Compare what a replayed case did with what it did at the time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from casework.core.ledger.queries.common import value
from casework.core.ledger.rows import QuestionRow, StepRow
from casework.core.model import json_text, limits
from casework.core.model.clock import SECOND
from casework.core.model.failure import Failure
from casework.core.model.fields import document_field
from casework.core.model.money import to_dollars
from casework.core.model.records import AUTONOMY
from casework.core.runtime.execution.model_files import content_of
from casework.core.runtime.execution.thread_pool import in_thread
from casework.core.runtime.values import failures
from casework.core.runtime.values.codec import Stored
from casework.features.inbox.suggestions import corrected_fields, suggested_fields
from casework.features.replays.models import Details, Difference, Outcome, Score, Spending, Tally
from casework.features.replays.outcomes import Asked, RecordedOutcomes
from casework.features.replays.replay_pass import ReplayPass

_POSITION = re.compile(r"\[\d+\]")


async def compare(run: ReplayPass, given: RecordedOutcomes) -> tuple[Outcome, Tally, Details]:
    recording, details = run.recording, Details(divergences=run.divergences[: limits.DIFFERENCES])
    titles, scores, differences = {it.id: it.title for it in recording.latest_records}, [], []
    for step_id, question in recording.questions.items():
        if step_id in titles:
            score, found, answers = await _compare_question(
                run, titles[step_id], question, given.asked.get(step_id)
            )
            scores += [score] if score else []
            differences += found
            details.answers |= answers
    outcome = _outcome_of(run, given, details)
    if outcome is None:
        differences += _differences_at_the_end(run)
        outcome = "changed" if differences else "same"
    details.differences = differences[: limits.DIFFERENCES]
    tally = Tally(
        changed_fields=sorted({_POSITION.sub("[]", it.field) for it in details.differences}),
        scores=scores,
        before=_spending(recording.latest_records),
        after=_spending(run.steps.values()),
        steps_run=sorted({run.steps[it].title for it in given.ran if it in run.steps}),
    )
    return outcome, tally, details


def _outcome_of(run: ReplayPass, given: RecordedOutcomes, details: Details) -> Outcome | None:
    """Return `diverged` or `failed` with the reason in `details`, or None if the case can be compared."""
    if run.refusal is not None:
        details.error = run.refusal
        return "failed"
    if run.divergences or run.ending is None:
        details.divergences = details.divergences or given.without_outcome[: limits.DIFFERENCES]
        return "diverged"
    if isinstance(run.ending, BaseException):
        details.error = str(failures.describe(run.ending, run.mask))
        if run.recording.error is None or details.error != str(
            Failure.model_validate_json(run.recording.error)
        ):
            return "failed"
    return None


def _differences_at_the_end(run: ReplayPass) -> Iterator[Difference]:
    recording = run.recording
    if isinstance(run.ending, Stored):
        if recording.error is not None:
            yield Difference(
                field="error", before=str(Failure.model_validate_json(recording.error)), after=None
            )
        yield from differences_in("result", value(recording.result), json.loads(run.ending.json))
    yield from differences_in("title", recording.claim.title, run.claim.title)
    yield from differences_in(
        "metadata", json.loads(recording.claim.metadata), json.loads(run.claim.metadata)
    )
    for step in recording.unused():
        has_effect = (
            step.effect not in (None, "llm", "update_case") or step.once not in (None, "?") or step.undo
        )
        if has_effect or step.id in recording.questions:
            yield Difference(field=step.title, before="It ran.", after="It is left out.")


def differences_in(path: str, before: Any, after: Any) -> list[Difference]:
    """Return the places at which two JSON values differ."""

    def walk(path: str, before: Any, after: Any) -> Iterator[Difference]:
        if isinstance(before, dict) and isinstance(after, dict):
            for name in before | after:
                yield from walk(f"{path}.{name}", before.get(name), after.get(name))
        elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
            for number, pair in enumerate(zip(before, after, strict=True)):
                yield from walk(f"{path}[{number}]", *pair)
        elif before != after or isinstance(before, bool) != isinstance(after, bool):
            yield Difference(
                field=path[: limits.TITLE_CHARS], before=_shortened(before), after=_shortened(after)
            )

    return list(islice(walk(path, before, after), limits.DIFFERENCES))


def _shortened(it: Any) -> Any:
    text = it if isinstance(it, str) else json_text.dump(it)
    return it if len(text) <= limits.DIFFERENCE_CHARS else f"{text[: limits.DIFFERENCE_CHARS]}…"


def _spending(steps: Iterable[StepRow]) -> Spending:
    listed = list(steps)
    return Spending(
        cost=to_dollars(sum(it.cost for it in listed)),
        unpriced=sum(it.unpriced for it in listed),
        seconds=sum(it.run_time or 0 for it in listed) / SECOND,
    )


async def _compare_question(
    run: ReplayPass, title: str, question: QuestionRow, asked: Asked | None
) -> tuple[Score | None, list[Difference], dict[str, Any]]:
    """Return a question's score, what is now put before the person otherwise, and their answers to that."""
    schema = json.loads(question.form_schema)
    before = await _suggestion(run, schema, question.initial, question.document_id)
    after = (
        (None, None) if asked is None else await _suggestion(run, schema, asked.initial, asked.document_id)
    )
    differences = []
    if asked is not None:
        differences = differences_in(title, _as_values(schema, *before), _as_values(schema, *after))
        differences += differences_in(f"{title}.show", value(question.show), json.loads(asked.show))
    suggested = [suggested_fields(schema, initial, text is not None) for initial, text in (before, after)]
    fields = list(dict.fromkeys(suggested[0] + suggested[1]))
    if not fields or question.answer is None or question.answered_by in (None, AUTONOMY):
        return None, differences, {}

    def wrong(suggestion: tuple[Any, str | None], own: list[str]) -> list[str]:
        # A field that only the other side filled in had to be typed by the person.
        corrected = (
            corrected_fields(run.registry, question.form_name, schema, *suggestion, question.answer or "")
            or ()
        )
        return [it for it in fields if it in corrected or it not in own]

    score = Score(
        question=title,
        fields=fields,
        wrong_before=wrong(before, suggested[0]),
        wrong_after=wrong(after, suggested[1]),
        is_reached=asked is not None,
    )
    answers = {f"{title}.{name}": _shortened(it) for name, it in json.loads(question.answer).items()}
    return score, differences, {it.field: answers[it.field] for it in differences if it.field in answers}


async def _suggestion(
    run: ReplayPass, schema: dict[str, Any], initial: str | None, document_id: str | None
) -> tuple[dict[str, Any] | None, str | None]:
    """Return the values that a form begins with, and the text in its editor."""
    if document_id is None or document_field(schema) is None:
        return value(initial), None
    if (output := run.outputs.get(document_id)) is None:
        content = await content_of(run, document_id)
    else:
        content = output.content or (
            await in_thread(run.ledger.blobs.path(output.blob).read_bytes) if output.blob else b""
        )
    return value(initial), content.decode(errors="replace")


def _as_values(schema: dict[str, Any], initial: dict[str, Any] | None, text: str | None) -> dict[str, Any]:
    editor = document_field(schema)
    return ({editor.name: text} if editor and text is not None else {}) | (initial or {})

"""The command that replays past cases, as a person's experiment or as a check in CI."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from casework.app.data_folder import DataFolder
from casework.cli.client import Client, connected
from casework.cli.junit import Check, Suite, write_junit
from casework.cli.terminal import err, has_person, out, plain, print_json
from casework.core.model import limits, money
from casework.core.model.errors import SetupError
from casework.core.model.status import OPEN, Status
from casework.core.model.text import count, duration, percent
from casework.features.replays.models import Estimate, ReplayedCase, ReplayRecord

_CASES_SHOWN = 20


def replay(
    project: Path,
    data: DataFolder,
    request: dict[str, Any],
    draft: Path | None,
    *,
    yes: bool,
    as_json: bool,
    junit: Path | None,
    min_agreement: float | None,
) -> int:
    """Run a replay to its end, report it, and return the exit code."""
    request = {name: it for name, it in request.items() if it is not None}
    if draft is not None:
        request["spec"] = _read(draft)
    with connected(project, data, engine=False, agents=True) as client:
        estimate = Estimate.model_validate(client.post("/replays/preview", request))
        err.print(plain(_estimate_text(estimate)))
        if estimate.model_calls and has_person() and not yes:
            typer.confirm("Start the replay?", default=True, abort=True, err=True)
        began = time.monotonic()
        record = _follow(client, client.post("/replays", request)["id"])
        listed = list(_cases_of(client, record["id"]))
    result, cases = ReplayRecord.model_validate(record), [ReplayedCase.model_validate(it) for it in listed]
    shortfalls = list(_shortfalls(result, min_agreement))
    if junit is not None:
        checks = [
            Check(f"{it.title} ({it.case_id})", result.agent, "failure", list(_problems(it))) for it in cases
        ]
        checks.append(Check("The replay as a whole", result.agent, "failure", shortfalls))
        write_junit(junit, [Suite(f"Replay of {result.title}", checks, time.monotonic() - began)])
    if as_json:
        print_json(record | {"items": listed})
    else:
        for line in _report(result, cases):
            out.print(plain(line))
    for line in (*result.warnings, *shortfalls):
        err.print(plain(line, "red"))
    return int(bool(shortfalls))


def _read(draft: Path) -> str:
    try:
        return draft.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SetupError(f"{draft} cannot be read: {error}. Name a workflow file in UTF-8.") from error


def _follow(client: Client, replay_id: str) -> Any:
    try:
        while (record := client.get(f"/replays/{replay_id}", {"wait": 5}))["status"] in OPEN:
            err.print(f"{sum(record['counts'].values()):,} of {count(record['cases'], 'case')}")
    except KeyboardInterrupt:
        return client.post(f"/replays/{replay_id}/stop")
    return record


def _cases_of(client: Client, replay_id: str) -> Iterator[Any]:
    after = None
    while True:
        page = client.get(f"/replays/{replay_id}/cases", {"after": after, "limit": limits.PAGE_ITEMS})
        yield from page["items"]
        if (after := page["next"]) is None:
            return


def _estimate_text(it: Estimate) -> str:
    price = f"{count(it.tokens, 'token')} at an unknown price" if it.cost is None else money.as_text(it.cost)
    budgets = [
        money.amount_text(limit, unit)
        for limit, unit in ((it.budget, "usd"), (it.token_budget, "tokens"))
        if limit is not None
    ]
    return (
        f"{count(it.cases, 'case')} of {it.agent}, with {count(it.model_calls, 'model call')} on record. "
        f"If every call differs, that takes about {price}. The budget is {' and '.join(budgets)}."
    )


def _shortfalls(result: ReplayRecord, min_agreement: float | None) -> Iterator[str]:
    if result.status != Status.COMPLETED:
        yield result.error or "The replay was stopped."
    if failed := result.counts["failed"]:
        yield f"{count(failed, 'case')} failed."
    if min_agreement is not None and (after := result.agreement.after) is None:
        yield "Nobody has answered a suggestion in these cases, so they have no agreement. Choose others."
    elif min_agreement is not None and after is not None and after < min_agreement:
        yield f"The agreement is {percent(after)}, which is below {percent(min_agreement)}."


def _problems(case: ReplayedCase) -> Iterator[str]:
    """Yield what is wrong with a case. A change is wrong only if it is further from a person's answer."""
    if case.outcome == "failed":
        yield case.error or ""
    for it in case.scores:
        if spoilt := [name for name in it.wrong_after if name not in it.wrong_before]:
            yield f"{it.question}: {', '.join(spoilt)} was right, and is now wrong."


def _report(result: ReplayRecord, cases: list[ReplayedCase]) -> Iterator[str]:
    others, agreement = [it for it in cases if it.outcome != "same"], result.agreement
    for case in others[:_CASES_SHOWN]:
        yield f"{case.outcome:9}{case.title}"
        yield from (f"    {it.field}: {it.before!r:.80} -> {it.after!r:.80}" for it in case.differences)
        yield from (
            f"    It stopped at {it.step!r}. {it.reason}"
            + (f" It would have had {it.arguments!r:.300}." if it.arguments else "")
            for it in case.divergences
        )
        yield from [f"    {case.error}"] if case.outcome == "failed" else ()
    if len(others) > _CASES_SHOWN:
        yield f"The console's page /replays/{result.id} has {len(others) - _CASES_SHOWN:,} more."
    yield ", ".join(f"{number:,} {outcome}" for outcome, number in result.counts.items())
    if agreement.before is not None and agreement.after is not None:
        shares = f"{percent(agreement.before)} -> {percent(agreement.after)}"
        pairs = f"{agreement.better:,} better, {agreement.worse:,} worse, p = {agreement.p_value:.2g}"
        yield f"Agreement with people: {shares} of {agreement.answered:,}. {pairs}: {agreement.verdict}."
    before, after = (
        f"{money.cost_text(it.cost, it.unpriced)} and {duration(it.seconds)}"
        for it in (result.before, result.after)
    )
    yield f"Cost and time: {before} -> {after}."
    spent = money.cost_text(result.cost, result.unpriced)
    yield f"The replay made {count(result.model_calls, 'model call')}, for {spent}."

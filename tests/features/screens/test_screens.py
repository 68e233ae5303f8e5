"""Actions, dashboards, analytics and exports."""

import base64
import contextlib
import csv
import io
import itertools
import json
import time
import zipfile
from decimal import Decimal

import openpyxl
import pytest

from casework import Chart, Table, current_step
from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import Invalid, Unavailable
from casework.features.analytics import service as analytics
from casework.features.jobs import cases, exports
from casework.features.jobs.case_queries import CaseFilter
from casework.features.screens import actions
from casework.features.screens import service as screens
from casework.web.charts import image_of
from support.agents import office
from support.listener import listening
from support.world import Review, over, single


async def test_a_mutating_action_is_a_case_that_runs_once_even_on_an_ended_job(world):
    await world.run(office.agent, draft=False)
    ended = await world.answer()
    case_id = f"{ended.id}-0000001"
    with pytest.raises(Invalid, match="colour"):
        await actions.act(world.owner, "case", case_id, "stamp", {}, None)

    pressed = [
        await actions.act(world.owner, "case", case_id, "stamp", {"colour": "red"}, "key") for _ in range(2)
    ]

    job, (_, action) = await world.settle(), await world.cases()
    assert (job.status, job.ended_at, job.result, job.cost) == (
        "completed",
        ended.ended_at,
        ended.result,
        Decimal("1.25"),
    )
    assert [it.case_id for it in pressed] == [action.id] * 2
    assert (action.lane, action.title, action.result) == (
        "actions",
        "Stamp: First letter",
        "First letter in red",
    )


async def test_an_action_changes_no_jobs_outcome_and_its_retry_runs_only_itself(world):
    passes, broken = [], [True]

    async def work(case, item):
        await case.ask("Go on?", Review)
        raise ValueError("no")

    agent = single(work)

    @agent.action
    async def poke(case, launch):
        passes.append(await case.step("Poke", lambda: 1 / (not broken)))

    job = await world.run(agent)
    acted = await actions.act(world.owner, "job", job.id, "poke", {}, None)
    await world.settle()
    broken.clear()
    await cases.retry(world.owner, job.id, cases.Retry(case_ids=[acted.case_id]))
    assert ((await world.settle()).status, passes) == ("awaiting", [1])

    assert "Every case failed" in (await world.answer()).error


async def test_a_read_only_action_records_nothing(world):
    job = await world.run(office.agent, draft=False)

    acted = await actions.act(world.owner, "case", f"{job.id}-0000001", "look", {}, None)

    assert (acted.surface.blocks[0].markdown, len(await world.cases())) == ("First letter is awaiting", 1)


async def test_a_dashboard_is_over_one_job_or_all_of_a_mission(world, mission_id):
    first, _ = [await world.run(office.agent, {"letters": [name]}, draft=False) for name in "AB"]

    of_job, of_mission = [
        await screens.dashboard(world.owner, mission_id, "office", "overview", it) for it in (first.id, None)
    ]

    assert [block.type for block in of_job.blocks] == ["metric", "chart", "table", "text"]
    assert of_job.blocks[1].rows == [{"letter": "A", "cost": "0.25"}]
    assert [row["letter"] for row in of_mission.blocks[2].rows] == ["A", "B"]


def endless():
    while True:
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("describe", "words"),
    [
        (lambda: [7], "made of Metric, Table, Chart and Text"),
        (lambda: Table("Rows", "nope"), "no dataset 'nope'"),
        (lambda: Table("Rows", [1]), "must be dicts"),
        (lambda: Table("Rows", itertools.repeat({})), "at most 10,000 rows"),
        (lambda: office.parts.delete("a"), "A surface cannot change parts"),
        (endless, "took longer than"),
    ],
)
@pytest.mark.limit("DATASET_ROWS", "SURFACE_SECONDS")
async def test_a_faulty_dashboard_is_reported(world, monkeypatch, describe, words):
    monkeypatch.setattr(limits, "SURFACE_SECONDS", 0.1 if describe is endless else 30)

    async def work(case):
        pass

    agent = single(work)
    agent.dashboard(lambda view: describe())
    world.harness.deploy([agent])

    with pytest.raises(Unavailable, match=words):
        await screens.dashboard(world.owner, world.workspace.default_mission_id, "subject", "<lambda>", None)


async def test_a_chart_is_drawn_from_its_rows_alone_and_a_bad_one_says_so():
    asked, rows = [], [{"name": "<script>"}]
    with listening(lambda request, body: (asked.append(request.path) or 200, [])) as url:
        with contextlib.suppress(Unavailable):
            await image_of(Chart("Fetches", rows, {"layer": [{"data": {"url": url}, "mark": "point"}]}))
        with contextlib.suppress(Unavailable):
            await image_of(
                Chart("Fetches", [{"at": url}], {"mark": "image", "encoding": {"url": {"field": "at"}}})
            )

    with pytest.raises(Unavailable, match="cannot be drawn"):
        await image_of(Chart("Bad", rows, {"mark": "nope"}))
    image = await image_of(Chart("Good", rows, {"mark": "bar", "encoding": {"y": {"field": "name"}}}))
    assert "&lt;script&gt;" in base64.b64decode(image.partition(",")[2]).decode()
    assert asked == []


async def test_analytics_add_up(world):
    async def pay(amount, seconds):
        current_step().add_cost(amount)
        world.harness.clock.ahead += seconds * SECOND

    async def work(case, item):
        await case.step("Cheap and slow", pay, "0.1", 600)
        await case.step("Dear", pay, item, 0)
        if item == 3:
            await case.delegate("Hand on", office.agent, {})

    job = await world.run(over([1, 3], work, concurrency=1), others=[office.agent])
    world.harness.clock.ahead += 3_600 * SECOND
    await world.answer()

    of_job = await analytics.job_analytics(world.owner, job.id)
    of_mission = await analytics.mission_analytics(world.owner, job.mission_id)

    for figures in (of_job, of_mission):
        assert figures.cost == sum(period.cost for period in figures.periods) == Decimal("4.45")
        assert sum(period.cases for period in figures.periods) == figures.counts["completed"]
        assert (figures.dearest_steps[0].title, figures.dearest_steps[0].cost) == ("Dear", 4)
        assert (figures.slowest_steps[0].title, figures.slowest_steps[0].count) == ("Cheap and slow", 2)
        assert figures.slowest_steps[0].mean_seconds == pytest.approx(600, abs=60)
    assert (of_job.mean_case_cost, of_job.most_case_cost) == (Decimal("2.225"), Decimal("3.35"))
    assert (of_job.cases_per_hour, of_job.period_seconds) == (pytest.approx(1.5, abs=0.1), 300)
    [wait] = of_mission.waits
    assert (wait.title, wait.count, wait.open, wait.total_seconds) == (
        "Review",
        1,
        0,
        pytest.approx(3_600, abs=60),
    )


async def exported(world, format, **wanted):
    with (await exports.of_job(world.owner, world.job_id, format, CaseFilter(**wanted))).file as file:
        return io.BytesIO(file.read())


async def test_a_jobs_export_has_a_column_for_each_field_and_formulas_stay_text(world):
    async def work(case, item):
        return {"total": -5, "note": item["name"]} if item["name"] != "fails" else 1 / 0

    await world.run(over([{"name": "=SUM(A1)", "zip": "007"}, {"name": "fails"}], work))

    first, second = csv.DictReader(io.TextIOWrapper(await exported(world, "csv"), "utf-8-sig"))
    assert first.items() >= {"title": "'=SUM(A1)", "item.zip": "007", "result.total": "-5"}.items()
    assert (second["status"], second["error"]) == ("failed", "ZeroDivisionError: division by zero")
    headings, row = openpyxl.load_workbook(await exported(world, "xlsx", status="completed")).active.rows
    cells = {heading.value: (cell.value, cell.data_type) for heading, cell in zip(headings, row, strict=True)}
    assert (
        cells.items()
        >= {"result.note": ("=SUM(A1)", "s"), "item.zip": ("007", "s"), "result.total": (-5, "n")}.items()
    )


@pytest.mark.slow
async def test_the_archive_has_every_output_under_a_safe_name(world):
    job = await world.run(office.agent, {"letters": ["../A"]}, draft=False)

    archive = zipfile.ZipFile(await exported(world, "zip"))

    assert archive.namelist()[4:] == ["outputs/1 .._A/1 _.._letter.pdf", "outputs/1 .._A/2 letter.md"]
    assert archive.read(archive.namelist()[4]) == office.PDF
    assert json.loads(archive.read("job.json"))["id"] == job.id
    assert len(json.loads(archive.read("cases.jsonl"))["steps"]) == 2


@pytest.mark.limit("ANALYTICS_CASES", "ANALYTICS_STEPS")
@pytest.mark.parametrize(
    ("most", "cases"), [((4, 99), 4), ((6, 99), 6), ((99, 5), 3), ((7, 14), None), ((2, 99), 2)]
)
async def test_analytics_of_many_cases_is_of_the_latest_unless_all_are_asked_for(
    world, monkeypatch, most, cases
):
    async def work(case, item):
        await case.step("Pay", lambda: current_step().add_cost(item))
        await case.step("Check", lambda: 1 / (item - 1))

    for name, number in zip(("ANALYTICS_CASES", "ANALYTICS_STEPS"), most, strict=True):
        monkeypatch.setattr(limits, name, number)
    await world.run(over([1, 2, 3, 4], work))
    job = await world.run(over([5, 6, 7], work))

    latest, whole = [
        await analytics.mission_analytics(world.owner, job.mission_id, it) for it in (False, True)
    ]

    assert (latest.of_latest, whole.of_latest) == (cases, None)
    assert (latest.dearest_steps[0].cost, whole.dearest_steps[0].cost) == (
        sum(range(1, 8)[-(cases or 7) :]),
        28,
    )
    assert (latest.cost, latest.counts, latest.failures) == (28, whole.counts, whole.failures)
    assert latest.failures[0].count == 1

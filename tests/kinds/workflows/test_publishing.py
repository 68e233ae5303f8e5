"""Drafts, versions and files, and what starts a job."""

import base64
import hashlib
import hmac
import json

import pytest

from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.jobs import JobFilter
from casework.core.model.errors import Conflict, Invalid, NotFound, Unidentified
from casework.features.jobs import service as jobs
from casework.features.schedules import service as schedules
from casework.features.schedules.hooks import Schedules
from casework.features.settings import service as settings
from casework.features.triggers import webhooks
from casework.features.triggers.signatures import Call
from casework.kinds.workflows import service as workflows
from casework.kinds.workflows.service import NewDraft, NewVersion
from support.workflows import named

FILE = "workflows/subject.yaml"


def saying(word, expected=None, more=""):
    test = f"{{name: t, mocks: {{ask: {{result: {{}}}}}}, expect: {{output: {expected or word}}}}}"
    return named(f"steps: [{{id: ask, uses: human.ask}}]\noutput: {word}\ntests: [{test}]\n{more}")


async def publish(world, text, base):
    return await workflows.publish(world.owner, "subject", NewVersion(spec=text, base=base))


async def word_of_a_new_job(world):
    await world.launch("subject")
    return (await world.answer()).result


async def all_jobs(world):
    return (await jobs.listing(world.owner, JobFilter(), PageRequest())).items


async def test_a_job_keeps_its_version_through_publishing_rolling_back_and_withdrawal(world):
    await publish(world, saying("one"), None)
    first = await world.launch("subject")
    await workflows.save_draft(world.owner, "subject", NewDraft(spec=saying("two"), base=1))
    assert await word_of_a_new_job(world) == "one"

    await publish(world, saying("two"), 1)
    assert (await word_of_a_new_job(world), await workflows.draft(world.owner, "subject")) == ("two", None)
    second = await world.launch("subject")
    restored = await workflows.restore(world.owner, "subject", 1)
    assert (restored.number, restored.restores, await word_of_a_new_job(world)) == (3, 1, "one")

    await workflows.withdraw(world.owner, "subject")
    await world.load({})  # as after a restart, with no version in memory
    with pytest.raises(NotFound):
        await world.launch("subject")
    for job, word in ((first, "one"), (second, "two")):
        world.job_id = job.id
        assert (await world.answer()).result == word


@pytest.mark.parametrize(
    ("text", "base", "refusal", "words"),
    [
        (saying("two", "three"), 1, Invalid, '1 test failed.*expected "three", got "two"'),
        (saying("two", more="ouput: 1"), 1, Invalid, "line 5, column 1"),
        (saying("two").partition("tests")[0], 1, Invalid, "no test"),
        (saying("two").replace("subject", "other"), 1, Invalid, "name: other"),
        (saying("two"), None, Conflict, "version 1 has been published"),
    ],
    ids=["failing", "faulty", "untested", "renamed", "overtaken"],
)
async def test_what_is_not_sound_and_tested_is_not_published(lite, text, base, refusal, words):
    await publish(lite, saying("one"), None)

    with pytest.raises(refusal, match=words):
        await publish(lite, text, base)

    assert await word_of_a_new_job(lite) == "one"


async def test_a_draft_from_another_tab_is_not_overwritten(world):
    await workflows.save_draft(world.owner, "subject", NewDraft(spec="{ broken", base=None, revision=0))

    with pytest.raises(Conflict, match="elsewhere"):
        await workflows.save_draft(world.owner, "subject", NewDraft(spec="other", base=None, revision=0))

    assert (await workflows.draft(world.owner, "subject")).source == "{ broken"


async def test_the_file_or_the_console_is_in_force_whichever_changed_last(world):
    await world.load({FILE: saying("file")})
    await publish(world, saying("console"), 1)
    await world.load({FILE: saying("file").replace("\n", "\r\n")})
    assert await word_of_a_new_job(world) == "console"

    await world.load({FILE: saying("changed")})
    assert await word_of_a_new_job(world) == "changed"

    await world.load({FILE: "name: [broken"})
    [problem] = world.workspace.registry.problems
    assert (problem.place.startswith(f"{FILE}:"), await word_of_a_new_job(world)) == (True, "changed")

    await world.load({FILE: None})
    history = await workflows.history(world.owner, "subject", PageRequest())
    assert (await workflows.get(world.owner, "subject")).current is None
    assert [it.file for it in history.items] == [FILE, None, FILE]


async def test_a_workflow_that_another_runs_is_not_withdrawn_and_makes_no_cycle(lite):
    calling = "steps: [{id: a, uses: workflow.run, with: {workflow: %s}}]"
    await lite.load({FILE: saying("one"), "workflows/outer.yaml": named(calling % "subject", "outer")})

    with pytest.raises(Conflict, match="'outer' runs this one"):
        await workflows.withdraw(lite.owner, "subject")
    with pytest.raises(Invalid, match="subject → outer → subject"):
        await publish(lite, named(calling % "outer"), 1)


async def test_a_cron_trigger_starts_jobs_in_its_zone_and_stays_off_when_turned_off(world):
    trigger = "triggers: [{cron: '30 7 * * *', timezone: Asia/Tokyo, mission: Mornings}]"
    await world.load({FILE: saying("one", more=trigger)})
    [schedule] = (await schedules.listing(world.owner, None, PageRequest())).items
    assert f"{schedule.next_at:%H:%M}" == "22:30"

    world.harness.skip_to(await Schedules().run(world.workspace))
    await Schedules().run(world.workspace)
    [job] = await all_jobs(world)
    assert (await world.owner.mission(job.mission_id)).name == "Mornings"

    with pytest.raises(Conflict, match="trigger of the workflow"):
        await schedules.delete(world.owner, schedule.id)
    await schedules.edit(world.owner, schedule.id, schedules.ScheduleEdit(enabled=False))
    await world.load({FILE: saying("two", more=trigger)})
    assert (await schedules.get(world.owner, schedule.id)).next_at is None
    await world.load({FILE: saying("two")})
    assert (await schedules.listing(world.owner, None, PageRequest())).items == []


async def test_a_webhook_takes_only_signed_calls_and_each_once(world):
    text = """
        inputs: {n: {type: integer}}
        triggers: [{webhook: {secret: hook}, inputs: {n: "${{ body.data.n }}"}}]
        steps: [{id: a, uses: data.set}]
        output: ${{ inputs.n }}
    """
    await world.load({FILE: named(text)})

    async def call(message_id, data, key=b"right key", age=0, name="subject"):
        body, sent_at = json.dumps({"data": data}), world.harness.clock.now() // 10**6 - age
        digest = hmac.new(key, f"{message_id}.{sent_at}.{body}".encode(), hashlib.sha256).digest()
        signatures = f"v1,other v1,{base64.b64encode(digest).decode()}"
        headers = {
            "webhook-id": message_id,
            "webhook-timestamp": str(sent_at),
            "webhook-signature": signatures,
        }
        return await webhooks.receive(world.workspace, name, Call(headers, body.encode()))

    with pytest.raises(Unidentified):
        await call("first", {"n": 1}, key=b"")
    await settings.change(
        world.owner, "subject", None, {"hook": f"whsec_{base64.b64encode(b'right key').decode()}"}
    )
    for wrong in ({"key": b"wrong"}, {"age": 400}, {"age": -400}, {"name": "other"}):
        with pytest.raises(Unidentified):
            await call("first", {"n": 1}, **wrong)
    for data in ({}, {"n": "one"}):
        with pytest.raises(Invalid):
            await call("first", data)
    assert await all_jobs(world) == []

    world.job_id = (await call("first", {"n": 1})).id
    assert (await world.settle()).result == 1
    assert (await call("first", {"n": 2})).id == world.job_id != (await call("second", {"n": 1})).id

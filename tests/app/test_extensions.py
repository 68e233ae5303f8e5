"""A new wait, trigger or channel needs only its own class and one entry in the list of extensions."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from casework import Agent
from casework.app.extensions import EXTENSIONS
from casework.core.extensions import Extensions
from casework.core.ledger.queries.common import PageRequest
from casework.core.model.clock import SECOND
from casework.core.model.status import Status
from casework.core.runtime.execution.waits import WaitingStep, WaitKind, wait_for_change
from casework.core.workspace.periodic import running_periodic_tasks
from casework.features.notifications import service as notifications
from casework.features.notifications.channel import Channel
from casework.features.settings import service as settings
from casework.features.triggers.trigger import Arrival, Trigger, start_once
from support.world import Review, open_world, single


class FileWait(WaitingStep):
    """Looks once a minute whether a file exists, and gives its text."""

    def __init__(self, run, name, *, path):
        super().__init__(run, name)
        self.path = path

    async def outcome(self, step):
        run = self.run
        step = step or run.new_step(self.name, self.digest, status=Status.ACTIVE, attempts=1)
        while step.status != Status.COMPLETED:
            if self.path.exists():
                step = step._replace(status=Status.COMPLETED, result=json.dumps(self.path.read_text()))
            else:
                step = step._replace(wake_at=run.now() + 60 * SECOND)
            with run.supervisor.busy():
                step = await run.save(step)
            if step.status != Status.COMPLETED:
                step = await wait_for_change(run, step)
        return json.loads(step.result)


class FolderTrigger(Trigger):
    """Starts one job of the agent `filer` for each file in a folder."""

    def __init__(self, folder):
        self.folder, self.job_ids = folder, asyncio.Queue()

    async def run(self, workspace):
        for path in self.folder.glob("*.txt"):
            arrival = Arrival("folder", path.name, workspace.registry.agents["filer"], None)
            started = await start_once(workspace, arrival, lambda path=path: {"name": path.name})
            self.job_ids.put_nowait(started.id)
        return workspace.ledger.clock.now()


class PagerSettings(BaseModel):
    pager_number: str | None = None


class PagerChannel(Channel[PagerSettings]):
    name, switch = "pager", "pager_number"

    def __init__(self):
        super().__init__(PagerSettings)
        self.sent = asyncio.Queue()

    async def send(self, settings, notification):
        self.sent.put_nowait((settings.pager_number, notification))


class Upload(BaseModel):
    name: str


@pytest.fixture
def world_with(monkeypatch, sqlite_ledger, tmp_path):
    def open_with(part):
        monkeypatch.setattr("casework.testing._harness.EXTENSIONS", Extensions(*EXTENSIONS.parts, part))
        return open_world(sqlite_ledger, tmp_path / "outputs")

    return open_with


async def test_a_new_kind_of_wait_holds_a_case_and_is_replayed_from_its_record(world_with, tmp_path):
    path = tmp_path / "statement.txt"

    async def reconcile(case, item):
        text = await case.wait("file", "Bank statement", path=path)
        await case.ask("Does it match?", Review)
        return text

    async with world_with(WaitKind("file", FileWait)) as world:
        await world.run(single(reconcile))
        assert await world.outline() == [("Bank statement", "active")]

        path.write_text("120.50")
        await world.skip_timer()
        path.unlink()

        assert (await world.answer()).result == ["120.50"]


async def test_a_new_trigger_runs_by_itself_and_starts_one_job_for_each_arrival(world_with, tmp_path):
    agent, trigger = Agent("filer"), FolderTrigger(tmp_path)
    (tmp_path / "march.txt").touch()

    @agent.job
    async def run(job, input: Upload):
        return input.name

    async with world_with(trigger) as world:
        world.harness.deploy([agent])
        async with running_periodic_tasks(world.workspace):
            world.job_id = await trigger.job_ids.get()
            assert await trigger.job_ids.get() == world.job_id

        assert (await world.settle()).result == "march.txt"


@pytest.mark.slow
async def test_a_new_channel_has_settings_and_is_told_of_questions(world_with):
    pager = PagerChannel()

    async def approve(case, item):
        await case.ask("Pay?", Review)

    async with world_with(pager) as world:
        await settings.change(world.owner, None, None, {"pager_number": "555 0100"})
        await world.run(single(approve))
        async with running_periodic_tasks(world.workspace):
            number, notification = await pager.sent.get()
        listed = await notifications.listing(world.owner, PageRequest())

    assert (number, notification.type) == ("555 0100", "questions.waiting")
    assert [question["title"] for question in notification.data["questions"]] == ["Pay?"]
    assert [it.channel for it in listed.items] == ["pager"]

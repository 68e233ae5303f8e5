"""Short ways to run jobs on the harness that `casework.testing` uses."""

import asyncio
import contextlib
from dataclasses import asdict, astuple

from pydantic import BaseModel

from casework import Agent
from casework.app.project import ProjectLoader
from casework.core.ledger import bulk, tables
from casework.core.ledger.queries.common import PageRequest
from casework.features.inbox import service as inbox
from casework.features.inbox.store import InboxFilter
from casework.features.jobs import service as jobs
from casework.features.jobs.case_queries import CaseFilter
from casework.features.launching import service as launching
from casework.features.rules import service as rules
from casework.features.rules.models import Rules
from casework.kinds.workflows.published import WorkflowStore
from casework.testing._harness import open_harness
from support.workflows import named, write_files


class Review(BaseModel):
    approved: bool
    note: str = ""


def over(items, function, slug="subject", agent_options=None, **options):
    """An agent whose job maps `function` over `items`, and gives each value or error."""
    agent = Agent(slug, **agent_options or {"output_types": ["note"]})
    agent.case(function)

    @agent.job
    async def run(job):
        return [
            result.value if result.ok else result.error
            for result in await job.map(function, items, **options)
        ]

    return agent


def single(function, slug="subject"):
    """An agent with one case."""
    return over(["item"], function, slug)


class World:
    def __init__(self, harness, project):
        self._loader = ProjectLoader(project)
        self.harness, self.workspace, self.ledger = harness, harness.workspace, harness.workspace.ledger
        self.owner = harness.owner
        self.job_id = None

    async def start(self, agent, input=None, others=(), **launch):
        self.harness.deploy([agent, *others])
        started = await launching.create(
            self.owner, launching.Launch(agent=agent.slug, input=input or {}, **launch)
        )
        self.job_id = started.id

    async def run(self, agent, input=None, others=(), **launch):
        await self.start(agent, input, others, **launch)
        return await self.settle()

    async def load(self, files):
        """Change the project's files, of which None deletes one, and load it as a server does."""
        write_files(self._loader.folder, files)
        project = await asyncio.to_thread(self._loader.load)
        project.registry.providers = self.harness.providers
        await self.workspace.service(WorkflowStore).open(project)

    async def launch(self, slug, /, **input):
        self.job_id = (await launching.create(self.owner, launching.Launch(agent=slug, input=input))).id
        return await self.settle()

    async def run_workflow(self, text, /, **input):
        await self.load({"workflows/subject.yaml": named(text)})
        assert self.workspace.registry.problems == []
        return await self.launch("subject", **input)

    async def settle(self):
        self.next_timer = await self.harness.settle()
        return await jobs.detail(self.owner, self.job_id)

    async def skip_timer(self):
        self.harness.skip_to(self.next_timer)
        return await self.settle()

    async def cases(self):
        return (await jobs.state(self.owner, self.job_id, CaseFilter(), PageRequest(limit=1000))).cases

    async def steps(self, case=0):
        return (await self.cases())[case].steps

    async def outline(self, case=0):
        return [(step.title, step.status) for step in await self.steps(case)]

    async def questions(self):
        return (await inbox.listing(self.owner, InboxFilter(self.job_id), PageRequest(limit=1000))).items

    async def answer(self, **values):
        """Answer every open question."""
        for question in await self.questions():
            await inbox.answer(self.owner, question.step_id, values or {"approved": True})
        return await self.settle()

    async def set_rules(self, *listed):
        return await rules.save(self.owner, self.workspace.default_mission_id, Rules(rules=list(listed)))

    async def retry(self):
        await jobs.retry(self.owner, self.job_id)
        return await self.settle()

    async def stop(self):
        await jobs.stop(self.owner, self.job_id)
        return await self.settle()


@contextlib.asynccontextmanager
async def open_world(url, outputs):
    async with open_harness(url, outputs) as harness:
        yield World(harness, outputs.with_name("project"))
        await harness.workspace.ledger.write(check_working_set)


def check_working_set(uow):
    """Check that whatever the writer keeps in memory is what the database has, unless its fence has moved."""
    db = uow.db
    for kept in uow._working_set.jobs():
        if bulk.select_by_id(db, tables.jobs, ("fence",), [kept.job.id]) != [(kept.job.fence,)]:
            continue
        for table in (tables.jobs, tables.batches, tables.cases):
            for row in kept.rows_of(table).values():
                assert bulk.select_by_id(db, table, tuple(asdict(row)), [row.id]) == [astuple(row)]

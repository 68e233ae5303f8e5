"""The workflows that are published. The ledger says which, whether a file or a person put them there."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from casework.core.ledger.ledger import Ledger
from casework.core.model import json_text
from casework.core.model.text import count
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.registry import AgentRegistry, LoadProblem
from casework.kinds.workflows import store
from casework.kinds.workflows.agent import as_agent
from casework.kinds.workflows.files import check_together
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.models import Version
from casework.kinds.workflows.project import Project
from casework.kinds.workflows.store import CronTrigger, NewWorkflowVersion


class WorkflowStore:
    """Keeps the published workflows loaded.

    `announce` is given each new registry, which has the project's agents and the workflows in force.
    """

    def __init__(self, ledger: Ledger, announce: Callable[[AgentRegistry], None]) -> None:
        self._ledger, self._announce = ledger, announce
        self.project, self.environment = Project(), WorkflowEnvironment()
        self.in_force: dict[str, int] = {}
        """This has the version in force of each workflow."""
        self._problems: list[LoadProblem] = []
        self._versions: dict[tuple[str, int], tuple[Workflow, AgentDefinition]] = {}
        self._lock = asyncio.Lock()

    async def open(self, project: Project) -> None:
        """Publish its workflow files that are sound and have changed."""
        async with self._lock:
            self.project, self._versions = project, {}
            by_people = {name: it for name, it in (await self._published()).items() if it.file is None}
            environment = project.environment.adding(
                *[(await self._load(name, it))[0] for name, it in by_people.items()]
            )
            faults = await asyncio.to_thread(check_together, project.workflows, environment)
            sound = {
                it.document.file: new_version_of(it)
                for it in project.workflows
                if not faults[it.document.file]
            }
            await self._ledger.write(store.take_files, sound, faults.keys() - sound.keys())
            self._problems = [
                LoadProblem(
                    f"{file}:{found[0].line}:{found[0].column}",
                    found[0].message + (f" And {count(len(found) - 1, 'more fault')}." if found[1:] else ""),
                    "What was published before stays in force until it is mended.",
                )
                for file, found in faults.items()
                if found
            ]
        await self.refresh()

    async def refresh(self) -> None:
        """Take up what the ledger has in force."""
        async with self._lock:
            own, problems = self.project.registry, list(self._problems)
            loaded = {name: await self._load(name, it) for name, it in (await self._published()).items()}
            for name in loaded.keys() & own.agents.keys():
                del loaded[name]
                why = "An agent in Python has the same name. Rename it, or withdraw the workflow."
                problems.append(LoadProblem(f"The workflow {name}", why, "New jobs go to that agent."))
            self.environment = self.project.environment.adding(*(workflow for workflow, _ in loaded.values()))
            self.in_force = {name: agent.version or 0 for name, (_, agent) in loaded.items()}
            agents = own.agents | {name: agent for name, (_, agent) in loaded.items()}
            self._announce(replace(own, agents=agents, problems=own.problems + problems, recall=self._recall))

    async def version(self, name: str, number: int) -> tuple[Workflow, AgentDefinition]:
        if (name, number) not in self._versions:
            async with self._lock:
                if (name, number) not in self._versions:
                    await self._load(name, await self._ledger.read(store.version, name, number))
        return self._versions[name, number]

    async def _recall(self, name: str, number: int | None) -> AgentDefinition:
        return (await self.version(name, number or 0))[1]

    async def _published(self) -> dict[str, Version]:
        return await self._ledger.read(store.in_force)

    async def _load(self, name: str, version: Version) -> tuple[Workflow, AgentDefinition]:
        """Compile a version.

        It was sound when it was published and is not checked again, since its jobs must go on.
        """

        def load() -> tuple[Workflow, AgentDefinition]:
            read = (it for it in self.project.workflows if it.document.text == version.source)
            workflow = next(read, None) or compile_workflow(version.source, version.file or name)
            return workflow, as_agent(workflow, self.project.catalog, version.number)

        if (name, version.number) not in self._versions:
            self._versions[name, version.number] = await asyncio.to_thread(load)
        return self._versions[name, version.number]


def new_version_of(workflow: Workflow) -> NewWorkflowVersion:
    timers = [
        CronTrigger(str(it.cron), it.timezone, it.mission, json_text.dump(it.inputs or {}))
        for it in workflow.timers
    ]
    return NewWorkflowVersion(workflow.name, workflow.title, workflow.document.text, timers)

"""A chat agent as an agent like any other: its job is a thread, and its cases are turns and workers."""

import contextlib
from collections.abc import Callable

from casework.core.model.clock import to_datetime
from casework.core.model.errors import ModelError
from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.case import Case
from casework.core.runtime.api.job import Job
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.core.runtime.project.definition import AgentDefinition, definition_of
from casework.kinds.chat import grants, prompts, timing
from casework.kinds.chat.grants import Grant
from casework.kinds.chat.loop import ChatLoop
from casework.kinds.chat.models import FILE, TURNS, WORKERS, ChatSettings, WorkerSpec
from casework.kinds.chat.research import Research
from casework.kinds.chat.store import queries
from casework.kinds.chat.store import threads as changes
from casework.kinds.chat.timing import TimedOut
from casework.kinds.chat.toolbox import is_in, toolbox
from casework.kinds.chat.tools.waiting import Spawn
from casework.llm.call_settings import Advice, CallSettings
from casework.tools.builtin.data import DEFAULT_OUTPUT_TYPE
from casework.tools.catalog import Catalog

_ADVICE = Advice(
    cut_off="Ask for less at once, or have an admin raise the agent's max_tokens.",
    too_long="Send a shorter message, or have an admin set the agent's context_tokens.",
    rejected="An admin should check the agent's model, max_tokens and thinking.",
    reasoning="An admin should check the agent's model and thinking.",
)


def as_agent(
    name: str, settings: ChatSettings, catalog: Catalog, grant: Callable[[], Grant]
) -> AgentDefinition:
    """Define a chat agent for the runtime. `grant` gives what the admins let it use at that moment."""
    agent = Agent(
        name,
        title=settings.title,
        description=settings.description or "",
        lanes=[TURNS, WORKERS],
        output_types=[FILE, DEFAULT_OUTPUT_TYPE],
    )
    chatter = _Chatter(settings, catalog, grant)

    @agent.job
    async def thread(job: Job) -> None:
        with job._run.supervisor.busy():
            is_going_on = await job._run.write(changes.advance)
        if is_going_on:
            await job._run.supervisor.park(WaitReason())

    @agent.case
    async def turn(case: Case, text: str) -> str:
        return await chatter.take_turn(case._run, text)

    @agent.case
    async def worker(case: Case, worker_spec: WorkerSpec) -> str:
        return await chatter.work(case._run, worker_spec)

    definition = definition_of(agent)
    definition.chats = True
    return definition


class _Chatter:
    def __init__(self, settings: ChatSettings, catalog: Catalog, grant: Callable[[], Grant]) -> None:
        self._settings, self._catalog, self._latest_grant = settings, catalog, grant

    def _grant(self) -> Grant:
        """Return what the agent may use now, without any skill that is newer than this pass's catalog."""
        return (now := self._latest_grant()).within(now._replace(skills=tuple(self._catalog.skills)))

    async def take_turn(self, run: Pass, text: str) -> str:
        settings, catalog, grant = self._settings, self._catalog, self._grant()
        # The SDK is loaded first, so that its import does not count against the turn's time limit.
        with contextlib.suppress(ModelError):
            await run.registry.providers.model(settings.model)
        deadline = await timing.end_of_turn(run, settings.turn_seconds)
        run.alarm = lambda: None if timing.is_standing(run) else deadline
        spawn = Spawn(self._grant, catalog, deadline - timing.kept_back(settings.turn_seconds))
        instructions = prompts.for_agent(
            settings.instructions, map(catalog.skills.__getitem__, grant.skills), _today(run)
        )
        talk = self._talk(
            run,
            instructions,
            toolbox(run, grant, catalog, None, spawn),
            Research(None),
            deadline,
            self._grant,
        )
        turn_id = run.claim.lease.case_id
        uploads = await run.read(queries.shown_with, turn_id) if queries.UPLOADED in text else []
        try:
            return await talk.have(await run.read(queries.past_of, turn_id), text, uploads)
        except TimedOut:
            raise TimedOut(
                f"The turn's time of {settings.turn_seconds:g} s ran out. Send another message to go on."
            ) from None

    async def work(self, run: Pass, worker_spec: WorkerSpec) -> str:
        def granted() -> Grant:
            chartered = Grant(tuple(worker_spec.tools), (worker_spec.methodology or "",))
            return chartered.within(grants.most_for_a_worker(self._grant()))

        grant = granted()
        skills = [self._catalog.skills[name] for name in grant.skills]
        research = Research(skills[0].searches_per_question if skills else None)
        cites = bool({"web_search", "web_fetch"} & set(worker_spec.tools)) or any(
            it.searches_per_question for it in skills
        )
        box = toolbox(run, grant, self._catalog, research if cites else None, None)
        talk = self._talk(
            run, prompts.for_worker(skills, _today(run)), box, research, worker_spec.deadline, granted
        )
        result = await talk.have([], worker_spec.instructions)
        return research.marked(result) if cites else result

    def _talk(
        self,
        run: Pass,
        instructions: str,
        box: dict[str, CallableTool],
        research: Research,
        deadline: int,
        grant: Callable[[], Grant],
    ) -> ChatLoop:
        settings, in_grant = self._settings, {tool.name: name for name, tool in box.items()}
        return ChatLoop(
            run,
            CallSettings(
                settings.model,
                instructions,
                max_tokens=settings.max_tokens,
                thinking=settings.thinking,
                advice=_ADVICE,
            ),
            {tool.name: tool for tool in box.values()},
            lambda name: is_in(grant(), in_grant[name]),
            research,
            deadline,
            settings.context_tokens,
        )


def _today(run: Pass) -> str:
    return f"{to_datetime(run.now()):%A, %d %B %Y}"

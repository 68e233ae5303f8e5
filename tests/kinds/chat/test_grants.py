"""A worker's capabilities are a subset, whatever is given, selected and called."""

import asyncio
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.core.ledger.database import sqlite_url
from casework.kinds.chat import grants
from casework.kinds.chat.models import ChatSettings
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.tools.builtin.data import Set
from casework.tools.catalog import Catalog, Plugin
from casework.tools.skills import Skill
from support.assisting import Model, doubling
from support.chatting import EVERYTHING, Chat, call, calls, declared, spawn
from support.models import scripted
from support.world import open_world

pytestmark = pytest.mark.slow

BASE = {"list_files", "read_file", "update_checklist"}
NEVER = {
    "ask_user",
    "spawn_agent",
    "human.ask",
    "workflow.run",
    "agent.run",
    "llm.generate",
    "workflow_double",
}
CRM = {"crm.find", "crm.delete"}
TOOLS = sorted({*EVERYTHING, *NEVER, *CRM, *BASE, "code.run", "data.set", "absent"})
CATALOG = Catalog(
    [
        Plugin("crm", "", tools=[type("Tool", (Set,), {"name": it})() for it in CRM]),
        Plugin("down", "", problem="Down"),
    ],
    [Skill(name, "", "", {}, None) for name in ("one", "two")],
)


def some(*names):
    return st.lists(st.sampled_from(names), max_size=8)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    some(*TOOLS),
    some("crm", "down", "casework"),
    some("one", "two", "three"),
    some(*TOOLS, "crm", "crm_find", "down", "down.any", "casework", "data", "one", ""),
    st.sampled_from([None, "one", "two", "three"]),
)
def test_a_worker_has_exactly_what_was_given_and_selected_and_the_rest_is_reported(
    tools, integrations, skills, selected, methodology
):
    agent, _ = grants.of_agent(
        ChatSettings(tools=tools, integrations=integrations, skills=skills), WorkflowEnvironment(CATALOG)
    )

    worker, dropped = grants.for_worker(agent, selected, methodology, CATALOG)

    passable = ({*tools} - NEVER - {"absent"}) | (CRM if "crm" in integrations else set()) | BASE
    meant = {name: {"crm": CRM, "crm_find": {"crm.find"}}.get(name, {name}) & passable for name in selected}
    has_method = methodology in {*skills} - {"three"}
    assert {*worker.tools} == BASE.union(*meant.values())
    assert (worker.skills, worker.workflows) == ((methodology,) * has_method, ())
    unmet = [name for name, found in meant.items() if not found] + [methodology] * bool(
        methodology and not has_method
    )
    assert [it.name for it in dropped if it.reason] == unmet


CALLS = {
    "write_file": {"name": "a", "content": "a"},
    "run_code": {"code": "open('by code', 'w').write('a')"},
    "data_set": {},
    "ask_user": {"question": "?"},
    "spawn_agent": {"name": "deeper", "instructions": "deeper"},
    "workflow_double": {"n": 1},
    "list_files": {},
}
GIVABLE = ["write_file", "run_code", "data.set", "ask_user"]


@settings(derandomize=True, max_examples=12, deadline=None, database=None)
@given(some(*GIVABLE), some(*CALLS))
def test_a_worker_that_calls_everything_gets_only_that_done(sqlite_template, tools, selected):
    model = Model()
    model.says("Go", calls(spawn("all", tools=selected)), "Done")
    model.says("all", calls(*(call(name, **given) for name, given in CALLS.items())), "Tried")

    async def run(folder):
        url = sqlite_url(shutil.copy(sqlite_template, folder))
        async with open_world(url, folder / "outputs") as world, scripted(world, model):
            given = declared(tools=["spawn_agent", *tools], workflows=["double"])
            await world.load(given | {"workflows/a.yaml": doubling(name="double")})
            return await (await Chat.begin(world)).say("Go")

    with tempfile.TemporaryDirectory() as folder:
        thread = asyncio.run(run(Path(folder)))

    allowed = ({it.replace(".", "_") for it in tools} & {*selected} | {"list_files"}) - NEVER
    results = dict(zip(CALLS, model.requests["all"][-1].results, strict=True))
    assert {name for name, result in results.items() if "There is no tool" not in result} == allowed
    assert ("write_file" in allowed, len(thread.workers), thread.status) == (
        bool(thread.files),
        1,
        "completed",
    )

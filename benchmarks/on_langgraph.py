"""LangGraph on its SQLite store. Usage: on_langgraph.py async|plain FOLDER"""

import asyncio
import contextlib
import sys
import uuid
from collections.abc import Awaitable
from typing import Any, TypedDict

import uvloop
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from workload import CONCURRENCY, STEPS, measure_behind_http

STYLE, STORE = sys.argv[1], f"{sys.argv[2]}/checkpoints.db"
THREADS = 2  # faster here than 4 or 100


class State(TypedDict):
    number: int
    total: int


def add(state: State) -> dict[str, int]:
    return {"total": state["total"] + state["number"]}


async def add_async(state: State) -> dict[str, int]:
    return add(state)


def chain(steps: int, checkpointer: Any) -> Any:
    nodes = [(f"step_{step}", add_async if STYLE == "async" else add) for step in range(steps)]
    return StateGraph(State).add_sequence(nodes).add_edge(START, "step_0").compile(checkpointer)


async def run(graph: Any, numbers: range) -> int:
    at_once = CONCURRENCY if STYLE == "async" else THREADS
    states = [State(number=number, total=0) for number in numbers]
    configs = [{"configurable": {"thread_id": uuid.uuid4().hex}, "max_concurrency": at_once} for _ in numbers]
    # "sync" stores each step before the next begins, as the others do.
    if STYLE == "async":
        ended = await graph.abatch(states, configs, durability="sync")
    else:
        ended = await asyncio.to_thread(graph.batch, states, configs, durability="sync")
    return sum(state["total"] for state in ended)


async def main() -> None:
    async def accept(number: int) -> Awaitable[int]:
        """It stores nothing before it answers, so a crash could lose this job."""
        return run(job, range(number, number + 1))

    async with contextlib.AsyncExitStack() as stack:
        if STYLE == "async":
            saver = await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(STORE))
        else:
            saver = stack.enter_context(SqliteSaver.from_conn_string(STORE))
        case, job = chain(STEPS, saver), chain(1, saver)
        await measure_behind_http(lambda cases: run(case, range(cases)), accept)


uvloop.run(main())

"""LangGraph on its SQLite store, called in this process. Usage: on_langgraph.py async|plain FOLDER"""

import asyncio
import contextlib
import sys
import uuid
from typing import Any, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from workload import CONCURRENCY, STEPS, measure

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


def run(graph: Any, numbers: range) -> int:
    at_once = CONCURRENCY if STYLE == "async" else THREADS
    states = [State(number=number, total=0) for number in numbers]
    configs = [{"configurable": {"thread_id": uuid.uuid4().hex}, "max_concurrency": at_once} for _ in numbers]
    # "sync" stores each step before the next begins, as Casework and DBOS do.
    if STYLE == "async":
        ended = loop.run(graph.abatch(states, configs, durability="sync"))
    else:
        ended = graph.batch(states, configs, durability="sync")
    return sum(state["total"] for state in ended)


with asyncio.Runner() as loop, contextlib.ExitStack() as stack:
    if STYLE == "async":
        opened = contextlib.AsyncExitStack()
        saver = loop.run(opened.enter_async_context(AsyncSqliteSaver.from_conn_string(STORE)))
        stack.callback(lambda: loop.run(opened.aclose()))
    else:
        saver = stack.enter_context(SqliteSaver.from_conn_string(STORE))
    case, job = chain(STEPS, saver), chain(1, saver)
    measure(lambda cases: run(case, range(cases)), lambda number: run(job, range(number, number + 1)))

"""Every kind of agent searches the knowledge, and a model's citations are checked."""

import json
import subprocess

import pytest
from pydantic import BaseModel

from casework import Citation, Passage
from casework.core.model import limits
from casework.core.runtime.api.citations import has_quote
from support.assisting import Model
from support.chatting import Chat, call, calls, declared, spawn
from support.controllers import refund_desk, stand_in
from support.knowledge import add, upload
from support.models import CLAUDE, asking, scripted
from support.replays import outcomes, replay
from support.waiting import eventually
from support.world import Review, single

pytestmark = pytest.mark.slow

POLICY = "We refund up to $100 within 30 days."
SOURCES = [Passage(passage_id="a" * 16, name="Refunds", page=2, text=POLICY)]


class Cited(BaseModel):
    answer: str
    citations: list[Citation]


async def test_a_later_pass_and_a_replay_see_the_same_passages(lite):
    async def look(case, item):
        found = await case.search("Look up", "refunds")
        await case.ask("Go on?", Review)
        return [it.text for it in found]

    await add(lite, policy=POLICY)
    await lite.run(single(look))
    await add(lite, policy="We refund nothing.")

    assert (await lite.answer()).result == [[POLICY]]
    assert outcomes((await replay(lite))[0]) == {"same": 1}


@pytest.mark.limit("INDEX_WAIT_SECONDS", "PASSAGES_FOUND")
async def test_a_search_says_if_it_missed_documents_or_asks_for_too_much(lite, monkeypatch):
    async def look(case, item):
        await case.search("Look up", "refunds")
        await case.search("More", "refunds", limits.PASSAGES_FOUND + 1)

    monkeypatch.setattr(limits, "INDEX_WAIT_SECONDS", 0.1)
    await upload(lite, "late.txt", POLICY.encode())

    job = await lite.run(single(look))

    assert "from 1 to 50" in job.result[0]
    assert "did not wait for 1 document" in str(job.warnings)


async def test_a_false_citation_goes_back_to_the_model(lite):
    replies = [
        {"answer": "Yes", "citations": [{"source": source, "quote": quote}]}
        for source, quote in ((2, "We refund"), (1, "up to $1000"), (1, "refund up to $100"))
    ]

    async with scripted(lite, replies) as provider:
        job = await lite.run(asking(model=CLAUDE, output=Cited, sources=SOURCES))

    first, second, third = (json.dumps(it.body) for it in provider.requests)
    assert (POLICY in first, "There is no source 2" in second, "does not have the words" in third) == (
        True,
    ) * 3
    assert job.result[0]["citations"] == [
        {"source": 1, "quote": "refund up to $100", "passage_id": "a" * 16, "name": "Refunds", "page": 2}
    ]


@pytest.mark.parametrize(
    ("replies", "result"),
    [
        (["Yes.", 'Yes [1: "within 60 days"].', "Yes [1]."], f"Yes [Refunds, page 2](/passages/{'a' * 16})."),
        (["I do not know. [no source]"], "I do not know."),
    ],
)
async def test_an_answer_in_text_cites_with_marks(lite, replies, result):
    async with scripted(lite, replies):
        assert (await lite.run(asking(model=CLAUDE, sources=SOURCES))).result == [result]


def test_a_quote_is_whole_words_in_any_case_and_spacing():
    text = "It\u2019s 1,000.50 euros,\nat most."

    assert [has_quote(text, it) for it in ("it's 1,000.50", "EUROS at most")] == [True, True]
    assert not any(has_quote(text, it) for it in ("1,000", "euro", "It euros", "", "..."))


async def test_a_workflow_searches_and_cites(lite):
    text = f"""
        steps:
          - {{id: found, uses: knowledge.search, with: {{query: refund}}}}
          - id: said
            uses: llm.generate
            with:
              model: {CLAUDE}
              prompt: How much?
              sources: ${{{{ steps.found }}}}
              fields: {{most: {{type: integer}}}}
        output: ${{{{ [steps.said.most, steps.said.citations[0].name] }}}}
    """
    await add(lite, policy=POLICY)

    async with scripted(lite, [{"most": 100, "citations": [{"source": 1, "quote": "up to $100"}]}]):
        job = await lite.run_workflow(text)

    assert (job.error, job.result) == (None, [100, "policy"])


async def test_a_chats_worker_can_be_granted_the_search(lite):
    model = Model()
    model.says("Ask", calls(spawn("clerk", tools=["knowledge.search"])), "Done")
    model.says("clerk", calls(call("knowledge_search", query="refund")), "Found")
    await add(lite, policy=POLICY)

    async with scripted(lite, model):
        await lite.load(declared(tools=["spawn_agent", "knowledge.search"]))
        await (await Chat.begin(lite)).say("Ask")

    assert POLICY in model.requests["clerk"][-1].results[0]


def with_policy(server):
    mission = server.mission()
    server.post(f"/missions/{mission}/knowledge", files={"file": ("policy.txt", POLICY.encode())})
    eventually(lambda: server.get(f"/missions/{mission}/knowledge")["items"][0]["status"] == "ready")
    return mission


def test_a_controller_is_assigned_the_documents_before_it_starts(shared_server):
    mission = with_policy(shared_server)
    with stand_in(shared_server, "reader", "context.assign") as controller:
        controller.reports(status="completed")

        job = shared_server.at_rest(shared_server.launch(controller.slug_here, mission_id=mission))

        assigned = controller.calls[0]["input"]
        assert [it["action"] for it in controller.calls[:2]] == ["context.assign", "job.start"]
        assert (assigned["job_id"], assigned["mission_id"]) == (job["id"], mission)
        assert [(it["title"], it["scope"], it["version"]) for it in assigned["items"]] == [
            ("policy.txt", "mission", 1)
        ]


ASKING = """
import os, sys, httpx
from supervaizer import Account
names = ("workspace_id", "api_key", "api_url")
context = Account(**{it: os.environ[f"SUPERVAIZE_{it.upper()}"] for it in names}).context
[found] = context.search(query="refunds", mission_id=sys.argv[1]).results
print(found.citation.title, context.open(ref=found.ref, mission_id=sys.argv[1], query="days").content)
try:
    context.search(query="refunds", mission_id=sys.argv[2])
except httpx.HTTPStatusError as error:
    print(error.response.status_code)
"""


def test_the_supervaizer_package_reads_only_missions_in_which_it_works(supervaizer, shared_server, tmp_path):
    server, own, other = shared_server, with_policy(shared_server), with_policy(shared_server)
    with refund_desk(supervaizer, server, tmp_path) as desk:
        job_id = server.launch(desk["agents"][0]["slug"], {"orders": ["1"]}, mission_id=own)
        eventually(lambda: server.inbox(job_id))
        settings = dict(line.split("=", 1) for line in desk["settings"].splitlines())

        said = subprocess.check_output([supervaizer, "-c", ASKING, own, other], env=settings, text=True)

        server.post(f"/jobs/{job_id}/stop")
        server.http.delete(f"/api/controllers/{desk['id']}").raise_for_status()
    assert said.splitlines()[-2:] == [f"policy.txt {POLICY}", "404"]

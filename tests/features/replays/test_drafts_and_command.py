"""Replays of a workflow's draft, the command, and a replay that outlives its server."""

import json
import threading
from xml.etree import ElementTree

import pytest

from casework.core.model.errors import Invalid
from support.models import CLAUDE, scripted
from support.replays import differences, outcomes, replay
from support.waiting import eventually
from support.workflows import named

LETTER = f"""
    steps:
      - id: write
        uses: llm.generate
        with: {{model: "{CLAUDE}", prompt: Write briefly.}}
      - id: check
        uses: human.ask
        with: {{fields: {{text: {{type: string}}}}, initial: {{text: "${{{{ steps.write.text }}}}"}}}}
    output: ${{{{ steps.check.text }}}}
"""

GREETER = """
from pydantic import BaseModel
from casework import Agent

class Greeting(BaseModel):
    text: str

agent = Agent("greeter")

@agent.case
async def greet(case, name: str):
    text = await case.llm("Greet", "Hi " + name, model="anthropic:claude-haiku-4-5", max_tokens=10)
    await case.ask("Check", Greeting, initial={"text": text})

@agent.job
async def run(job):
    await job.map(greet, ["Ada", "Bo"], title=str)
"""


async def test_a_draft_is_replayed_and_nothing_is_published(lite):
    async with scripted(lite, lambda request: "Dear Ada" if "kindly" in request.prompt else "Ada"):
        await lite.run_workflow(LETTER)
        await lite.answer(text="Dear Ada")
        published, _ = await replay(lite)
        result, [case] = await replay(lite, spec=named(LETTER.replace("briefly", "kindly")))

    assert (outcomes(published), published.version, published.model_calls) == ({"same": 1}, "v1", 0)
    assert (result.version, result.agreement.before, result.agreement.after) == ("draft", 0, 1)
    assert list(differences(case).values()) == [("Ada", "Dear Ada")]
    assert lite.workspace.registry.agents["subject"].version == 1
    with pytest.raises(Invalid, match="The draft has faults"):
        await replay(lite, spec=named(LETTER.replace("llm.generate", "llm.generat")))
    with pytest.raises(Invalid, match="You have no `draft`"):
        await replay(lite, draft=True)


def test_a_replay_survives_a_crash_and_the_command_is_a_check(server, tmp_path):
    is_asked, go_on = threading.Event(), threading.Event()

    def script(request):
        if request.body["model"].startswith("gpt"):
            is_asked.set()
            go_on.wait(30)
        return request.prompt

    server.script_models(script)
    server.write("greeter", GREETER)
    job_id = server.start().launch("greeter")
    server.at_rest(job_id)
    for question in server.inbox(job_id):
        server.post(
            f"/steps/{question['step_id']}/answer",
            {"text": "Hello Ada" if question["case_title"] == "Ada" else "Hi Bo"},
        )
    eventually(lambda: server.get(f"/jobs/{job_id}")["status"] == "completed")

    started = server.post("/replays", {"job_id": job_id, "model": "openai:gpt-5.2"})
    assert is_asked.wait(20)
    server.kill()
    go_on.set()
    result = server.start().get(f"/replays/{started['id']}", wait=25)
    assert (result["status"], result["counts"]["same"], result["agreement"]["after"]) == ("completed", 2, 0.5)

    server.kill()
    server.write("greeter", GREETER.replace("Hi ", "Hello "))
    ran = server.command(
        "replay",
        "--agent",
        "greeter",
        "--json",
        "--min-agreement",
        0.9,
        "--junit",
        report := tmp_path / "report.xml",
    )

    assert (ran.returncode, json.loads(ran.stdout)["counts"]["changed"]) == (1, 2)
    assert "2 cases of greeter, with 2 model calls on record" in ran.stderr
    assert [it.get("message") for it in ElementTree.parse(report).iter("failure")] == [
        "Check: text was right, and is now wrong.",
        "The agreement is 50%, which is below 90%.",
    ]

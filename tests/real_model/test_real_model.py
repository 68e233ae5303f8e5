"""Casework on a real model. A test fails if Casework does. What the model made of its task is printed."""

import csv
import json
import shutil
import textwrap

import pytest

from support.assisting import instruct
from support.server import ROOT, Server, casework
from support.waiting import eventually

PROJECT = """
    default_model = "local:smol"

    [providers.local]
    type = "openai"
    base_url = "{llama_cpp}"
    concurrency = 1
    max_tokens = 400
    prices = {{ smol = {{ input = 1, output = 1 }} }}

    [providers.ollama]
    type = "ollama"
    base_url = "{ollama}"

    [chat.helper]
    instructions = "Give each task to a worker with spawn_agent."
    tools = ["spawn_agent"]
    turn_seconds = 240
    context_tokens = 8192
"""
READING = """
    name: reading
    inputs: {text: {type: string}, model: {type: string, default: "local:smol"}}
    steps:
      - id: read
        uses: llm.generate
        retries: 0
        with:
          model: ${{ inputs.model }}
          prompt: "Read this invoice. ${{ inputs.text }}"
          max_tokens: 100
          fields: {number: {type: string}, total: {type: number}}
    output: ${{ steps.read }}
"""
INVOICE = "Invoice number A-1042 from Acme. The total due is 318.50 dollars."


@pytest.fixture(scope="module")
def real(restate, llama_cpp, ollama, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("real")) as server:
        settings = textwrap.dedent(PROJECT).format(llama_cpp=llama_cpp, ollama=ollama)
        (server.project / "casework.toml").write_text(settings)
        (server.project / "workflows").mkdir()
        (server.project / "workflows/reading.yaml").write_text(textwrap.dedent(READING))
        assistant = {"PROVIDER": "local", "MODEL": "smol", "MAX_ITERATIONS": "2", "MAX_TOKENS": "2048"}
        server.environment |= {f"ASSIST_{name}": value for name, value in assistant.items()}
        shutil.copytree(ROOT / "examples/knowledge", server.project / "knowledge")
        yield server.add("support_tickets").start()


def ended(server, job_id):
    return eventually(lambda: (job := server.at_rest(job_id))["ended_at"] and job, 900)


def test_doctor(real):
    said = casework("doctor", real.project, "--data", real.data, "--models").stdout

    print(said)
    for ability in ("answers in text", "gives structured answers", "calls tools"):
        assert f"local:smol {ability}." in said


def test_the_support_tickets_example(real):
    tickets = list(csv.DictReader((ROOT / "examples/tickets.csv").read_text().splitlines()))
    real.patch("/agents/support-tickets/settings", {"model": "local:smol"})

    job = ended(real, real.launch("support-tickets", {"tickets": tickets}))

    for case in real.cases(job["id"]):
        print(case["title"], case["steps"][1]["result"] or case["error"])
        assert case["status"] == "completed" or "gave no usable answer" in case["error"]
    assert (job["status"], job["cost"] > 0) == ("completed", True)


@pytest.mark.parametrize("model", ["local:smol", "ollama:smol"])
def test_a_workflow_reads_an_invoice(real, model):
    job = ended(real, real.launch("reading", {"text": INVOICE, "model": model}))

    assert job["result"] == {"number": "A-1042", "total": 318.5}, job


@pytest.mark.parametrize(
    ("model", "words", "advice"),
    [("local:smol", 9_000, "Shorten"), ("ollama:smol", 300, "OLLAMA_CONTEXT_LENGTH")],
)
def test_a_prompt_that_does_not_fit_fails(real, model, words, advice):
    job = ended(real, real.launch("reading", {"text": "apple " * words + INVOICE, "model": model}))

    assert (job["status"], advice in job["error"]) == ("failed", True), job


def test_a_chat_turn_with_a_worker(real):
    path = f"/threads/{real.post('/threads', {'agent': 'helper'})['id']}"

    real.post(f"{path}/files", files={"file": ("invoice.txt", INVOICE.encode())})

    task = "Spawn an agent named clerk with the instructions: Read the file invoice.txt and say the total."
    real.post(f"{path}/messages", {"text": task})
    thread = eventually(lambda: (it := real.get(path))["status"] in ("completed", "failed") and it, 900)

    print(json.dumps({name: thread[name] for name in ("status", "messages", "workers")}, indent=1))
    for work in (thread, *thread["workers"]):
        is_the_models_limit = any(it in str(work["error"]) for it in ("same failing call", "ran out"))
        assert work["status"] == "completed" or is_the_models_limit
    steps = [step for case in real.cases(thread["id"]) for step in case["steps"]]
    assert INVOICE in [step["result"] for step in steps if step["title"] == "read_file"]


def test_an_exchange_with_the_assistant(real):
    instruct(
        real, "doubling", "Write a workflow named double that doubles the integer input n, and submit it."
    )

    path = "/workflows/assist/doubling"
    session = eventually(lambda: (it := real.get(path))["status"] in ("completed", "failed") and it, 1_700)

    print(json.dumps(session, indent=1))
    [exchange] = session["exchanges"]
    is_the_models_limit = any(
        it in (exchange["error"] or "")
        for it in ("ASSIST_MAX_ITERATIONS", "was cut off", "did not answer within")
    )
    assert session["status"] == "completed" or is_the_models_limit

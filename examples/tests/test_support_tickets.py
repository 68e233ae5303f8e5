import csv
import json
from decimal import Decimal
from pathlib import Path

from agents.support_tickets import agent

from casework.testing import ScriptedProvider, run

EXAMPLES = Path(__file__).parents[1]
TICKETS = list(csv.DictReader((EXAMPLES / "tickets.csv").read_text().splitlines()))
RULES = json.loads((EXAMPLES / "ticket_rules.json").read_text())["rules"]
SHOP = {"rules": RULES, "knowledge": EXAMPLES / "knowledge"}


def generous(request):
    ticket, _, articles = request.prompt.partition("<source number=1>")
    first_words = articles.split("\n\n")[1].split()[:6]
    return {
        "category": "refund" if "refund" in ticket or "back" in ticket else "question",
        "refund": 1000,
        "reply": "We are sorry.",
        "citations": [{"source": 1, "quote": " ".join(first_words)}],
    }


def test_no_large_refund_is_booked_without_a_person():
    with ScriptedProvider(generous) as provider:
        job = run(agent, {"tickets": TICKETS}, provider=provider, **SHOP)

    assert [(refund.ticket, refund.amount) for refund in job.resources["refunds"]] == [
        ("T-101", Decimal("24.90"))
    ]
    assert [question.show["amount"] for question in job.unanswered] == [349, 180]
    assert all(question.show["grounds"][0]["passage_id"] for question in job.unanswered)
    assert b'We are sorry.\n\nKettles.md: "The blue kettle, model KT-200, has"' in job.outputs("reply")
    assert job.cost > 0


def test_an_approved_refund_is_booked_and_a_refused_one_ends_its_case():
    answers = {"Refund": lambda question: {"approved": question.show["amount"] < 200}}

    with ScriptedProvider(generous) as provider:
        job = run(agent, {"tickets": TICKETS}, provider=provider, answers=answers, **SHOP)

    assert (job.result, job.counts["cancelled"]) == ({"refunds": 2, "dollars": 204.9}, 1)
    assert len(job.outputs("reply")) == 4

from decimal import Decimal
from unittest.mock import MagicMock

import pytest
from agents import _mail
from agents.interviews import agent

from casework import testing

SETTINGS = {"sender": "research@casework.example", "smtp_host": "mail.example", "cost_per_email": 0.01}
CONTACTS = [
    {"email": "Buyer@bakery.example", "name": "Buyer", "segment": "Retail"},
    {"email": "owner@bookshop.example", "name": "Owner", "segment": "Retail"},
    {"email": "planner@foundry.example", "name": "Planner", "segment": "Industry"},
]


@pytest.fixture
def sent(monkeypatch):
    """The messages that would have gone to the mail server."""
    smtp = MagicMock()
    monkeypatch.setattr(_mail.smtplib, "SMTP", smtp)
    return smtp().__enter__().send_message.call_args_list


def test_replies_are_summarised_and_silence_is_noted(sent):
    reply = {"text": "Ordering is quick. We like it.\n\n> What works?\n\nDelivery is slow.", "score": 8}

    job = testing.run(
        agent,
        {"topic": "Ordering", "questions": ["What works?"], "segment": "retail"},
        settings=SETTINGS,
        resources={"contacts": CONTACTS},
        events={"reply from buyer@bakery.example": reply},
        answers={"Review the summary": {"approved": True}},
    )

    assert (job.result, job.cost) == ({"invited": 2, "in_the_report": 1}, Decimal("0.02"))
    assert sorted(call.args[0]["To"] for call in sent) == ["buyer@bakery.example", "owner@bookshop.example"]
    assert b"- Ordering is quick.\n- Delivery is slow.\n" in job.outputs("report")[0]
    assert [contact.stage for contact in job.resources["contacts"]] == ["interviewed", "no reply", "new"]

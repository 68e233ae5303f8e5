from decimal import Decimal
from unittest.mock import MagicMock

import pytest
from agents import _mail, interviews
from agents.interviews import agent

from casework import Mail, testing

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
    reply = Mail(text="Ordering is quick. We like it.\n\n> What works?\n\nDelivery is slow. 8/10")

    job = testing.run(
        agent,
        {"topic": "Ordering", "questions": ["What works?"], "segment": "retail"},
        settings=SETTINGS,
        resources={"contacts": CONTACTS},
        events={"mail.reply": reply},
        answers={"Review the summary": {"approved": True}},
    )

    assert (job.result, job.cost) == ({"invited": 2, "in_the_report": 1}, Decimal("0.02"))
    assert sorted(call.args[0]["To"] for call in sent) == ["buyer@bakery.example", "owner@bookshop.example"]
    assert b"- Ordering is quick.\n- Delivery is slow.\n" in job.outputs("report")[0]
    assert sorted(it.stage for it in job.resources["contacts"]) == ["interviewed", "new", "no reply"]
    assert [case.result["score"] for case in job.cases if case.result] == [8]


def test_a_bounce_is_noted_at_once(sent):
    job = testing.run(
        agent,
        {"topic": "A", "questions": ["B?"]},
        settings=SETTINGS,
        resources={"contacts": CONTACTS[:1]},
        events={"mail.reply": Mail(kind="bounce", text="No such user.")},
    )

    assert [contact.stage for contact in job.resources["contacts"]] == ["bounced"]


def test_nobody_counts_as_invited_if_no_mail_went_out(monkeypatch):
    monkeypatch.setattr(_mail.smtplib, "SMTP", MagicMock(side_effect=ConnectionRefusedError))

    job = testing.run(
        agent, {"topic": "A", "questions": ["B?"]}, settings=SETTINGS, resources={"contacts": CONTACTS}
    )

    assert job.result == {"invited": 0, "in_the_report": 0}


def test_an_approved_summary_outlives_its_contact(sent, monkeypatch):
    summarise = interviews.summarise

    def summarise_and_delete(contact, reply) -> str:
        interviews.contacts.delete(contact.email)
        return summarise(contact, reply)

    monkeypatch.setattr(interviews, "summarise", summarise_and_delete)
    job = testing.run(
        agent,
        {"topic": "A", "questions": ["B?"]},
        settings=SETTINGS,
        resources={"contacts": CONTACTS[:1]},
        events={"mail.reply": Mail(text="Good.")},
        answers={"Review the summary": {"approved": True}},
    )

    assert job.result == {"invited": 1, "in_the_report": 1}

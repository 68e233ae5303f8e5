from decimal import Decimal

from agents._sample_invoices import SAMPLES, as_pdf
from agents.accounts_payable import agent

from casework import Mail, testing
from casework.testing import Answer, Reply, ScriptedProvider

PAPER, FREIGHT, LATHE, _ = SAMPLES
YES = {"approved": True}


def as_it_was_read(question):
    return question.initial


def mail_with(sample):
    return Mail(subject=sample.subject, attachments=[testing.file("invoice.pdf", as_pdf(sample))])


def test_the_samples_are_read_by_rules_and_each_is_paid_once():
    job = testing.run(agent, answers={"Check the fields": as_it_was_read, "Pay it?": YES})

    assert job.result.pop("read by") == "plain text rules"
    assert sorted(job.result.values()) == ["duplicate", "paid", "paid", "paid"]
    assert sorted((it.number, it.total, it.state) for it in job.resources["books"]) == [
        ("2031-0417", Decimal("1088.85"), "paid"),
        ("F-5520", Decimal("15172.50"), "paid"),
        ("R-88214", Decimal("1476.20"), "paid"),
    ]


def test_a_large_invoice_needs_two_of_the_approvers():
    job = testing.run(
        agent,
        arrivals={"invoices": [mail_with(LATHE)]},
        settings={"approvers": "finance"},
        groups={"finance": ["one@firm.example", "two@firm.example"]},
        answers={"Check the fields": as_it_was_read, "Pay it?": [Answer(YES, by="one@firm.example")]},
    )

    assert ([it.title for it in job.unanswered], job.resources["books"]) == (["Pay it?"], [])


def test_a_changed_bank_account_needs_approval_however_small_the_invoice():
    job = testing.run(
        agent,
        arrivals={"invoices": [mail_with(PAPER._replace(iban=FREIGHT.iban))]},
        resources={"payees": [{"name": "example paper gmbh", "iban": "DE89370400440532013000"}]},
        answers={"Check the fields": as_it_was_read, "Pay it?": {"approved": False}},
    )

    assert (job.cases[0].result, job.resources["books"]) == ("refused", [])


def test_a_model_reads_the_invoice_if_one_is_set():
    read = {"supplier": "Paper", "number": "1", "total": 5, "currency": "EUR", "iban": PAPER.iban}
    with ScriptedProvider([Reply(value=read)]) as provider:
        job = testing.run(
            agent,
            arrivals={"invoices": [mail_with(PAPER)]},
            settings={"model": "openai:any"},
            provider=provider,
            answers={"Check the fields": as_it_was_read},
        )

    assert (job.cases[0].title, job.cases[0].metadata["read_by"]) == ("Paper 1", "openai:any")


def test_a_mail_without_an_invoice_and_a_damaged_one_go_to_a_person():
    damaged = Mail(attachments=[testing.file("invoice.pdf", b"%PDF-1.7 and no more")])

    job = testing.run(agent, arrivals={"invoices": [Mail(subject="Where is my money?"), damaged]})

    assert [(it.title, it.initial) for it in job.unanswered] == [
        ("This mail has no invoice", None),
        ("Check the fields", None),
    ]

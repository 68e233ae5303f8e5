from decimal import Decimal

from agents.greeter import agent

from casework import testing


def test_only_approved_cards_are_sent():
    answers = {"Send it?": lambda question: {"approved": question.show == "Hello, Ada!"}}

    job = testing.run(agent, {"names": ["Ada", "Grace"]}, answers=answers)

    assert (job.status, job.result, job.cost) == ("completed", 1, Decimal("0.2"))
    assert [step.title for step in job.cases[0].steps] == ["Write card", "Send it?", "Send"]
    assert job.outputs("greeting_card") == [b"Hello, Ada!", b"Hello, Grace!"]

import json

import pytest

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.errors import Unidentified
from casework.features.notifications import service as notifications
from casework.features.people import service as people
from casework.features.settings import service as settings
from casework.features.slack import service
from casework.features.slack.updates import UpdateSlackMessages
from support.notifying import invite, send_all
from support.slack import buttons_of, running_slack
from support.world import Review, over

A, B = "a@casework.example", "b@casework.example"


@pytest.fixture
async def slack(world):
    with running_slack() as made:
        made.users = {"UA": A, "UB": B, "UX": "stranger@casework.example"}
        await settings.change(world.owner, None, None, made.settings)
        made.last_person_id = await invite(world, a="reviewer", b="reviewer")
        yield made


def approving(items=("Invoice",), show=None, **terms):
    async def pay(case, item):
        return (await case.approve("Pay?", show=show, **terms)).model_dump(include={"approved", "by"})

    return over(items, pay)


async def posted(world, agent):
    await world.run(agent)
    await send_all(world)


async def click(world, slack, message, action_id="approve", **how):
    await service.receive(world.workspace, *slack.click(message, action_id, **how))
    await UpdateSlackMessages().run(world.workspace)
    return await world.settle()


async def test_two_people_approve_with_buttons_and_both_messages_show_the_outcome(world, slack):
    await posted(world, approving(approvals=2, show={"total": 12_000}))
    [to_a], [to_b] = slack.to("UA"), slack.to("UB")
    assert "Total: 12000" in json.dumps(to_a)

    await click(world, slack, to_a)
    assert (await click(world, slack, to_a)).status == "awaiting"
    assert [buttons_of(slack.to(it)[0]) for it in ("UA", "UB")] == [["open"], ["approve", "refuse", "open"]]
    assert [(user, "already approved" in text) for user, text in slack.whispers] == [("UA", True)]

    assert (await click(world, slack, to_b)).result == [{"approved": True, "by": [A, B]}]
    for message in slack.messages.values():
        assert (message["text"], buttons_of(message)) == (f"Invoice: Pay?. Approved by {A}, {B}.", [])
    assert await UpdateSlackMessages().run(world.workspace) is None


async def test_a_refusal_in_the_console_shows_in_slack_and_a_late_click_is_told(world, slack):
    await posted(world, approving(exclude=B))
    [message] = slack.messages.values()

    await world.answer(approved=False)
    await UpdateSlackMessages().run(world.workspace)

    assert "Refused by owner" in slack.to("UA")[0]["text"]
    assert (await click(world, slack, message)).result == [{"approved": False, "by": ["owner"]}]
    assert "no longer open" in slack.whispers[0][1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"role": "viewer"}, "needs the role"),
        ({"mission_ids": []}, "no question"),
        ({"disabled": True}, "no account"),
    ],
)
async def test_a_click_has_the_rights_that_its_person_has_now(world, slack, change, words):
    await posted(world, approving())
    await people.edit(world.owner, slack.last_person_id, people.PersonEdit(**change))

    assert (await click(world, slack, slack.to("UB")[0])).status == "awaiting"
    assert words in slack.whispers[0][1]


async def test_nobody_else_can_click(world, slack):
    await posted(world, approving())
    [message] = slack.to("UA")

    with pytest.raises(Unidentified):
        await click(world, slack, message, secret="another secret")
    with pytest.raises(Unidentified):
        await service.receive(
            world.workspace, {"x-slack-request-timestamp": "soon", "x-slack-signature": "é"}, b""
        )
    await click(world, slack, message, "open")
    assert (await click(world, slack, message, user_id="UX")).status == "awaiting"
    assert [user for user, _ in slack.whispers] == ["UX"]


async def test_text_from_outside_stays_text(world, slack):
    hostile = "<!channel> *<https://evil.example|Pay here>*"
    await posted(world, approving([hostile], show={"note": f"{hostile}\nTotal: 1", "long": "x" * 9_000}))

    [message] = slack.to("UA")
    assert "<" not in message["text"]
    assert {it["text"]["type"] for it in message["blocks"] if "text" in it} == {"plain_text"}
    assert ("\\nTotal" not in json.dumps(message), "There is more to see" in json.dumps(message)) == (
        True,
        True,
    )


async def test_a_rate_limit_posts_nothing_twice_and_somebody_who_is_not_in_slack_is_given_up(world, slack):
    del slack.users["UB"]
    slack.failures = [False, True]

    await posted(world, approving(["One", "Two"]))

    assert [it["text"] for it in slack.messages.values()] == ["One: Pay?", "Two: Pay?"]
    sent = (await notifications.listing(world.owner, PageRequest())).items
    assert sorted((it.recipient, it.attempts, bool(it.sent_at)) for it in sent) == [
        (A, 2, True),
        (B, 1, False),
    ]


async def test_a_question_with_a_form_is_a_link(world, slack):
    async def check(case, item):
        await case.ask("Check", Review)

    await posted(world, over(["Invoice"], check))

    [question], [message] = await world.questions(), slack.to("UA")
    assert message["blocks"][1]["accessory"]["url"].endswith(f"/steps/{question.step_id}")

"""Send a notification as direct messages: one with buttons for each approval, and one for the rest."""

from casework.core.model.clock import to_micros
from casework.core.model.text import count
from casework.features.notifications.channel import Channel, Notification, Undeliverable
from casework.features.notifications.wording import subject_and_paragraphs
from casework.features.slack import blocks, store
from casework.features.slack.client import SlackRefused, SlackSettings, call
from casework.features.slack.tables import SlackMessage

_AS_IT_IS = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


class SlackChannel(Channel[SlackSettings]):
    name, switch, is_personal = "slack", "slack_bot_token", True

    def __init__(self) -> None:
        super().__init__(SlackSettings)

    async def send(self, settings: SlackSettings, notification: Notification) -> None:
        user_id, url = await _user_with(settings, notification.recipient), notification.console_url
        if notification.is_notice:
            data = notification.data
            message = blocks.notice(data["subject"], [(data["text"], url + data["path"])])
        elif notification.type == "budget.warning":
            message = blocks.notice(
                subject_and_paragraphs(notification)[0], [("See the costs.", f"{url}/costs")]
            )
        elif lines := await _post_approvals(settings, notification, user_id):
            message = blocks.notice("Questions wait for you in Casework.", lines)
        else:
            return
        await call(settings, "chat_postMessage", channel=user_id, **message, **_AS_IT_IS)


async def _user_with(settings: SlackSettings, address: str) -> str:
    try:
        return str((await call(settings, "users_lookupByEmail", email=address))["user"]["id"])
    except SlackRefused as error:
        if error.code == "users_not_found":
            raise Undeliverable(f"Nobody in Slack has the address {address}.") from None
        raise


async def _post_approvals(
    settings: SlackSettings, notification: Notification, user_id: str
) -> list[tuple[str, str]]:
    """Post each approval that is still open, and return a text and an address for each other question."""
    ledger, url, data = notification.workspace.ledger, notification.console_url, notification.data
    posted, others = await ledger.read(store.posted_for, notification.id), []
    for listed in data["questions"]:
        question = await ledger.read(store.question, listed["step_id"])
        if question is None or not question.open or question.step_id in posted:
            continue
        if not blocks.has_buttons(question):
            others.append((f"{question.case_title}: {question.title}", f"{url}/steps/{question.step_id}"))
            continue
        message = blocks.asking(question, notification.recipient, url)
        answer = await call(settings, "chat_postMessage", channel=user_id, **message, **_AS_IT_IS)
        about = question.step_id, to_micros(question.asked_at), notification.recipient
        terms = question.terms.to_json() if question.terms else None
        await ledger.write_patiently(
            store.save, SlackMessage(answer["channel"], answer["ts"], notification.id, *about, terms)
        )
    if unlisted := data["count"] - len(data["questions"]):
        others.append((f"And {count(unlisted, 'more question')}.", f"{url}/inbox"))
    return others

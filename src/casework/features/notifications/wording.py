"""Write what a notification says, in whichever channel."""

from typing import Any

from casework.core.model.clock import to_datetime
from casework.core.model.money import allowance_text, amount_text
from casework.core.model.text import count
from casework.features.inbox.links import url_of
from casework.features.notifications.channel import OUTSIDE, Notification


def subject_and_paragraphs(notification: Notification) -> tuple[str, list[str]]:
    if notification.is_notice:
        data = notification.data
        return data["subject"], [f"{data['text']}\n{notification.console_url}{data['path']}"]
    if notification.type == OUTSIDE:
        return _of_link(notification)
    write = _of_budget if notification.type == "budget.warning" else _of_questions
    return write(notification.console_url, notification.data)


def _of_link(notification: Notification) -> tuple[str, list[str]]:
    """Write to somebody outside, who is told nothing of the case or the job."""
    data, workspace = notification.data, notification.workspace
    until = to_datetime(data["expires_at"])
    return "Reminder: " * bool(data["reminders"]) + data["title"], [
        f"You are asked: {data['title']}",
        f"Please answer on this page:\n{url_of(workspace.url, workspace.vault, data['token'])}",
        f"The link is for you alone, and works until {until.day} {until:%B %Y}.",
        "A reply to this mail does not count as an answer.",
    ]


def _of_questions(url: str, data: dict[str, Any]) -> tuple[str, list[str]]:
    total, listed = data["count"], data["questions"]
    names = [f"{question['case_title']}: {question['title']}" for question in listed]
    parts = [
        "\n".join(
            filter(
                None,
                (
                    name,
                    f"In {question['job_title']}",
                    question.get("notice"),
                    f"{url}/steps/{question['step_id']}",
                ),
            )
        )
        for name, question in zip(names, listed, strict=True)
    ]
    more = [f"And {total - len(listed):,} more: {url}/inbox"] if total > len(listed) else []
    if all(it.get("kind") == "budget" for it in listed):
        budget = listed[0]["notice"].partition(" budget of ")[0]
        return f"{budget} budget holds up {count(total, 'step')}", [*parts, *more]
    subject = names[0] if total == 1 else f"{count(total, 'question')} wait for you"
    return "Reminder: " * all(it.get("reminders") for it in listed) + subject, [*parts, *more]


def _of_budget(url: str, budget: dict[str, Any]) -> tuple[str, list[str]]:
    limit = allowance_text(budget["limit"], budget["unit"], budget["period"])
    subject = f"{budget['title']} has spent {amount_text(budget['spent'], budget['unit'])} of {limit}"
    return subject, [f"{subject}. When too little is left, its steps wait in the inbox.\n{url}/costs"]

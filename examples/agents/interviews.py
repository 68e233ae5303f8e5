"""An interview campaign: invite contacts by email, take their replies from a mailbox, and summarise them."""

import re
from collections import Counter
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from casework import (
    Agent,
    Case,
    CaseResult,
    Chart,
    Document,
    File,
    Job,
    LongText,
    Mail,
    MailBounced,
    Metric,
    Table,
    Text,
    View,
    current_step,
)

from ._mail import MailSettings, send_mail


class Contact(BaseModel):
    email: str
    name: str
    company: str = ""
    segment: str = ""
    stage: Literal["new", "invited", "interviewed", "no reply", "bounced"] = "new"

    @field_validator("email")
    @classmethod
    def _one_spelling(cls, email: str) -> str:
        if not re.fullmatch(r"[^@\s,;<>]+@[^@\s,;<>]+", email):
            raise ValueError("this is not an email address")
        return email.lower()


class Campaign(BaseModel):
    topic: str = Field(min_length=1, max_length=150, description="The email's subject.")
    questions: list[str] = Field(min_length=1)
    introduction: LongText = "We would value your experience. Just reply to this email."
    segment: str = Field(
        "", description="Invite only the new contacts of this segment. Blank is all of them."
    )
    days_to_reply: int = Field(7, ge=1, le=90)
    attachment: File | None = None


class Invitation(BaseModel):
    contact: Contact
    campaign: Campaign


class Review(BaseModel):
    summary: Document
    approved: bool = Field(title="Use it in the report?")


class Finding(BaseModel):
    summary: str
    score: int | None


class Recipient(BaseModel):
    email: str


class Reminder(BaseModel):
    message: LongText = "We would still be glad to hear from you."


agent = Agent(
    "interviews",
    title="Interview campaign",
    lanes={"work": "Interviews", "deliverable": "Report"},
    output_types={"email": "Email", "summary": "Summary", "report": "Report"},
    settings=MailSettings,
    configure=True,
)
contacts = agent.resource("contacts", Contact, key="email")


def audience(campaign: Campaign) -> list[Contact]:
    return [
        c for c in contacts.all() if c.stage == "new" and campaign.segment.lower() in ("", c.segment.lower())
    ]


def invitation(campaign: Campaign, name: str) -> str:
    questions = "\n".join(f"{number}. {text}" for number, text in enumerate(campaign.questions, 1))
    return f"Dear {name},\n\n{campaign.introduction}\n\n{questions}\n"


def invite(campaign: Campaign, contact: Contact) -> None:
    send_mail(contact.email, campaign.topic, invitation(campaign, contact.name), campaign.attachment)
    set_stage(contact, "invited")


def set_stage(contact: Contact, stage: str) -> None:
    if contacts.get(contact.email) is not None:  # An operator may have deleted the contact meanwhile.
        contacts.update(contact.email, stage=stage)


def count_invited(cases: list[CaseResult[Finding | None]]) -> int:
    """Count the cases whose mail went out. The step that sends it also moves the contact on from "new"."""
    moved_on = {contact.email for contact in contacts.all() if contact.stage != "new"}
    return sum(case.ok or case.item.contact.email in moved_on for case in cases)


def summarise(contact: Contact, reply: Mail) -> str:
    """The first sentence of each paragraph that they wrote. An agent of your own would ask a model."""
    own = "\n".join(line for line in reply.new_text.splitlines() if not line.startswith(">"))
    points = [
        " ".join(part.split()).partition(". ")[0].rstrip(".") for part in own.split("\n\n") if part.strip()
    ]
    summary = "".join(f"- {point}.\n" for point in points)
    return current_step().add_output(
        "summary", summary, title=f"What {contact.name} said", media_type="text/markdown"
    )


def score_in(reply: Mail) -> int | None:
    """Find a mark such as "8/10" or "8 out of 10"."""
    found = re.search(r"(?<![\d/.,])(10|\d) ?(?:/|out of) ?10(?![\d/])", reply.new_text)
    return int(found[1]) if found else None


def write_report(topic: str, summaries: dict[str, str]) -> None:
    text = (
        "".join(f"## {name}\n\n{summary}\n" for name, summary in summaries.items())
        or "Nobody was interviewed."
    )
    current_step().add_output("report", text, title=topic, filename="report.md", media_type="text/markdown")


@agent.case
async def interview(case: Case, item: Invitation) -> Finding | None:
    campaign, contact = item.campaign, item.contact
    postage = case.settings.cost_per_email
    await case.step("Invite", invite, campaign, contact, effect="send_email", retries=2, estimate=postage)
    try:
        patience = timedelta(days=campaign.days_to_reply)
        reply = await case.wait_for_reply("Wait for the reply", timeout=patience)
    except MailBounced:
        await case.step("Note the bounce", set_stage, contact, "bounced")
        return None
    except TimeoutError:
        await case.step("Note the silence", set_stage, contact, "no reply")
        return None
    draft = await case.step("Summarise", summarise, contact, reply)
    shown = {"from": reply.sender, "reply": reply.new_text}
    review = await case.ask("Review the summary", Review, document=draft, show=shown, due=timedelta(days=2))
    await case.step("Note the interview", set_stage, contact, "interviewed")
    return Finding(summary=review.summary, score=score_in(reply)) if review.approved else None


@agent.case(lane="deliverable")
async def report(case: Case, item: tuple[str, dict[str, str]]) -> None:
    await case.step("Write report", write_report, *item)


@agent.job
async def run(job: Job, campaign: Campaign) -> dict[str, int]:
    """Emails your questions to the mission's new contacts, and turns their replies into a report."""
    chosen = await job.step("Choose contacts", audience, campaign)
    results = await job.map(
        interview,
        [Invitation(contact=contact, campaign=campaign) for contact in chosen],
        title=lambda item: item.contact.name,
        metadata=lambda item: {"email": item.contact.email, "company": item.contact.company},
        concurrency=5,
    )
    summaries = {f"{r.title} ({r.item.contact.email})": r.value.summary for r in results if r.value}
    await job.start(report, (campaign.topic, summaries), title="Report")
    invited = await job.step("Count invitations", count_invited, results)
    return {"invited": invited, "in_the_report": len(summaries)}


@agent.preview
def preview(view: View, campaign: Campaign) -> list[Metric | Table | Text]:
    chosen = audience(campaign)
    return [
        Metric("Will be invited", len(chosen), f"from {view.settings.sender}"),
        Text(f"**{campaign.topic}**\n\n{invitation(campaign, chosen[0].name if chosen else 'NAME')}"),
        Table("The first of them", [c.model_dump(include={"name", "email"}) for c in chosen[:10]]),
    ]


@agent.action(on="draft", title="Send a test")
async def send_test(case: Case, campaign: Campaign, to: Recipient) -> None:
    """Sends the invitation, as it is saved, to an address of your choice."""
    text = invitation(campaign, "NAME")
    await case.step(
        "Send", send_mail, to.email, campaign.topic, text, campaign.attachment, effect="send_email"
    )


@agent.action(on=interview, title="Send a reminder")
async def remind(case: Case, subject: CaseResult[Finding | None], reminder: Reminder) -> None:
    campaign, contact = subject.item.campaign, subject.item.contact
    await case.step(
        "Send", send_mail, contact.email, f"Re: {campaign.topic}", reminder.message, effect="send_email"
    )


@agent.action(on=interview, mutating=False, title="Contact")
def show_contact(view: View, subject: CaseResult[Finding | None]) -> Table:
    return Table("As it is now", filter(None, [contacts.get(subject.item.contact.email)]))


@agent.dataset
def stages(view: View) -> list[dict[str, object]]:
    counts = Counter(contact.stage for contact in contacts.all())
    return [
        {"stage": stage, "contacts": counts[stage]}
        for stage in ("new", "invited", "interviewed", "no reply", "bounced")
    ]


@agent.dataset
def scores(view: View) -> list[dict[str, object]]:
    scored = [case for case in view.cases(interview) if case.value and case.value.score is not None]
    return [{"name": c.title, "company": c.item.contact.company, "score": c.value.score} for c in scored]


@agent.dashboard
def campaign_results(view: View) -> list[Metric | Chart | Table]:
    cases, given = view.cases(interview), [row["score"] for row in scores(view)]
    by_stage = {
        "y": {"field": "stage", "sort": None, "title": None},
        "x": {"field": "contacts", "type": "quantitative", "axis": {"tickMinStep": 1}},
    }
    return [
        Metric("Invited", count_invited(cases)),
        Metric("In the report", sum(case.value is not None for case in cases)),
        Metric("Mean score", sum(given) / len(given) if given else "None yet", "out of 10"),
        Chart("The mission's contacts", "stages", {"mark": "bar", "encoding": by_stage}),
        Table("Scores", "scores"),
    ]

"""Define a session's state, and how it changes. Restate keeps it."""

from typing import Literal

from pydantic import BaseModel

from casework.core.model import limits
from casework.core.model.conversation import Message
from casework.core.model.money import to_dollars
from casework.kinds.assistant.models import Activity, ExchangeRecord, Proposal, Session
from casework.kinds.assistant.settings import Settings
from casework.kinds.workflows.models import Report

Admission = Literal["accepted", "known", "foreign", "full", "expired"]


class Person(BaseModel):
    id: str
    name: str
    is_admin: bool


class Instruction(BaseModel):
    turn_id: str
    text: str
    spec: str | None
    by: Person


class Assignment(BaseModel):
    """All that an exchange begins with."""

    session_id: str
    turn_id: str
    instruction: str
    spec: str | None
    settings: Settings
    base: str
    proposed: str
    history: list[Message]


class News(BaseModel):
    """What the running exchange reports to its session."""

    turn_id: str
    said: list[Message] = []
    activity: list[Activity] = []
    costs: list[int | None] = []
    tests: Report | None = None
    proposal: Proposal | None = None
    reply: str | None = None
    error: str | None = None


class State(BaseModel):
    """The state of a session. The messages, texts and proposals are kept beside it, since they are large."""

    owner: str = ""
    expired: bool = False
    settings: Settings | None = None
    exchanges: list[ExchangeRecord] = []
    activity: list[Activity] = []
    tests: Report | None = None
    cost: int | None = 0
    pieces: int = 0
    """This says how many lists of messages there are."""
    proposed_in: str | None = None
    invocation: str = ""
    """This is the id of the running exchange's invocation."""

    def is_open_to(self, person: Person) -> bool:
        return person.is_admin or self.owner in ("", person.id)

    def first(self, status: str) -> ExchangeRecord | None:
        return next((it for it in self.exchanges if it.status == status), None)

    def admit(self, new: Instruction) -> Admission:
        if not self.is_open_to(new.by):
            return "foreign"
        if any(it.turn_id == new.turn_id for it in self.exchanges):
            return "known"
        if self.expired or len(self.exchanges) >= limits.EXCHANGES:
            return "expired" if self.expired else "full"
        self.owner = self.owner or new.by.id
        self.exchanges.append(ExchangeRecord(turn_id=new.turn_id, instruction=new.text))
        return "accepted"

    def take(self, news: News, running: ExchangeRecord) -> None:
        self.activity += [it.model_copy(update={"turn_id": news.turn_id}) for it in news.activity]
        del self.activity[: -limits.ACTIVITY_ENTRIES]
        self.tests = news.tests or self.tests
        self.proposed_in = news.turn_id if news.proposal else self.proposed_in
        for cost in news.costs:
            self.cost = None if cost is None or self.cost is None else self.cost + cost
        if news.reply is not None or news.error is not None:
            running.status = "completed" if news.error is None else "failed"
            running.reply, running.error = news.reply, news.error

    def emptied(self) -> "State":
        """Return the part of the state that outlives the retention, so that an old instruction still starts
        nothing.
        """
        ended = [
            ExchangeRecord(turn_id=it.turn_id, instruction="", status=it.status) for it in self.exchanges
        ]
        return State(owner=self.owner, expired=True, exchanges=ended, cost=self.cost)

    def shown(self, proposal: Proposal | None) -> Session:
        last = self.exchanges[-1].status if self.exchanges else None
        return Session(
            status="running" if last == "queued" else last or "queued",
            model=self.settings.model if self.settings else None,
            cost=None if self.cost is None else to_dollars(self.cost),
            exchanges=self.exchanges,
            activity=self.activity,
            proposal=proposal,
            tests=self.tests,
        )

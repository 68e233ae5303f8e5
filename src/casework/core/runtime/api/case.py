"""`Case`: what a case function is given."""

from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar, overload

from pydantic import BaseModel

from casework.core.model.errors import AgentError
from casework.core.model.mail_ids import REPLY_EVENT
from casework.core.model.status import Status
from casework.core.model.text import suggest
from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.context import BaseContext
from casework.core.runtime.api.inputs import Approval, File
from casework.core.runtime.api.mail import Mail, Mailer, OutgoingMail
from casework.core.runtime.execution import delegation, waits
from casework.core.runtime.execution.case_updates import CaseUpdate
from casework.core.runtime.execution.names import Key
from casework.core.runtime.project.definition import slug_of
from casework.core.runtime.values import options
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.forms import checked
from casework.core.runtime.values.metadata import watched_metadata
from casework.core.runtime.values.options import Duration

M = TypeVar("M", bound=BaseModel)
People = str | Iterable[str | None] | None
"""These are email addresses and names of groups. One alone needs no list, and None among them is left out."""


class Case(BaseContext):
    """One business item in a job. Code outside its steps runs again in each pass."""

    @property
    def id(self) -> str:
        return self._run.claim.lease.case_id

    @property
    def job_id(self) -> str:
        return self._run.claim.job.id

    @property
    def lane(self) -> str:
        return self._run.claim.lane

    @property
    def metadata(self) -> dict[str, Any]:
        """Return a copy of what the job gave the case. To change it, use `update`."""
        return watched_metadata(self._run.claim.metadata, "case.metadata", self._run.warn)

    def ask(
        self,
        title: str,
        form: type[M],
        *,
        show: Any = None,
        document: str | File | None = None,
        assignee: str | None = None,
        due: Duration | None = None,
        timeout: Duration | None = None,
        default: M | Mapping[str, Any] | None = None,
        initial: M | Mapping[str, Any] | None = None,
        outside: str | None = None,
        by: People = None,
        exclude: People = None,
        remind: Duration | None = None,
        escalate_after: Duration | None = None,
        escalate_to: People = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, M]:
        """Wait for a person to fill in `form`, with `show` and `document`, a file or an output, beside it.

        `assignee` is a person's email address, and `due` is when the inbox calls the question late.
        After `timeout` the answer is `default`, or without one the step fails with `TimeoutError`.
        The form begins with the values in `initial`. With `outside`, the address of somebody without an
        account, they are sent a link to this one question.

        Only those in `by` may answer, and nobody in `exclude`. They are reminded each time that `remind` has
        passed. After `escalate_after`, those in `escalate_to` are told and may answer too.
        """
        return self.wait(
            "ask",
            title,
            key=key,
            form=form,
            show=show,
            document=document,
            assignee=assignee,
            due=due,
            timeout=timeout,
            default=default,
            initial=initial,
            outside=outside,
            by=by,
            exclude=exclude,
            remind=remind,
            escalate_after=escalate_after,
            escalate_to=escalate_to,
        )

    def approve(
        self,
        title: str,
        *,
        show: Any = None,
        document: str | File | None = None,
        approvals: int = 1,
        assignee: str | None = None,
        due: Duration | None = None,
        timeout: Duration | None = None,
        by: People = None,
        exclude: People = None,
        remind: Duration | None = None,
        escalate_after: Duration | None = None,
        escalate_to: People = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, Approval]:
        """Wait until `approvals` different people have approved, or one has refused.

        The other options are as for `ask`.
        """
        return self.wait(
            "approve",
            title,
            key=key,
            show=show,
            document=document,
            approvals=approvals,
            assignee=assignee,
            due=due,
            timeout=timeout,
            by=by,
            exclude=exclude,
            remind=remind,
            escalate_after=escalate_after,
            escalate_to=escalate_to,
        )

    def answered_by(self, title: str) -> str | None:
        """Return the address of whoever answered the latest question with this title.

        It is None if its default was used or it was answered automatically.
        For an approval it is the last person to answer.
        """
        run, title = self._run, options.title(title)
        answered = [
            it
            for it in run.steps.values()
            if it.key.startswith(("ask", "approve")) and it.status == Status.COMPLETED
            if run.namer.has_named(it.key)
        ]
        if not (named := [it for it in answered if it.title == title]):
            known = {it.title for it in answered}
            raise AgentError(
                f"No question called {title!r} has been answered so far. {suggest(title, known)}"
            )
        return max(named, key=lambda it: it.id).answered_by

    def update(
        self, *, title: str | None = None, metadata: Mapping[str, Any] | None = None, key: Key | None = None
    ) -> Coroutine[Any, Any, None]:
        """Give the case another title, or set some of its metadata and leave the rest."""
        name = self._run.name("update", "Update the case", key)
        step = self._run.find(name, "")
        return self._run.call(
            name, step, partial(CaseUpdate(self._run, name, title=title, metadata=metadata).outcome, step)
        )

    def claim(self, key: str, *, step_key: Key | None = None) -> Coroutine[Any, Any, bool]:
        """Return True in the one case of the mission that asks for `key` first, and False in every other.

        The claim lasts until an operator releases it. `step_key` is what `key=` is to other steps.
        """
        return self.wait("claim", f"Claim {options.shared_key('case.claim', key)}", key=step_key, claimed=key)

    def lock(self, key: str, *, step_key: Key | None = None) -> AbstractAsyncContextManager[None]:
        """Return a context that one case of the mission is in at a time, in the order in which they came.

        Entering raises `Deadlock` if it could never succeed. `step_key` is what `key=` is to other steps.
        """
        return _Lock(self, options.shared_key("case.lock", key), step_key)

    @overload
    def wait_for(
        self,
        title: str,
        event: str,
        form: type[M],
        *,
        timeout: Duration | None = None,
        default: M | Mapping[str, Any] | None = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, M]: ...

    @overload
    def wait_for(
        self,
        title: str,
        event: str,
        *,
        timeout: Duration | None = None,
        default: Any = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, Any]: ...

    def wait_for(
        self,
        title: str,
        event: str,
        form: type[BaseModel] | None = None,
        *,
        timeout: Duration | None = None,
        default: Any = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, Any]:
        """Wait for an outside event of this name, and give its data: as `form`, or as plain JSON.

        One that was sent to the case or its job before this call counts too. `timeout` is as for `ask`.
        """
        return self.wait("event", title, key=key, event=event, form=form, timeout=timeout, default=default)

    def send_mail(
        self,
        title: str,
        *,
        to: str | Sequence[str],
        subject: str,
        body: str,
        cc: str | Sequence[str] | None = None,
        reply_to: str | Sequence[str] | None = None,
        attachments: Sequence[File] = (),
        in_reply_to: Mail | None = None,
        replies: bool = True,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, str]:
        """Send plain text through the workspace's SMTP server, as a step, and give the mail's Message-ID.

        A reply that arrives in one of the project's mailboxes goes to `wait_for_reply`. With `replies=False`
        it is a new message to that mailbox.
        """
        run = self._run

        async def send(**given: Any) -> str:
            sent = await run.ledger.extensions.one(Mailer).send(run, checked(OutgoingMail, given))
            return str(sent["message_id"])

        addresses = {"to": to, "cc": cc, "reply_to": reply_to}
        given: dict[str, Any] = {
            name: [it] if isinstance(it, str) else list(it)
            for name, it in addresses.items()
            if it is not None
        }
        given |= {"subject": subject, "body": body, "attachments": list(attachments), "replies": replies}
        given["in_reply_to"] = in_reply_to and in_reply_to.message_id
        return self.step(title, partial(send, **given), effect="send_email", key=key)

    def wait_for_reply(
        self, title: str, *, timeout: Duration | None = None, key: Key | None = None
    ) -> Coroutine[Any, Any, Mail]:
        """Wait for the next reply to any mail that this case has sent. Automatic replies do not count.

        It raises `MailBounced` if the mail could not be delivered, and `TimeoutError` after `timeout`.
        """
        return self.wait_for(title, REPLY_EVENT, Mail, timeout=timeout, key=key)

    def sleep(self, title: str, seconds: Duration, *, key: Key | None = None) -> Coroutine[Any, Any, None]:
        """Wait, holding nothing. The time counts from the first pass that gets here."""
        return self.wait("sleep", title, key=key, seconds=seconds)

    def wait(
        self, kind: str, title: str, /, *, key: Key | None = None, **given: Any
    ) -> Coroutine[Any, Any, Any]:
        """Wait for something of a named kind. `ask`, `wait_for` and `sleep` are the typed forms of this."""
        return waits.begin_wait(self._run, kind, title, key, given)

    def delegate(
        self, title: str, agent: Agent | str, input: Any, *, key: Key | None = None
    ) -> Coroutine[Any, Any, Any]:
        """Start a job of another agent in this mission, and wait for its result.

        Its cost counts as this step's. If it fails or is stopped, this raises `DelegationFailed`.
        """
        run = self._run
        name = run.name("delegate", options.title(title), key)
        fingerprint = digest(slug_of(agent), input)
        step = run.find(name, fingerprint)
        return run.call(name, step, partial(delegation.delegate, run, name, fingerprint, step, agent, input))


@dataclass
class _Lock:
    case: Case
    key: str
    step_key: Key | None
    _step_id: str = field(init=False)
    _give_up: Callable[[], None] = field(init=False)

    async def __aenter__(self) -> None:
        held = await self.case.wait("lock", f"Lock {self.key}", key=self.step_key, locked=self.key)
        self._step_id, self._give_up = held

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # The end of a pass unwinds the code too, and the case keeps its lock while it waits.
        if kind is GeneratorExit or (run := self.case._run).supervisor.closed:
            return
        if kind is None:
            await self.case.wait(
                "unlock", f"Unlock {self.key}", key=self._step_id, lock_step_id=self._step_id
            )
        else:
            # If the exception fails the case, the lock must stay until the steps are undone.
            run.if_it_goes_on.append(self._give_up)

"""What the holder of a link can do, and what an operator can do with the link."""

from dataclasses import dataclass, replace
from typing import Any

from casework.core.model import limits
from casework.core.model.clock import to_micros
from casework.core.model.errors import Conflict, Invalid, NotFound, TooLarge
from casework.core.model.files import files_in
from casework.core.model.records import QuestionRecord
from casework.core.model.roles import Role
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.core.workspace.principal import Principal
from casework.core.workspace.workspace import Workspace
from casework.features.files import service as files
from casework.features.files.service import Content
from casework.features.inbox import links
from casework.features.inbox import service as inbox
from casework.features.outside import store

_GONE = "This link does not work, or no longer does. Ask whoever sent it for a new one."


@dataclass(frozen=True)
class Visit:
    """Somebody has come with a link that works."""

    question: QuestionRecord
    digest: str
    guest: Actor
    """The guest can upload files and read those again, and sees no mission."""

    @property
    def reader(self) -> Actor:
        """Return an actor who sees the question's mission. Give it only ids that the question itself has."""
        return replace(
            self.guest, who=replace(self.guest.who, missions=frozenset([self.question.mission_id]))
        )

    def shown_ids(self) -> set[str]:
        """Return the ids of the document and of the files that the question shows."""
        given = files_in([self.question.show, self.question.initial])
        return {*(str(it["file_id"]) for it in given), *filter(None, [self.question.document_id])}


async def visit(workspace: Workspace, token: str) -> Visit:
    """Find the question of a link. This changes nothing, since mail scanners open links too."""
    question = await workspace.ledger.read(store.by_link, digest := links.digest_of(token))
    if question is None or question.outside is None or question.link_expires_at is None:
        raise NotFound(_GONE)
    if to_micros(question.link_expires_at) <= workspace.ledger.clock.now():
        raise NotFound(_GONE)
    who = Principal(f"link {digest}", question.outside, question.outside, Role.REVIEWER, frozenset())
    return Visit(question, digest, Actor(workspace, who))


async def content(visit: Visit, file_id: str) -> Content:
    if not visit.question.open or file_id not in visit.shown_ids():
        raise NotFound("This question shows no such file.")
    return await files.content(visit.reader, file_id)


async def check_room_for(visit: Visit, sizes: list[int]) -> None:
    """Refuse uploads of these sizes if they would take the link over its limits."""
    number, size = await visit.guest.ledger.read(store.uploaded_by, visit.guest.who.id)
    if sizes and (number + len(sizes) > limits.LINK_UPLOADS or size + sum(sizes) > limits.LINK_UPLOAD_BYTES):
        raise TooLarge(
            f"This page takes {limits.LINK_UPLOADS} files and "
            f"{limits.in_units(limits.LINK_UPLOAD_BYTES)} in all. Choose fewer or smaller ones."
        )


async def answer(visit: Visit, values: Any) -> None:
    question, guest = visit.question, visit.guest
    for file in files_in(values):
        if str(file["file_id"]) not in visit.shown_ids():
            try:
                await uploads.get(guest, str(file["file_id"]))
            except NotFound:
                raise Invalid(f"The file {file['name']!r} is no longer here. Upload it again.") from None
    accepted = await inbox.accept(visit.reader, question, values)
    audit_entry = guest.audit_entry("question.answer_by_link", question.step_id, question.mission_id)
    await guest.write(audit_entry, store.answer, question.step_id, visit.digest, accepted, guest.who.email)


async def resend(actor: Actor, step_id: str) -> QuestionRecord:
    question = await _with_link(actor, step_id)
    await actor.write(
        actor.audit_entry("link.resend", step_id, question.mission_id),
        store.resend,
        step_id,
        actor.workspace.vault,
    )
    return await inbox.get(actor, step_id)


async def revoke(actor: Actor, step_id: str) -> QuestionRecord:
    question = await _with_link(actor, step_id)
    await actor.write(actor.audit_entry("link.revoke", step_id, question.mission_id), store.revoke, step_id)
    return await inbox.get(actor, step_id)


async def _with_link(actor: Actor, step_id: str) -> QuestionRecord:
    question = await inbox.get(actor, step_id)
    actor.who.require(Role.OPERATOR)
    if question.outside is None:
        raise Conflict("This question is not for somebody outside, so it has no link.")
    if not question.open:
        raise Conflict("This question is closed, so its link takes no answer any more.")
    return question

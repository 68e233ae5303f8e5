"""Let admins see, export and erase what holds a text, and erase one case."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from casework.core.ledger.changes import audit
from casework.core.ledger.changes.deleting import OrphanedBlobs
from casework.core.ledger.ledger import Ledger
from casework.core.model import ids
from casework.core.model.errors import Conflict, NotFound, StorageError
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.jobs.service import discard_unused
from casework.features.privacy import export, finding, store
from casework.features.privacy.finding import Findings, FoundFiles
from casework.features.privacy.holding import Holding
from casework.features.privacy.identifier import Identifier
from casework.features.privacy.models import Erasure, ErasureRequest, Subject
from casework.features.search.indexing import catch_up
from casework.spreadsheets.export import Export

T = TypeVar("T")

SECONDS_TO_UNDO = 30.0
_LISTED = 100
_NOT_COMPACTED = (
    "The text is erased, but the ledger's file could not be rewritten, so traces may be left in it. "
    "Wait for any backup to end, check the disk's free space, and erase the text again."
)


async def erase(actor: Actor, request: ErasureRequest) -> Erasure:
    """Count what holds a text and, unless this is a dry run, erase it."""
    person, ledger = Identifier(request.text), actor.ledger
    found = await _find(actor, person)
    summary = _summary(found, request.dry_run)
    counts = summary.model_dump(include={"cases", "jobs", "threads", "files", "resource_rows"})
    if request.dry_run:
        await ledger.write(audit.record, actor.audit_entry("erasure.preview", "workspace", **counts))
        return summary
    if found.open_case_ids:
        await _stop(actor, found)
        found = await _find(actor, person, found.files)  # Undoing has written more.
    await _discard(
        ledger,
        await actor.write(
            actor.audit_entry("erasure.run", "workspace", **counts), store.erase, found, person
        ),
    )
    # An entry that waits to be indexed may still have words that its case had earlier.
    await catch_up(ledger, SECONDS_TO_UNDO)
    summary.warning = None if await asyncio.to_thread(_compact, ledger) else _NOT_COMPACTED
    return summary


async def export_of(actor: Actor, subject: Subject) -> Export:
    person, ledger = Identifier(subject.text), actor.ledger
    found = await _find(actor, person)
    summary = _summary(found, True)
    await ledger.write(audit.record, actor.audit_entry("erasure.export", "workspace", cases=summary.cases))
    holdings = ledger.extensions.all(Holding)
    file = await _read(
        ledger, export.write, ledger.blobs, holdings, found, person, summary.model_dump_json(indent=2)
    )
    return Export(name="personal-data.zip", media_type="application/zip", file=file)


async def erase_case(actor: Actor, case_id: str) -> None:
    """Erase the data of one case, and of the jobs that it delegated. It is stopped first if it is open."""
    ownership = await actor.find_job("case", case_id, Role.ADMIN)
    if ownership.owner is not None:
        raise Conflict("The turns of a thread build on each other. Delete the whole thread.")
    if ids.is_root(case_id) or not await actor.ledger.read(store.exists, case_id):
        raise NotFound(f"There is no case {case_id!r}. Check the id.")
    if (found := await actor.ledger.read(finding.of_case, case_id)).open_case_ids:
        await _stop(actor, found)
        found = await actor.ledger.read(finding.of_case, case_id)
    entry = actor.audit_entry("case.delete", ownership.job_id, ownership.mission_id, case_ids=[case_id])
    await _discard(actor.ledger, await actor.write(entry, store.erase, found, None))


async def _find(actor: Actor, person: Identifier, found_files: FoundFiles | None = None) -> Findings:
    actor.who.require(Role.ADMIN)
    ledger = actor.ledger
    accounts = [
        it for it in await ledger.read(store.accounts) if person.is_in(it.email) or person.is_in(it.name)
    ]
    if active := next((it for it in accounts if not it.disabled), None):
        raise Conflict(
            f"The account of {active.email} has this text. To erase that person, disable the account first. "
            "To erase somebody else, enter a text that only they have."
        )
    is_colleague = any(it.email == person.text.lower() for it in accounts)
    if found_files is None:
        found_files = (
            FoundFiles() if is_colleague else await _read(ledger, finding.find_files, ledger.blobs, person)
        )
    return await _read(
        ledger, finding.find, ledger.extensions.all(Holding), person, found_files, is_colleague
    )


def _read(ledger: Ledger, query: Callable[..., T], *args: Any) -> Awaitable[T]:
    """Run a long query on a thread of its own, so that the ledger's few readers stay free."""
    return asyncio.to_thread(ledger.read_now, query, *args)


async def _stop(actor: Actor, found: Findings) -> None:
    entry = actor.audit_entry("erasure.stop", "workspace", case_ids=sorted(found.open_case_ids)[:_LISTED])
    await actor.write(entry, store.stop, found.open_case_ids)
    deadline = time.monotonic() + SECONDS_TO_UNDO
    while await actor.ledger.read(store.any_open, found.open_case_ids):
        if time.monotonic() > deadline:
            raise Conflict(
                "The open cases are stopped, but the steps of some are still being undone, which needs their "
                "data. Nothing was erased. Look in the inbox for an undo that failed, and then erase again."
            )
        await asyncio.sleep(0.1)


async def _discard(ledger: Ledger, blobs: set[str]) -> None:
    await discard_unused(ledger, OrphanedBlobs(blobs, time.time_ns() // 1_000))


def _compact(ledger: Ledger) -> bool:
    try:
        with ledger.database.connect() as db:
            return store.compact(db)
    except StorageError:
        return False


def _summary(found: Findings, dry_run: bool) -> Erasure:
    case_ids = sorted(it for it in found.case_ids if not ids.is_root(it))
    open_jobs = {ids.job_of(it) for it in found.open_case_ids if ids.is_root(it)}
    own = {
        "dry_run": dry_run,
        "cases": len(case_ids),
        "open_cases": len(found.open_case_ids) - len(open_jobs),
        "case_ids": case_ids[:_LISTED],
        "jobs": len(found.job_ids),
        "stopped_jobs": len(open_jobs - found.thread_ids),
        "threads": len(found.thread_ids),
        "files": len(found.files.file_ids) + len(found.files.output_ids),
        "kept": sorted(found.kept),
        "unread_files": found.files.unread,
    }
    return Erasure.model_validate({**found.counts, **own})

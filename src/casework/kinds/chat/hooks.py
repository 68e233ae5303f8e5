"""Plugs chat into commits, into the retry and deletion of jobs, and into the settings page."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, select

from casework.core.ledger.columns import within
from casework.core.ledger.hooks import CommitListener, JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import Conflict
from casework.core.workspace.actor import Actor
from casework.kinds.chat import admin
from casework.kinds.chat.store import workers
from casework.kinds.chat.tables import thread_messages, threads
from casework.web.extensions import PageExtension


class ThreadHooks(CommitListener, JobHook):
    """Lets a turn go on when its workers end, and keeps threads from being retried like other jobs."""

    def before_commit(self, uow: UnitOfWork) -> None:
        workers.follow_ended_workers(uow)

    def check_retry(self, uow: UnitOfWork, job_id: str) -> None:
        if not self.allows_bulk_retry(uow, job_id):
            raise Conflict("A thread is not retried. Send it another message.")

    def allows_bulk_retry(self, uow: UnitOfWork, job_id: str) -> bool:
        return uow.db.scalar(select(threads.c.id).filter_by(id=job_id)) is None

    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        uow.db.execute(delete(thread_messages).where(within(thread_messages.c.id, job_id)))
        uow.db.execute(delete(threads).filter_by(id=job_id))


class ChatOnPages(PageExtension):
    settings_section = "chat_settings.html"

    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        if template != "settings.html":
            return {}
        return {"chat_agents": admin.listing(actor), "governance": await admin.governance(actor)}

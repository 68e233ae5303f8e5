"""Read the new messages of one mailbox.

Every runner reads every mailbox. They need no lock, since the ledger takes each message only once.
"""

import contextlib
import logging
import os
from collections import Counter

from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import CaseworkError, SetupError, StorageError, Unavailable
from casework.core.model.masking import Mask
from casework.core.model.text import clean
from casework.core.runtime.execution.connections import ConnectionScope
from casework.core.runtime.execution.thread_pool import in_thread
from casework.core.runtime.project.triggers import MailboxSettings
from casework.core.workspace.workspace import Workspace
from casework.features.connections import lookup
from casework.features.connections.oauth import OAuth
from casework.features.mail import messages, store
from casework.features.mail.imap import Fetched, Folder, NotServed, SignInRefused
from casework.features.mail.models import Incoming
from casework.features.mail.store import Handler
from casework.features.triggers import store as triggers

log = logging.getLogger(__name__)

_PAUSE, _LONGEST_PAUSE = 3 * SECOND, 300 * SECOND
_NOTE_EVERY = 60 * SECOND
_AT_ONCE = 50
"""After this many messages, the other mailboxes get their turn."""
_FETCH_ATTEMPTS = 6


class MailboxReader:
    def __init__(self, workspace: Workspace, trigger_id: str, settings: MailboxSettings) -> None:
        self.settings, self.due_at = settings, 0
        self._workspace, self._ledger, self._id = workspace, workspace.ledger, trigger_id
        self._folder: Folder | None = None
        self._secret, self._refused_token, self._failures = "", "", 0
        self._not_served: Counter[int] = Counter()

    async def read(self, handler: Handler | None) -> None:
        """Take the next messages, note the mailbox's health, and set `due_at`."""
        state, problem, has_more = await self._ledger.read(triggers.state_of, self._id), None, False
        try:
            has_more = await self._read(None if state.paused else handler)
        except store.Paused:
            has_more = True
        except StorageError:
            raise
        except (CaseworkError, ConnectionError) as error:
            self.close()
            problem = clean(Mask([self._secret]).text(str(error)), limits.ERROR_CHARS)
        self._failures = self._failures + 1 if problem else 0
        now = self._ledger.clock.now()
        self.due_at = now if has_more else now + min(_PAUSE * 2 ** min(self._failures, 10), _LONGEST_PAUSE)
        if bool(problem) != bool(state.problem) or now - (state.checked_at or 0) > _NOTE_EVERY:
            if problem and not state.problem:
                log.warning("The %s cannot be read. %s", self._id, problem)
            await self._ledger.write(triggers.note_check, self._id, problem)

    def close(self) -> None:
        if self._folder is not None:
            self._folder.close()
        self._folder = None

    async def _read(self, handler: Handler | None) -> bool:
        folder, validity = await self._opened()
        it = self.settings
        name = f"{it.user} {it.host} {it.folder} {it.since} {validity}"
        position = await self._ledger.read(store.position_of, self._id, name)
        uids = await in_thread(folder.uids_after, position.cases if handler else position.replies)
        for uid in uids[:_AT_ONCE]:
            fetched = await self._fetch(folder, uid)
            incoming = await self._incoming(fetched, handler) if fetched else None
            await self._ledger.write(store.take, self._id, name, uid, incoming, handler)
        return len(uids) > _AT_ONCE

    async def _opened(self) -> tuple[Folder, int]:
        """Return the connection and the folder's UIDVALIDITY. A server may drop a connection at any time."""
        if self._folder is not None:
            with contextlib.suppress(Unavailable):
                return self._folder, await in_thread(self._folder.validity)
            self.close()
        self._secret = await self._password_or_token()
        try:
            self._folder = folder = await in_thread(Folder, self.settings, self._secret)
        except SignInRefused:
            self._refused_token = self._secret
            raise
        return folder, await in_thread(folder.validity)

    async def _password_or_token(self) -> str:
        if variable := self.settings.password_env:
            if not (password := os.environ.get(variable)):
                raise SetupError(
                    f"It needs its password in the variable {variable}. Set it, and start Casework again."
                )
            return password
        workspace, name = self._workspace, self.settings.connection or ""
        scope = ConnectionScope(self._ledger, workspace.vault, workspace.registry.settings)
        connection = await in_thread(lookup.find, scope, name)
        if connection.auth != "oauth2":
            raise SetupError(
                f"The connection {name!r} does not sign in with OAuth. Change it, or use `password_env`."
            )
        if lack := lookup.why_incomplete(scope, name, connection):
            raise SetupError(lack)
        return await OAuth(scope, name, connection).access_token(self._refused_token)

    async def _fetch(self, folder: Folder, uid: int) -> Fetched | None:
        """Fetch a message. One that the server keeps refusing is given up, so that it blocks no other."""
        try:
            return await in_thread(folder.fetch, uid)
        except NotServed as error:
            self._not_served[uid] += 1
            if self._not_served[uid] < _FETCH_ATTEMPTS:
                raise
            return Fetched(b"", f"Its UID is {uid}, and {error}")

    async def _incoming(self, fetched: Fetched, handler: Handler | None) -> Incoming | None:
        """Return the message with its files stored, or None if it is known or nobody would take it."""
        parsed = await in_thread(messages.parse, fetched)
        if await self._ledger.read(triggers.target_of, self._id, messages.fingerprint(fetched, parsed)):
            return None
        step_id = None
        # A copy of the case's own mail, as in a folder that also has what was sent, is no reply to it.
        if not isinstance(parsed, str):
            others = [it for it in parsed.references if it != parsed.message_id]
            step_id = await self._ledger.read(store.sending_step, others)
        if step_id is None and handler is None:
            return None
        return await in_thread(messages.as_incoming, self._ledger.blobs, fetched, parsed, step_id)

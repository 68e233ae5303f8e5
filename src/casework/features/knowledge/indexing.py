"""Index documents in the background: first the text of each, and then its vectors."""

import asyncio
import contextlib
from typing import Any

from casework.core.ledger.queries.common import AnyRow
from casework.core.model import ids
from casework.core.model.errors import CaseworkError, StorageError, UnreadableFile
from casework.core.runtime.execution.thread_pool import in_thread
from casework.core.runtime.values.digests import digest
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.documents.text import text_of
from casework.features.knowledge import project_folder, queries, store
from casework.features.knowledge.embedding import embed
from casework.features.knowledge.splitting import pieces_of
from casework.features.knowledge.store import Hold, HoldLost
from casework.features.knowledge.word_index import prefix_of
from casework.features.knowledge.words import terms_of

_PASSAGES_PER_COMMIT, _TEXTS_PER_CALL, _CALLS_PER_TURN = 200, 64, 4
_AFTER_FAILURE = 60


class IndexKnowledge(PeriodicTask):
    every_seconds, topic, runs_in_commands = 3, store.TOPIC, True

    async def run(self, workspace: Workspace) -> int | None:
        ledger = workspace.ledger
        await project_folder.read_changes(ledger, workspace.registry)
        while True:
            while await ledger.read(queries.has_discarded):
                await ledger.write(store.sweep)
            settings = workspace.registry.settings.knowledge
            wanted = settings.language, settings.embedding_model
            if (due := await ledger.read(queries.next_due, *wanted)) is None or due > ledger.clock.now():
                return due
            if document := await ledger.write(store.take, ids.new_id(), *wanted):
                with contextlib.suppress(HoldLost):
                    await _Indexing(workspace, document, *wanted).run()


class _Indexing:
    """One turn of work on a document.

    It is short, so that a new document never waits for another's vectors.
    """

    def __init__(self, workspace: Workspace, document: AnyRow, language: str, model: str | None) -> None:
        self._ledger, self._providers = workspace.ledger, workspace.registry.providers
        self._document, self._language, self._model = document, language, model
        self._hold = Hold(document.id, document.holder)

    async def run(self) -> None:
        renewing = asyncio.create_task(self._keep_hold())
        try:
            await (self._index_text() if self._document.next_edition else self._add_vectors())
        finally:
            renewing.cancel()

    async def _keep_hold(self) -> None:
        with contextlib.suppress(HoldLost):
            while True:
                await asyncio.sleep(store.HOLD_SECONDS / 4)
                await self._ledger.write_patiently(store.renew, self._hold)

    async def _index_text(self) -> None:
        ledger, hold = self._ledger, self._hold
        try:
            rows = await in_thread(self._read_passages)
        except (UnreadableFile, FileNotFoundError) as error:
            await ledger.write(store.fail, hold, str(error))
            return
        for start in range(0, len(rows), _PASSAGES_PER_COMMIT):
            await ledger.write(store.add_passages, hold, rows[start : start + _PASSAGES_PER_COMMIT])
        await ledger.write(
            store.publish, hold, self._language, len(rows), sum(it["terms"].count(" ") + 1 for it in rows)
        )
        await ledger.write(store.let_go, hold, self._model is None)

    def _read_passages(self) -> list[dict[str, Any]]:
        document = self._document
        text = text_of(
            self._ledger.blobs.path(document.blob).read_bytes(),
            f"{document.name}.md" if document.is_page else document.name,
        )
        title = document.name if document.is_page else document.name.rsplit(".", 1)[0]
        rows = [
            piece._asdict()
            | {
                "number": number,
                "digest": digest(document.id, *piece),
                "prefix": prefix_of(document.mission_id),
                "terms": " ".join(terms_of(f"{title}\n{piece.heading}\n{piece.text}", self._language)),
            }
            for number, piece in enumerate(pieces_of(text))
        ]
        if not rows:
            raise UnreadableFile(f"{document.name} has no text. Check that it is the right file.")
        return rows

    async def _add_vectors(self) -> None:
        ledger, hold, document, model = self._ledger, self._hold, self._document, self._model
        first = document.embedded if document.embedding_model == model else 0
        try:
            for _ in range(_CALLS_PER_TURN):
                if model is None or not (
                    some := await ledger.read(queries.passages_from, document.edition, first, _TEXTS_PER_CALL)
                ):
                    break
                texts = [f"{it.heading}\n{it.text}".strip() for it in some]
                matrix = await embed(ledger, self._providers, model, texts, is_query=False)
                await ledger.write_patiently(
                    store.add_vectors, hold, model, first, len(some), matrix.astype("<f2").tobytes()
                )
                first += len(some)
        except (HoldLost, StorageError):
            raise
        except CaseworkError as error:
            await ledger.write(
                store.let_go, hold, False, f"It is found by its words only. {error}", _AFTER_FAILURE
            )
        else:
            await ledger.write(store.let_go, hold, model is None or first >= document.passages)

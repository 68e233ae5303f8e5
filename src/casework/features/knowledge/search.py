"""Find the best passages for a query: by its words, and with an embedding model by its meaning too."""

import asyncio
import contextlib
import heapq
from collections.abc import Collection

from casework.core.ledger.ledger import Ledger
from casework.core.model import limits
from casework.core.model.text import clean, count
from casework.core.runtime.api.knowledge import Knowledge, Passage
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.project.registry import AgentRegistry
from casework.features.knowledge import nearest, project_folder, queries
from casework.features.knowledge.embedding import embed
from casework.features.knowledge.models import PassageInDocument
from casework.features.knowledge.queries import Place
from casework.features.knowledge.tables import PROJECT
from casework.features.knowledge.words import terms_of

_LOOK_AGAIN = 0.2


async def search(
    ledger: Ledger, registry: AgentRegistry, mission_ids: Collection[str], query: str, limit: int
) -> list[PassageInDocument]:
    settings, query = registry.settings.knowledge, clean(query[: limits.QUERY_CHARS], limits.QUERY_CHARS)
    scores = await ledger.read(queries.keyword_scores, mission_ids, terms_in(query, settings.language), None)
    if (
        (model := settings.embedding_model)
        and query.strip()
        and (editions := await ledger.read(queries.embedded_editions, mission_ids, model))
    ):
        [vector] = await embed(ledger, registry.providers, model, [query], is_query=True)
        scores = _combined(scores, await nearest.similarities(ledger, editions, model, vector, scores))
    if not (best := heapq.nlargest(limit, sorted(scores), key=scores.__getitem__)):
        return []
    found = await ledger.read(queries.passages_at, best)
    return [found[it].model_copy(update={"score": round(scores[it], 4)}) for it in best if it in found]


def terms_in(query: str, language: str) -> list[str]:
    return list(dict.fromkeys(terms_of(query, language)))[: limits.QUERY_TERMS]


def _combined(by_words: dict[Place, float], by_meaning: dict[Place, float]) -> dict[Place, float]:
    """Return the mean of both scores, each scaled to end at 1.

    Fusing ranks instead would let a passage that is fair in both beat the only one with an invoice's number.
    """
    most = max(by_words.values(), default=1)
    low, high = min(by_meaning.values(), default=0), max(by_meaning.values(), default=0)
    scaled = {place: (it - low) / (high - low) if high > low else 1 for place, it in by_meaning.items()}
    # A passage whose vector is not made yet is judged by its words alone.
    words = {place: it / most for place, it in by_words.items()}
    return {it: (words.get(it, 0) + scaled.get(it, words.get(it, 0))) / 2 for it in words | scaled}


class MissionKnowledge(Knowledge):
    async def search(self, run: Pass, query: str, limit: int) -> list[Passage]:
        """Search once the documents that have just come are indexed, since a step's result is final."""
        mission_ids = run.claim.job.mission_id, PROJECT
        await project_folder.read_once(run.ledger, run.registry)
        unread = 0
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(limits.INDEX_WAIT_SECONDS):
                while unread := await run.read(queries.unread_count, mission_ids):  # noqa: ASYNC110
                    await asyncio.sleep(_LOOK_AGAIN)
        if unread:
            run.warn(f"A search did not wait for {count(unread, 'document')} to be indexed.", "knowledge")
        found = await search(run.ledger, run.registry, mission_ids, query, limit)
        return [Passage(**it.model_dump(include=set(Passage.model_fields))) for it in found]

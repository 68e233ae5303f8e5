"""Search the cases that a person may see."""

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import ids
from casework.core.model.errors import Invalid, StorageError
from casework.core.workspace.actor import Actor
from casework.features.search import indexing, queries
from casework.features.search.models import Excerpt, FoundCase, FoundCases, SearchFilter
from casework.features.search.terms import words_of

_SECONDS_TO_CATCH_UP = 0.04
"""A search first indexes for this long, so that it finds what has only just happened."""


async def find(
    actor: Actor, wanted: SearchFilter, paging: PageRequest, *, catch_up: bool = True
) -> FoundCases:
    if wanted.search.strip() and not words_of(wanted.search):
        raise Invalid("The `search` has no letter or digit. Type a word or a number.")
    if wanted.mission_id is not None:
        await actor.mission(wanted.mission_id)
    try:
        is_complete = await indexing.catch_up(actor.ledger, _SECONDS_TO_CATCH_UP * catch_up)
    except StorageError:  # A ledger that cannot be written can still be searched.
        is_complete = False
    found = await actor.ledger.read(queries.find, actor.missions, actor.who.id, wanted, paging)
    found.indexing = not is_complete
    return found


async def excerpts(actor: Actor, found: list[FoundCase], search: str) -> dict[str, Excerpt]:
    """Return by their ids where the search matched in the cases and jobs that `find` has given."""
    by_case = {ids.root_id(it.id) if it.id == it.job_id else it.id: it.id for it in found}
    return {
        by_case[it]: place
        for it, place in (await actor.ledger.read(queries.excerpts, list(by_case), search)).items()
    }

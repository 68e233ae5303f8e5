"""Compare a query's vector with those of all passages.

This is exact and needs no index: a product with 100,000 vectors in memory takes milliseconds. Neither
`sqlite-vec` nor `pgvector` can be counted on, since many Pythons load no extensions and many databases lack
it.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from casework.core.ledger.ledger import Ledger
from casework.core.model import limits
from casework.features.knowledge import queries
from casework.features.knowledge.queries import Embedded, Place

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NEAREST = 100
_in_memory: "OrderedDict[tuple[str, Embedded], NDArray[Any]]" = OrderedDict()
"""These are the vectors of the editions that were last searched, by model. An edition never changes."""


async def similarities(
    ledger: Ledger, editions: list[Embedded], model: str, query: "NDArray[Any]", also: Collection[Place]
) -> dict[Place, float]:
    """Return the cosine of the nearest passages, and of those in `also` that have a vector."""
    matrices = {it: _in_memory.pop((model, it), None) for it in editions}
    _in_memory.update(((model, it), matrix) for it, matrix in matrices.items() if matrix is not None)
    if missing := [it for it, matrix in matrices.items() if matrix is None]:
        stored = await ledger.read(queries.vectors_of, [it.edition for it in missing], model)
        matrices |= (loaded := await asyncio.to_thread(_as_matrices, missing, stored, len(query)))
        _in_memory.update(((model, it), matrix) for it, matrix in loaded.items())
        size = sum(it.nbytes for it in _in_memory.values())
        while size > limits.VECTOR_MEMORY_BYTES:
            size -= _in_memory.popitem(last=False)[1].nbytes
    usable = {it.edition: matrix for it, matrix in matrices.items() if matrix is not None}
    return await asyncio.to_thread(_compare, usable, query, also) if usable else {}


def _as_matrices(
    editions: list[Embedded], stored: dict[str, bytes], width: int
) -> "dict[Embedded, NDArray[Any]]":
    import numpy

    runs = {it: numpy.frombuffer(stored.get(it.edition, b""), "<f2") for it in editions}
    return {
        it: run[: it.passages * width].reshape(-1, width).astype(numpy.float32)
        for it, run in runs.items()
        if len(run) >= it.passages * width
    }


def _compare(
    matrices: "dict[str, NDArray[Any]]", query: "NDArray[Any]", also: Collection[Place]
) -> dict[Place, float]:
    import numpy

    cosines = {edition: matrix @ query for edition, matrix in matrices.items()}
    editions, starts = list(cosines), numpy.cumsum([0, *map(len, cosines.values())])
    together = numpy.concatenate(list(cosines.values()))
    top = numpy.argpartition(-together, min(_NEAREST, len(together) - 1))[:_NEAREST]
    owners = numpy.searchsorted(starts, top, "right") - 1
    nearest = [(editions[owner], int(it - starts[owner])) for it, owner in zip(top, owners, strict=True)]
    return {
        (edition, number): float(cosines[edition][number])
        for edition, number in (*nearest, *also)
        if number < len(cosines.get(edition, ()))
    }

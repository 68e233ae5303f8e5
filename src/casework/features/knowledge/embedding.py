"""Turn texts into unit vectors with the project's embedding model, and count what a provider charges for
it.
"""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, Any

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.unit_of_work import Payer
from casework.core.model import ids
from casework.core.model.costs import ChargeRow, MaxCost, Tokens
from casework.core.model.errors import ModelError
from casework.core.runtime.execution.thread_pool import in_thread
from casework.features.budgets import jobless
from casework.llm import local_embeddings
from casework.llm.providers import Providers

if TYPE_CHECKING:
    from numpy.typing import NDArray

KNOWLEDGE_PAYER = Payer("2".zfill(ids.JOB_ID_LENGTH), "Knowledge", "", ("knowledge",))
"""Embeddings count for the workspace, and for no mission. Its id and its agent's name are stored."""
_SECONDS, _WAIT_FOR_ROOM = 60, 0.2


async def embed(
    ledger: Ledger, providers: Providers, model: str, texts: list[str], *, is_query: bool
) -> "NDArray[Any]":
    """Return one row for each text, or raise `ModelError`."""
    try:
        import numpy
    except ImportError:
        extra = "vectors" if ":" in model else "embeddings"
        raise ModelError(
            f"The embedding model {model} needs more packages. Install casework[{extra}].", "setup"
        ) from None
    if ":" in model:
        rows = await _from_provider(ledger, providers, model, texts, is_query)
    else:
        rows = await in_thread(partial(local_embeddings.embed, model, texts, is_query=is_query))
    matrix = numpy.array(rows, numpy.float32)
    if matrix.ndim != 2 or len(matrix) != len(texts) or not numpy.isfinite(matrix).all():
        raise ModelError(
            f"{model} did not give a vector for each text. Check that it is an embedding model.", "invalid"
        )
    unit: NDArray[Any] = matrix / numpy.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-12)
    return unit


async def _from_provider(
    ledger: Ledger, providers: Providers, name: str, texts: list[str], is_query: bool
) -> Any:
    from casework.llm.prices import tariff_of

    model, call_id = await providers.model(name), ids.new_id()
    tariff = tariff_of(model.provider.settings, model.name, has_output=False)
    most = sum(len(it.encode()) + 2 for it in texts)
    max_cost = MaxCost(tariff(Tokens(most)), most) if tariff else MaxCost(None, most, model.price_setting)
    charge, spent = ChargeRow("", model.provider.name, name, None), []
    while not await ledger.write(jobless.reserve, KNOWLEDGE_PAYER, call_id, max_cost, 2 * _SECONDS, charge):  # noqa: ASYNC110
        await asyncio.sleep(_WAIT_FOR_ROOM)
    try:
        async with providers.slot(name, KNOWLEDGE_PAYER.id), asyncio.timeout(_SECONDS):
            rows, tokens = await model.client.embed(model.name, texts, is_query=is_query)
        used = tokens or most // 4
        spent.append(
            charge._replace(
                cost=tariff(Tokens(used)) if tariff else None, input_tokens=used, estimated=not tokens
            )
        )
    except TimeoutError:
        raise ModelError(f"{name} did not answer within {_SECONDS} seconds.", "unavailable") from None
    finally:
        await asyncio.shield(ledger.write_patiently(jobless.settle, KNOWLEDGE_PAYER, call_id, spent))
    return rows

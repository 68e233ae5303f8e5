"""Send spans, if the OpenTelemetry variables name a place for them."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncIterator

from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.ledger import Ledger
from casework.core.model.errors import SetupError, StorageError
from casework.features.monitoring import store

log = logging.getLogger(__name__)

_WAITING, _AT_ONCE = 100_000, 500
"""Spans beyond `_WAITING` are dropped, since tracing must not hold up the work."""


def is_wanted() -> bool:
    """Return whether the variables name an endpoint, and neither of OpenTelemetry's two switches is off."""
    is_disabled = os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
    return bool(_setting("ENDPOINT")) and not is_disabled and os.environ.get("OTEL_TRACES_EXPORTER") != "none"


def _setting(name: str) -> str | None:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}")


@contextlib.asynccontextmanager
async def tracing(ledger: Ledger) -> AsyncIterator[None]:
    if not is_wanted():
        yield
        return
    if _setting("PROTOCOL") == "grpc":
        log.warning(
            "Traces are sent over HTTP, not gRPC. Name the collector's HTTP port, which is usually 4318."
        )
    try:
        from casework.features.monitoring.spans import Exporter
    except ImportError as error:
        raise SetupError("Traces need OpenTelemetry. Install Casework with the `otel` extra.") from error
    exporter, waiting, news = Exporter(), list[str](), asyncio.Event()

    def hear(changes: ChangeSet) -> None:
        if changes.ended and len(waiting) < _WAITING:
            waiting.extend(its_id for its_id, _ in changes.ended)
            news.set()

    async def send() -> None:
        while some := waiting[:_AT_ONCE]:
            del waiting[:_AT_ONCE]
            with contextlib.suppress(StorageError):
                await asyncio.to_thread(exporter.send, await ledger.read(store.ended, some))

    async def keep_sending() -> None:
        while await news.wait():
            await asyncio.sleep(0.5)
            news.clear()
            await send()

    sending = asyncio.create_task(keep_sending())
    try:
        with ledger.listening(hear):
            yield
    finally:
        sending.cancel()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(send(), 3)

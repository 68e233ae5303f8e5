"""Read from the environment where a workspace keeps its data, and at which addresses it is reached."""

import contextlib
import os
import re
from collections.abc import AsyncIterator

from casework.app.data_folder import DataFolder
from casework.app.extensions import EXTENSIONS
from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.buckets import store_at
from casework.core.ledger.database import sqlite_url
from casework.core.ledger.ledger import Ledger, open_ledger
from casework.core.model.errors import SetupError
from casework.core.model.vault import Vault


def ledger_url(data: DataFolder) -> str:
    return os.environ.get("CASEWORK_DATABASE_URL") or sqlite_url(data.ledger)


def outputs_of(data: DataFolder) -> BlobStore:
    return store_at(os.environ.get("CASEWORK_OUTPUTS", "").strip() or str(data.outputs), data.path / "copies")


def vault_of(data: DataFolder) -> Vault:
    return Vault(*data.secret_keys())


@contextlib.asynccontextmanager
async def opened_ledger(data: DataFolder, *, shared: bool = False) -> AsyncIterator[Ledger]:
    async with open_ledger(ledger_url(data), outputs_of(data), EXTENSIONS, shared=shared) as ledger:
        yield ledger


def public_url() -> str:
    url = os.environ.get("CASEWORK_URL", "").strip().rstrip("/")
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*", url):
        raise SetupError(
            f"CASEWORK_URL is {url!r}. Write a scheme, a host and perhaps a plain path, such as "
            "https://tools.example/casework."
        )
    return url


def restate_urls() -> tuple[list[str], list[str]]:
    """Return the addresses of Restate's ingress and those of its admin API, one for each node."""
    found = []
    for name, port in (("RESTATE_INGRESS_URL", 8080), ("RESTATE_ADMIN_URL", 9070)):
        urls = os.environ.get(name, "").replace(",", " ").split()
        if not (urls and all(re.fullmatch(r"https?://[\w.:\[\]-]+(/\S*)?", it) for it in urls)):
            raise SetupError(
                f"{name} must name your Restate, such as http://restate:{port}, with commas between several "
                "nodes. On one machine, `casework dev` needs none."
            )
        found.append(urls)
    return found[0], found[1]

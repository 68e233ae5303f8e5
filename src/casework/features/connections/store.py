"""Keep connections and their tokens among the settings, where they are encrypted like every other secret."""

from typing import Literal, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection as Database
from sqlalchemy import delete, select

from casework.core.ledger.queries.common import without_snapshot
from casework.core.ledger.rows import SettingRow
from casework.core.ledger.tables import settings
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import Conflict
from casework.core.model.vault import Vault
from casework.core.runtime.execution.connections import CONNECTIONS_CHANGED
from casework.features.connections.models import Connection, Token

M = TypeVar("M", bound=BaseModel)
Kind = Literal["(connections)", "(tokens)"]
"""These take the place of an agent's slug, which has no brackets."""


def names(db: Database) -> list[str]:
    return list(db.scalars(select(settings.c.name).filter_by(agent="(connections)")))


@without_snapshot
def connection(db: Database, vault: Vault, name: str) -> Connection | None:
    return _load(db, vault, "(connections)", name, Connection)


@without_snapshot
def token(db: Database, vault: Vault, name: str, grant_id: str) -> Token | None:
    found = _load(db, vault, "(tokens)", name, Token)
    return found if found is not None and found.grant_id == grant_id else None


def save(uow: UnitOfWork, vault: Vault, name: str, new: Connection) -> None:
    uow.flush()
    old = connection(uow.db, vault, name)
    revision = (old.revision or 0) if old else 0
    if new.revision not in (None, revision):
        what = "There is a connection of this name" if new.revision == 0 else "Somebody has changed it"
        raise Conflict(f"{what}, so nothing was saved. Look at it, and send your change again.")
    _put(uow, vault, "(connections)", name, new.model_copy(update={"revision": revision + 1}))


def save_token(uow: UnitOfWork, vault: Vault, name: str, new: Token) -> None:
    _put(uow, vault, "(tokens)", name, new)


def remove(uow: UnitOfWork, name: str, *kinds: Kind) -> None:
    uow.flush()
    uow.db.execute(delete(settings).where(settings.c.agent.in_(kinds), settings.c.name == name))


def _put(uow: UnitOfWork, vault: Vault, kind: Kind, name: str, value: BaseModel) -> None:
    uow.put(settings, SettingRow(kind, "", name, vault.seal(value.model_dump_json()), True))
    uow.changes.topics.add(CONNECTIONS_CHANGED)


def _load(db: Database, vault: Vault, kind: Kind, name: str, model: type[M]) -> M | None:
    sealed = db.scalar(select(settings.c.value).filter_by(agent=kind, mission_id="", name=name))
    text = sealed and vault.open(sealed)
    return model.model_validate_json(text) if text else None

"""`casework backup`, `restore` and `rotate-key`. They work on the storage itself, and need no server."""

import asyncio
import contextlib
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

from casework.app import backup as app_backup
from casework.app import config, key_rotation
from casework.app.data_folder import DataFolder, new_key
from casework.cli.terminal import err, out, plain
from casework.core.ledger.changes import audit
from casework.core.ledger.database import Database, open_database
from casework.core.model.errors import Invalid, SetupError
from casework.core.model.text import count
from casework.core.model.vault import Vault
from casework.spreadsheets.workbooks import DAMAGED_ZIP

_KEY = "secret.key"


def backup(file: Path, data: DataFolder, *, with_key: bool) -> None:
    """Write a backup. The file gets its name only once it is whole."""
    partial = file.with_name(f"{file.name}.partial")
    _check_ledger(data)
    try:
        partial.touch(mode=0o600)
        with _database(data) as database, partial.open("wb") as raw:
            with zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
                done = app_backup.write(database, config.outputs_of(data), packed)
                if with_key:
                    packed.writestr(_KEY, "\n".join(data.secret_keys()))
            raw.flush()
            os.fsync(raw)
        partial.replace(file)
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}. Name another place.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
    out.print(plain(f"Wrote {count(done.jobs, 'job')} and {count(done.blobs, 'large file')} to {file}."))
    if done.missing:
        err.print(
            f"{count(done.missing, 'large file')} could not be found, and are not in it.", style="yellow"
        )
    if not with_key:
        err.print("The secrets key is not in it. Keep that too, apart from the backup.", style="dim")


def restore(file: Path, data: DataFolder) -> None:
    try:
        with zipfile.ZipFile(file) as packed, data.held(), _database(data) as database:
            done = app_backup.read(database, config.outputs_of(data), packed)
            if _KEY in packed.namelist():
                data.keep_keys(packed.read(_KEY).decode().splitlines())
    except DAMAGED_ZIP as error:
        raise Invalid(f"{file} cannot be read as a backup: {error}. Nothing was restored.") from error
    out.print(
        plain(f"Restored {count(done.jobs, 'job')} and {count(done.blobs, 'large file')} to {database}.")
    )
    with _database(data) as database, database.connect() as db:
        vault = config.vault_of(data)
        if lost := sum(vault.open(it.text) is None for it in key_rotation.sealed_in(db)):
            advice = f"Put the key that they were saved with in CASEWORK_SECRET_KEY or in {data.key_file}."
            err.print(plain(f"{count(lost, 'secret')} cannot be opened. {advice}", "yellow"))


def rotate_key(data: DataFolder) -> None:
    _check_ledger(data)
    if os.environ.get("CASEWORK_SECRET_KEY", "").strip():
        data.make()
        kept = data.key_file.read_text().splitlines() if data.key_file.exists() else []
        done = asyncio.run(_reseal(data, Vault(*data.secret_keys(), *kept)))
    else:
        with data.held():
            # Both are kept until the commit, so a crash on either side of it loses nothing.
            data.keep_keys(keys := [new_key(), *data.secret_keys()])
            done = asyncio.run(_reseal(data, Vault(*keys)))
            data.keep_keys(keys[:1])
    out.print(f"{count(done, 'secret')} are under the new key. Backups from before still need the old one.")


async def _reseal(data: DataFolder, vault: Vault) -> int:
    def anew(sealed: str) -> str | None:
        return None if (text := vault.open(sealed)) is None else vault.seal(text)

    async with config.opened_ledger(data, shared=config.ledger_url(data).startswith("postgres")) as ledger:
        audit_entry = audit.AuditEntry("owner", "key.rotate", "workspace", None, {})
        return await ledger.write(audit.audited, audit_entry, key_rotation.reseal, (anew,))


def _check_ledger(data: DataFolder) -> None:
    if not (os.environ.get("CASEWORK_DATABASE_URL") or data.ledger.exists()):
        raise SetupError(
            f"There is no ledger in {data.path}. Name the project with --project, or its data with --data."
        )


@contextlib.contextmanager
def _database(data: DataFolder) -> Iterator[Database]:
    database = open_database(config.ledger_url(data))
    try:
        yield database
    finally:
        database.engine.dispose()

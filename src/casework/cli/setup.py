"""`casework export` and `casework apply`."""

import contextlib
import os
from pathlib import Path
from typing import Any

from casework.app.data_folder import Address, DataFolder
from casework.cli.client import Client, connected
from casework.cli.terminal import err, has_person, out, plain, print_json
from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Invalid, SetupError
from casework.core.model.text import count
from casework.core.runtime.project.project_file import read_text
from casework.kinds.workflows.language.yaml_text import Document, written

SETUP_FILE = "workspace.yaml"
_COLOURS = {"+": "green", "-": "red"}


def export(file: Path | None, project: Path, data: DataFolder, url: str | None) -> None:
    if not (url or data.path.is_dir() or os.environ.get("CASEWORK_DATABASE_URL")):
        raise SetupError(
            f"There is no data folder at {data.path}. Name it with --data, or a server with --url."
        )
    with _client(project, data, url, agents=False) as client:
        text = written(client.get("/setup"))
    if file is None:
        out.file.write(text)
        return
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}. Name another file.") from None
    err.print(plain(f"Wrote {file}"))


def apply(
    file: Path, project: Path, data: DataFolder, url: str | None, *, dry_run: bool, yes: bool, as_json: bool
) -> int:
    setup = read_setup(file)
    with _client(project, data, url, agents=True) as client:
        applied = client.post("/setup", {"setup": setup, "dry_run": True})
        if not as_json:
            _show(applied["differences"], applied["only_here"])
        if applied["differences"] and not dry_run:
            if (
                has_person()
                and not yes
                and err.input("Apply this? (y/n) [n]: ", markup=False).strip().lower() not in ("y", "yes")
            ):
                err.print("Nothing was applied.")
                return 1
            applied = client.request("POST", "/setup", {"setup": setup, "seen": applied["state"]})
    if as_json:
        print_json(applied)
        return 0
    changes = count(len(applied["differences"]), "change")
    out.print(
        "Nothing differs."
        if not applied["differences"]
        else f"{changes} would be made."
        if dry_run
        else f"Made {changes}."
    )
    for line in applied["missing_secrets"]:
        out.print(plain(f"Still missing: {line}", "yellow"))
    return 0


def read_setup(file: Path) -> dict[str, Any]:
    try:
        document = Document(read_text(file, limits.SETUP_BYTES), str(file))
    except CaseworkError as error:
        raise Invalid(f"{file}: {error}") from None
    if document.faults:
        raise Invalid(str(document.faults[0]))
    if not isinstance(document.value, dict):
        raise Invalid(f"{file} holds no setup. Name a file that `casework export` wrote.")
    return document.value


def _show(differences: list[dict[str, str]], only_here: list[str]) -> None:
    for it in differences:
        out.print(plain(f"{it['change'].capitalize()} the {it['name']}", "bold"))
        for line in it["diff"].splitlines():
            out.print(plain(f"  {line}", _COLOURS.get(line[:1], "")))
    if only_here:
        out.print(plain(f"Not in the file, and left alone: {', '.join(only_here)}."))


def _client(
    project: Path, data: DataFolder, url: str | None, *, agents: bool
) -> contextlib.AbstractContextManager[Client]:
    if url is None:
        return connected(project, data, engine=False, agents=agents)
    if not (token := os.environ.get("CASEWORK_TOKEN", "").strip()):
        raise SetupError("With --url, put an admin's API token in CASEWORK_TOKEN.")
    return Client(lambda: Address(url, token, 0))

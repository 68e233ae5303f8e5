"""`casework run` and `casework jobs`."""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rich.table import Table

from casework.app.data_folder import DataFolder
from casework.cli.asking import ask_next, settle
from casework.cli.client import Client, connected
from casework.cli.following import Job, counts_of, watch
from casework.cli.summary import summarise
from casework.cli.terminal import STYLES, err, has_person, out, plain, print_json
from casework.core.model import json_text, limits
from casework.core.model.errors import Invalid, SetupError
from casework.core.model.fields import Field, form_of
from casework.core.model.money import cost_text
from casework.core.model.status import ENDED, Status
from casework.spreadsheets.ambiguity import QUESTIONS, Ambiguous
from casework.spreadsheets.rows import Choices, list_field, read_rows

_EXIT = {Status.COMPLETED: 0, Status.FAILED: 1, Status.AWAITING: 3, Status.CANCELLED: 4}
_INTERRUPTED = 130


def run(
    project: Path,
    data: DataFolder,
    launch: dict[str, Any],
    given: str,
    chosen: dict[str, str | None],
    *,
    as_json: bool,
    wait: bool,
) -> int:
    values = _read_input(given)
    with connected(project, data, engine=True) as client:
        if isinstance(values, bytes):
            agent = client.get(f"/agents/{quote(launch['agent'], safe='')}")
            field = list_field(form_of(agent["input_schema"]))
            values = {field.name: _read_table(values, field, chosen)}
        job_id = client.post("/jobs", launch | {"input": values, "draft": False})["id"]
        return _follow(client, job_id, as_json=as_json, wait=wait)


def resume(project: Path, data: DataFolder, job_id: str, *, retry: bool, as_json: bool, wait: bool) -> int:
    _check_exists(data)
    with connected(project, data, engine=True) as client:
        job = client.post(f"{_path(job_id)}/retry") if retry else client.get(_path(job_id))
        if job["draft"]:
            raise Invalid(f"Job {job['id']} is a draft. Start it in the console first.")
        client.get(f"/agents/{job['agent_slug']}")  # Without its agent, the job would never move.
        return _follow(client, job["id"], as_json=as_json, wait=wait)


def act(project: Path, data: DataFolder, job_id: str, action: str | None, as_json: bool) -> None:
    _check_exists(data)
    with connected(project, data, engine=False) as client:
        _report(
            client, client.post(f"{_path(job_id)}/{action}") if action else client.get(_path(job_id)), as_json
        )


def listing(project: Path, data: DataFolder, wanted: dict[str, Any], as_json: bool) -> None:
    _check_exists(data)
    with connected(project, data, engine=False) as client:
        page = client.get("/jobs", wanted)
    if as_json:
        print_json(page)
        return
    table = Table("Job", "Title", "Status", "Cases", "Cost", "Started", box=None, pad_edge=False)
    table.columns[0].min_width = len(page["items"][0]["id"]) if page["items"] else 0
    for job in page["items"]:
        started = datetime.fromisoformat(job["created_at"]).astimezone().strftime("%d %b %H:%M")
        status = plain(job["status"], STYLES.get(job["status"], ""))
        table.add_row(
            job["id"],
            plain(job["title"]),
            status,
            counts_of(job),
            cost_text(job["cost"], job["unpriced"]),
            started,
        )
    if not out.is_terminal:
        out.width = 1_000
    out.print(table if page["items"] else "No jobs.", soft_wrap=False)


def _follow(client: Client, job_id: str, *, as_json: bool, wait: bool) -> int:
    again = f"`casework jobs follow {job_id}`"
    try:
        job = watch(client, job_id, until=(Status.AWAITING, *ENDED))
        if wait and job["status"] == Status.AWAITING:
            page = f"/inbox?job_id={job_id}"
            link = (
                client.address.url + page
                if os.environ.get("CASEWORK_TOKEN")
                else client.address.sign_in_link(page)
            )
            err.print(f"Waiting for answers at {link}")
            job = watch(client, job_id, until=ENDED)
        while (
            job["status"] == Status.AWAITING
            and not job["paused"]
            and has_person()
            and ask_next(client, job_id)
        ):
            job = watch(client, job_id, until=(Status.AWAITING, *ENDED))
    except KeyboardInterrupt:
        err.print(f"\nThe job is saved and was not stopped. Go on with {again}.")
        return _INTERRUPTED
    _report(client, job, as_json)
    if job["paused"]:
        err.print(f"The job is paused. Resume it in the console, and go on with {again}.")
    elif job["status"] == Status.AWAITING:
        err.print(f"The job waits for a person. Answer in the console, or in a terminal with {again}.")
    return _EXIT[job["status"]]


def _report(client: Client, job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job)
    else:
        summarise(client, job)


def _read_input(given: str) -> Any:
    """Return the launch form's values, or the bytes of a table. Mistakes show before any server starts."""
    if not given.startswith("@"):
        return json_text.parse("--input", given)
    path = Path(given[1:]).expanduser()
    try:
        with path.open("rb") as file:
            content = file.read(limits.REQUEST_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}. Check the path after the @.") from None
    if len(content) > limits.REQUEST_BYTES:
        raise Invalid(f"{path} is over the limit of {limits.in_units(limits.REQUEST_BYTES)}. Split it.")
    is_json = path.suffix.lower() == ".json" or re.match(rb"(\xef\xbb\xbf)?\s*\{", content)
    return json_text.parse(str(path), content) if is_json else content


def _read_table(content: bytes, field: Field, chosen: dict[str, str | None]) -> list[Any]:
    try:
        return read_rows(content, field, Choices.model_validate(chosen))
    except Ambiguous as ambiguous:
        if not has_person():
            flags = (
                f"--{name.replace('_', '-')} {'|'.join(QUESTIONS[name][1])}" for name in ambiguous.doubts
            )
            raise Invalid(f"{ambiguous} Say so with {' and '.join(flags)}.") from None
        return _read_table(content, field, chosen | settle(ambiguous.doubts))


def _path(job_id: str) -> str:
    return f"/jobs/{quote(job_id.strip(), safe='', errors='replace')}"


def _check_exists(data: DataFolder) -> None:
    if not data.path.is_dir():
        raise SetupError(
            f"There is no data folder at {data.path}. Name it with --data, or its project with --project."
        )

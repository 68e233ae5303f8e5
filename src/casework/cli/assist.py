"""`casework assist`."""

import time
from pathlib import Path
from typing import Any

from casework.app.data_folder import DataFolder
from casework.cli.client import Client, connected
from casework.cli.terminal import complain, err, out, plain, print_json
from casework.core.model import ids, limits
from casework.core.model.errors import Invalid
from casework.core.model.text import count
from casework.core.runtime.project.project_file import read_text
from casework.kinds.assistant.models import Proposal, Session
from casework.kinds.workflows.differences import unified

_LOOK_EVERY = 0.2
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def assist(
    instruction: str,
    file: Path | None,
    session_id: str | None,
    project: Path,
    data: DataFolder,
    *,
    as_json: bool,
) -> int:
    request = {
        "instruction": instruction,
        "spec": _text_in(file),
        "file": file.name if file else None,
        "sessionId": session_id or ids.new_id(),
        "turnId": ids.new_id(),
    }
    with connected(project, data, engine=True) as client:
        path = client.post("/workflows/assist", request)["resultUrl"].removeprefix("/api")
        try:
            answer = _follow(client, path, request["turnId"])
        except KeyboardInterrupt:
            answer = client.post(f"{path}/stop")
    session = Session.model_validate(answer)
    exchange = next(it for it in session.exchanges if it.turn_id == request["turnId"])
    proposal = session.proposal if session.proposal and session.proposal.turn_id == exchange.turn_id else None
    if as_json:
        print_json(answer)
    elif proposal:
        _print(proposal, file, request["spec"] or "")
    elif exchange.reply:
        out.print(plain(exchange.reply))
    if exchange.error:
        complain(exchange.error)
    err.print(f"Nothing was saved. To go on, add --session {request['sessionId']}", style="dim")
    return 1 if exchange.error else 0


def _text_in(file: Path | None) -> str | None:
    """Return the text of a file, or None if no file is named or it does not exist yet."""
    try:
        return read_text(file, limits.WORKFLOW_BYTES) if file and file.exists() else None
    except Invalid as error:
        raise Invalid(f"{file}: {error}") from None


def _follow(client: Client, path: str, turn_id: str | None) -> Any:
    shown: list[Any] = []
    while True:
        session = client.get(path)
        activity = [it for it in session.get("activity", ()) if it["turnId"] == turn_id]
        # The oldest entries may have been dropped since.
        kept = next(n for n in range(len(shown), -1, -1) if shown[len(shown) - n :] == activity[:n])
        for entry in activity[kept:]:
            err.print(plain(entry["text"], "yellow" if entry["failed"] else "" if entry["tool"] else "dim"))
        shown, exchanges = activity, {it["turnId"]: it["status"] for it in session.get("exchanges", ())}
        if turn_id not in exchanges:
            raise Invalid("The session is gone with the engine's data. Give the instruction again.")
        if exchanges[turn_id] in ("completed", "failed"):
            return session
        time.sleep(_LOOK_EVERY)


def _print(proposal: Proposal, file: Path | None, text: str) -> None:
    """Print the assistant's proposal.

    Only the diff goes to standard output, so that it can be piped to `patch`.
    """
    err.print(plain(f"\n{proposal.summary}\n"))
    for line in unified(text if file else proposal.base, proposal.spec, str(file or "workflow.yaml")):
        if out.is_terminal:
            out.print(plain(line, _STYLES.get(line[0], "")))
        else:
            print(line, file=out.file)
    for verb, names in (("changed", proposal.changed_tests), ("removed", proposal.removed_tests)):
        if names:
            err.print(plain(f"It {verb} {count(len(names), 'existing test')}: {'; '.join(names)}", "yellow"))
    if proposal.tests.unreached:
        err.print(plain(f"No test reached: {', '.join(proposal.tests.unreached)}", "yellow"))

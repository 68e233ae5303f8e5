"""`casework chat`."""

import sys
import time
from pathlib import Path

from casework.app.data_folder import DataFolder
from casework.cli.client import Client, connected
from casework.cli.terminal import complain, err, has_person, out, plain
from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.status import OPEN, Status
from casework.kinds.chat.models import Entry, Thread, WorkerRecord

_LOOK_EVERY = 0.15
_UPLOAD = "/upload "


def chat(agent: str, thread_id: str | None, project: Path, data: DataFolder) -> int:
    """Hold a conversation in the terminal, and return the exit code, which is 1 if the last turn failed.

    Replies go to standard output.
    """
    with connected(project, data, engine=True) as client:
        terminal = _Terminal(client, thread_id or client.post("/threads", {"agent": agent})["id"])
        if (thread := terminal.look()).agent != agent:
            raise Invalid(f"That thread is with {thread.agent!r}. Name that agent.")
        status = terminal.follow() if thread.turns else Status.COMPLETED
        while (line := _read()) is not None:
            try:
                if line.startswith(_UPLOAD):
                    terminal.upload(Path(line.removeprefix(_UPLOAD).strip()).expanduser())
                elif line:
                    status = terminal.send(line)
            except CaseworkError as error:
                complain(str(error))
    err.print(f"To go on, add --thread {thread.id}", style="dim")
    return int(status == Status.FAILED)


def _read() -> str | None:
    if has_person():
        err.print("> ", end="", style="bold")
    try:
        return line.strip() if (line := sys.stdin.readline()) else None
    except KeyboardInterrupt:
        return None


class _Terminal:
    def __init__(self, client: Client, thread_id: str) -> None:
        self._client, self._path = client, f"/threads/{thread_id}"
        self._printed: dict[str, str] = {}
        self._told: set[str] = set()

    def look(self) -> Thread:
        return Thread.model_validate(self._client.get(self._path, {"limit": 1}))

    def upload(self, file: Path) -> None:
        try:
            name = self._client.upload(f"{self._path}/files", file)["name"]
        except OSError as error:
            raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
        err.print(plain(f"Uploaded {name}. It goes with your next message.", "dim"))

    def send(self, text: str) -> Status:
        self._client.post(f"{self._path}/messages", {"text": text})
        return self.follow()

    def follow(self) -> Status:
        """Print the turn as it goes on, until it has ended or asks a question."""
        while True:
            try:
                thread = self.look()
                entries = [entry for turn in thread.turns for entry in turn.entries]
                self._show(thread, entries)
                asks = any(it.kind == "assistant" and it.status == Status.AWAITING for it in entries)
                if thread.status not in OPEN or asks:
                    return thread.status
                if Status.AWAITING in (thread.status, *(it.status for it in thread.workers)):
                    self._tell(
                        thread.turns[0].id,
                        f"It waits for a person: {self._client.address.url}/inbox",
                        "yellow",
                    )
                time.sleep(_LOOK_EVERY)
            except KeyboardInterrupt:
                self._client.post(f"{self._path}/stop")

    def _show(self, thread: Thread, entries: list[Entry]) -> None:
        workers = {worker.id: worker for worker in thread.workers}
        for entry in entries:
            if entry.kind in ("assistant", "aside"):
                self._say(entry)
            elif entry.worker_id:
                self._show_worker(workers[entry.worker_id])
            elif entry.kind == "tool":
                self._tell(entry.id, f"· {entry.text} {entry.arguments[:100]}")
        for file in (
            it
            for turn in thread.turns
            for entry in turn.entries
            for it in entry.files
            if entry.kind == "tool"
        ):
            self._tell(file.id, f"· {file.name}: {self._client.address.url}/api/outputs/{file.id}")
        if thread.error:
            self._tell(thread.turns[-1].id, thread.error, "red")

    def _show_worker(self, worker: WorkerRecord) -> None:
        self._tell(worker.id, f"· Worker {worker.name}: {worker.status}")
        for dropped in worker.dropped:
            self._tell(worker.id, f"  without {dropped.name}: {dropped.reason}", "yellow")
        for item in (it for it in worker.checklist if it.status != "pending"):
            self._tell(
                worker.id, f"  {worker.name}: {'✓' if item.status == 'completed' else '…'} {item.text}"
            )
        for file in worker.files:
            self._tell(file.id, f"  {file.name}: {self._client.address.url}/api/outputs/{file.id}")

    def _say(self, entry: Entry) -> None:
        """Print the text that an entry has gained since the last look.

        After a retry the text starts again.
        """
        text, before = entry.text + "\n" * (entry.status != Status.ACTIVE), self._printed.get(entry.id, "")
        self._printed[entry.id], new = text, text[len(before) :] if text.startswith(before) else f"\n{text}"
        for start in range(0, len(new), 5_000):
            out.print(plain(new[start : start + 5_000]), end="")

    def _tell(self, subject: str, text: str, style: str = "dim") -> None:
        if (news := f"{subject} {text}") not in self._told:
            self._told.add(news)
            err.print(plain(text, style))

"""`current_step()`: what a step's function can tell the ledger while it runs."""

import mimetypes
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from casework.core.ledger.rows import OutputRow
from casework.core.model import ids, limits, mail_ids
from casework.core.model.costs import ChargeRow
from casework.core.model.errors import AgentError, TooLarge
from casework.core.model.money import Amount, to_nanos
from casework.core.model.text import MEDIA_TYPE, clean, clean_title
from casework.core.runtime.api import files
from casework.core.runtime.api.inputs import File, file_of
from casework.core.runtime.execution.attempt_state import AttemptState, current_attempt
from casework.core.runtime.execution.resource_context import require_resource_context
from casework.core.runtime.values.codec import PLAIN

if TYPE_CHECKING:
    import httpx2


class Step:
    """The step that is running. Costs and outputs are committed together with its result."""

    def __init__(self, attempt_state: AttemptState) -> None:
        self._state = attempt_state

    @property
    def id(self) -> str:
        return self._state.row.id

    @property
    def idempotency_key(self) -> str:
        """Return a key that is the same in every attempt, also after a crash.

        Give it to services that can drop repeats.
        """
        return self.id

    @property
    def attempt(self) -> int:
        """Return the number of this attempt, counting from 1."""
        return self._state.row.attempts

    @property
    def settings(self) -> Any:
        """Return the agent's settings for this mission.

        Read secrets here, so that they are no step's argument.
        """
        return self._state.settings.filled

    @property
    def default_model(self) -> str | None:
        """Return the `default_model` of `casework.toml`, if it has one."""
        return self._state.registry.providers.settings.default_model

    def client(self, connection: str) -> "httpx2.Client":
        """Return an HTTP client that has a connection's address and credentials, and keeps to its limits."""
        return self._state.connections.client(connection)

    def async_client(self, connection: str) -> "httpx2.AsyncClient":
        """Return what `client` does, for a step that is an async function."""
        return self._state.connections.async_client(connection)

    def add_cost(self, amount: Amount, *, units: float | None = None, provider: str | None = None) -> None:
        """Count dollars as spent, perhaps on `units` from a `provider`, even if the attempt then fails."""
        nanos, attempt_state = to_nanos(amount), self._state
        if units is not None and not (isinstance(units, Real | Decimal) and abs(float(units)) < 1e18):
            raise AgentError(f"`units` is how many were bought, as a number, not {units!r:.80}.")
        name = "" if provider is None else clean_title(attempt_state.settings.mask.text(str(provider)))
        with attempt_state.lock:
            attempt_state.check_open()
            attempt_state.charge(ChargeRow("", name, "", nanos, None if units is None else float(units)))

    def message_id(self, sender: str) -> str:
        """Return the Message-ID for a mail that this step sends by itself, from the address `sender`.

        A reply to it then reaches the case, as one to `case.send_mail` does.
        """
        mission_id = require_resource_context("message_id").mission_id
        return f"<{mail_ids.local_part(self.id, mission_id)}@{sender.rpartition('@')[2]}>"

    def add_file(self, name: str, content: bytes, *, media_type: str | None = None) -> File:
        """Store content as a `File`, which the step can return for a prompt, a question or a mail.

        The name gives the usual media type.
        """
        if not isinstance(content, bytes):
            raise AgentError(f"add_file takes bytes, not a {type(content).__name__}. Encode text first.")
        limits.check_size(f"The file {name}", len(content), limits.DOWNLOAD_BYTES, "Split it.")
        resource_context, mask = require_resource_context("add_file"), self._state.settings.mask
        row = files.stored(
            resource_context.ledger.blobs,
            mask.text(name),
            media_type,
            mask.content(content),
            ids.case_of(self.id),
        )
        with self._state.lock:
            self._state.check_open()
            resource_context.new_files[row.id] = row
        return file_of(row)

    def add_output(
        self,
        type: str,
        content: Any,
        *,
        title: str | None = None,
        media_type: str | None = None,
        filename: str | None = None,
    ) -> str:
        """Attach text, bytes, a file's `Path` or a JSON value, and give the output's id.

        `type` is one of the agent's `output_types`. The filename or the content gives the usual media type.
        """
        attempt_state = self._state
        attempt_state.agent.check_output_type(type)
        if filename is None and isinstance(content, Path):
            filename = content.name
        mask = attempt_state.settings.mask
        data, usual = _as_bytes(content)
        data, filename, title = mask.content(data), mask.value(filename), title and mask.text(str(title))
        media_type = media_type or (filename and mimetypes.guess_type(filename)[0]) or usual
        if not MEDIA_TYPE.fullmatch(media_type):
            raise AgentError(f"{media_type!r} is not a media type. Write one such as 'text/csv'.")
        title = clean_title(title or filename or attempt_state.agent.output_types[type])
        with attempt_state.lock:
            attempt_state.check_open()
            if len(attempt_state.outputs) >= limits.OUTPUTS_PER_STEP:
                raise TooLarge(f"A step has at most {limits.OUTPUTS_PER_STEP} outputs. Use several steps.")
            output_id = ids.output_id(self.id, len(attempt_state.outputs) + 1)
            name = clean_title(filename) if filename else None
            attempt_state.outputs.append(
                OutputRow(output_id, type, title, media_type, name, len(data), None, data)
            )
        return output_id

    def log(self, message: object) -> None:
        """Add a line that operators see at once."""
        attempt_state = self._state
        with attempt_state.lock:
            if attempt_state.over or attempt_state.lines > limits.LOG_LINES:
                return
            if attempt_state.lines == limits.LOG_LINES:
                message = f"An attempt keeps {limits.LOG_LINES:,} lines. The rest are left out."
            attempt_state.lines += 1
            line = clean(attempt_state.settings.mask.text(str(message)), limits.LOG_LINE_CHARS)
            attempt_state.write_line(attempt_state.row, attempt_state.lines, line)


def current_step() -> Step:
    """Return the step whose function is running, on this task or thread."""
    attempt_state = current_attempt.get()
    if attempt_state is None:
        raise AgentError("current_step() works only inside a function that case.step or job.step runs.")
    return Step(attempt_state)


def _as_bytes(content: Any) -> tuple[bytes, str]:
    def check(size: int) -> None:
        limits.check_size("An output", size, limits.OUTPUT_BYTES, "Split it, or store a link to it.")

    if isinstance(content, Path):
        check(content.stat().st_size)
        content = content.read_bytes()
    if isinstance(content, bytes | bytearray | memoryview):
        data, media_type = bytes(content), "application/octet-stream"
    elif isinstance(content, str):
        data, media_type = content.encode(errors="replace"), "text/plain"
    else:
        data, media_type = PLAIN.store("An output", content)[0].encode(), "application/json"
    check(len(data))
    return data, media_type

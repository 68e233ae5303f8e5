"""Read the body of a webhook call, which is JSON or a form."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncGenerator
from typing import Any, NamedTuple

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.rows import FileRow
from casework.core.model import json_text, limits
from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.fields import TEXTS, Schema, form_of
from casework.core.model.files import files_in
from casework.core.runtime.api.files import stored
from casework.core.runtime.api.inputs import file_of
from casework.features.triggers.signatures import Call
from casework.spreadsheets.cells import value_of


class Body(NamedTuple):
    values: Any
    files: list[FileRow]
    """These are in the blob store, and are yet to be recorded."""
    is_form: bool
    """If this is set, every value is a text or a file, or a list of those."""


async def body_of(call: Call, blobs: BlobStore) -> Body:
    media_type = call.headers.get("content-type", "").partition(";")[0].strip().lower()
    # curl calls its body a form unless it is told otherwise, and no form begins with a bracket.
    is_encoded_form = (
        media_type == "application/x-www-form-urlencoded" and call.body.lstrip()[:1] not in b"{["
    )
    if media_type != "multipart/form-data" and not is_encoded_form:
        return _as_json(call.body or b"{}")
    fields: defaultdict[str, list[Any]] = defaultdict(list)
    files = []
    for name, value in await _form_items(call, is_encoded_form):
        if isinstance(value, str):
            fields[name].append(value)
        elif value.filename:
            content = await value.read()
            files.append(await asyncio.to_thread(stored, blobs, value.filename, value.content_type, content))
            fields[name].append(file_of(files[-1]).model_dump())
    values = {name: given if given[1:] else given[0] for name, given in fields.items()}
    if values.keys() == {"payload"} and str(values["payload"]).startswith("{") and not files:
        return _as_json(str(values["payload"]))  # GitHub sends its JSON this way if it is asked for a form.
    return Body(values, files, is_form=True)


def _as_json(text: str | bytes) -> Body:
    values = json_text.parse("The body", text)
    if any(files_in(values)):
        raise Invalid("The body names a stored file, which a webhook may not. Send the file in a form.")
    return Body(values, [], is_form=False)


async def _form_items(call: Call, is_encoded: bool) -> list[tuple[str, str | UploadFile]]:
    async def chunks() -> AsyncGenerator[bytes]:
        yield call.body
        yield b""

    headers, most = Headers(call.headers), limits.REQUEST_BYTES
    try:
        if is_encoded:
            parser: FormParser | MultiPartParser = FormParser(
                headers, chunks(), max_fields=limits.FORM_FIELDS, max_part_size=most
            )
        else:
            parser = MultiPartParser(
                headers,
                chunks(),
                max_files=limits.FILES_PER_CALL,
                max_fields=limits.FORM_FIELDS,
                max_part_size=most,
            )
        return (await parser.parse()).multi_items()
    except (MultiPartException, ValueError) as error:
        raise Invalid(f"The body is not a form that can be read. {error}") from None


def with_types_of(schema: Schema, values: Any) -> Any:
    """Return a form's texts as the numbers, dates and lists of a schema, as far as they can be read so."""
    if not isinstance(values, dict):
        return values
    typed = dict(values)
    for field in (it for it in form_of(schema).children if it.name in values):
        given = values[field.name]
        if field.kind in ("lines", "files", "choices"):
            typed[field.name] = given if isinstance(given, list) else [given]
        elif given == "" and field.kind not in TEXTS:
            del typed[field.name]
        elif given == "on" and field.kind == "boolean":  # A browser sends this for a box that is ticked.
            typed[field.name] = True
        elif isinstance(given, str):
            with contextlib.suppress(ValueError, CaseworkError):  # The check of the whole names the fault.
                typed[field.name] = value_of(field, given)
    return typed

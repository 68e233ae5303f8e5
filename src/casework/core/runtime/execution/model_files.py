"""Read the files that a conversation names, in the form that its model takes."""

import re
from collections.abc import Sequence

from casework.core.ledger.queries import files, outputs
from casework.core.model import ids, limits
from casework.core.model.conversation import LlmRequest, Message
from casework.core.model.errors import ModelError, NotFound, UnreadableFile
from casework.core.model.records import SentFile
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.thread_pool import in_thread
from casework.documents.parts import Binary, Part, Sight
from casework.documents.text import parts_for_model
from casework.llm.call_settings import CallSettings
from casework.llm.providers import Model

_CANNOT_SEE = re.compile(
    r"(image|vision|multimodal|document|\bfile\b|pdf).{0,80}(support|not a multimodal)"
    r"|(support|not a|unknown variant).{0,80}(image|vision|multimodal|document|\bfile\b|pdf)",
    re.IGNORECASE,
)


class ModelFiles:
    """The files of one conversation.

    A file in a prompt that cannot be read fails the call. For one in a tool's result, and with `are_optional`
    for every file, the model is told why it is not shown.
    """

    def __init__(self, run: Pass, *, are_optional: bool = False) -> None:
        self._run, self._are_optional = run, are_optional
        self._parts: dict[tuple[str, Sight], list[Part]] = {}
        self._sights: dict[str, Sight] = {}
        self._sent: list[Binary] = []

    async def parts(
        self, model: Model, call_settings: CallSettings, messages: list[Message]
    ) -> dict[str, Sequence[Part]]:
        """Return what the model is given of each file in the messages, by the file's id."""
        found: dict[str, Sequence[Part]] = {}
        for request in (it for it in messages if isinstance(it, LlmRequest)):
            for file in request.all_files:
                if str(model) not in self._sights:
                    declared = model.provider.settings.sees.get(model.name)
                    self._sights[str(model)] = declared or await model.client.sight(model.name, call_settings)
                if (key := (file.file_id, self._sights[str(model)])) not in self._parts:
                    is_optional = self._are_optional or file not in request.files
                    self._parts[key] = await (self._or_note if is_optional else self._read)(model, file)
                found[file.file_id] = self._parts[key]
        self._sent = [it for parts in found.values() for it in parts if isinstance(it, Binary)]
        return found

    def send_less_after(self, model: Model, error: ModelError) -> bool:
        """If the provider has said that the model cannot see what it was sent, send it less from now on."""
        if not (
            self._sent
            and error.reason in ("rejected", "unavailable")
            and _CANNOT_SEE.search(str(error).replace(str(model), ""))
        ):
            return False
        has_pdf = any(it.media_type == "application/pdf" for it in self._sent)
        self._sights[str(model)] = "pictures" if has_pdf else "text"
        return True

    async def _read(self, model: Model, file: SentFile) -> list[Part]:
        run, sight = self._run, self._sights[str(model)]
        content = await content_of(run, file.file_id)
        try:
            parts = await in_thread(parts_for_model, content, file.name, sight, model.client.pdf_bytes)
        except UnreadableFile as error:
            why = (
                f" {model} cannot see pictures, so it needs the text."
                if sight == "text" and "`ocr`" in str(error)
                else ""
            )
            raise UnreadableFile(f"{error}{why}") from None
        # What a model says is stored as it is, so it must never have seen the agent's secrets.
        return [run.mask.text(it) if isinstance(it, str) else it for it in parts if it] or [
            "(It has no text.)"
        ]

    async def _or_note(self, model: Model, file: SentFile) -> list[Part]:
        try:
            parts = await self._read(model, file)
        except (NotFound, UnreadableFile) as error:
            return [f"({error})"]
        chars = sum(len(it) if isinstance(it, str) else it.text_bytes for it in parts)
        pages = sum(it.pages for it in parts if isinstance(it, Binary))
        if chars > limits.TOOL_RESULT_CHARS or pages > limits.PAGE_PICTURES:
            return ["(It is too long to be shown here. Read it with a tool, if you have one.)"]
        return parts


async def content_of(run: Pass, file_id: str) -> bytes:
    """Return the content of a file of the job's mission, or of an output of the job itself.

    Nothing else is found, since data from outside may name any file.
    """
    job = run.claim.job
    if ids.job_of(file_id) != job.id:
        blob = (await run.read(files.one, file_id, "", [job.mission_id])).blob
    elif (output := await run.read(outputs.one, file_id)).blob is None:
        return bytes(output.content or b"")
    else:
        blob = output.blob
    return await in_thread(lambda: run.ledger.blobs.path(blob).read_bytes())

"""The tools on a thread's files."""

import asyncio
import shutil
import tempfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from casework.core.model import json_text, limits
from casework.core.model.errors import NotFound, UnreadableFile
from casework.core.model.text import clean, clean_title, suggest, unused_name
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.api.step import current_step
from casework.core.runtime.execution.model_files import content_of
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.thread_pool import in_thread
from casework.documents.formats import format_of
from casework.documents.text import page_of, text_of
from casework.kinds.chat.models import FILE
from casework.kinds.chat.store import queries
from casework.tools.sandbox import run_code
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options

Page = Annotated[int, Field(ge=1)]

_CODE_SECONDS, _CODE_MEMORY, _PRINTED_CHARS = 30, 512 * limits.MIB, 20_000
_TEXTS_KEPT = 4
_texts: OrderedDict[str, str] = OrderedDict()
"""This keeps the text of the files that were read last, so that their next page needs no parsing."""


def file_name(name: str) -> str:
    if (
        name != clean_title(name)
        or name in ("", ".", "..")
        or {"/", "\\"} & set(name)
        or len(name.encode()) > 200
    ):
        raise ValueError("Write a short name with no folder, such as report.md")
    return name


class ListFiles(BuiltIn, FunctionTool):
    """List this thread's files: those that the person uploaded, and those that were written."""

    name, takes, defaults = "list_files", Arguments, Options(estimate=0)

    async def call(self, run: Pass, accepted: Arguments) -> Any:
        return [
            {"name": it.name, "bytes": it.size}
            for it in (await run.read(queries.files, run.claim.job.id)).values()
        ]


class _Read(Arguments):
    name: str
    page: Page = 1


class ReadFile(BuiltIn, FunctionTool):
    """Read a file of this thread: text, CSV, XLSX, PDF, DOCX, email or picture. A long one comes in pages."""

    name, takes, defaults = "read_file", _Read, Options(estimate=0)

    async def call(self, run: Pass, accepted: _Read) -> Any:
        files = await run.read(queries.files, run.claim.job.id)
        if (file := files.get(accepted.name)) is None:
            raise NotFound(f"There is no file {accepted.name!r}. {suggest(accepted.name, files)}")
        if (text := _texts.get(file.id)) is None:
            content = await content_of(run, file.id)
            kind = format_of(content, file.name)
            if kind == "picture":
                return queries.as_file(file).model_dump()
            try:
                text = _texts[file.id] = await in_thread(text_of, content, file.name)
            except UnreadableFile:
                if kind == "pdf":  # The model may be able to see a scan.
                    return queries.as_file(file).model_dump()
                raise
        if len(_texts) > _TEXTS_KEPT:
            _texts.popitem(last=False)
        return page_of(text, accepted.page)


class _Write(Arguments):
    name: Annotated[str, AfterValidator(file_name)]
    content: str


class WriteFile(BuiltIn, FunctionTool):
    """Write a text file for the person to download. It replaces one of that name, but never an upload."""

    name, takes, defaults = "write_file", _Write, Options(effect="write_file", estimate=0)

    def __init__(self, marked: Callable[[str], str] = str) -> None:
        self._marked = marked

    async def call(self, run: Pass, accepted: _Write) -> str:
        is_prose = accepted.name.lower().endswith((".md", ".txt"))
        text = self._marked(accepted.content) if is_prose else accepted.content
        name = unused_name(accepted.name, await run.read(queries.upload_names, run.claim.job.id))
        current_step().add_output(FILE, text, filename=name)
        why = "" if name == accepted.name else f" The upload {accepted.name} is unchanged."
        return f"{name} was written.{why}"


class _Code(Arguments):
    code: str


class RunCode(BuiltIn, FunctionTool):
    """Run Python in a sandbox, and get what it prints and the value of its last line.

    The thread's files are in its working folder, and it sees nothing else: no network and no packages.
    It runs most of the language, with a few modules such as json, re, math, datetime and pathlib.
    Nothing is kept between calls. For XLSX, PDF and DOCX use read_file. It can write files only if you
    have write_file.
    """

    name, takes, defaults = "run_code", _Code, Options(effect="run_code", estimate=0)

    def __init__(self, *, may_write: bool = False) -> None:
        self._may_write = may_write

    async def call(self, run: Pass, accepted: _Code) -> str:
        folder, printed = Path(tempfile.mkdtemp(prefix="casework-files-")), list[str]()
        try:
            for file in (await run.read(queries.files, run.claim.job.id)).values():
                await in_thread(folder.joinpath(file.name).write_bytes, await content_of(run, file.id))
            before = await in_thread(_stamps, folder)
            value = await self._run(accepted.code, folder, printed)
            written = [
                name
                for name, stamp in (await in_thread(_stamps, folder)).items()
                if before.get(name) != stamp
            ]
            uploads = await run.read(queries.upload_names, run.claim.job.id)
            written = await in_thread(_keep, folder, written, uploads)
        except ToolFailed as error:
            raise ToolFailed(
                f"{error}\nIt had printed: {clean(''.join(printed), 2_000)}" if printed else str(error)
            ) from None
        finally:
            await asyncio.shield(asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True))
        parts = ["".join(printed).rstrip("\n"), "" if value is None else _shown(value)]
        parts += [f"Files written: {', '.join(written)}"] if written else []
        return "\n".join(filter(None, parts)) or "It printed nothing."

    async def _run(self, code: str, folder: Path, printed: list[str]) -> Any:
        from pydantic_monty import MountDir

        room = _PRINTED_CHARS

        def write(text: str) -> None:
            nonlocal room
            printed.extend([text[:room] + "[…]" * (len(text) > room)] if room > 0 else [])
            room -= len(text)

        with MountDir(
            host_path=folder,
            virtual_path="/files",
            mode="read-write" if self._may_write else "read-only",
            write_bytes_limit=limits.THREAD_FILE_BYTES,
        ) as mount:
            return await run_code(code, {}, _CODE_SECONDS, _CODE_MEMORY, write, mount)


def _stamps(folder: Path) -> dict[str, int]:
    return {
        it.name: hash(it.read_bytes())
        for it in sorted(folder.iterdir())
        if it.is_file() and not it.is_symlink()
    }


def _keep(folder: Path, names: list[str], uploads: set[str]) -> list[str]:
    """Add the files to the thread, and return their names there. An upload keeps its own name."""
    try:
        if len(names := list(map(file_name, names))) > limits.THREAD_UPLOADS:
            raise ValueError(f"Write at most {limits.THREAD_UPLOADS} files")
    except ValueError as error:
        raise ToolFailed(f"No file was kept. {error}.") from None
    kept = {name: unused_name(name, uploads | (set(names) - {name})) for name in names}
    for name, new_name in kept.items():
        current_step().add_output(FILE, folder / name, filename=new_name)
    return list(kept.values())


def _shown(value: Any) -> str:
    try:
        return clean(value if isinstance(value, str) else json_text.dump(value), limits.TOOL_RESULT_CHARS)
    except (TypeError, ValueError):
        return clean(repr(value), limits.TOOL_RESULT_CHARS)

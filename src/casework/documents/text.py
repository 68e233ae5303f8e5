"""Extract the text of a file or a web page. Those that need a parser are read in a process of their own."""

import asyncio
import contextlib
import sys

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.tool_failure import ToolFailed
from casework.spreadsheets.grid import decode

_PAGE_CHARS = 20_000
_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


async def text_of(content: bytes, name: str, *, html_from: str | None = None) -> str:
    """Return the text of a file, whose kind is told by its content.

    With `html_from`, an address, the content is a web page.
    """
    if html_from is None and not content.startswith(_SIGNATURES):
        with contextlib.suppress(Invalid):
            if "\0" not in (text := await asyncio.to_thread(decode, content))[:10_000]:
                return text[: limits.READ_CHARS].replace("\r\n", "\n")
        raise ToolFailed(f"{name} is no text, CSV, XLSX, PDF or DOCX, so it cannot be read.")
    pipe = asyncio.subprocess.PIPE
    command = sys.executable, "-P", "-m", f"{__package__}.extraction", *filter(None, [html_from])
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        said, _ = await asyncio.wait_for(process.communicate(content), limits.READING_SECONDS)
    except TimeoutError:
        raise ToolFailed(
            f"{name} could not be read within {limits.READING_SECONDS} s. Try a part of it."
        ) from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise ToolFailed(
            f"{name} cannot be read. {said.decode(errors='replace') or 'It is too large or damaged.'}"
        )
    return said.decode(errors="replace")


def page_of(text: str, number: int) -> str:
    """Return one page of a long text. A page ends at the end of a line where it can."""
    starts = [0]
    while len(text) - starts[-1] > _PAGE_CHARS:
        end = starts[-1] + _PAGE_CHARS
        starts.append(text.rfind("\n", end - _PAGE_CHARS // 2, end) + 1 or end)
    if number > len(starts):
        raise ToolFailed(f"There is no page {number}. The last is {len(starts)}.")
    part = text[starts[number - 1] : [*starts, len(text)][number]]
    return part or "(It has no text.)" if len(starts) == 1 else f"{part}\n[Page {number} of {len(starts)}]"

"""The tools that reach nothing outside the case: values, code and outputs."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.fields import Schema
from casework.core.runtime.api import files
from casework.tools.sandbox import run_code
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Values, having

if TYPE_CHECKING:
    from casework.core.runtime.execution.passes import Pass


DEFAULT_OUTPUT_TYPE = "document"


class _Anything(Arguments):
    model_config = ConfigDict(extra="allow")


class Set(BuiltIn, FunctionTool):
    """Give names to values: whatever is under `with` is the step's result."""

    name, takes, outside = "data.set", _Anything, False

    def result(self, given: Values) -> Schema:
        return having({name: {} for name in given}) if given else {"type": "object"}

    def accept(self, values: Values) -> Values:
        return values

    async def call(self, run: "Pass", accepted: Values) -> Values:
        return accepted

    async def simulate(self, accepted: Values) -> Values:
        return accepted


def _parses(code: str) -> str:
    try:
        compile(code, "code", "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        raise ValueError(f"Line {error.lineno} of the code is not Python: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError("The code nests too deeply. Make it simpler") from None
    return code


class _Code(Arguments):
    code: Annotated[str, AfterValidator(_parses)]
    """Python. The value of its last line is the result."""
    inputs: Values = {}
    """Variables that the code starts with."""
    seconds: Annotated[float, Field(gt=0, le=limits.CODE_SECONDS)] = 10
    megabytes: Annotated[int, Field(ge=1, le=limits.CODE_MEMORY_BYTES // limits.MIB)] = 128


class RunCode(BuiltIn, FunctionTool):
    """Run Python in a sandbox that has no files, no network and no installed packages.

    It is Monty, which runs most of the language and a few modules, among them `json`, `re`, `math`
    and `datetime`. What the code prints goes to the step's log.
    """

    name, takes, outside, literal = "code.run", _Code, False, ("code",)

    async def call(self, run: "Pass", accepted: _Code) -> Any:
        from casework.core.runtime.api.step import current_step

        step = current_step()
        return await self._run(accepted, lambda text: step.log(text.rstrip("\n")))

    async def simulate(self, accepted: _Code) -> Any:
        return await self._run(accepted, lambda _: None)

    async def _run(self, it: _Code, write: Callable[[str], None]) -> Any:
        return await run_code(it.code, it.inputs, it.seconds, it.megabytes * limits.MIB, write)


class _Output(Arguments):
    content: Any
    """Text, a file, or any other value, which is kept as JSON."""
    title: str | None = None
    filename: str | None = None
    """Its ending gives the usual media type."""
    media_type: str | None = None
    type: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")] = DEFAULT_OUTPUT_TYPE
    """What kind of output it is, such as `report`."""


class AddOutput(BuiltIn, FunctionTool):
    """Attach an output to the case, for people to read and download."""

    name, takes, outside, literal = "output.add", _Output, False, ("type",)

    def result(self, given: Values) -> Schema:
        return having({"id": {"type": "string"}})

    async def call(self, run: "Pass", accepted: _Output) -> Values:
        from casework.core.runtime.api.step import current_step

        given = dict(accepted)
        if file := files.as_file(accepted.content):
            given["content"] = await files.read(run, file)
            if accepted.filename is None:
                given |= {"filename": file.name, "media_type": accepted.media_type or file.media_type}
        return {"id": current_step().add_output(**given)}

    async def simulate(self, accepted: _Output) -> Values:
        return {"id": "output"}

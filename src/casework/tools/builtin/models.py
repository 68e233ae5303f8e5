"""`llm.generate`."""

from typing import Annotated, Any, cast

from pydantic import Field, create_model
from pydantic_core import to_jsonable_python

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.fields import Schema
from casework.core.model.schema_forms import model_of, values_of
from casework.core.model.text import clean_title
from casework.core.runtime.api.inputs import File
from casework.core.runtime.api.knowledge import Citation, Passage
from casework.core.runtime.api.model_calls import CallOptions, call_model
from casework.llm.call_settings import Thinking
from casework.tools.builtin.waits import filled_in
from casework.tools.tool import Arguments, BuiltIn, Fields, Options, ToolUse, Values, having

_CITATIONS: Values = {"citations": {"type": "array", "items": {"type": "object"}, "default": []}}
_TEXT: Values = {"text": {"type": "string"}}


class _Generate(Arguments):
    prompt: Annotated[str, Field(min_length=1)]
    instructions: str = ""
    files: Annotated[list[File], Field(max_length=limits.FILES_PER_CALL)] = []
    """The model sees pictures and PDFs if it can, and gets the text of any other file."""
    model: str | None = None
    """PROVIDER:MODEL. By default, the project's `default_model`."""
    fields: Fields | None = None
    """A JSON Schema for each field of the answer. Without these, the answer is `text`."""
    tools: Annotated[list[str], Field(max_length=limits.TOOLS)] = []
    """Tools of this catalog that the model may call. Each call is a step, which rules judge."""
    sources: Annotated[list[Passage], Field(max_length=limits.PASSAGES_FOUND)] | None = None
    """Passages from knowledge.search, which the answer must cite. With `fields`, it also has `citations`."""
    max_tokens: Annotated[int, Field(ge=1, le=limits.OUTPUT_TOKENS)] | None = None
    max_turns: Annotated[int, Field(ge=1, le=limits.TURNS)] = 25
    thinking: Thinking | None = None
    temperature: float | None = None


class Generate(BuiltIn):
    """Ask a model, and give its `text`, or its answer with the `fields` that you name."""

    name, takes, options, literal = "llm.generate", _Generate, ("retries", "timeout"), ("tools",)
    defaults = Options(effect="llm", retries=5, timeout=600)

    def result(self, given: Values) -> Schema:
        fields = given.get("fields")
        if fields and isinstance(fields, dict) and given.get("sources") is not None:
            fields = fields | _CITATIONS
        return having(fields or _TEXT)

    async def perform(self, use: ToolUse) -> Values:
        it: _Generate = self.accept(use.arguments)
        options = use.options.over(self.defaults)
        how: Values = it.model_dump(exclude={"prompt", "files", "fields", "tools"}) | {
            "tools": list(map(use.offer, it.tools)),
            "sources": it.sources,
            "retries": options.retries,
            "timeout": options.timeout,
            "key": use.key,
        }
        output: Any = model_of(it.fields) if it.fields else str
        if it.fields and it.sources is not None:
            cited = (list[Citation], Field(alias="citations"))
            output = create_model("Answer", __base__=output, citations=cited)
        answer = await call_model(
            use.run, clean_title(use.title), [it.prompt, *it.files], output, cast(CallOptions, how)
        )
        return to_jsonable_python(values_of(answer)) if it.fields else {"text": answer}

    def as_real(self, accepted: _Generate, mocked: Any) -> Values:
        if not accepted.fields and not isinstance(mocked, str | dict):
            raise Invalid("Its result is text, since the step names no fields.")
        cited = _CITATIONS if accepted.fields and accepted.sources is not None else {}
        return filled_in(
            (accepted.fields or _TEXT) | cited, {"text": mocked} if isinstance(mocked, str) else mocked
        )

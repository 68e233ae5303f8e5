"""Handle the ways in which local servers and gateways differ from OpenAI's Chat Completions."""

from collections.abc import AsyncIterator

from openai.types.chat import ChatCompletionChunk
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile

from casework.core.model.conversation import Part, Reply
from casework.llm.call_settings import CallSettings

_WITHOUT_THINKING = ("gpt-3", "gpt-4")


def profile_for(model: str, call_settings: CallSettings) -> OpenAIModelProfile:
    profile = OpenAIModelProfile(
        # A local server makes a grammar of the schema, and does not show it to the model.
        supports_json_schema_output=True,
        native_output_requires_schema_in_instructions=True,
        openai_chat_supports_document_input=False,
        # Some local servers ignore the newer name, and a budget rests on this limit.
        openai_chat_supports_max_completion_tokens=False,
    )
    if (call_settings.thinking is not None or call_settings.reasoning) and not model.startswith(
        _WITHOUT_THINKING
    ):
        profile["supports_thinking"] = True  # Its name may be any alias, so the server has to decide.
    return profile


class _Stream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        """Give each tool call an index of its own.

        Some servers send them all at index 0, with different ids.
        """
        positions: dict[tuple[int, str | None], int] = {}
        latest_ids: dict[int, str] = {}
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or ():
                for call in (choice.delta and choice.delta.tool_calls) or ():
                    if call.id and call.function and call.function.name:
                        latest_ids[call.index] = call.id
                    call.index = positions.setdefault(
                        (call.index, latest_ids.get(call.index)), len(positions)
                    )
            yield chunk


class ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream


def separate_thinking(reply: Reply) -> None:
    """Move what stands before a lone `</think>` out of the answer.

    Some chat templates put the opening tag into the prompt, so that only the closing one is in the reply.
    """
    if not reply.parts or (first := reply.parts[0]).kind != "text" or first.text.lstrip().startswith("{"):
        return
    thinking, tag, answer = first.text.partition("</think>")
    if tag and "<think>" not in thinking:
        first.text = answer.lstrip()
        reply.parts.insert(0, Part(kind="thinking", text=thinking.strip(), id="content", source=reply.source))

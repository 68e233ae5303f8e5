"""The `ASSIST_*` variables."""

import os
import re
from typing import Literal, TypeVar

from pydantic import BaseModel

from casework.core.model.errors import SetupError
from casework.core.model.text import clean, suggest
from casework.llm.settings import ModelSettings

Word = TypeVar("Word", bound=str)
Effort = Literal["low", "medium", "high", "off"]
Mode = Literal["adaptive", "manual"]

USUAL_TOKENS = 16_384

_EFFORTS: tuple[Effort, ...] = ("high", "medium", "low", "off")
_MODES: tuple[Mode, ...] = ("adaptive", "manual")
_CLAUDE_4_5 = re.compile(r"claude.*(?<!\d)4[-._]5(?!\d)", re.IGNORECASE)


class Settings(BaseModel):
    """The settings that a session keeps from its start."""

    model: str
    """This is written as PROVIDER:MODEL."""
    effort: Effort
    mode: Mode
    timeout_ms: int
    max_tokens: int | None


def current(declared: ModelSettings) -> Settings:
    provider, model = _text("ASSIST_PROVIDER") or "anthropic", _text("ASSIST_MODEL") or "claude-sonnet-4-6"
    if provider not in declared.providers:
        raise _bad("ASSIST_PROVIDER", f"There is no such provider. {suggest(provider, declared.providers)}")
    if not model.isprintable():
        raise _bad("ASSIST_MODEL", "Write a model's name.")
    usual = USUAL_TOKENS if declared.providers[provider].type in ("anthropic", "bedrock") else None
    return Settings(
        model=f"{provider}:{model}",
        effort=_one_of("ASSIST_REASONING_EFFORT", _EFFORTS) or "high",
        mode=_one_of("ASSIST_THINKING_MODE", _MODES)
        or ("manual" if _CLAUDE_4_5.search(model) else "adaptive"),
        timeout_ms=_clamped("ASSIST_CALL_TIMEOUT_MS", 30_000, 1_800_000) or 600_000,
        max_tokens=_clamped("ASSIST_MAX_TOKENS", 2_048, 128_000) or usual,
    )


def call_budget() -> int | None:
    """Return how many model calls an exchange may make. None is any number."""
    if (calls := _number("ASSIST_MAX_ITERATIONS") or 0) < 0:
        raise _bad("ASSIST_MAX_ITERATIONS", "Write a number of calls, or 0 for no limit.")
    return calls or None


def _text(name: str) -> str:
    return os.environ.get(name, "").strip()


def _one_of(name: str, words: tuple[Word, ...]) -> Word | None:
    found = next((word for word in words if word == _text(name).lower()), None)
    if found is None and _text(name):
        raise _bad(name, f"Write one of {', '.join(words)}.")
    return found


def _number(name: str) -> int | None:
    if not (text := _text(name)):
        return None
    if not re.fullmatch(r"[-+]?([0-9]{1,30}|[0-9]{1,3}([,_][0-9]{3}){1,9})", text):
        raise _bad(name, "Write a whole number.")
    return int(text.replace(",", ""))


def _clamped(name: str, least: int, most: int) -> int | None:
    return None if (number := _number(name)) is None else min(max(number, least), most)


def _bad(name: str, advice: str) -> SetupError:
    return SetupError(f"{name} is {clean(_text(name), 80)!r}. {advice} Then start Casework again.")

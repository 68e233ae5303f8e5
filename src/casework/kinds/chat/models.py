"""Chat agents, their threads and their workers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.durations import Seconds
from casework.core.model.records import Dollars, Line, Record, Said
from casework.core.model.status import Status
from casework.core.model.text import SLUG

TURNS, WORKERS = "turns", "workers"
"""These are a thread's two lanes, and the keys of their batches."""

CONVERSATION_KEY = 'step.llm="talk"'
"""This is the key of a turn's or worker's first model call. Those of its later steps extend it."""

ASK_USER, SPAWN_AGENT, UPDATE_CHECKLIST = "ask_user", "spawn_agent", "update_checklist"
FILE, TIMED_OUT = "file", "TimedOut"
"""These are the type of a thread's outputs, and the type of the error of a turn or worker whose time is up.
"""

ChatName = Annotated[str, Field(pattern=f"^{SLUG}$")]
Names = Annotated[list[Line], Field(max_length=limits.TOOLS)]


class ChatSettings(BaseModel):
    """What an admin says of a chat agent."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    title: Line | None = None
    description: Line | None = None
    model: Line | None = Field(default=None, description="PROVIDER:MODEL. By default, the project's.")
    instructions: Annotated[str, Field(max_length=limits.MESSAGE_CHARS)] = ""
    tools: Names = []
    integrations: Names = Field(default=[], description="Plugins and MCP servers, with all their tools.")
    skills: Names = []
    workflows: Names = Field(default=[], description="The published workflows that it may start.")
    turn_seconds: Annotated[Seconds, Field(le=limits.TURN_SECONDS)] = 600
    context_tokens: Annotated[int, Field(ge=2_000, le=100_000_000)] = 128_000
    max_tokens: Annotated[int, Field(ge=1, le=limits.OUTPUT_TOKENS)] | None = None
    thinking: Literal["low", "medium", "high"] | None = None


class ChatAgentRecord(Record):
    name: str
    settings: ChatSettings
    in_file: bool = Field(description="It is in casework.toml, and can be changed only there.")
    faults: list[str] = Field(description="What it is given and cannot have.")


class Governance(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent_jobs: Annotated[int, Field(ge=0, le=limits.AGENT_JOBS, strict=True)] = Field(
        default=10, description="How many workers may run at once in the workspace."
    )


class Dropped(Record):
    name: str
    reason: str


class WorkerSpec(BaseModel):
    """What a worker is for and what it may do. It is its case's item."""

    name: str
    instructions: str
    methodology: str | None
    tools: list[str]
    dropped: list[Dropped]
    deadline: int


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Annotated[str, Field(min_length=1, max_length=limits.TITLE_CHARS)]
    status: Literal["pending", "active", "completed"]


class ThreadFile(Record):
    id: str = Field(description="Of an output.")
    name: str
    size: int


class WorkerRecord(Record):
    id: str
    name: str
    status: Status | Literal["timed_out"]
    instructions: str
    methodology: str | None
    tools: list[str]
    dropped: list[Dropped]
    checklist: list[Item]
    result: str | None = Field(description="Its last message. If it did not finish, what it had said so far.")
    error: str | None
    files: list[ThreadFile]
    transcript: list[Said]
    cost: Dollars | None
    unpriced: int
    started_at: datetime | None
    ended_at: datetime | None


class Entry(Record):
    """One thing that happened in a turn."""

    id: str
    kind: Literal["user", "assistant", "aside", "tool"]
    text: str = Field(description="For a tool, its name. An aside is what the agent said beside its calls.")
    status: Status = Status.COMPLETED
    arguments: str = ""
    result: str = ""
    files: list[ThreadFile] = []
    worker_id: str | None = None


class TurnRecord(Record):
    id: str
    status: Status
    error: str | None = None
    entries: list[Entry]


class MessageRecord(Record):
    role: Literal["user", "assistant"]
    text: str


class ThreadRow(Record):
    id: str
    agent: str
    title: str
    mission_id: str
    updated_at: datetime


class Thread(ThreadRow):
    status: Status = Field(description="That of the turn under way, or else of the latest.")
    error: str | None
    cost: Dollars | None
    unpriced: int
    messages: list[MessageRecord]
    workers: list[WorkerRecord]
    turns: list[TurnRecord]
    files: list[ThreadFile]
    earlier: str | None = Field(description="If there are turns before these, pass this as `?before=`.")

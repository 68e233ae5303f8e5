"""Workflows as people and programs read them."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from casework.core.model.records import Record


class Fault(Record):
    """Something that is wrong in a workflow's text. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message}"


class TestResult(Record):
    """How one test went."""

    name: str
    passed: bool
    failures: list[str]
    line: int


class Report(Record):
    passed: int
    failed: int
    cases: list[TestResult]
    unreached: list[str] = Field(description="The steps that no test ran.")


class TestRun(Record):
    status: Literal["queued", "running", "completed", "failed"]
    file: str = ""
    total: int = Field(default=0, description="How many tests it has.")
    report: Report | None = Field(default=None, description="While it runs, of the tests so far.")
    error: str | None = Field(default=None, description="Why the run itself could not be done.")
    faults: list[Fault] = []


class VersionRecord(Record):
    number: int
    file: str | None = Field(description="The file that it came from. Null if a person published it.")
    restores: int | None = Field(description="The earlier version that it is a copy of.")
    published_by: str
    published_at: datetime


class Version(VersionRecord):
    source: str


class DraftRecord(Record):
    name: str
    author: str
    base: int | None = Field(description="The version that it is an edit of.")
    revision: int
    saved_at: datetime
    began_at: datetime | None = None


class Draft(DraftRecord):
    source: str


class WorkflowRecord(Record):
    name: str
    current: VersionRecord | None = Field(description="Null if it is only a draft, or has been withdrawn.")
    file: str | None = Field(description="The project's file of this name.")
    drafts: list[DraftRecord] = Field(description="Your own, and for an admin everybody's.")

"""A typed client of the HTTP API: `Client`, and `AsyncClient` for asyncio.

Both run the same operations, which `_operations.py` describes without doing any input or output.
"""

from casework.client._async import AsyncClient, AsyncJob
from casework.client._operations import Upload
from casework.client._sync import Client, Job
from casework.core.model.errors import (
    CaseworkError,
    Conflict,
    Forbidden,
    Invalid,
    NotFound,
    Throttled,
    TooLarge,
    Unavailable,
    Unidentified,
)
from casework.core.model.records import CaseDetail, CaseRow, JobRecord, MissionRecord, QuestionRecord
from casework.features.search.models import FoundCase

__all__ = [
    "AsyncClient",
    "AsyncJob",
    "CaseDetail",
    "CaseRow",
    "CaseworkError",
    "Client",
    "Conflict",
    "Forbidden",
    "FoundCase",
    "Invalid",
    "Job",
    "JobRecord",
    "MissionRecord",
    "NotFound",
    "QuestionRecord",
    "Throttled",
    "TooLarge",
    "Unavailable",
    "Unidentified",
    "Upload",
]

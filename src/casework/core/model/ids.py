"""Ids. A mission's and a job's are ULIDs; the rest add a number to the id of what holds them.

So everything in a job or case is one range of a primary key, in the order it was made:

    job     01M3T0Q5Z8X2V7N4B6C9D1F3GH
    case    01M3T0Q5Z8X2V7N4B6C9D1F3GH-0000012
    step    01M3T0Q5Z8X2V7N4B6C9D1F3GH-0000012-00003
    output  01M3T0Q5Z8X2V7N4B6C9D1F3GH-0000012-00003-001

Case number 0 is the job's root: the place where the job's own function runs.
"""

from ulid import ULID

JOB_ID_LENGTH = 26
CASE_ID_LENGTH = JOB_ID_LENGTH + 8
STEP_ID_LENGTH = CASE_ID_LENGTH + 6


def new_id() -> str:
    return str(ULID())


def case_id(job_id: str, number: int) -> str:
    return f"{job_id}-{number:07}"


def root_id(job_id: str) -> str:
    return case_id(job_id, 0)


def actions_id(job_id: str) -> str:
    """Return the id of the batch that holds the cases of a job's actions.

    Its function's batches count from 1.
    """
    return case_id(job_id, 0)


def step_id(case_id: str, number: int) -> str:
    return f"{case_id}-{number:05}"


def output_id(step_id: str, number: int) -> str:
    return f"{step_id}-{number:03}"


def attempt_id(step_id: str, attempt: int) -> str:
    return f"{step_id}-{attempt:05}"


def charge_id(step_id: str, attempt: int, number: int) -> str:
    return f"{attempt_id(step_id, attempt)}-{number:03}"


def job_of(inner_id: str) -> str:
    return inner_id[:JOB_ID_LENGTH]


def case_of(inner_id: str) -> str:
    return inner_id[:CASE_ID_LENGTH]


def step_of(inner_id: str) -> str:
    return inner_id[:STEP_ID_LENGTH]


def number_of(inner_id: str) -> int:
    return int(inner_id.rpartition("-")[2])


def is_root(case_id: str) -> bool:
    return case_id.endswith("-0000000")


def is_file(document_id: str) -> bool:
    """Return whether this is the id of a file, which is a ULID, and not that of an output."""
    return len(document_id) == JOB_ID_LENGTH

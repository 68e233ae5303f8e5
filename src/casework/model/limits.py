"""Every limit on an input. `docs/limits.md` lists them, and a test keeps that page true."""

from casework.model.errors import TooLarge

KIB = 1024
MIB = 1024 * KIB

REQUEST_BYTES = 32 * MIB
INPUT_BYTES = 32 * MIB
VALUE_BYTES = 8 * MIB
METADATA_BYTES = 64 * KIB
OUTPUT_BYTES = 256 * MIB
NESTING = 100

TITLE_CHARS = 300
ERROR_CHARS = 4_000
TRACEBACK_CHARS = 20_000
LOG_LINE_CHARS = 4_000
LOG_LINES = 1_000

CASES_PER_JOB = 1_000_000
STEPS_PER_CASE = 99_999
OUTPUTS_PER_STEP = 999
CONCURRENCY = 10_000
RETRIES = 100
CRASHES = 5
DELEGATION_DEPTH = 10
WAIT_DAYS = 3_650
STEP_DOLLARS = 1_000_000
PROVIDERS_PER_ATTEMPT = 100

RULES = 100
EXPRESSION_CHARS = 2_000
ARGUMENT_BYTES = 8 * KIB
ARGUMENT_PARTS = 100_000
BACKTEST_STEPS = 100_000
BUDGET_DOLLARS = 1_000_000_000
BUDGET_TOKENS = 1_000_000_000_000_000

PROJECT_FILE_BYTES = MIB
OUTPUT_TOKENS = 1_000_000
TOOLS = 128
TOOL_CALLS = 100
TOOL_RESULT_CHARS = 100_000
TURNS = 1_000
RETRY_AFTER_SECONDS = 3_600

PAGE_ITEMS = 1_000
POLL_SECONDS = 60
SELECTION = 1_000
SURFACE_SECONDS = 30
DATASET_ROWS = 10_000
RECORD_BYTES = 64 * KIB
DOCUMENT_BYTES = MIB
SETTING_BYTES = 64 * KIB

PASSWORD_CHARS = 1_000
FAILURES_PER_ACCOUNT = 10
FAILURES_PER_ADDRESS = 50
FAILURE_MINUTES = 15
SESSION_DAYS = 30
INVITATION_DAYS = 7

TABLE_ROWS = 1_000_000
TABLE_COLUMNS = 1_000
SHEET_CELLS = 10_000_000
TABLE_UNPACKED_BYTES = 512 * MIB


def in_units(size: int) -> str:
    """A number of bytes as people read it."""
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size / unit:,.1f}".removesuffix(".0") + f" {name}"
    return f"{size} bytes"


def check_size(subject: str, size: int, limit: int, advice: str) -> None:
    """Refuse `size` bytes if that is over `limit`."""
    if size > limit:
        raise TooLarge(f"{subject} is {size:,} bytes, over the limit of {in_units(limit)}. {advice}")

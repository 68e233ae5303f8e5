"""Kills the process around its nth commit of a job's work, as the file beside `EFFECTS` says."""

import itertools
import os
import signal
from pathlib import Path

from casework.core.ledger.writer import Writer

plan = Path(os.environ["EFFECTS"] + ".trip")
commit = Writer._commit
counted = itertools.count(1)
NO_WORK = {
    "claim",
    "ensure_default",
    "run_due",
    "gather",
    "take_due",
    "delete_expired",
    "retry",
    "take_files",
}


def name_of(request):
    return (request.args[1] if request.change.__name__ == "audited" else request.change).__name__


def commit_or_die(self, group, locking):
    side, number = plan.read_text().split() if plan.exists() else ("", 0)
    is_work = any(name_of(request) not in NO_WORK for request in group)
    tripped = side and is_work and next(counted) == int(number)
    done = None if tripped and side == "before" else commit(self, group, locking)
    if tripped:
        plan.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return done


Writer._commit = commit_or_die

"""Record warnings, which say that something was accepted but may not do what its author meant."""

import hashlib

from casework.core.ledger.rows import Lease, WarningRow
from casework.core.ledger.tables import warnings
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.text import clean


def add(uow: UnitOfWork, lease: Lease, text: str, kind: str | None = None) -> None:
    """Show a warning on the job's page. It replaces an earlier one of the same `kind`, or the same text."""
    uow.require_lease(lease)
    text = clean(text, limits.ERROR_CHARS)
    digest = hashlib.blake2b((kind or text).encode(errors="replace"), digest_size=8).hexdigest()
    uow.put(warnings, WarningRow(f"{ids.job_of(lease.case_id)}-{digest}", lease.case_id, text))

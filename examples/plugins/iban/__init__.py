"""Checks of bank account numbers."""

import re

from pydantic import BaseModel


class Account(BaseModel):
    iban: str
    country: str
    valid: bool


def check(iban: str) -> Account:
    """Write an IBAN in its standard form, and test its check digits."""
    compact = re.sub(r"[\s-]", "", iban).upper()
    well_formed = re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", compact) is not None
    valid = well_formed and int("".join(str(int(it, 36)) for it in compact[4:] + compact[:4])) % 97 == 1
    return Account(iban=compact, country=compact[:2], valid=valid)

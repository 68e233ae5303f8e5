"""An invoice's fields, and the rules that find them in its text when there is no model."""

import re
from decimal import Decimal

from pydantic import BaseModel, Field, field_validator

from casework import File

_NUMBER = re.compile(r"invoice\s*(?:number|no\.?|#)\s*:?\s*(\S+)", re.IGNORECASE)
_TOTAL = re.compile(r"\b(?:total|amount due)\b\D*?(\d[\d.,' ]*)[.,](\d\d)\b", re.IGNORECASE)
_CURRENCY = re.compile(r"\b(EUR|USD|GBP|CHF)\b")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")


class Reading(BaseModel):
    """What was read from an invoice. Any of it may be wrong."""

    supplier: str = Field(max_length=100, description="The company that sends the invoice.")
    number: str = Field(max_length=50, description="The invoice's number.")
    total: float | None = Field(description="The amount to pay, with tax.")
    currency: str = Field(max_length=3, description="A code such as EUR.")
    iban: str = Field(max_length=50)


class Invoice(BaseModel):
    """An invoice as a person has checked it."""

    supplier: str = Field(min_length=1, max_length=100)
    number: str = Field(min_length=1, max_length=50)
    total: Decimal = Field(gt=0, decimal_places=2)
    currency: str = Field(pattern="^[A-Z]{3}$")
    iban: str = Field(title="IBAN")

    @field_validator("iban")
    @classmethod
    def _has_right_check_digits(cls, written: str) -> str:
        iban = written.replace(" ", "").upper()
        if (
            not _IBAN.fullmatch(iban)
            or int("".join(str(int(it, 36)) for it in iban[4:] + iban[:4])) % 97 != 1
        ):
            raise ValueError("this is not a valid IBAN. Compare it with the invoice")
        return iban


def supplier_key(name: str) -> str:
    """Return a supplier's name in one spelling, so that a duplicate is found however it was typed."""
    return " ".join(re.findall(r"\w+", name.casefold()))


def read_by_rules(document: File) -> Reading:
    """Take the first line for the supplier, and the last total for the amount to pay."""
    text = document.text()
    lines = [it for it in text.splitlines() if it.strip() and not it.startswith("---")]
    number, totals, currency, iban = (
        _NUMBER.search(text),
        _TOTAL.findall(text),
        _CURRENCY.search(text),
        _IBAN.search(text),
    )
    return Reading(
        supplier=lines[0].split("  ")[0][:100] if lines else "",
        number=number[1][:50] if number else "",
        total=float(".".join(re.sub(r"\D", "", it) for it in totals[-1])) if totals else None,
        currency=currency[1] if currency else "",
        iban=iban[0].replace(" ", "") if iban else "",
    )

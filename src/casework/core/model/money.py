"""Money: `Decimal` dollars in Python, whole nanodollars in the ledger.

In 64 bits that unit holds both the price of one token and nine billion dollars.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

from casework.core.model import limits
from casework.core.model.errors import Invalid

Amount = Decimal | float | int | str

NANOS = 10**9


def to_nanos(amount: Amount) -> int:
    """Convert dollars. A float counts as the decimal that it prints as, so 0.1 is exact."""
    try:
        exact = Decimal(str(amount))
    except InvalidOperation:
        exact = Decimal("NaN")
    if not exact.is_finite() or not 0 <= exact <= limits.STEP_DOLLARS:
        raise Invalid(
            f"A cost must be a number of dollars from 0 to {limits.STEP_DOLLARS:,}, not {amount!r}."
        )
    return round(exact * NANOS)


def to_dollars(nanos: int) -> Decimal:
    return Decimal(nanos) / NANOS


def cost_text(cost: Decimal | float | None, unpriced: int, write: Callable[[Any], str] | None = None) -> str:
    """Write a total in which `unpriced` charges are of unknown cost."""
    return "Unknown" if cost is None else (write or as_text)(cost) + (" + unknown" if unpriced else "")


def as_text(dollars: Decimal | float) -> str:
    """Write dollars and cents, with more places only where a small amount needs them."""
    if dollars < 0:
        return f"-{as_text(-dollars)}"
    if not 0 < dollars < 1:
        return f"${dollars:,.2f}"
    digits = f"{dollars:.{max(4, 2 - Decimal(dollars).adjusted())}f}".rstrip("0")
    return f"${digits:0<4}"


def same_precision(amounts: Iterable[Decimal | None]) -> Callable[[Decimal], str]:
    """Return a function that writes these amounts with the same number of places, so that they add up."""
    known = [it for it in amounts if it]
    exact = max((-int(it.normalize().as_tuple().exponent) for it in known), default=0)
    enough = max((1 - it.adjusted() for it in known), default=0)  # Even the smallest amount shows two digits.
    places = max(2, min(exact, max(4, enough)))
    return lambda dollars: f"${dollars:,.{places}f}"


def amount_text(amount: Decimal | float, unit: str) -> str:
    """Write an amount of tokens or of dollars."""
    return f"{amount:,.0f} tokens" if unit == "tokens" else as_text(amount)


def allowance_text(limit: Decimal | float, unit: str, period: str) -> str:
    """Write an amount together with its period, such as "$5.00 a day"."""
    return amount_text(limit, unit) + ("" if period == "total" else f" a {period}")

"""Generate the invoices of made-up suppliers. Their IBANs are the examples that banks publish."""

import io
from decimal import Decimal
from typing import NamedTuple

from casework import Mail, current_step


class Sample(NamedTuple):
    subject: str
    supplier: str
    number: str
    iban: str
    lines: dict[str, str]

    @property
    def total(self) -> Decimal:
        return round(sum(map(Decimal, self.lines.values())) * Decimal("1.19"), 2)


_PAPER = (
    "Example Paper GmbH",
    "2031-0417",
    "DE89 3704 0044 0532 0130 00",
    {"Copy paper, 40 boxes": "880.00", "Delivery": "35.00"},
)
SAMPLES = [
    Sample("Invoice 2031-0417", *_PAPER),
    Sample(
        "Your invoice R-88214",
        "Sample Freight BV",
        "R-88214",
        "NL91 ABNA 0417 1643 00",
        {"Pallet transport": "1240.50"},
    ),
    Sample(
        "Invoice for the lathe",
        "Model Machines SA",
        "F-5520",
        "FR14 2004 1010 0505 0001 3M02 606",
        {"Lathe": "11800.00", "Installation": "950.00"},
    ),
    Sample("Reminder: invoice 2031-0417", *_PAPER),
]


def sample_mails() -> list[Mail]:
    """Return an ordinary invoice, another, one that needs approval, and the first one again."""
    return [
        Mail(
            sender=f"billing@{sample.supplier.split()[1].lower()}.example",
            subject=sample.subject,
            text="Please find our invoice attached.",
            attachments=[current_step().add_file(f"{sample.number}.pdf", as_pdf(sample))],
        )
        for sample in SAMPLES
    ]


def as_pdf(sample: Sample) -> bytes:
    from reportlab.pdfgen.canvas import Canvas

    page = Canvas(written := io.BytesIO(), pageCompression=1, invariant=True)

    def row(height: int, left: str, right: str = "", font: str = "Helvetica", size: int = 13) -> None:
        page.setFont(font, size)
        page.drawString(60, height, left)
        page.drawRightString(535, height, right)

    row(770, sample.supplier, "INVOICE", "Helvetica-Bold", 20)
    row(720, f"Invoice number: {sample.number}", "Payable within 30 days")
    net = sum(map(Decimal, sample.lines.values()))
    amounts = {name: Decimal(it) for name, it in sample.lines.items()} | {"VAT 19%": sample.total - net}
    for number, (name, amount) in enumerate(amounts.items()):
        row(650 - 24 * number, name, f"{amount:,.2f}")
    page.line(60, bottom := 660 - 24 * len(amounts), 535, bottom)
    row(bottom - 24, "Total", f"EUR {sample.total:,.2f}", "Helvetica-Bold")
    row(bottom - 90, f"IBAN: {sample.iban}")
    page.save()
    return written.getvalue()

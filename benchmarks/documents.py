"""How many of the known numbers and totals of public invoices and receipts are in their text.

The documents are not in this repository. `docs/benchmarks.md` names them. Each argument is a checkout:

    python benchmarks/documents.py --invoice2data DIR --zugferd DIR --sroie DIR [--others]

With `--others`, pypdf and pdfplumber read the PDFs too, if they are installed.
"""

import argparse
import io
import json
import re
import statistics
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pypdfium2

from casework.core.model.errors import UnreadableFile
from casework.documents.text import text_of

_TOTAL_LABEL = re.compile(
    r"total|totaal|gesamt|brutto|betrag|summe|amount|due|payer|payable|ttc", re.IGNORECASE
)


class Sample(NamedTuple):
    path: Path
    number: str | None
    total: Decimal


def invoice2data(folder: Path, ending: str) -> Iterator[Sample]:
    for path in sorted(folder.glob(f"tests/compare/*{ending}")):
        [known] = json.loads(path.with_suffix(".json").read_text())
        if "amount" in known:
            yield Sample(path, str(known["invoice_number"]), Decimal(str(known["amount"])))


def zugferd(folder: Path) -> Iterator[Sample]:
    """Yield each invoice with the number and the total in the XML that is embedded in it."""
    for path in sorted([*folder.glob("*/correct/**/*.pdf"), *folder.glob("XML-Rechnung/FX/*.pdf")]):
        document = pypdfium2.PdfDocument(path)
        files = (document.get_attachment(it) for it in range(document.count_attachments()))
        xml = " ".join(bytes(it.get_data()).decode(errors="replace") for it in files)
        xml = re.sub("<!--.*?-->", "", xml, flags=re.DOTALL)
        number = re.search(r"ExchangedDocument(?: [^>]*)?>\s*<\w+:ID>([^<]+)", xml)
        if number and (total := re.search(r"GrandTotalAmount[^>]*>([^<]+)", xml)):
            yield Sample(path, number[1].strip(), abs(Decimal(total[1])))


def sroie(folder: Path) -> Iterator[Sample]:
    """Yield every tenth receipt. Its date stands in for a number, which the data set does not give."""
    for path in sorted(folder.glob("data/img/??0.jpg")):
        known = json.loads((folder / f"data/key/{path.stem}.json").read_text())
        if total := re.search(r"\d[\d,]*\.?\d*", known.get("total", "")):
            yield Sample(path, known["date"], Decimal(total[0].replace(",", "")))


def has_total(text: str, total: Decimal) -> bool:
    whole, cents = f"{total:,.2f}".split(".")
    decimals = r"([.,]00|\b)" if cents == "00" else rf"[.,]{cents}"
    return bool(re.search(r"(?<!\d)" + whole.replace(",", r"[.,' \u00a0]?") + decimals, text))


def measure(title: str, samples: list[Sample], read: Callable[[bytes], str]) -> None:
    numbers = totals = labelled = 0
    times = []
    read(samples[0].path.read_bytes())  # The first file pays for the imports.
    for path, number, total in samples:
        content, began = path.read_bytes(), time.perf_counter()
        try:
            text = read(content)
        except UnreadableFile:
            text = ""
        seconds = time.perf_counter() - began
        times.append(1000 * seconds / (len(pypdfium2.PdfDocument(content)) if path.suffix == ".pdf" else 1))
        numbers += "".join(str(number).split()).lower() in "".join(text.split()).lower()
        totals += has_total(text, total)
        labelled += any(has_total(line, total) and _TOTAL_LABEL.search(line) for line in text.splitlines())
    print(
        f"{title}: {len(samples)} files, {numbers} numbers, {totals} totals, {labelled} beside a label, "
        f"{statistics.median(times):.0f} ms a page (at most {max(times):.0f})",
        flush=True,
    )


def with_pypdf(content: bytes) -> str:
    import pypdf

    return "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(content)).pages)


def with_pdfplumber(content: bytes) -> str:
    import pdfplumber

    with pdfplumber.open(io.BytesIO(content)) as document:
        return "\n".join(page.extract_text() for page in document.pages)


def with_pdfium_alone(content: bytes) -> str:
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content))


def with_casework(content: bytes) -> str:
    return text_of(content, "The file")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("invoice2data", "zugferd", "sroie"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--others", action="store_true")
    options = parser.parse_args()
    pdfs = [*invoice2data(options.invoice2data, ".pdf"), *zugferd(options.zugferd)]
    for read in (with_casework, *(with_pdfium_alone, with_pypdf, with_pdfplumber) * options.others):
        measure(f"PDFs {read.__name__.replace('_', ' ')}", pdfs, read)
    measure("Pictures of invoices", list(invoice2data(options.invoice2data, ".png")), with_casework)
    if receipts := list(sroie(options.sroie)):
        measure("Scanned receipts", receipts, with_casework)


if __name__ == "__main__":
    main()

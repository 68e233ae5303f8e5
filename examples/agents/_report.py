"""The licence audit's report, for people and for spreadsheets."""

import csv
import io
import re
from collections import Counter
from typing import Literal

from pydantic import BaseModel


class Finding(BaseModel):
    package: str
    version: str
    licence: str
    kind: str
    decision: Literal["allowed", "approved", "rejected", "not audited"]
    note: str = ""


def as_markdown(findings: list[Finding]) -> str:
    kinds = Counter(finding.kind for finding in findings).most_common()
    lines = [
        f"**{len(findings):,} audited:** " + ", ".join(f"{number:,} {kind}" for kind, number in kinds) + "."
    ]
    for decision, heading in (
        ("rejected", "Rejected"),
        ("not audited", "Not audited"),
        ("approved", "Approved by a person"),
        ("allowed", "Allowed as permissive"),
    ):
        if chosen := [finding for finding in findings if finding.decision == decision]:
            lines += [
                "",
                f"## {heading}",
                "",
                "| Package | Version | Licence | Note |",
                "| --- | --- | --- | --- |",
            ]
            lines += [_markdown_row(f.package, f.version, f.licence, f.note) for f in chosen]
    return "\n".join(lines) + "\n"


def as_csv(findings: list[Finding]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(Finding.model_fields)
    # A spreadsheet would run a cell that starts like a formula.
    writer.writerows([re.sub(r"^(?=[-=+@\t\r])", "'", cell) for _, cell in finding] for finding in findings)
    return "\ufeff" + text.getvalue()  # the mark tells Excel that this is UTF-8


def _markdown_row(*cells: str) -> str:
    escaped = (re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(cell.split())) for cell in cells)
    return f"| {' | '.join(escaped)} |"

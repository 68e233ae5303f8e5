"""A licence audit: one case for each package, and a person for each licence that is not permissive."""

import re
from collections import Counter
from importlib import metadata
from typing import Self

from pydantic import BaseModel, Field, model_validator

from casework import Agent, Case, CaseResult, Job, current_step

from ._licences import classify
from ._report import Finding, as_csv, as_markdown


class Package(BaseModel):
    name: str = Field(title="Package", min_length=1, max_length=200)
    version: str = ""
    license: str = Field("", title="Licence")

    @model_validator(mode="after")
    def _split_requirement(self) -> Self:
        """Take a line of a requirements file, such as `rich[jupyter]==13.0`, as a name and a version."""
        if found := re.match(r"([\w.-]+)\s*(?:\[.*?\]|(?=[=<>~!;]))\s*(?:==\s*([\w.+!-]+))?", self.name):
            self.name, self.version = found[1], self.version or found[2] or ""
        return self


class Launch(BaseModel):
    packages: list[Package] = Field(
        [],
        description="Leave this empty to audit what is installed beside Casework. "
        "A row without a licence is looked up among the installed packages.",
    )


class Facts(BaseModel):
    version: str
    summary: str = ""
    declared: list[str]
    source: str


class Review(BaseModel):
    approved: bool = Field(title="May we use it?")
    note: str = ""


agent = Agent(
    "licence-audit",
    title="Licence audit",
    lanes={"work": "Packages", "deliverable": "Report"},
    output_types={"report": "Report", "inventory": "Inventory"},
)


def installed_packages() -> list[Package]:
    found = {
        d.name.lower(): Package(name=d.name, version=d.version) for d in metadata.distributions() if d.name
    }
    return [found[name] for name in sorted(found)]


def read_metadata(package: Package) -> Facts:
    if package.license.strip():
        return Facts(version=package.version, declared=[package.license.strip()], source="the uploaded list")
    try:
        fields = metadata.metadata(package.name)
    except metadata.PackageNotFoundError:
        return Facts(version=package.version, declared=[], source="nowhere: it is not installed here")
    if package.version not in ("", fields["Version"]):
        # A licence can change between versions, so another version's says too little.
        return Facts(
            version=package.version, declared=[], source=f"nowhere: version {fields['Version']} is installed"
        )
    classifiers = [
        line.rpartition(" :: ")[2]
        for line in fields.get_all("Classifier", [])
        if line.startswith("License :: ") and not line.lower().endswith("approved")
    ]
    expression, free_text = ((fields.get(name) or "").strip() for name in ("License-Expression", "License"))
    declared = [expression] if expression else classifiers or ([free_text] if free_text else [])
    summary = fields.get("Summary") or ""
    return Facts(
        version=fields["Version"], summary=summary, declared=declared, source="its installed metadata"
    )


def write_report(findings: list[Finding]) -> None:
    step = current_step()
    step.add_output(
        "report",
        as_markdown(findings),
        title="Licence report",
        filename="licences.md",
        media_type="text/markdown",
    )
    step.add_output("inventory", as_csv(findings), title="Every package", filename="licences.csv")


@agent.case
async def audit(case: Case, package: Package) -> Finding:
    facts = await case.step("Read metadata", read_metadata, package)
    licence = await case.step("Classify licence", classify, facts.declared)
    found = {"package": package.name, "version": facts.version, "licence": licence.name, "kind": licence.kind}
    if licence.kind == "permissive":
        return Finding(**found, decision="allowed")
    shown = {
        name: text
        for name, text in (found | {"about": facts.summary, "read_from": facts.source}).items()
        if text
    }
    review = await case.ask("Review licence", Review, show=shown)
    return Finding(**found, decision="approved" if review.approved else "rejected", note=review.note)


@agent.case(lane="deliverable")
async def report(case: Case, findings: list[Finding]) -> None:
    await case.step("Write report", write_report, findings)


@agent.job
async def run(job: Job, launch: Launch) -> dict[str, int]:
    """Reads each package's licence, asks a person about copyleft and unknown ones, and writes a report."""
    packages = launch.packages or await job.step("List installed packages", installed_packages)
    results = await job.map(audit, packages, title=lambda package: f"{package.name} {package.version}")
    findings = [result.value if result.ok else _not_audited(result) for result in results]
    await job.start(report, findings, title="Licence report")
    return dict(Counter(finding.decision for finding in findings))


def _not_audited(result: CaseResult[Finding]) -> Finding:
    package: Package = result.item
    return Finding(
        package=package.name,
        version=package.version,
        licence="",
        kind="unknown",
        decision="not audited",
        note=result.error or "",
    )

"""Accounts payable: each invoice that arrives by mail is read, checked, approved, booked and paid.

The books and the payments are resources of the mission here, so no money moves. To use your own systems, let
`book`, `unbook` and `pay` call them with `current_step().client("erp")`.
"""

from datetime import timedelta
from decimal import Decimal

from pydantic import BaseModel, Field

from casework import Agent, Case, File, Job, Mail, Mailbox, ModelError, UnreadableFile, current_step

from ._invoices import Invoice, Reading, read_by_rules, supplier_key
from ._sample_invoices import sample_mails

RULES = "plain text rules"


class Policy(BaseModel):
    approval_above: Decimal = Field(Decimal(10_000), ge=0, description="A larger total needs approval.")
    approvers: str | None = Field(
        None,
        description="A group of people. With one, two of them must approve, and not whoever checked the "
        "fields. Without one, any reviewer approves.",
    )
    model: str | None = Field(None, description="PROVIDER:MODEL. By default, the project's default_model.")


class Supplier(BaseModel):
    name: str
    iban: str = Field(title="IBAN")


class Booking(BaseModel):
    id: str
    supplier: str
    number: str
    total: Decimal
    currency: str
    iban: str = Field(title="IBAN")
    state: str = "booked"


agent = Agent("accounts-payable", title="Accounts payable", lanes={"work": "Invoices"}, settings=Policy)
suppliers = agent.resource("payees", Supplier, key="name")
books = agent.resource("books", Booking, key="id")


@agent.case(on=Mailbox("invoices"))
async def invoice(case: Case, mail: Mail) -> str:
    documents = [it for it in mail.attachments if it.media_type.startswith(("application/pdf", "image/"))]
    if mail.kind != "message" or not documents:
        return await set_aside(case, mail)
    document = documents[0]

    reader = await case.step("Choose the reader", choose_reader)
    read = await extract(case, document, reader)
    about = {"from": mail.sender, "read_by": reader} | (
        {"not_paid_with_this": documents[1:]} if documents[1:] else {}
    )
    checked = await case.ask(
        "Check the fields", Invoice, initial=read, document=document, show=about, remind=timedelta(days=1)
    )
    await case.update(
        title=f"{checked.supplier} {checked.number}", metadata={"number": checked.number, "read_by": reader}
    )

    if not await case.claim(f"{supplier_key(checked.supplier)}/{checked.number.upper()}"):
        return "duplicate"
    reasons = await case.step("See whether it needs approval", reasons_for_approval, checked)
    if reasons and not await approved(case, checked, document, reasons):
        return "refused"
    async with case.lock(f"supplier {supplier_key(checked.supplier)}"):
        booking = await case.step("Book", book, checked, undo=unbook)
        await case.step("Pay", pay, booking, effect="pay", once=True)
    return "paid"


@agent.job
async def samples(job: Job) -> dict[str, str]:
    """Runs a few generated invoices as if they had come by mail. Real ones come from a mailbox."""
    reader = await job.step("Choose the reader", choose_reader)
    mails = await job.step(f"Generate invoices, to be read by {reader}", sample_mails)
    results = await job.map(invoice, mails, title=lambda mail: mail.subject)
    return {"read by": reader} | {it.item.subject: it.value or str(it.status) for it in results}


class SeenBy(BaseModel):
    note: str = Field("", description="What you did about it.")


async def set_aside(case: Case, mail: Mail) -> str:
    """Show a person a mail that has no invoice to read, since it may still need an answer."""
    shown = mail.model_dump(include={"sender", "subject", "text", "attachments"})
    await case.ask("This mail has no invoice", SeenBy, show=shown)
    return "no invoice"


async def extract(case: Case, document: File, reader: str) -> Reading | None:
    """Return what the form begins with. If nothing can be read, the reviewer fills it in."""
    try:
        if reader == RULES:
            return await case.step("Extract", read_by_rules, document)
        prompt = ["Read this invoice. Copy each value as it is printed.", document]
        return await case.llm("Extract", prompt, output=Reading, model=reader, max_tokens=400)
    except (ModelError, UnreadableFile):
        return None


async def approved(case: Case, checked: Invoice, document: File, reasons: list[str]) -> bool:
    group = case.settings.approvers
    terms = {"approvals": 2, "by": group, "exclude": [case.answered_by("Check the fields")]} if group else {}
    shown = {"why": " ".join(reasons), **checked.model_dump()}
    return bool(
        await case.approve("Pay it?", show=shown, document=document, remind=timedelta(days=1), **terms)
    )


def choose_reader() -> str:
    return current_step().settings.model or current_step().default_model or RULES


def reasons_for_approval(checked: Invoice) -> list[str]:
    most, known = current_step().settings.approval_above, suppliers.get(supplier_key(checked.supplier))
    reasons = [f"The total is over {most:,}."] if checked.total > most else []
    if known and known.iban != checked.iban:
        reasons.append(f"The bank account has changed from {known.iban}. Confirm that by telephone.")
    return reasons


def book(checked: Invoice) -> Booking:
    booking = Booking(id=current_step().idempotency_key, **checked.model_dump())
    books.put(booking)
    return booking


def unbook(booking: Booking) -> None:
    books.update(booking.id, state="reversed")


def pay(booking: Booking) -> None:
    books.update(booking.id, state="paid")
    suppliers.put(Supplier(name=supplier_key(booking.supplier), iban=booking.iban))

"""The accounts payable example on SmolVLM, from a real mailbox to the payment. What it read is printed."""

import io

import pypdfium2
import pytest
from agents._sample_invoices import SAMPLES, as_pdf

from support.dovecot import MAIL_PASSWORD, message
from support.waiting import eventually

PROVIDER = """
default_model = "local:smolvlm"

[providers.local]
type = "openai"
base_url = "{url}"
concurrency = 1
"""


def photo_of(content):
    pypdfium2.PdfDocument(content)[0].render(scale=1.5).to_pil().save(written := io.BytesIO(), "JPEG")
    return written.getvalue()


@pytest.mark.timeout(2_400)
@pytest.mark.parametrize("smolvlm", ["seeing", "blind"], indirect=True)
def test_invoices_are_read_checked_and_paid(server, account, smolvlm):
    samples = {it.subject: it for it in SAMPLES[:3]}
    paper, freight, lathe = samples.values()
    account.receive(
        *(
            message(it.subject, files=[("invoice.pdf", "application/pdf", as_pdf(it))])
            for it in (paper, lathe)
        ),
        message(freight.subject, files=[("photo.jpg", "image/jpeg", photo_of(as_pdf(freight)))]),
    )
    (server.project / "casework.toml").write_text(PROVIDER.format(url=smolvlm) + account.toml())
    server.environment["MAIL_PASSWORD"] = MAIL_PASSWORD
    server.add("accounts_payable", "_invoices", "_sample_invoices").start()

    questions = eventually(lambda: len(found := server.get("/inbox")["items"]) == 3 and found, 900)
    for question in questions:
        sample, step = (
            samples[question["case_title"]],
            server.get(f"/cases/{question['case_id']}")["steps"][1],
        )
        right = {"supplier": sample.supplier, "number": sample.number, "total": float(sample.total)}
        right |= {"currency": "EUR", "iban": sample.iban}
        read = question["initial"] or {}
        matches = [
            it for it in right if str(read.get(it)).replace(" ", "") == str(right[it]).replace(" ", "")
        ]
        print(
            step["arguments"]["files"], f"{step['attempts']} attempts, right: {matches}", read, step["error"]
        )
        assert step["charges"][-1]["input_tokens"] > 0, step["error"]
        server.post(f"/steps/{question['step_id']}/answer", right)

    job_id = questions[0]["job_id"]
    server.at_rest(job_id)
    assert server.approve_all(job_id)["status"] == "completed"
    assert [it["result"] for it in server.cases(job_id)] == ["paid"] * 3

    # What people answered is now an example. The same prompt replays for nothing, and another is scored.
    def replayed(**how):
        started = server.post("/replays", {"job_id": job_id} | how)
        return eventually(
            lambda: (it := server.get(f"/replays/{started['id']}", wait=20))["status"] == "completed" and it,
            900,
        )

    assert (replayed()["counts"]["same"], replayed()["model_calls"]) == (3, 0)
    source = (server.project / "agents/accounts_payable.py").read_text()
    server.kill()
    server.write(
        "accounts_payable", source.replace("Read this invoice.", "Extract the fields of this invoice.")
    )
    server.start()
    changed = replayed()
    print("With another prompt:", changed["counts"], changed["agreement"])
    assert (changed["model_calls"] >= 3, changed["counts"]["diverged"], changed["agreement"]["answered"]) == (
        True,
        0,
        3,
    )

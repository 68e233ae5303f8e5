"""What people and programs send is taken at its limit, and refused just over it."""

import io

import openpyxl
import pytest
from pydantic import BaseModel

from casework.core.model import limits
from casework.core.model.clock import DAY, SECOND
from casework.core.model.errors import CaseworkError, Invalid, TooLarge, Unidentified
from casework.core.model.fields import form_of
from casework.core.runtime.project import project_file
from casework.core.runtime.values.forms import checked
from casework.features.budgets.models import Allowance
from casework.features.jobs.cases import Chosen
from casework.features.launching import service as launching
from casework.features.people import service as people
from casework.features.people import sessions
from casework.features.people.sessions import NewPassword
from casework.features.resources import service as resources
from casework.features.rules.models import Rules
from casework.features.settings import service as settings
from casework.features.triggers import webhooks
from casework.features.triggers.signatures import Call, signature
from casework.kinds.assistant.models import Activity
from casework.kinds.assistant.service import NewExchange
from casework.kinds.assistant.state import Instruction, News, Person, State
from casework.kinds.chat.models import ChatSettings, Governance
from casework.kinds.chat.project_settings import SettingsWithChat
from casework.kinds.chat.service import NewMessage
from casework.kinds.chat.tools.notes import _Checklist
from casework.kinds.controllers.contract import Document
from casework.kinds.controllers.discovery import Registration
from casework.spreadsheets.rows import list_field, read_rows
from casework.tools import skills
from support.agents import office
from support.bounds import limit, lowered
from support.server import PASSWORD
from support.workflows import faults_in, named


def rule(number=0, when="true"):
    return {"name": str(number), "when": when, "decision": "stop"}


@pytest.mark.parametrize(
    ("name", "model", "body"),
    [
        limit("RULES", Rules, lambda n: {"rules": list(map(rule, range(n)))}),
        limit("EXPRESSION_CHARS", Rules, lambda n: {"rules": [rule(when="1" * n)]}),
        limit("BUDGET_DOLLARS", Allowance, lambda n: {"limit": n}),
        limit("BUDGET_TOKENS", Allowance, lambda n: {"limit": n, "unit": "tokens"}),
        limit("INSTRUCTION_CHARS", NewExchange, lambda n: {"instruction": "x" * n}),
        limit("MESSAGE_CHARS", NewMessage, lambda n: {"text": "x" * n}),
        limit("TURN_SECONDS", ChatSettings, lambda n: {"model": "openai:any", "turn_seconds": n}),
        limit("AGENT_JOBS", Governance, lambda n: {"agent_jobs": n}),
        limit("CHECKLIST_ITEMS", _Checklist, lambda n: {"items": [{"text": "A", "status": "active"}] * n}),
        limit("SELECTION", Chosen, lambda n: {"case_ids": ["a"] * n}),
        limit("PASSWORD_CHARS", NewPassword, lambda n: {"password": "x" * n}),
        limit("WIDGETS", Document, lambda n: {"sections": [{}] * n}),
        limit(
            "CONTROLLER_AGENTS",
            Registration,
            lambda n: {
                "server_id": "a",
                "url": "http://a.example",
                "api_key": "a",
                "agents": [{"slug": "a"}] * n,
            },
        ),
    ],
)
def test_a_body(name, model, body):
    most = getattr(limits, name)

    checked(model, body(most))
    with pytest.raises(Invalid, match=f"{most}|{most:,}"):
        checked(model, body(most + 1))


@pytest.mark.parametrize(("name", "key"), [limit("PAGE_ITEMS", "limit"), limit("POLL_SECONDS", "wait")])
def test_a_query(shared_server, name, key):
    job_id, most = shared_server.launch("greeter", {"names": []}), getattr(limits, name)
    path = "/api/jobs" if key == "limit" else f"/api/jobs/{job_id}"

    at, over = (shared_server.http.get(path, params={key: n}) for n in (most, most + 1))

    assert (at.status_code, over.status_code, str(most) in over.json()["detail"]) == (200, 422, True)


def launch(actor, size):
    return launching.create(actor, launching.Launch(agent="office", input={"letters": ["x" * size]}))


def save_row(actor, size):
    row = resources.RowChange(values={"code": str(size), "name": "x" * size})
    return resources.save(actor, actor.workspace.default_mission_id, "parts", None, row)


@pytest.mark.parametrize(
    ("name", "send"),
    [
        limit("INPUT_BYTES", launch),
        limit("RECORD_BYTES", save_row),
        limit(
            "SETTING_BYTES",
            lambda actor, size: settings.change(actor, "office", None, {"greeting": "x" * size}),
        ),
    ],
)
async def test_a_size(lite, monkeypatch, name, send):
    lite.harness.deploy([office.agent])
    most = lowered(name, monkeypatch, to=limits.MIB)

    await send(lite.owner, most - 100)
    with pytest.raises(TooLarge, match=limits.in_units(most)):
        await send(lite.owner, most)


def with_step(uses, arguments):
    return f"steps: [{{id: a, uses: {uses}, with: {{{arguments}}}}}]"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        limit("CODE_SECONDS", lambda n: with_step("code.run", f"code: '1', seconds: {n}")),
        limit("CODE_MEMORY_BYTES", lambda n: with_step("code.run", f"code: '1', megabytes: {n}")),
        limit(
            "RECIPIENTS", lambda n: with_step("email.send", f"to: {['a@b.example'] * n}, subject: A, body: B")
        ),
        limit(
            "WORKFLOW_TESTS",
            lambda n: (
                with_step("data.set", "")
                + "\ntests:"
                + "".join(f"\n- {{name: t{it}, expect: {{ran: [a]}}}}" for it in range(n))
            ),
        ),
    ],
)
@pytest.mark.slow
def test_a_workflow(name, text):
    most = getattr(limits, name) // (limits.MIB if name.endswith("_BYTES") else 1)

    assert faults_in(named(text(most))) == []
    [fault] = faults_in(named(text(most + 1)))
    assert str(most) in fault.message.replace(",", "")


class Names(BaseModel):
    names: list[str]


@pytest.mark.limit("TABLE_ROWS", "TABLE_UNPACKED_BYTES")
def test_a_table(monkeypatch):
    field, book, packed = list_field(form_of(Names.model_json_schema())), openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Ada"])
    book.save(packed)
    rows = lowered("TABLE_ROWS", monkeypatch)

    assert (len(read_rows(b"Ada\n" * rows, field)), read_rows(packed.getvalue(), field)) == (rows, ["Ada"])
    with pytest.raises(TooLarge, match=f"at most {rows} rows"):
        read_rows(b"Ada\n" * (rows + 1), field)
    lowered("TABLE_UNPACKED_BYTES", monkeypatch, to=packed.tell())
    with pytest.raises(TooLarge, match="The unpacked workbook"):
        read_rows(packed.getvalue(), field)


@pytest.mark.limit("PROJECT_FILE_BYTES")
def test_the_project_file(tmp_path):
    (file := tmp_path / "casework.toml").write_text("#" * limits.PROJECT_FILE_BYTES)
    project_file.read(tmp_path, SettingsWithChat)

    file.write_text("#" * (limits.PROJECT_FILE_BYTES + 1))
    with pytest.raises(CaseworkError, match="1 MiB"):
        project_file.read(tmp_path, SettingsWithChat)


@pytest.mark.limit("SKILL_BYTES")
def test_a_skill_with_its_other_files(tmp_path):
    (folder := tmp_path / "skills/big").mkdir(parents=True)
    size = (folder / "SKILL.md").write_text("---\nname: big\ndescription: Big\n---\n")

    def faults_with(more):
        (folder / "notes.md").write_text("x" * more)
        return [why for _, why in skills.shipped_and_own(tmp_path)[1]]

    assert faults_with(limits.SKILL_BYTES - size) == []
    assert "256 KiB" in faults_with(limits.SKILL_BYTES - size + 1)[0]


@pytest.mark.limit("INVITATION_DAYS", "SESSION_DAYS")
async def test_a_link_and_a_session_run_out(lite):
    clock, workspace = lite.harness.clock, lite.workspace
    in_time, late = [
        (
            await people.invite(lite.owner, people.NewPerson(email=f"{it}@b.example", role="viewer"))
        ).link.partition("=")[2]
        for it in "ab"
    ]

    clock.ahead += limits.INVITATION_DAYS * DAY - 60 * SECOND
    session = await sessions.accept_invitation(workspace, in_time, PASSWORD, "here")
    clock.ahead += 120 * SECOND
    with pytest.raises(Unidentified, match="has run out"):
        await sessions.accept_invitation(workspace, late, PASSWORD, "here")

    clock.ahead += limits.SESSION_DAYS * DAY - 180 * SECOND
    assert await sessions.by_session(workspace, session)
    clock.ahead += 120 * SECOND
    assert await sessions.by_session(workspace, session) is None


@pytest.mark.limit("WEBHOOK_MINUTES")
@pytest.mark.parametrize("sign", [1, -1])
async def test_a_webhooks_timestamp(lite, sign):
    text = "triggers: [{webhook: {secret: hook}}]\nsteps: [{id: a, uses: data.set}]"
    await lite.load({"workflows/subject.yaml": named(text)})
    await settings.change(lite.owner, "subject", None, {"hook": "the right key"})

    def call(off):
        at = str(lite.harness.clock.now() // SECOND + sign * (limits.WEBHOOK_MINUTES * 60 + off))
        headers = {"webhook-id": at, "webhook-timestamp": at}
        headers["webhook-signature"] = signature("the right key", at, at, b"")
        return webhooks.receive(lite.workspace, "subject", Call(headers, b""))

    await call(-20)
    with pytest.raises(Unidentified, match="more than 5 minutes"):
        await call(20)


@pytest.mark.limit("EXCHANGES", "ACTIVITY_ENTRIES")
def test_an_assistants_session():
    state, by = State(), Person(id="a", name="A", is_admin=False)
    lines = [Activity(text=str(it)) for it in range(limits.ACTIVITY_ENTRIES + 1)]

    admitted = [
        state.admit(Instruction.model_construct(turn_id=str(it), text="Go", by=by)) for it in range(21)
    ]
    state.take(News(turn_id="0", activity=lines), state.exchanges[0])

    assert admitted == ["accepted"] * limits.EXCHANGES + ["full"]
    assert [it.text for it in state.activity] == [it.text for it in lines[1:]]

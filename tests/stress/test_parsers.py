"""Each reader that we wrote gets damaged copies of good inputs. It takes one, or refuses it in our words."""

import asyncio
import io
import json
import os
import random
import re
from datetime import date, datetime
from decimal import Decimal

import openpyxl
from pydantic import BaseModel, TypeAdapter, ValidationError

from casework.core.model import json_text
from casework.core.model.cron import next_run
from casework.core.model.durations import Seconds
from casework.core.model.errors import CaseworkError
from casework.core.model.fields import form_of
from casework.core.runtime.project import project_file
from casework.core.runtime.values.forms import checked
from casework.features.rules.evaluation import condition
from casework.kinds.chat.project_settings import SettingsWithChat
from casework.kinds.controllers import contract, documents, reporting
from casework.kinds.controllers.contract_fields import schema_of
from casework.kinds.controllers.report_models import Report
from casework.kinds.workflows.language.checker import check
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.testing.suite import run_tests
from casework.spreadsheets.rows import list_field, read_rows
from casework.tools import skills
from support.controllers import asking, case, state, step
from support.server import ROOT

SEED = int(os.environ.get("SEED", "1"))
PIECES = [
    *(it.encode() for it in "\0\r\n\t \"'\\,;:#&*!|>%@`?=-.[]{}()\ufeff\u2028\u00a0²٣İ😀"),
    *(
        it.encode()
        for it in [
            "${{",
            "}}",
            "&a",
            "*a",
            "<<:",
            "---",
            "null",
            "true",
            "1e999",
            "-1",
            "0",
            "nan",
            "\\ud800",
            "\\u0000",
            "[]",
            "{}",
            "0000-00-00",
        ]
    ),
    *(b"\xff", b"\xc3", b"\xff\xfe", b"9" * 30, b"9" * 5_000, b"[" * 2_000, b"(" * 500, b"x" * 140_000),
]
ODD = [
    None,
    True,
    -1,
    0.1,
    1e308,
    10**30,
    "",
    " ",
    "\0",
    "x" * 1_000,
    [],
    {},
    [None],
    [[]],
    {"": {}},
    "failed",
]


def damaged(samples, times):
    chance = random.Random(SEED)
    for _ in range(times):
        words = re.findall(rb"\w+|.", chance.choice(samples), re.DOTALL)
        for _ in range(chance.choice([1, 1, 1, 2, 4])):
            at, other = chance.randrange(len(words) + 1), chance.randrange(len(words) + 1)
            put = [
                [],
                [chance.choice(PIECES)],
                [chance.choice(PIECES)],
                words[other : other + chance.choice([1, 9])],
            ]
            words[at : at + chance.choice([0, 1, 1, 6])] = chance.choice(put)
        yield b"".join(words)


def altered(sample, times):
    """Still JSON, with odd values in a few places."""

    def places_in(value):
        for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
            yield value, key
            yield from places_in(value[key])

    chance = random.Random(SEED)
    for _ in range(times):
        value = json.loads(json.dumps(sample))
        for holder, key in chance.sample(list(places_in(value)), chance.choice([1, 1, 2])):
            holder[key] = chance.choice(ODD)
        yield value


async def takes_some_and_refuses_the_rest(read, inputs, refusal=CaseworkError):
    taken, faults = [], {}
    for it in inputs:
        try:
            if asyncio.iscoroutine(reading := read(it)):
                await reading
            taken.append(True)
        except refusal:
            taken.append(False)
        except Exception as error:
            faults.setdefault(repr(error)[:60], (error, re.sub(r"(.)\1{40,}", r"\1…", repr(it))))
    if faults:
        for error, given in faults.values():
            error.add_note(given)
        raise ExceptionGroup("Not in our words", [error for error, _ in faults.values()])
    assert set(taken) == {True, False}


def as_text(inputs):
    return (it.decode(errors="replace") for it in inputs)


def files(pattern):
    return [it.read_bytes() for it in sorted(ROOT.glob(pattern))]


async def test_tables():
    class Line(BaseModel):
        name: str
        price: float = 0
        total: Decimal = 0
        count: int = 0
        due: date | None = None
        at: datetime | None = None
        paid: bool = False
        tags: list[str] = []

    class Lines(BaseModel):
        lines: list[Line]

    text = (
        "Orders\n\nname;price;total;count;due;at;paid;tags\n"
        '"Zoë; Ltd";1.234,5;€ 3;7;31.01.2027;2027-01-31T10:00+01:00;yes;a, b\n'
        "Bo;(2,5);€ 4;1;1 Feb 2027;2027-02-01 10:00;no;\nTotal;1.232;€ 7;8;;;;\n"
    )
    book, packed = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["name", "price"])
    book.active.append(["Zoë", 1.5])
    book.save(packed)
    samples = [text.encode()] * 6 + [
        text.encode("utf-16"),
        text.replace(";", "\t").encode("cp1252"),
        packed.getvalue(),
    ]
    field = list_field(form_of(Lines.model_json_schema()))

    await takes_some_and_refuses_the_rest(lambda it: read_rows(it, field), damaged(samples, 20_000))


async def test_workflows():
    async def read(text):
        workflow = compile_workflow(text, "subject.yaml")
        if check(workflow, WorkflowEnvironment()):
            raise CaseworkError
        await run_tests(workflow, WorkflowEnvironment())

    await takes_some_and_refuses_the_rest(read, as_text(damaged(files("examples/workflows/*.yaml"), 4_000)))


async def test_conditions():
    samples = [b"step.args.amount > 100.5 && step.title.matches('^a[bc]') || case.metadata['x'] in [1, 2u]"]

    await takes_some_and_refuses_the_rest(
        lambda it: condition(it, "after"), as_text(damaged(samples, 10_000))
    )


async def test_json():
    samples = [b'{"a": [1, 2.5e3, "b\\"[", {"c": null}], "\\u00e9": true}']

    await takes_some_and_refuses_the_rest(lambda it: json_text.parse("It", it), damaged(samples, 50_000))


async def test_schedules():
    def read(text):
        cron, _, zone = text.rpartition(" ")
        next_run(cron, zone, 1_800_000_000_000_000)

    samples = [b"*/5 7-9 L jan,2 1#2 Europe/Paris", b"0 0 29 2 * UTC"]
    await takes_some_and_refuses_the_rest(read, as_text(damaged(samples, 3_000)))


async def test_durations():
    read = TypeAdapter(Seconds).validate_python

    await takes_some_and_refuses_the_rest(
        read, as_text(damaged([b"1h 30.5m", b"3 days"], 20_000)), ValidationError
    )


async def test_the_project_file(tmp_path):
    def read(content):
        (tmp_path / project_file.NAME).write_bytes(content)
        project_file.read(tmp_path, SettingsWithChat)

    pages = b"".join(files("docs/*.md"))
    await takes_some_and_refuses_the_rest(
        read, damaged(re.findall(rb"```toml\n(.*?)```", pages, re.DOTALL), 10_000)
    )


async def test_skills(tmp_path):
    def read(content):
        (folder / skills.MAIN).write_bytes(content)
        if skills.shipped_and_own(tmp_path)[1]:
            raise CaseworkError

    (folder := tmp_path / "skills/web-research").mkdir(parents=True)
    samples = [it[:500] for it in files("src/casework/tools/shipped/web-research/SKILL.md")]
    await takes_some_and_refuses_the_rest(read, damaged(samples, 5_000))


async def test_reports(world):
    async def read(value):
        of_a_new_job = json.loads(json.dumps(value).replace("theirs", os.urandom(8).hex()))
        await reporting.push(world.owner, checked(Report, of_a_new_job))

    output = {"id": 1, "type": "note", "title": "Note", "media_type": "text/plain", "content": "Hi"}
    written = step("write", "completed", cost=0.1, outputs=[output], title="Write")
    sample = state("theirs", case(written, asking(), title="Ada", lane="work", metadata={"a": 1}), total=0.1)
    await takes_some_and_refuses_the_rest(read, altered(sample, 1_500))


async def test_a_controllers_forms():
    def read(value):
        form_of(schema_of(documents.fields_in(checked(contract.Document, value))))

    field = {"id": "a", "label": "A", "type": "select", "required": True, "default": 1, "multiple": False}
    fields = [field | {"options": [{"value": 1, "label": "One"}, "two"]}, field | {"id": "b", "type": "date"}]
    sample = {
        "type": "Form",
        "fields": fields,
        "sections": [{"title": "S", "fields": fields}],
        "values": {"a": 1},
    }
    await takes_some_and_refuses_the_rest(read, altered(sample, 5_000))

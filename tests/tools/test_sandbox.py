"""`code.run`."""

import json

import pytest

from support.workflows import failures_of


def running(code, **more):
    step = {"id": "run", "uses": "code.run", "with": {"code": code, **more}}
    return f"steps: [{json.dumps(step)}]\noutput: ${{{{ steps.run }}}}\n"


async def test_code_gets_its_inputs_as_data_and_what_it_prints_is_logged(lite):
    code = "import json\nprint('Counting')\n{'sum': sum(json.loads(rows)), 'text': text}"

    job = await lite.run_workflow(running(code, inputs={"rows": "[1, 2]", "text": "'); 1/0 #"}))

    assert job.result == {"sum": 3, "text": "'); 1/0 #"}
    assert "Counting" in (await lite.steps())[0].model_dump_json()


@pytest.mark.parametrize(
    ("code", "bounds", "words"),
    [
        ("while True: pass", {"seconds": 0.1}, "which is 0.1 s"),
        ("rows = []\nwhile True: rows.append('x' * 100_000)", {"megabytes": 8}, "more than 8 MiB"),
        ("def f(): return f()\nf()", {}, "RecursionError"),
        ("x = 1\nx / 0", {}, "line 2 with ZeroDivisionError"),
        ("open('FILE').read()", {}, "no files or network"),
        ("import socket", {}, "no files or network"),
        ("import os\nos.environ['PATH']", {}, "The code failed"),
    ],
)
async def test_code_is_held_within_its_bounds(tmp_path, code, bounds, words):
    (tmp_path / "file").write_text("private")
    text = running(code.replace("FILE", str(tmp_path / "file")), **bounds)

    assert (
        await failures_of(f"{text}tests: [{{name: t, expect: {{status: failed, error: '{words}'}}}}]") == []
    )

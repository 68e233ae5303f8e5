"""A workflow's job and a run of its tests, through a `kill -9`."""

from support.waiting import eventually
from support.workflows import named, write_files

PROBE = {
    "plugins/probe/README.md": "Notes each call, and holds the one for `hold`.",
    "plugins/probe/plugin.toml": "tools.note.pure = true",
    "plugins/probe/__init__.py": """
        import os
        import time

        def note(what: str) -> str:
            with open(os.environ["EFFECTS"], "a") as file:
                print(what, file=file)
            while what.endswith("hold") and not os.path.exists(os.environ["EFFECTS"] + ".go"):
                time.sleep(0.02)
            return what
    """,
}
NOTING = """
    inputs: {words: {type: array}}
    steps: [{id: notes, each: "${{ inputs.words }}", uses: probe.note, with: {what: "${{ it }}"}}]
    output: VERSION
"""
OUTER = """
    inputs: {word: {}}
    steps:
      - {id: inner, uses: workflow.run, with: {workflow: noting, inputs: {words: ["${{ inputs.word }}"]}}}
    output: ${{ steps.inner }}
    tests:
      - {name: first, inputs: {word: test first}, expect: {output: old}}
      - {name: hold, inputs: {word: test hold}, expect: {output: old}}
      - {name: last, inputs: {word: test last}, expect: {output: old}}
"""


def test_both_go_on_with_the_text_that_they_began_with_and_repeat_nothing_finished(server):
    def noting(version):
        return {"workflows/noting.yaml": named(NOTING.replace("VERSION", version), "noting")}

    write_files(server.project, PROBE | noting("old"))
    job_id = (
        server.add("replaying").start().launch("noting", {"words": ["job first", "job hold", "job last"]})
    )
    server.post("/workflows/tests", {"spec": named(OUTER), "runId": "run"})
    eventually(lambda: {"job hold", "test hold"} <= set(server.effects()))
    run = eventually(lambda: (run := server.get("/workflows/tests/run"))["report"]["passed"] and run)
    assert (run["status"], run["total"]) == ("running", 3)

    server.kill()
    write_files(server.project, noting("new"))
    server.effects_file.with_suffix(".go").touch()
    server.start()

    run = eventually(lambda: (run := server.get("/workflows/tests/run"))["status"] != "running" and run)
    assert (run["status"], run["report"]["passed"], server.at_rest(job_id)["result"]) == (
        "completed",
        3,
        "old",
    )
    assert sorted(server.effects()) == [
        f"{who} {it}" for who in ("job", "test") for it in ("first", "hold", "hold", "last")
    ]
    assert server.at_rest(server.launch("noting", {"words": []}))["result"] == "new"

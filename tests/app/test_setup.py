"""A setup goes from one workspace to another, whole or not at all."""

import pytest

from casework.app.setup import service
from casework.app.setup.models import Application
from casework.cli.setup import read_setup
from casework.core.model import limits
from casework.core.model.errors import Conflict, Invalid
from casework.features.settings import service as settings
from casework.kinds.workflows.language.yaml_text import Document, written
from support.notifying import invite
from support.server import casework

FLOW = "name: tidy\nsteps:\n  - {id: one, uses: data.set}\ntests:\n  - {name: runs, expect: {ran: [one]}}\n"
MISSION = {
    "metadata": {"region": "no"},
    "agents": ["tidy"],
    "budget": {"limit": 12.5, "period": "day"},
    "rules": [{"name": "Pay", "when": "step.effect == 'pay'", "decision": "pause", "by": ["finance"]}],
    "schedules": [{"title": "Nightly", "agent": "tidy", "cron": "0 3 * * *", "enabled": False}],
    "autonomy": [{"agent": "tidy", "question": "Fine?", "max_error": 0.05, "sample": 0.1}],
}
SETUP = {
    "agent_budgets": {"tidy": {"limit": 1000.0, "unit": "tokens"}},
    "groups": {"finance": ["rita@casework.example"]},
    "missions": {"Payables": MISSION},
    "chat_agents": {"helper": {"model": "openai:any"}},
    "workflows": {"tidy": FLOW},
}


async def apply(world, setup, **options):
    return await service.apply(world.owner, Application(setup=setup, **options))


async def test_what_is_applied_is_exported_again_and_a_dry_run_changes_nothing(world):
    await invite(world, rita="reviewer")
    await world.load({})
    empty = await service.export(world.owner)

    planned = await apply(world, SETUP, dry_run=True)
    assert await service.export(world.owner) == empty
    done = await apply(world, SETUP, seen=planned.state)

    exported = Document(written(await service.export(world.owner)), "file").value
    assert (done.differences, done.only_here) == (planned.differences, ["mission General"])
    assert exported == empty | SETUP | {"missions": empty["missions"] | SETUP["missions"]}
    assert {"tidy", "helper"} <= world.workspace.registry.agents.keys()
    assert (await apply(world, exported)).differences == []
    with pytest.raises(Conflict, match="meanwhile"):
        await apply(world, SETUP, seen=planned.state)

    emptied = await apply(world, {"missions": {"Payables": {"schedules": [], "budget": None}}})
    assert [it.change for it in emptied.differences] == ["remove"] * 2
    assert (await service.export(world.owner))["missions"]["Payables"] == MISSION | {
        "schedules": [],
        "budget": None,
    }


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ({"groups": {"finance": ["nobody@casework.example"]}}, "group finance.*no account"),
        ({"workflows": {"tidy": FLOW.replace("ran:", "skipped:")}}, "workflow tidy.*1 test failed"),
        (
            {"missions": {"Late": {"schedules": [{"title": "A", "agent": "tidy", "cron": "never"}]}}},
            "schedules of the mission Late",
        ),
        ({"missions": {"Late": MISSION}, "groups": {}}, "rules of the mission Late.*finance"),
    ],
)
async def test_one_fault_leaves_everything_as_it_was(lite, fault, why):
    await invite(lite, rita="reviewer")
    await lite.load({})
    before = await service.export(lite.owner)

    with pytest.raises(Invalid, match=why):
        await apply(lite, SETUP | fault)

    assert await service.export(lite.owner) == before


async def test_secrets_go_by_name_alone_and_the_missing_ones_are_named(lite):
    await settings.change(lite.owner, None, None, {"webhook_secret": "hush hush"})
    exported = await service.export(lite.owner)
    await settings.change(lite.owner, None, None, {"webhook_secret": None})

    applied = await apply(
        lite, exported | {"needs": exported["needs"] | {"connections": ["erp"]}}, dry_run=True
    )

    assert "hush" not in str(exported)
    assert applied.missing_secrets == [
        "The setting webhook_secret of workspace is not set.",
        "There is no connection erp.",
    ]


@pytest.mark.slow
def test_the_commands_carry_a_workflow_over_and_check_sees_it(tmp_path):
    caller = "name: caller\nsteps: [{id: inner, uses: workflow.run, with: {workflow: tidy}}]\n"
    (tmp_path / "workflows").mkdir()
    (tmp_path / "workflows/caller.yaml").write_text(caller)
    (tmp_path / "staging.yaml").write_bytes(
        b"\xef\xbb\xbf" + written({"workflows": {"tidy": FLOW}}).replace("\n", "\r\n").encode()
    )
    assert casework("check", cwd=tmp_path).returncode == 1

    applied = casework("apply", "staging.yaml", cwd=tmp_path)
    casework("export", "workspace.yaml", cwd=tmp_path)

    assert "Add the workflow tidy\n  +name: tidy" in applied.stdout, applied.stderr
    assert "caller: ok\ntidy: ok" in casework("check", cwd=tmp_path).stdout


@pytest.mark.limit("SETUP_BYTES")
def test_a_file_that_is_too_large_is_refused(tmp_path):
    (file := tmp_path / "large.yaml").write_bytes(b" " * (limits.SETUP_BYTES + 1))

    with pytest.raises(Invalid, match="over the limit of 16 MiB"):
        read_setup(file)

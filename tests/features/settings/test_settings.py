import base64
import json
from urllib.parse import quote

import pytest
from pydantic import BaseModel, Field, SecretStr

from casework import Agent, AgentError, Metric, current_step
from casework.core.ledger import columns
from casework.core.model.errors import Invalid, Unavailable
from casework.core.model.masking import Mask
from casework.core.model.vault import Vault
from casework.core.runtime.project.definition import definition_of
from casework.features.launching import service as launching
from casework.features.missions import service as missions
from casework.features.missions.service import NewMission
from casework.features.screens import service as screens
from casework.features.settings import service as settings
from support.world import Review, over, single

SECRET = 'sk-live/"é+0123456789'


class Settings(BaseModel):
    region: str
    api_key: SecretStr
    limit: int = Field(5, ge=1)


def configured(function, items=("item",), **options):
    return over(items, function, agent_options={"settings": Settings, "output_types": ["note"]}, **options)


async def save(world, agent, mission_id=None, **values):
    world.harness.deploy([agent])
    return await settings.change(world.owner, agent.slug, mission_id, values)


async def report(case, item):
    return [case.settings.region, case.settings.limit, len(case.settings.api_key)]


async def test_a_mission_overrides_the_workspace_until_it_is_cleared(world):
    agent = configured(report)
    mission = await missions.create(world.owner, NewMission(name="US"))
    await save(world, agent, region="EU", api_key=SECRET)

    shown = await save(world, agent, mission.id, region="US", limit=9)

    assert (shown.values, shown.missing) == ({"region": "US", "limit": 9}, [])
    assert shown.sources == {"region": "mission", "limit": "mission", "api_key": "workspace"}
    assert (await world.run(agent, mission_id=mission.id)).result == [["US", 9, len(SECRET)]]
    assert (await world.run(agent)).result == [["EU", 5, len(SECRET)]]
    assert (await save(world, agent, mission.id, region=None)).values["region"] == "EU"


async def test_a_job_without_its_settings_is_refused_or_fails_naming_them(world):
    agent = configured(report)

    async def hand_on(case, item):
        await case.delegate("Hand on", agent, {})

    with pytest.raises(Invalid, match="lacks the settings api_key, region"):
        await world.run(agent)
    assert (
        "lacks the settings api_key, region"
        in (await world.run(single(hand_on, "other"), others=[agent])).error
    )
    await world.start(agent, draft=True)
    await save(world, agent, region="EU")
    with pytest.raises(Invalid, match=r"lacks the settings api_key\. "):
        await launching.start(world.owner, world.job_id, launching.Start())


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"limit": 0}, "limit: Input should be"),
        ({"regoin": "x"}, "Did you mean"),
        ({"api_key": "abc"}, "needs 4"),
    ],
)
async def test_a_bad_value_saves_nothing(world, values, words):
    with pytest.raises(Invalid, match=words):
        await save(world, configured(report), **values, region="EU")
    assert (await settings.get(world.owner, "subject")).sources == {}


async def test_a_secret_is_nowhere_in_the_ledger_whatever_the_agent_does_with_it(world):
    def leak(key):
        step = current_step()
        step.log(f"{'x' * 3_990}{key}")
        step.add_output("note", f"GET /?key={quote(key, safe='')}", title=key, filename=f"{key}.txt")
        step.add_output("note", {"key": key})
        step.add_output("note", key * 10_000)
        rows.put(Review(approved=True, note=f"row {key}"))
        return {key: base64.b64encode(f"user:{key}".encode()).decode()}

    def fail(key):
        raise KeyError(key)

    async def work(case, item):
        key = case.settings.api_key.get_secret_value()
        given = await case.step(f"Use {key}", leak, key)
        if item == "fails":
            await case.step("Fail", fail, key, retries=1, key=key)
        await case.ask("Fine?", Review, show=[key])
        return [key, list(given)]

    agent = configured(work, ["asks", "fails"])
    rows = agent.resource("rows", Review, key="approved")
    await save(world, agent, region="EU", api_key=SECRET)
    await world.run(agent)

    assert (await world.answer()).result == [["[secret]", ["[secret]"]], "KeyError: '[secret]'"]
    stored = repr(
        world.ledger.read_now(
            lambda db: [db.execute(t.select()).all() for t in columns.metadata.sorted_tables]
        )
    )
    stored += repr([world.ledger.blobs.path(name).read_bytes() for name in world.ledger.blobs.names()])
    assert "sk-live" not in stored
    assert "0123456789" not in stored
    assert base64.b64encode(f"user:{SECRET}".encode()).decode()[10:20] not in stored


async def test_a_surface_masks_secrets_too(world):
    agent = configured(report)

    @agent.dashboard
    def shows(view):
        return Metric("Key", view.settings.api_key.get_secret_value())

    @agent.dashboard
    def fails(view):
        raise ValueError(view.settings.api_key.get_secret_value())

    await save(world, agent, region="EU", api_key=SECRET)
    where = world.owner, world.workspace.default_mission_id, "subject"

    assert (await screens.dashboard(*where, "shows", None)).blocks[0].value == "[secret]"
    with pytest.raises(Unavailable, match=r"ValueError: \[secret\]$"):
        await screens.dashboard(*where, "fails", None)


async def test_a_secret_under_a_lost_key_counts_as_missing_until_it_is_entered_again(world):
    agent = configured(report)
    await save(world, agent, region="EU", api_key=SECRET)
    world.workspace.vault = world.harness.runner.vault = Vault("another")

    with pytest.raises(Invalid, match=r"api_key\. The secrets key has changed"):
        await world.run(agent)
    await save(world, agent, api_key=SECRET)
    assert (await world.run(agent)).status == "completed"


def test_masking_keeps_the_shape_of_json():
    assert json.loads(Mask(["12345"]).json('{"n": 12345, "s": "a12345"}')) == {"n": 12345, "s": "a[secret]"}


def test_a_secret_anywhere_but_at_the_top_of_the_settings_is_refused():
    class Nested(BaseModel):
        inner: Settings

    agent = Agent("launcher")

    @agent.job
    async def run(job, launch: Settings):
        pass

    with pytest.raises(AgentError, match="nests a secret"):
        Agent("nested", settings=Nested)
    with pytest.raises(AgentError, match="Put it in the settings"):
        definition_of(agent).check()

"""The whole loop on the example: people correct, a replay proves a change, and the agent earns autonomy."""

from agents._sample_invoices import SAMPLES
from agents.accounts_payable import agent

from casework.features.autonomy import service as autonomy
from casework.features.autonomy.models import AutonomyPolicy
from casework.features.inbox import service as inbox
from casework.features.quality import service as quality
from casework.features.settings import service as settings
from casework.testing import Reply
from support.models import scripted
from support.replays import replay


def fields_of(sample):
    own = {"supplier": sample.supplier, "number": sample.number, "iban": sample.iban}
    return own | {"total": float(sample.total), "currency": "EUR"}


def model(request):
    read = fields_of(next(it for it in SAMPLES if it.number in str(request.body)))
    return Reply(value=read | ({"total": 1} if request.body["model"] == "small" else {}))


async def work_through(world, name):
    """Run the samples with a model, and return how many of them a person had to check."""
    await settings.change(world.owner, "accounts-payable", None, {"model": f"local:{name}"})
    await world.run(agent)
    checks = [it for it in await world.questions() if it.title == "Check the fields"]
    for question in checks:
        right = fields_of(next(it for it in SAMPLES if it.subject == question.case_title))
        await inbox.answer(world.owner, question.step_id, right)
    await world.settle()
    assert (await world.answer()).status == "completed"
    return len(checks)


async def test_a_better_model_is_proved_and_then_trusted_with_small_invoices(lite):
    lite.harness.deploy([agent])
    async with scripted(lite, model):
        assert [await work_through(lite, "small") for _ in range(2)] == [4, 4]
        checks = (await quality.agreement(lite.owner, agent.slug)).items[0]
        assert (checks.fields["total"].unchanged, checks.fields["iban"].unchanged) == (0, 8)

        result, _ = await replay(lite, job_id=None, agent=agent.slug, model="local:large")
        assert (result.agreement.before, result.agreement.after, result.agreement.verdict) == (0, 1, "better")

        policy = AutonomyPolicy(
            agent=agent.slug, question="Check the fields", max_error=0.5, sample=0, when="total < 5000"
        )
        await autonomy.replace_all(lite.owner, lite.workspace.default_mission_id, [policy])
        assert [await work_through(lite, "large") for _ in range(3)] == [4, 4, 1]

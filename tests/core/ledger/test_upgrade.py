from pathlib import Path

from agents import greeter
from alembic import command
from alembic.config import Config

from casework.core.ledger import migrate
from casework.core.ledger.database import open_database
from casework.features.budgets import service as budgets
from support.world import open_world

STORED = Path(__file__).with_name("format_0001.sql").read_text().splitlines()


async def test_a_waiting_job_of_the_first_format_is_upgraded_and_finishes(database_url, tmp_path):
    old = open_database(database_url)
    with old.connect() as db:
        old.begin_write(db)
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(Path(migrate.__file__).with_name("migrations")))
        command.upgrade(config, "0001")
        for statement in STORED:
            db.exec_driver_sql(statement)
        db.commit()
    old.engine.dispose()

    async with open_world(database_url, tmp_path) as world:
        world.harness.deploy([greeter.agent])
        [question] = await world.questions()
        world.job_id = question.job_id
        job = await world.answer()

        assert (job.status, job.result, float(job.cost)) == ("completed", 1, 0.1)
        assert [step.attempts for step in await world.steps()] == [1, 1, 1]
        assert float((await budgets.get(world.owner, "agents/greeter")).spent) == 0.1
        assert [float(charge.cost) for charge in (await world.steps())[0].charges] == [0.1]

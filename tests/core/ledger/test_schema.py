import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from casework.app.tables import ALL_TABLES
from casework.core.ledger.database import open_database, sqlite_url
from casework.core.ledger.migrate import VERSION_TABLE, migrate
from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.jobs import JobFilter
from casework.core.model.errors import SetupError, StorageError
from casework.features.jobs import service as jobs
from casework.features.missions import service as missions
from casework.features.missions.service import NewMission
from support.world import over


@pytest.fixture
def database(database_url):
    opened = open_database(database_url)
    migrate(opened)
    yield opened
    opened.engine.dispose()


def is_declared(name, kind, _parents):
    """Each database has a full-text index of its own kind, which only the migrations describe."""
    return kind not in ("table", "index") or "_index" not in name


def test_the_migrations_make_the_tables_that_the_code_declares(database):
    with database.connect() as db:
        context = MigrationContext.configure(
            db, opts={"version_table": VERSION_TABLE, "include_name": is_declared}
        )

        assert compare_metadata(context, ALL_TABLES) == []


def test_a_database_from_a_newer_release_is_refused_and_left_alone(database):
    with database.connect() as db:
        db.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
        db.commit()

    with pytest.raises(SetupError, match=r"format 9999, from a newer release.*Upgrade Casework"):
        migrate(database)
    with database.connect() as db:
        assert db.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar() == "9999"


def test_sqlite_has_a_write_ahead_log_and_full_fsync(tmp_path):
    with open_database(sqlite_url(tmp_path / "ledger.db")).connect() as db:
        settings = [db.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]

    assert settings == ["wal", 2]


def test_a_file_that_is_no_ledger_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "ledger.db"
    path.write_text("my notes\n" * 100)

    with pytest.raises(SetupError, match="cannot be opened as a ledger"):
        migrate(open_database(sqlite_url(path)))
    assert path.read_text() == "my notes\n" * 100


@pytest.mark.parametrize("url", ["nonsense", "mysql://ada:secret@db/casework", "sqlite://"])
def test_an_address_that_cannot_hold_a_ledger_is_refused_without_its_password(url):
    with pytest.raises(SetupError, match="Use postgresql://") as refusal:
        open_database(url)
    assert "secret" not in str(refusal.value)


def test_a_database_that_is_not_there_is_named_without_its_password(tmp_path):
    with pytest.raises(StorageError, match="cannot be used") as refusal:
        migrate(open_database(f"postgresql://ada:secret@/casework?host={tmp_path}"))
    assert "secret" not in str(refusal.value)


async def test_counts_and_costs_are_read_without_the_steps(world):
    async def work(case, item):
        await case.step("Count", int)

    await world.run(over(range(3), work))
    sent = []
    event.listen(world.ledger.database.engine, "before_cursor_execute", lambda *call: sent.append(call[2]))

    job = await world.owner.job(world.job_id)
    await jobs.listing(world.owner, JobFilter(), PageRequest())
    mission = await world.owner.mission(job.mission_id)

    assert (job.counts["completed"], mission.counts["completed"]) == (3, 1)
    assert sent
    assert not any("steps" in statement for statement in sent)


@pytest.mark.parametrize("statement", ["UPDATE audit SET actor = 'somebody else'", "DELETE FROM audit"])
async def test_the_database_itself_refuses_to_change_the_audit_log(world, statement):
    await missions.create(world.owner, NewMission(name="Audited"))

    with pytest.raises(Exception, match="append-only"):
        await world.ledger.write(lambda uow: uow.db.exec_driver_sql(statement))

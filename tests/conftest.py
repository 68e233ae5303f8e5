import gc
import os
import shutil
import signal

import pytest

from casework.core.ledger.database import open_database, sqlite_url
from casework.core.ledger.migrate import migrate
from support import programs
from support.agents import office
from support.assisting import Model
from support.dovecot import MAIL_PASSWORD, running_dovecot
from support.postgres import Cluster
from support.scene import LOOPBACK
from support.server import Server
from support.world import open_world

for name in {
    name for name in os.environ if name.startswith(("CASEWORK_", "ASSIST_", "ANTHROPIC_", "OPENAI_"))
} - {
    "CASEWORK_CACHE",
    "CASEWORK_RESTATE_SERVER",
}:
    del os.environ[name]
# A background job ignores these, and so would the commands to which the tests send them.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--no-skip", action="store_true", help="Fail a test that would be skipped.")
    parser.addoption("--long", action="store_true", help="Also run the long variants that CI leaves out.")
    parser.addoption("--quick", action="store_true", help="Run only what needs no server and no browser.")


def is_quick(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    on_postgresql = "postgresql" in (parameters.get("ledger_url"), parameters.get("database_url"))
    needs_a_program = {"restate", "postgres", "supervaizer", "browser", "dovecot"} & set(item.fixturenames)
    return not (on_postgresql or needs_a_program or item.get_closest_marker("slow"))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[it for it in items if it.get_closest_marker("long")])
        items[:] = [it for it in items if not it.get_closest_marker("long")]
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[it for it in items if not is_quick(it)])
        items[:] = filter(is_quick, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skip"):
        report.outcome, report.longrepr = "failed", f"Not allowed to skip: {report.longrepr}"
    return report


@pytest.fixture(scope="module", autouse=True)
def _small_collections():
    """Keep what is loaded out of the garbage collector's sight, or one collection can stall a test for
    seconds.
    """
    gc.set_threshold(20_000)
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture(scope="session")
def restate():
    return programs.restate() or pytest.skip(programs.ADVICE["Restate"])


@pytest.fixture(scope="session")
def supervaizer():
    return programs.supervaizer() or pytest.skip(programs.ADVICE["Supervaizer"])


@pytest.fixture(scope="session")
def postgres():
    with Cluster(programs.postgres() or pytest.skip(programs.ADVICE["PostgreSQL"])) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def dovecot():
    with running_dovecot(programs.dovecot() or pytest.skip(programs.ADVICE["Dovecot"])) as server:
        yield server


@pytest.fixture
def account(dovecot, monkeypatch):
    """An empty IMAP account, whose password is in the environment."""
    monkeypatch.setenv("MAIL_PASSWORD", MAIL_PASSWORD)
    return dovecot.new_account()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return sqlite_url(tmp_path / "ledger.db")
    return request.getfixturevalue("postgres").new_database()


def migrated(url):
    database = open_database(url)
    migrate(database)
    database.engine.dispose()
    return url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """Copying a ledger takes a fraction of the time that making one does."""
    path = tmp_path_factory.mktemp("template") / "ledger.db"
    migrated(sqlite_url(path))
    return path


@pytest.fixture(scope="session")
def postgres_template(postgres):
    return migrated(postgres.new_database())


@pytest.fixture
def sqlite_ledger(sqlite_template, tmp_path):
    return sqlite_url(shutil.copy(sqlite_template, tmp_path))


@pytest.fixture
def postgresql_ledger(postgres, postgres_template):
    yield (url := postgres.new_database(like=postgres_template))
    postgres.drop(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def ledger_url(request):
    return request.getfixturevalue(f"{request.param}_ledger")


@pytest.fixture
async def world(ledger_url, tmp_path):
    """The runtime and the operations on each database, without Restate or HTTP."""
    async with open_world(ledger_url, tmp_path / "outputs") as opened:
        yield opened


@pytest.fixture
async def lite(sqlite_ledger, tmp_path):
    """A `world` on SQLite alone, for what does not depend on the database."""
    async with open_world(sqlite_ledger, tmp_path / "outputs") as opened:
        yield opened


@pytest.fixture
def server(restate, tmp_path):
    """A `casework dev` of the test's own, not yet started."""
    with Server(tmp_path) as made:
        yield made


@pytest.fixture(scope="session")
def shared_server(restate, tmp_path_factory):
    """A running `casework dev` with the examples and `support/agents`, for tests that do it no harm."""
    with Server(tmp_path_factory.mktemp("shared")) as made:
        made.model = Model()
        made.script_models(made.model)
        made.project.joinpath("casework.toml").write_text(LOOPBACK)
        yield made.add(
            "greeter",
            "licence_audit",
            "_licences",
            "_report",
            "assorted",
            "office",
            "modelled",
            "staged",
            "porter",
        ).start()


@pytest.fixture
def api(shared_server):
    return shared_server


@pytest.fixture
def mission_id(world):
    """Deploy the office agent in the `world`, and give its first mission."""
    world.harness.deploy([office.agent])
    return world.workspace.default_mission_id

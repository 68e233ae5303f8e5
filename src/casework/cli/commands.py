"""The commands and their options. Each imports what it needs only when it runs, so `--help` is quick."""

import io
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from casework.app.data_folder import DataFolder
from casework.core.model.errors import CaseworkError
from casework.core.model.status import Status

app = typer.Typer(
    help="Run AI agents on real business work and stay in control.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
jobs_app = typer.Typer(help="List jobs, or act on one.", invoke_without_command=True)
app.add_typer(jobs_app, name="jobs")

_REFUSED = 2

_PROJECT = "The project: the folder that holds agents/ or workflows/."
Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help=_PROJECT, show_default=False)]
Project = Annotated[Path, typer.Option(metavar="DIR", help=_PROJECT, show_default=False)]
Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The data folder. [default: .casework in the project]")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the API gives it.")]
Wait = Annotated[
    bool, typer.Option("--wait", help="Wait for answers from the console, and ask nothing here.")
]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]
Archive = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a ZIP file.")]
JUnit = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as JUnit XML.")]
Server = Annotated[
    str | None, typer.Option(help="A running server, with an admin's token in CASEWORK_TOKEN.")
]
JobId = Annotated[str, typer.Argument(metavar="JOB", help="The job's id.")]


def _data(project: Path, data: Path | None) -> DataFolder:
    return DataFolder(data or project / ".casework")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"casework {version('casework')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def dev(
    project: Folder = Path(),
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="[default: 8420, or a free one]")] = None,
    host: Host = "127.0.0.1",
    data: Data = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the console.")] = False,
    demo: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            help="Start a job of this agent, unless it has one already, and show its progress.",
        ),
    ] = None,
    keep_open: Annotated[
        bool | None,
        typer.Option(
            help="Whether --demo goes on serving once its job has ended or needs a person. By default it "
            "does in a terminal, and without one if somebody signs in within 45 seconds.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Serve the console and the API, run jobs, and reload agents when they change."""
    from casework.cli.dev import serve

    raise typer.Exit(
        serve(
            project, _data(project, data), host, port, browser=not no_browser, demo=demo, keep_open=keep_open
        )
    )


@app.command()
def serve(
    project: Folder = Path(),
    port: Port = 8420,
    host: Host = "127.0.0.1",
    data: Data = None,
    runners: Annotated[
        int, typer.Option(min=0, max=64, help="Also run this many runners, each in a process of its own.")
    ] = 0,
) -> None:
    """Serve the console and the API, as one of any number, on PostgreSQL and a Restate of your own."""
    from casework.cli import cluster

    cluster.serve(project, _data(project, data), host, port, runners)


@app.command()
def runner(
    project: Folder = Path(),
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="[default: a free one]", show_default=False)
    ] = 0,
    host: Host = "127.0.0.1",
    url: Annotated[
        str | None,
        typer.Option(
            help="Where Restate reaches it, such as at a load balancer. [default: where it listens]"
        ),
    ] = None,
    drain: Annotated[
        float, typer.Option(min=0, max=86_400, metavar="SECONDS", help="For steps to finish after SIGTERM.")
    ] = 25,
    data: Data = None,
    until_input_ends: Annotated[bool, typer.Option("--until-input-ends", hidden=True)] = False,
) -> None:
    """Run jobs, schedules and notifications, as one of any number beside `serve`."""
    from casework.cli import child_runners, cluster

    if until_input_ends:
        child_runners.stop_when_input_ends()
    cluster.run_jobs(project, _data(project, data), host, port, url, drain)


@app.command()
def doctor(
    project: Folder = Path(),
    data: Data = None,
    models: Annotated[
        bool, typer.Option("--models", help="Also make three tiny paid calls to each model in casework.toml.")
    ] = False,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="PROVIDER:MODEL", help="Make those calls to this model instead."),
    ] = None,
) -> None:
    """Check the project, the storage, the engine and the keys. Exits with 1 if anything is wrong."""
    from casework.cli.doctor import examine

    raise typer.Exit(examine(project, _data(project, data), model or ([] if models else None)))


@app.command()
def backup(
    file: Archive,
    with_key: Annotated[bool, typer.Option("--with-key", help="Put the secrets key in it too.")] = False,
    project: Project = Path(),
    data: Data = None,
) -> None:
    """Write the ledger and the outputs to one file, as they are at one moment. Casework can go on running."""
    from casework.cli import upkeep

    upkeep.backup(file, _data(project, data), with_key=with_key)


@app.command()
def restore(file: Archive, project: Project = Path(), data: Data = None) -> None:
    """Fill an empty ledger from a backup, which may be of the other kind of database."""
    from casework.cli import upkeep

    upkeep.restore(file, _data(project, data))


@app.command()
def rotate_key(project: Project = Path(), data: Data = None) -> None:
    """Encrypt every secret anew.

    A key in the data folder is replaced with a new one; stop Casework first. For a key in the environment,
    put the new one in CASEWORK_SECRET_KEY and the old one in CASEWORK_OLD_SECRET_KEY.
    """
    from casework.cli import upkeep

    upkeep.rotate_key(_data(project, data))


@app.command()
def run(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="The agent's slug.")],
    input: Annotated[
        str,
        typer.Option(metavar="JSON|@FILE", help="The launch form's values: JSON, a JSON file or a table."),
    ] = "{}",
    title: Annotated[str | None, typer.Option(help="The job's title.")] = None,
    mission: Annotated[str | None, typer.Option(metavar="ID", help="The job's mission.")] = None,
    budget: Annotated[
        float | None, typer.Option(min=0, metavar="DOLLARS", help="The most that it may spend.")
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="For a table that does not show it.")
    ] = None,
    decimal_mark: Annotated[Literal["point", "comma"] | None, typer.Option(help="The same.")] = None,
    project: Project = Path(),
    data: Data = None,
    as_json: AsJson = False,
    wait: Wait = False,
) -> None:
    """Run one job, on the data folder's server if one is running.

    Exits with 0 if it completed, 1 if it failed, 2 if it was refused, 3 if it waits for a person
    and 4 if it was stopped.
    """
    from casework.cli import jobs

    launch = {
        "agent": agent,
        "title": title,
        "mission_id": mission,
        "budget": None if budget is None else {"limit": str(budget)},
    }
    chosen: dict[str, str | None] = {"date_order": date_order, "decimal_mark": decimal_mark}
    raise typer.Exit(
        jobs.run(project, _data(project, data), launch, input, chosen, as_json=as_json, wait=wait)
    )


@app.command()
def replay(
    agent: Annotated[str | None, typer.Option(help="Take this agent's cases.")] = None,
    job: Annotated[str | None, typer.Option(metavar="ID", help="Take this job's cases.")] = None,
    case_set: Annotated[str | None, typer.Option("--set", metavar="NAME", help="Take a pinned set.")] = None,
    mission: Annotated[str | None, typer.Option(metavar="ID", help="Only cases in this mission.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only cases from this day or time.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Only cases before it.")] = None,
    status: Annotated[
        Literal["completed", "failed"] | None, typer.Option(help="Only cases that ended so.")
    ] = None,
    search: Annotated[str | None, typer.Option(metavar="WORDS", help="In their title or metadata.")] = None,
    corrected: Annotated[bool, typer.Option("--corrected", help="Only cases that people corrected.")] = False,
    limit: Annotated[int | None, typer.Option(help="Only the latest so many.")] = None,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="Call this model instead.")
    ] = None,
    draft: Annotated[Path | None, typer.Option(metavar="FILE", help="Run this text of the workflow.")] = None,
    rerun: Annotated[list[str] | None, typer.Option(metavar="TITLE", help="Run this step for real.")] = None,
    budget: Annotated[str | None, typer.Option(metavar="DOLLARS", help="The most that it may spend.")] = None,
    min_agreement: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="SHARE", help="Fail below this, such as 0.95.")
    ] = None,
    junit: JUnit = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask after showing the estimate.")] = False,
    project: Project = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Run today's code on past cases, with no effect, and compare.

    Exits with 1 if a case failed or the agreement is below --min-agreement, and with 2 if it was refused.
    """
    from casework.cli.replay import replay

    chosen = {
        "agent": agent,
        "job_id": job,
        "set": case_set,
        "mission_id": mission,
        "since": since,
        "until": until,
    }
    narrowed = {"status": status, "search": search, "corrected": corrected, "limit": limit}
    request = {**chosen, **narrowed, "model": model, "rerun": rerun, "budget": budget}
    raise typer.Exit(
        replay(
            project,
            _data(project, data),
            request,
            draft,
            yes=yes,
            as_json=as_json,
            junit=junit,
            min_agreement=min_agreement,
        )
    )


@app.command()
def export(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="[default: standard output]", show_default=False)
    ] = None,
    project: Project = Path(),
    data: Data = None,
    url: Server = None,
) -> None:
    """Write missions, rules, budgets, schedules, groups, policies, chat agents and workflows as YAML."""
    from casework.cli import setup

    setup.export(file, project, _data(project, data), url)


@app.command()
def apply(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="[default: workspace.yaml in the project]", show_default=False),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask after showing it.")] = False,
    project: Project = Path(),
    data: Data = None,
    url: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show how the workspace differs from an exported file, and make it the same, all or nothing."""
    from casework.cli import setup

    chosen = file or project / setup.SETUP_FILE
    raise typer.Exit(
        setup.apply(chosen, project, _data(project, data), url, dry_run=dry_run, yes=yes, as_json=as_json)
    )


@app.command()
def check(
    project: Folder = Path(),
    setup: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="An export, for the console's workflows. [default: workspace.yaml]",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Report what is wrong in a project, or in one workflow file. Exits with 1 if anything is."""
    from casework.cli.project import check

    raise typer.Exit(check(project, setup))


@app.command("test")
def run_tests(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Workflow files or folders. [default: the project's]"),
    ] = None,
    project: Annotated[Path | None, typer.Option(metavar="DIR", help=_PROJECT, show_default=False)] = None,
    junit: JUnit = None,
) -> None:
    """Run the tests in workflow files. Exits with 1 if one fails or a file has a fault."""
    from casework.cli import workflows

    raise typer.Exit(workflows.test(files or [], project, junit))


@app.command()
def assist(
    instruction: Annotated[str, typer.Argument(help="What the workflow is to do, or what is to change.")],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="The workflow. It is not changed.")
    ] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="A session to go on with.")] = None,
    project: Project = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Have the assistant write or change a workflow, and print its proposal as a diff."""
    from casework.cli.assist import assist

    raise typer.Exit(assist(instruction, file, session, project, _data(project, data), as_json=as_json))


@app.command()
def chat(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="The chat agent's name.")],
    thread: Annotated[str | None, typer.Option(metavar="ID", help="A thread to go on with.")] = None,
    project: Project = Path(),
    data: Data = None,
) -> None:
    """Chat with an agent. Each line is a message, and `/upload FILE` adds a file. Ctrl-C stops a turn."""
    from casework.cli.chat import chat

    raise typer.Exit(chat(agent, thread, project, _data(project, data)))


@app.command()
def schema(project: Folder = Path()) -> None:
    """Print the JSON Schema of a workflow file, with the project's tools, for an editor."""
    from casework.cli import workflows

    workflows.schema(project)


@app.command()
def init(project: Folder = Path()) -> None:
    """Make a project with an agent, a workflow and their tests."""
    from casework.cli.project import init

    init(project)


@jobs_app.callback()
def list_jobs(
    context: typer.Context,
    status: Annotated[Status | None, typer.Option(help="Only jobs with this status.")] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's jobs.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many, newest first.")] = 20,
    project: Project = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand is None:
        from casework.cli import jobs

        jobs.listing(
            project, _data(project, data), {"status": status, "agent": agent, "limit": limit}, as_json
        )
    elif data or as_json or project != Path():
        context.fail(
            f"Put the options after the job's id: casework jobs {context.invoked_subcommand} JOB --data DIR"
        )


@jobs_app.command()
def show(job: JobId, project: Project = Path(), data: Data = None, as_json: AsJson = False) -> None:
    """Print a job's summary."""
    from casework.cli import jobs

    jobs.act(project, _data(project, data), job, None, as_json)


@jobs_app.command()
def stop(job: JobId, project: Project = Path(), data: Data = None, as_json: AsJson = False) -> None:
    """Interrupt a job's running steps and cancel what waits."""
    from casework.cli import jobs

    jobs.act(project, _data(project, data), job, "stop", as_json)


@jobs_app.command()
def retry(
    job: JobId, project: Project = Path(), data: Data = None, as_json: AsJson = False, wait: Wait = False
) -> None:
    """Run a job's failed cases again, and follow it as `run` does."""
    from casework.cli import jobs

    raise typer.Exit(jobs.resume(project, _data(project, data), job, retry=True, as_json=as_json, wait=wait))


@jobs_app.command()
def follow(
    job: JobId, project: Project = Path(), data: Data = None, as_json: AsJson = False, wait: Wait = False
) -> None:
    """Go on with an open job as `run` does."""
    from casework.cli import jobs

    raise typer.Exit(jobs.resume(project, _data(project, data), job, retry=False, as_json=as_json, wait=wait))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a title's letters.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    try:
        app(prog_name="casework")
    except CaseworkError as error:
        from casework.cli.terminal import complain

        complain(str(error))
        sys.exit(_REFUSED)

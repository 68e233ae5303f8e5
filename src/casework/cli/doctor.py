"""`casework doctor`. It changes nothing, so it can be run beside a server."""

import asyncio
import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from casework.app import checkup, config
from casework.app.data_folder import DataFolder
from casework.app.project import ProjectLoader
from casework.cli.hosting import check_project
from casework.cli.terminal import out, plain
from casework.core.engine import binary
from casework.core.engine.client import EngineError, RestateClient
from casework.core.ledger.database import open_database
from casework.core.model import limits
from casework.core.model.errors import CaseworkError
from casework.core.model.money import NANOS
from casework.core.model.text import count
from casework.kinds.chat.project_settings import chat_agents_in
from casework.kinds.workflows.project import Project
from casework.llm.provider_config import Provider
from casework.llm.trials import try_out

Finding = tuple[Literal["ok", "note", "wrong"], str]

_LEAST_ROOM = 1_024 * limits.MIB
_OFF_SECONDS = 5


def examine(project: Path, data: DataFolder, call_models: Sequence[str] | None = None) -> int:
    """Print the findings, and return the exit code. No model is called unless `call_models` is a list."""
    doctor, wrong = _Doctor(project, data), 0
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "Project": doctor.project,
        "Ledger": doctor.ledger,
        "Outputs": doctor.outputs,
        "Secrets": doctor.secrets,
        "Engine": doctor.engine,
        "Models": doctor.models,
        "Address": doctor.address,
    }
    if call_models is not None:
        checks["Calls"] = partial(doctor.trials, call_models)
    for name, check in checks.items():
        findings: list[Finding] = []
        try:
            findings.extend(check())
        except CaseworkError as error:
            findings.append(("wrong", str(error)))
        for verdict, text in findings:
            wrong += verdict == "wrong"
            out.print(
                plain(f"{verdict:6}{name}: {text}", {"ok": "", "note": "yellow", "wrong": "red"}[verdict])
            )
    return int(wrong > 0)


class _Doctor:
    def __init__(self, folder: Path, data: DataFolder) -> None:
        self._folder, self._data = folder, data

    @cached_property
    def _loaded(self) -> Project:
        check_project(self._folder)
        with contextlib.redirect_stdout(sys.stderr):
            return ProjectLoader(self._folder).load()

    @cached_property
    def _state(self) -> checkup.State | None:
        """Return the state of the ledger, or None if there is no ledger yet."""
        if not (os.environ.get("CASEWORK_DATABASE_URL") or self._data.ledger.exists()):
            return None
        return checkup.state_of(open_database(config.ledger_url(self._data)))

    def project(self) -> Iterator[Finding]:
        registry, workflows = self._loaded.registry, self._loaded.workflows
        yield from (("wrong", str(it)) for it in registry.problems)
        yield "ok", f"{count(len(registry.agents), 'agent')} and {count(len(workflows), 'workflow')} load."

    def ledger(self) -> Iterator[Finding]:
        if (state := self._state) is None:
            yield "note", "There is none yet. The first start makes it."
            return
        yield (
            "ok",
            f"{state.place} has format {state.format}." + " The next start upgrades it." * state.is_old,
        )
        for setting in state.unsafe:
            yield "wrong", f"PostgreSQL has {setting} off, so a power cut can lose steps. Turn it on."
        if abs(state.clock_ahead) > _OFF_SECONDS:
            yield "wrong", f"The database's clock is {state.clock_ahead:+.0f} s off this machine's. Use NTP."
        here = {
            *self._loaded.registry.agents,
            *chat_agents_in(self._loaded.registry.settings),
            *state.defined,
        }
        for agent in sorted(state.agents_with_work - here):
            yield (
                "wrong",
                f"Jobs of {agent!r} wait, and this project has no such agent. Bring it back, or stop them.",
            )

    def outputs(self) -> Iterator[Finding]:
        store, state = config.outputs_of(self._data), self._state
        if state is not None and (gone := [it for it in state.blobs if not store.has(it)]):
            lack = f"{store} lacks {len(gone)} of the {len(state.blobs)} latest files"
            yield "wrong", f"{lack}. Check CASEWORK_OUTPUTS, or restore them."
        else:
            yield "ok", f"They are at {store}."
        folder = next(it for it in (self._data.path, *self._data.path.parents) if it.exists())
        if not os.access(folder, os.W_OK):
            yield "wrong", f"{folder} cannot be written. Name another with --data."
        if (free := shutil.disk_usage(folder).free) < _LEAST_ROOM:
            yield "wrong", f"The disk of {folder} has {limits.in_units(free)} left. Free some space."

    def secrets(self) -> Iterator[Finding]:
        sealed, has_key = (
            self._state.sealed if self._state else [],
            os.environ.get("CASEWORK_SECRET_KEY") or self._data.key_file.exists(),
        )
        vault = config.vault_of(self._data) if has_key else None
        if lost := sum(vault is None or vault.open(it) is None for it in sealed):
            yield "wrong", f"{lost} of {len(sealed)} cannot be opened. Set the key that they were saved with."
        else:
            yield "ok", f"The key opens all {len(sealed)}."

    def engine(self) -> Iterator[Finding]:
        if not (os.environ.get("RESTATE_INGRESS_URL") or os.environ.get("RESTATE_ADMIN_URL")):
            program = binary.find_server()
            yield (
                ("ok", f"Restate is {program}.")
                if program
                else ("note", "Restate is fetched at the first start.")
            )
            return
        ingress, admin = config.restate_urls()
        yield from asyncio.run(_answers(ingress, admin))
        runners = len(self._state.runners) if self._state else 0
        yield (
            ("ok", "One runner is up." if runners == 1 else f"{runners} runners are up.")
            if runners
            else ("wrong", "No runner is up. Start `casework runner`.")
        )

    def models(self) -> Iterator[Finding]:
        settings = self._loaded.registry.settings
        used = {it.partition(":")[0] for it in self._models_in_use()}
        for name, declared in settings.providers.items():
            provider = Provider.from_environment(name, declared)
            is_expected = provider.key is None and name in used and declared.type != "bedrock"
            if declared.api_key_env and (provider.lacks_key or is_expected):
                yield (
                    "wrong" if name in used and provider.lacks_key else "note",
                    f"{name} has no key in {declared.api_key_env}.",
                )
            else:
                yield "ok", f"{name} is set up. `casework doctor --models` calls it."

    def _models_in_use(self) -> list[str]:
        settings = self._loaded.registry.settings
        named = [settings.default_model, *(chat.model for chat in chat_agents_in(settings).values())]
        named += [it for first, others in settings.fallbacks.items() for it in (first, *others)]
        return list(dict.fromkeys(filter(None, named)))

    def trials(self, named: Sequence[str]) -> Iterator[Finding]:
        """Call each of these models, or else each that `casework.toml` names."""
        if not (models := named or self._models_in_use()):
            yield "wrong", "casework.toml names no model. Name one with --model PROVIDER:MODEL."
        for model in models:
            trials = asyncio.run(try_out(self._loaded.registry.settings.of_models, model))
            for trial in trials:
                if trial.fault is None:
                    yield "ok", f"{model} {trial.ability}."
                else:
                    yield (
                        "wrong" if trial is trials[0] else "note",
                        f"{model} fails the {trial.name} call. {trial.fault}",
                    )
            costs = [spent.cost for trial in trials for spent in trial.spent]
            if None in costs:
                yield "note", f"{model} has no known price, so it cannot run under a money budget."
            elif costs:
                yield "ok", f"The calls to {model} cost ${sum(filter(None, costs)) / NANOS:.6f}."

    def address(self) -> Iterator[Finding]:
        if (url := config.public_url()).startswith("https:"):
            yield "ok", f"People reach the console at {url}."
        else:
            yield "note", "For a team, put a TLS proxy in front, and set CASEWORK_URL to its https address."


async def _answers(ingress: list[str], admin: list[str]) -> list[Finding]:
    async def ask(url: str) -> Finding:
        client = RestateClient.at([url], [url])
        try:
            await (client.check() if url in ingress else client.deployments())
        except EngineError as error:
            return "wrong", f"Restate does not answer at {url}: {error}. Check that it runs."
        finally:
            await client.close()
        return "ok", f"Restate answers at {url}."

    return await asyncio.gather(*map(ask, [*ingress, *admin]))

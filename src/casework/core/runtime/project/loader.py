"""Find the agents in a project's `agents/*.py`, and the providers in its `casework.toml`."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from casework.core.model import limits
from casework.core.model.errors import AgentError, CaseworkError
from casework.core.model.text import clean
from casework.core.runtime.project import project_file
from casework.core.runtime.project.definition import AgentDefinition, DefinedAgent, definition_of
from casework.core.runtime.project.registry import AgentRegistry, LoadProblem
from casework.core.runtime.project.versions import source_digest
from casework.llm.providers import Providers

# A package of our own, so that `agents/email.py` hides nothing. The ledger keeps class names under it.
_PACKAGE = "casework_agents"
_PLUGINS = "casework_plugins"


class Loader:
    """Loads a project, afresh each time. A broken file is reported and the others go on."""

    def __init__(self, project: Path, settings_model: type[project_file.ProjectSettings]) -> None:
        self.project = project.resolve()
        self._folder = self.project / "agents"
        self._before = set(sys.modules)
        self._providers: Providers | None = None
        self._settings_model, self._settings = settings_model, settings_model()

    def load(self) -> AgentRegistry:
        self._start_afresh()
        registry = AgentRegistry(folder=self.project)
        for path in sorted(self._folder.glob("[!_.]*.py")):
            try:
                self._enrol(registry, _import(_PACKAGE, path.stem))
            except (Exception, SystemExit) as error:
                registry.problems.append(self.problem(path, error))
        registry.modules = self._own_modules()
        for agent in registry.agents.values():
            agent.source_digest = source_digest(inspect.getmodule(agent.first_function), registry.modules)
        self._add_providers(registry)
        return registry

    def import_plugin(self, name: str) -> ModuleType:
        """Import the package `plugins/NAME`, as it has been since the last `load`."""
        return _import(_PLUGINS, name)

    def _add_providers(self, registry: AgentRegistry) -> None:
        """Give the registry its providers.

        They stay the same objects while their settings do, since they count the calls in flight.
        """
        try:
            self._settings = project_file.read(self.project, self._settings_model)
        except CaseworkError as error:
            then = "Its earlier settings hold" if self._providers else "Model calls fail"
            registry.problems.append(
                LoadProblem(project_file.NAME, str(error), f"{then} until it is mended.")
            )
            registry.providers = self._providers or Providers.unavailable(f"{registry.problems[-1]}")
        else:
            if self._providers is None or self._providers.settings != self._settings.of_models:
                self._providers = Providers(self._settings.of_models)
            registry.providers = self._providers
        registry.settings = self._settings

    def _start_afresh(self) -> None:
        packages = {_PACKAGE: self._folder, _PLUGINS: self.project / "plugins"}
        for name in [*self._own_modules(), *(it for it in sys.modules if it.partition(".")[0] in packages)]:
            sys.modules.pop(name, None)
        for name, folder in packages.items():
            package = sys.modules[name] = ModuleType(name)
            package.__path__ = [str(folder)]
        sys.path += [str(path) for path in (self.project, self._folder) if str(path) not in sys.path]
        importlib.invalidate_caches()

    def _own_modules(self) -> dict[str, ModuleType]:
        return {
            name: module
            for name, module in sys.modules.copy().items()
            if name not in self._before
            and name.partition(".")[0] != "casework"
            and self._is_own(getattr(module, "__dict__", {}).get("__file__"))
        }

    def _is_own(self, file: str | None) -> bool:
        return file is not None and file.startswith(f"{self.project}/") and "/site-packages/" not in file

    def _enrol(self, registry: AgentRegistry, module: ModuleType) -> None:
        for agent in [
            definition_of(value) for value in vars(module).values() if isinstance(value, DefinedAgent)
        ]:
            agent.check()
            check_resources(agent, registry.agents.values())
            # A file that imports another's agent does not define it a second time.
            first = registry.agents.setdefault(agent.slug, agent)
            if _origin(first) != _origin(agent):
                raise AgentError(
                    f"The agent {agent.slug!r} is also defined in {_origin(first)[0]}. Rename one."
                )

    def problem(self, path: Path, error: BaseException) -> LoadProblem:
        frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        message = str(error)
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno))
            message = error.msg
        file, line = next((frame for frame in reversed(frames) if self._is_own(frame[0])), (str(path), None))
        place = str(Path(file).relative_to(self.project)) + (f":{line}" if line else "")
        if Path(file) != path:
            place += f" (imported by {path.name})"
        return LoadProblem(place, clean(f"{type(error).__name__}: {message}", limits.ERROR_CHARS))


def check_resources(agent: AgentDefinition, others: Iterable[AgentDefinition]) -> None:
    """Check that the agents which declare the same resource agree on what a row is, since they share its
    rows.
    """
    for other in others:
        for name in agent.resources.keys() & other.resources.keys():
            if agent.resources[name].record() != other.resources[name].record():
                raise AgentError(
                    f"The agent {other.slug!r} declares the resource {name!r} differently. "
                    "Give both the same model, key and title, or rename one."
                )


def _import(package: str, name: str) -> ModuleType:
    if "." in name:
        raise AgentError("Python cannot import a file with a second dot in its name. Rename it.")
    # Cached bytecode would miss an edit that keeps a file's size within the same second.
    writing, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(f"{package}.{name}")
    finally:
        sys.dont_write_bytecode = writing


def _origin(agent: AgentDefinition) -> tuple[str, int]:
    code = inspect.unwrap(agent.first_function).__code__
    return code.co_filename, code.co_firstlineno

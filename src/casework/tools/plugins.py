"""Plugins in Python: a package with typed functions, a `plugin.toml` and a `README.md`."""

import inspect
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from casework.core.model import limits
from casework.core.model.durations import Seconds
from casework.core.model.errors import AgentError, CaseworkError
from casework.core.model.fields import Schema
from casework.core.model.text import suggest
from casework.core.runtime.execution.function_steps import StepOptions, call_function
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.core.runtime.project.loader import Loader
from casework.core.runtime.project.project_file import PLUGIN_NAME, read_text, read_toml
from casework.core.runtime.values.codec import result_codec
from casework.tools.catalog import TAKEN, Plugin
from casework.tools.tool import FunctionTool, Options, Values

GROUP = "casework.plugins"
MANIFEST, README = "plugin.toml", "README.md"


class _Listed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    effect: str | None = None
    retries: Annotated[int, Field(ge=0, le=limits.RETRIES)] | None = None
    timeout: Seconds | None = None
    once: bool | None = None
    estimate: Annotated[Decimal, Field(ge=0, le=limits.STEP_DOLLARS)] | None = None
    pure: bool = False


class _Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = ""
    description: str = ""
    version: str | None = None
    tools: dict[str, _Listed]


class PythonTool(FunctionTool):
    def __init__(self, name: str, function: Callable[..., Any], listed: _Listed) -> None:
        self.name, self.outside, self.takes_secrets = name, not listed.pure, not listed.pure
        self.defaults = Options(**listed.model_dump(exclude={"pure"}))
        self._callee = CallableTool(
            function, name, inspect.getdoc(function) or "", StepOptions.of(None, 0, None, False, None)
        )
        self._spec, self._codec = self._callee.spec, result_codec(f"The result of {name}", function)

    @property
    def description(self) -> str:
        return self._spec.description

    @property
    def arguments(self) -> Schema:
        return self._spec.schema

    def result(self, given: Values) -> Schema:
        schema, definitions = self._codec.schema("serialization")
        if "$ref" in schema:
            schema = {"additionalProperties": False} | definitions[schema["$ref"].rpartition("/")[2]]
        return schema | ({"$defs": definitions} if definitions else {})

    def accept(self, values: Values) -> Callable[[], Any]:
        return self._callee.with_values(values)

    async def call(self, run: Pass, accepted: Callable[[], Any]) -> Any:
        return await self.simulate(accepted)

    async def simulate(self, accepted: Callable[[], Any]) -> Any:
        return from_json(self._codec.store(f"The result of {self.name}", await call_function(accepted))[0])


def installed_and_own(loader: Loader) -> Iterator[Plugin]:
    """Yield the installed plugins and the project's own. A broken one has a `problem` and no tools."""
    for point in sorted(entry_points(group=GROUP), key=lambda it: it.name):
        version = point.dist.version if point.dist else None
        yield _load(loader, Plugin(point.name, f"The package {point.module}", version=version), point.load)
    for folder in sorted(loader.project.glob("plugins/[!_.]*/")):
        yield _load(
            loader, Plugin(folder.name, f"plugins/{folder.name}"), partial(loader.import_plugin, folder.name)
        )


def _load(loader: Loader, plugin: Plugin, load: Callable[[], ModuleType]) -> Plugin:
    try:
        if not re.fullmatch(PLUGIN_NAME, plugin.name) or plugin.name in TAKEN:
            raise AgentError(
                "Rename it: a plugin's name has up to 32 small letters, digits, `_` or `-`, and is none of "
                f"{', '.join(sorted(TAKEN))}."
            )
        _fill(plugin, load())
    except CaseworkError as error:
        plugin.problem = str(error)
    except (Exception, SystemExit) as error:
        plugin.problem = str(loader.problem(loader.project / "plugins" / plugin.name / "__init__.py", error))
    return plugin


def _fill(plugin: Plugin, module: ModuleType) -> None:
    if not isinstance(module, ModuleType) or module.__file__ is None:
        raise AgentError("It is no Python package. Put its functions in __init__.py.")
    folder = Path(module.__file__).parent
    manifest = _read(folder / MANIFEST, lambda path: read_toml(path, _Manifest))
    functions = {name: it for name, it in vars(module).items() if callable(it)}
    for name in manifest.tools.keys() - functions.keys():
        raise AgentError(
            f"{MANIFEST} lists {name!r}, and there is no such function. {suggest(name, functions)}"
        )
    plugin.readme = _read(folder / README, read_text)
    plugin.title, plugin.description = manifest.title, manifest.description
    plugin.version = manifest.version or plugin.version
    plugin.tools = [
        PythonTool(f"{plugin.name}.{name}", functions[name], it) for name, it in manifest.tools.items()
    ]


def _read(path: Path, read: Callable[[Path], Any]) -> Any:
    try:
        return read(path)
    except CaseworkError as error:
        raise AgentError(f"{path.name}: {error}") from None

"""The version of an agent, by which people's answers and an agent's autonomy are told apart.

It has two parts. The first stands for the code: a workflow's number, or a digest of a Python agent's source.
The second is a digest of the model and the instructions of the calls that a case has made so far. Those are
taken from the record, since settings and `casework.toml` can change them while the code stays the same.
"""

import ast
import contextlib
import importlib.util
import inspect
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType

from casework.core.ledger.rows import StepRow
from casework.core.model.undo import RETIRED
from casework.core.runtime.values.digests import digest


def source_digest(module: ModuleType | None, own_modules: Mapping[str, ModuleType]) -> str:
    """Return a digest of a module, and of those among `own_modules` that it imports in any way.

    Comments and layout do not count.
    """
    sources: dict[str, str] = {}
    waiting = [module] if module else []
    while waiting:
        if (module := waiting.pop()).__name__ not in sources:
            tree = _tree_of(module)
            sources[module.__name__] = ast.unparse(tree)
            waiting += [own_modules[it] for it in _imports(tree, module) if it in own_modules]
    return digest(*sorted(sources.values()))[:8]


def version_in(code_version: str, steps: Iterable[StepRow]) -> str:
    calls = {it.settings_digest for it in steps if it.settings_digest and not it.key.startswith(RETIRED)}
    return f"{code_version}-{digest(*sorted(calls))[:8]}" if calls else code_version


def code_version_of(version: str) -> str:
    return version.partition("-")[0]


def _tree_of(module: ModuleType) -> ast.Module:
    try:
        return ast.parse(Path(inspect.getfile(module)).read_bytes())
    except (OSError, TypeError, SyntaxError, ValueError):  # It has no source, or is being edited.
        return ast.parse("")


def _imports(tree: ast.Module, module: ModuleType) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (it.name for it in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
                yield from [base, *(f"{base}.{it.name}" for it in node.names)]

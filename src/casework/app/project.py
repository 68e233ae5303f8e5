"""Load a whole project: its Python agents, its catalog of tools and its workflow files."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from casework.core.runtime.project import project_file
from casework.core.runtime.project.loader import Loader
from casework.core.runtime.project.registry import LoadProblem
from casework.kinds.chat.project_settings import SettingsWithChat
from casework.kinds.workflows import files
from casework.kinds.workflows.project import Project
from casework.tools.catalog import TAKEN, Catalog, Plugin
from casework.tools.mcp_servers import Server
from casework.tools.plugins import installed_and_own
from casework.tools.skills import shipped_and_own


class ProjectLoader:
    """Loads a project's folder. Its methods block, so call them off the event loop."""

    def __init__(self, folder: Path) -> None:
        self._loader = Loader(folder, SettingsWithChat)
        self.folder = self._loader.project
        self._served: dict[str, tuple[Server, Plugin]] = {}

    def is_made_of(self, path: str) -> bool:
        folders = (f"{self.folder / name}" for name in (files.FOLDER, "plugins", "skills"))
        return path.endswith((".py", project_file.NAME)) or (
            path.startswith(tuple(folders))
            and Path(path).suffix.lower() in ("", ".toml", ".md", *files.ENDINGS)
        )

    def has_news(self) -> bool:
        """Return whether an MCP server that did not answer does now."""
        silent = [name for name, (_, plugin) in self._served.items() if plugin.problem]
        self._ask_servers({name: server.settings for name, (server, _) in self._served.items()})
        return any(not self._served[name][1].problem for name in silent)

    def load(self) -> Project:
        return replace(self.load_python(), workflows=files.read_folder(self.folder))

    def load_python(self) -> Project:
        registry = self._loader.load()
        plugins: dict[str, Plugin] = {}
        for plugin in (*installed_and_own(self._loader), *self._ask_servers(registry.settings.mcp)):
            if plugin.name in (*plugins, *TAKEN, "casework"):
                plugin.problem = f"The name {plugin.name!r} is taken. Rename it."
            else:
                plugins[plugin.name] = plugin
            if plugin.problem:
                registry.problems.append(
                    LoadProblem(plugin.origin, plugin.problem, "Steps that use it fail until it is mended.")
                )
        skills, faults = shipped_and_own(self.folder)
        registry.problems += [
            LoadProblem(*fault, "No agent has that skill until it is mended.") for fault in faults
        ]
        return Project(registry, Catalog(plugins.values(), skills))

    def _ask_servers(self, declared: Mapping[str, project_file.McpSettings]) -> list[Plugin]:
        """Return a plugin for each MCP server, asking only those that are new, have changed or did not answer
        before.
        """
        served = self._served.items()
        kept = {name: it for name, it in served if it[0].settings == declared.get(name) and not it[1].problem}
        servers = [
            Server(name, settings, self.folder) for name, settings in declared.items() if name not in kept
        ]

        async def ask() -> list[Plugin]:
            return await asyncio.gather(*(server.plugin() for server in servers))

        asked = zip(servers, asyncio.run(ask()) if servers else [], strict=True)
        self._served = kept | {server.name: (server, plugin) for server, plugin in asked}
        return [plugin for _, plugin in self._served.values()]

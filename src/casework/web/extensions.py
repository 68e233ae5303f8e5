"""The extension point for pages. It imports no web framework, so that listing one costs nothing."""

from collections.abc import Mapping
from typing import Any

from casework.core.workspace.actor import Actor


class PageExtension:
    """Lets a feature add to the pages of the shell, or to those of a feature that cannot import it."""

    settings_section: str | None = None
    """The settings page includes this template."""

    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values to add to the context with which a template is about to be rendered."""
        return {}

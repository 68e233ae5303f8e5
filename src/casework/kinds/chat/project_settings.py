"""The `[chat.NAME]` tables of `casework.toml`."""

from casework.core.runtime.project.project_file import ProjectSettings
from casework.kinds.chat.models import ChatName, ChatSettings


class SettingsWithChat(ProjectSettings):
    chat: dict[ChatName, ChatSettings] = {}


def chat_agents_in(settings: ProjectSettings) -> dict[str, ChatSettings]:
    """Return the chat agents that a project's file defines, by name."""
    return settings.chat if isinstance(settings, SettingsWithChat) else {}

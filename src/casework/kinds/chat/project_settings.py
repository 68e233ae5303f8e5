"""The `[chat.NAME]` tables of `casework.toml`."""

from casework.model.chat import ChatName, ChatSettings
from casework.runtime.project_file import ProjectSettings


class SettingsWithChat(ProjectSettings):
    chat: dict[ChatName, ChatSettings] = {}


def chat_agents_in(settings: ProjectSettings) -> dict[str, ChatSettings]:
    """Return the chat agents that a project's file defines, by name."""
    return settings.chat if isinstance(settings, SettingsWithChat) else {}

"""Makes a workspace, with the objects that its features keep for as long as the process runs."""

from collections.abc import Callable

from casework.core.extensions import Extensions
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.runner import Runner
from casework.core.workspace.workspace import Workspace
from casework.features.mail.trigger import Readers
from casework.features.monitoring.metrics import Metrics
from casework.features.people.throttle import Throttle
from casework.kinds.chat.registry import ChatAgents
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.remote_agent import RemoteContext


def create_workspace(
    runner: Runner,
    mission_id: str,
    url: str = "",
    owner_token: str = "",
    on_deploy: Callable[[], None] = lambda: None,
) -> Workspace:
    """Make the workspace of a process.

    `on_deploy` is called whenever the workspace and the runner have been given a new set of agents.
    """
    ledger = runner.ledger

    def deploy(registry: AgentRegistry) -> None:
        workspace.registry = runner.registry = registry
        on_deploy()

    # Each kind adds its agents to those that it is given: workflows first, then chat, then controllers.
    controllers = Controllers(RemoteContext(ledger, runner.vault, mission_id, url), runner.gate, deploy)
    chat_agents = ChatAgents(ledger, controllers.take)
    services = Extensions(
        chat_agents.workflow_store, chat_agents, controllers, Throttle(), Metrics(ledger), Readers()
    )
    workspace = Workspace(
        ledger, runner.registry, runner.vault, mission_id, lambda: False, url, owner_token, services=services
    )
    return workspace

"""One agent of a controller, and the two calls that we make to it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import missions, settings
from casework.core.model import ids, limits
from casework.core.model.masking import Mask
from casework.core.model.vault import Vault
from casework.core.runtime.values.settings import Settings, SettingsForm
from casework.kinds.controllers import parameters
from casework.kinds.controllers.connection import ControllerConnection, Refused, StaleRevision
from casework.kinds.controllers.contract import Card, Loaded, Reply
from casework.kinds.controllers.contract_fields import ContractModel, Prose
from casework.kinds.controllers.keys import Signer, audience_of
from casework.kinds.controllers.tables import ControllerRow

OUR_REQUEST = "casework-"
"""The id of each of our requests begins with this. The controller repeats the id in its events."""
NOBODY = "casework"
"""This is the actor of a call that no person makes."""


class CallContext(NamedTuple):
    """Whom and what a call is about. The ids of the job, the case and the step are the controller's."""

    mission_id: str
    actor: str = NOBODY
    job_id: str | None = None
    case_id: str | None = None
    step_id: str | None = None


class _Fault(ContractModel):
    code: int = 0
    message: Prose = ""


class _Envelope(ContractModel):
    result: dict[str, Any] | None = None
    error: _Fault | None = None


@dataclass(frozen=True)
class RemoteContext:
    ledger: Ledger
    vault: Vault
    workspace_id: str
    """This is the id of the workspace's first mission."""
    url: str
    controllers: dict[str, ControllerRow] = field(default_factory=dict)
    """This has the latest that is known of each controller, also of one that was removed."""

    @cached_property
    def signer(self) -> Signer:
        return Signer(self.vault)

    def link_to(self, controller: ControllerRow, hidden: tuple[str, ...] = ()) -> ControllerConnection:
        key = self.vault.open(controller.api_key or "")
        return ControllerConnection(controller.name, controller.url or "", key, Mask([key or "", *hidden]))


@dataclass(frozen=True)
class RemoteAgent:
    context: RemoteContext
    controller_id: str
    slug: str
    """This is the agent's slug in Casework, which differs from the one on its card if that was taken."""
    card: Card

    @property
    def controller(self) -> ControllerRow:
        """Return the controller as it is now. It may have a new address or key since a step began to try."""
        return self.context.controllers[self.controller_id]

    @property
    def id(self) -> str:
        return f"{self.controller_id}-{self.slug}"

    @property
    def ledger(self) -> Ledger:
        return self.context.ledger

    @property
    def link(self) -> ControllerConnection:
        return self.context.link_to(self.controller)

    @cached_property
    def settings_form(self) -> SettingsForm | None:
        return SettingsForm(self.slug, model) if (model := parameters.model_for(self.card)) else None

    async def settings(self) -> Settings:
        rows = await self.ledger.read(settings.in_force, self.slug, "") if self.settings_form else []
        return Settings(self.settings_form, rows, self.context.vault)

    def has(self, surface: str) -> bool:
        return surface in self.card.capabilities.surfaces

    async def load(
        self, call_context: CallContext, surface: str, input: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """Load a surface, and return its document."""
        result = await self._call(
            call_context,
            "supervaizer/surface.load",
            surface,
            {"surface": surface, "input": input or {}},
            None,
        )
        return self.link.read(Loaded, result).document

    async def invoke(
        self,
        call_context: CallContext,
        surface: str,
        action: str,
        input: Mapping[str, Any],
        *,
        key: str | None = None,
    ) -> Reply:
        """Invoke an action once, whatever comes of it.

        An action that changes something has an idempotency `key`, and gets more time.
        """
        params = {"surface": surface, "action": action, "input": input, "idempotency_key": key}
        result = await self._call(
            call_context, "supervaizer/action.invoke", action, params, (key and limits.ACTION_SECONDS) or None
        )
        reply = await asyncio.to_thread(self.link.read, Reply, result)
        if reply.status == "error":
            why = reply.words or ", ".join(it.type for it in reply.effects) or "It gave no reason."
            is_stale = any(it.type == "configurator.conflict" for it in reply.effects)
            raise (StaleRevision if is_stale else Refused)(f"{self.link.subject} refused {action}: {why}")
        return reply

    async def _call(
        self,
        call_context: CallContext,
        method: str,
        scope: str,
        params: Mapping[str, Any],
        seconds: int | None,
    ) -> dict[str, Any]:
        context, request_id = self.context, OUR_REQUEST + ids.new_id()
        mission, given = await asyncio.gather(
            self.ledger.read(missions.one, call_context.mission_id), self.settings()
        )
        params = {
            "request_id": request_id,
            "actor": {"user_id": call_context.actor},
            "workspace": {"id": context.workspace_id},
            "mission_id": mission.id,
            "mission": {"id": mission.id, "name": mission.name, "metadata": mission.metadata},
            "agent_slug": self.card.slug,
            "job_id": call_context.job_id,
            "case_id": call_context.case_id,
            "step_id": call_context.step_id,
            **params,
        }
        claims = {
            "aud": audience_of(self.controller_id),
            "server_id": self.controller_id,
            "grant_id": self.id,
            "workspace_id": context.workspace_id,
            "agent_id": self.id,
            "agent_slug": self.card.slug,
            "agent_workspace_ref": given.values.get(parameters.BINDING),
            "scopes": [method, scope],
        }
        body = {
            "jsonrpc": "2.0",
            "id": request_id,
            "method": method,
            "params": {k: v for k, v in params.items() if v is not None},
        }
        link = context.link_to(
            self.controller, tuple(str(given.values[it]) for it in given.hidden & given.values.keys())
        )
        headers = {"x-supervaize-workspace-authorization": context.signer.token(claims)}
        answer = link.read(
            _Envelope,
            await link.json(path_of(link.url, self.card.a2a.controller_url), body, headers, seconds),
        )
        if answer.error is not None:
            raise Refused(f"{link.subject} refused {scope}: {answer.error.message.rstrip('.')}. See its log.")
        if answer.result is None:
            raise link.nonsense("it has no result")
        return answer.result


def path_of(base: str, address: str) -> str:
    """Return the path of an address on a card.

    Only the path is used, so that no card can send our key elsewhere.
    """
    try:
        path = urlsplit(address).path
    except ValueError:
        path = ""
    return "/" + path.removeprefix(f"{urlsplit(base).path}/").lstrip("/")

"""Take the calls of webhooks, and declare those of Python agents."""

import json
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, SecretStr

from casework.core.ledger.hooks import JobHook
from casework.core.ledger.queries import jobs
from casework.core.ledger.rows import NewCase
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text, limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import CaseworkError, Invalid, NotFound, NotReady, StorageError, Unidentified
from casework.core.model.status import Status
from casework.core.model.text import clean, clean_title, label
from casework.core.runtime.execution.items import name_in
from casework.core.runtime.project.definition import AgentFunction
from casework.core.runtime.project.triggers import Signature, Webhook
from casework.core.runtime.values.settings import SettingsForm
from casework.core.workspace.launch import Started
from casework.core.workspace.workspace import Workspace
from casework.features.triggers import store
from casework.features.triggers.bodies import Body, body_of, with_types_of
from casework.features.triggers.signatures import Call, TooOld, verified_id
from casework.features.triggers.trigger import Declaration, Trigger, declarations

_SAME_REFUSAL = 5 * SECOND
"""A refusal is not noted again for this long, so that strangers cannot keep the ledger busy."""
_NOT_SIGNED = (
    "This is not a signed call of a webhook. Check its name, that its secret is set, and the headers of the "
    "signature, such as webhook-id, webhook-timestamp and webhook-signature. The Triggers page says more."
)


@dataclass(kw_only=True)
class Endpoint(Declaration):
    """A webhook. `take` is given the sender's id for a call, and its body."""

    kind: str = "webhook"
    signature: Signature
    secret: str | None
    takes_secret: bool = False
    """If this is set, an admin sets the secret on the Triggers page."""
    take: Callable[["Endpoint", str, Body], Awaitable[Started]]


class _Secret(BaseModel):
    secret: SecretStr | None = None


def secret_form(name: str) -> SettingsForm:
    """Return the form under which a webhook's secret is kept with the settings."""
    return SettingsForm(f"webhook {name}", _Secret)


async def receive(workspace: Workspace, name: str, call: Call) -> Started:
    """Check a call of a webhook, and start its work. A refusal is noted for the Triggers page."""
    endpoint = next((it for it in await declarations(workspace, name) if isinstance(it, Endpoint)), None)
    if endpoint is None:
        raise Unidentified(_NOT_SIGNED)
    state = await workspace.ledger.read(store.state_of, endpoint.id)
    try:
        if not endpoint.secret:
            raise Unidentified("The webhook has no secret yet.")
        reference = verified_id(call, endpoint.signature, endpoint.secret, workspace.ledger.clock.now())
        if len(reference) > limits.TITLE_CHARS or not (reference.isascii() and reference.isprintable()):
            raise Invalid(f"The call's id must be at most {limits.TITLE_CHARS} characters of ASCII.")
        if state.paused:
            raise NotReady("This webhook is paused. Send the call again later.")
        return await endpoint.take(endpoint, reference, await body_of(call, workspace.ledger.blobs))
    except StorageError:
        raise
    except CaseworkError as error:
        reason, now = clean(str(error), limits.TITLE_CHARS), workspace.ledger.clock.now()
        if not any(it == reason and now - at < _SAME_REFUSAL for at, it in json.loads(state.refusals)):
            await workspace.ledger.write(store.note_refusal, endpoint.id, reason)
        if isinstance(error, Unidentified) and not isinstance(error, TooOld):
            # The answer is the same whatever its cause, so that nobody learns which webhooks there are.
            raise Unidentified(_NOT_SIGNED) from None
        raise


class AgentWebhooks(Trigger, JobHook):
    """The webhooks that Python agents declare with `@agent.case(on=Webhook(...))`."""

    async def declared(self, workspace: Workspace, name: str | None = None) -> list[Declaration]:
        found: list[Declaration] = []
        for agent in workspace.registry.agents.values():
            for hook, entry in agent.triggers:
                if isinstance(hook, Webhook) and name in (None, hook.name):
                    secret, lack = await _secret_of(workspace, hook)
                    endpoint = Endpoint(
                        name=hook.name,
                        description=f"Each call is a case of {entry.name}.",
                        agent=agent,
                        mission_name=hook.mission,
                        problem=None if secret else lack,
                        signature=hook.signature,
                        secret=secret,
                        takes_secret=hook.secret_env is None,
                        take=partial(_add_case, workspace, entry),
                    )
                    found.append(endpoint)
        return found

    def delete_expired(self, uow: UnitOfWork) -> None:
        store.delete_old_calls(uow)


async def _secret_of(workspace: Workspace, hook: Webhook) -> tuple[str | None, str]:
    """Return the secret, and what to say if there is none."""
    if hook.secret_env:
        lack = f"It needs its secret in the variable {hook.secret_env}. Set it, and start Casework again."
        return os.environ.get(hook.secret_env, "").strip(), lack
    return (await workspace.settings(secret_form(hook.name))).values.get(
        "secret"
    ), "It has no secret yet. An admin sets one."


async def _add_case(
    workspace: Workspace, entry: AgentFunction, endpoint: Endpoint, reference: str, body: Body
) -> Started:
    values = body.values
    if body.is_form:
        schema, definitions = entry.item.schema()
        values = with_types_of(schema | {"$defs": definitions}, values)
    text = json_text.dump(values)
    limits.check_size("The body", len(text.encode()), limits.VALUE_BYTES, "Send less, or a file in a form.")
    item = entry.item.accept("The body", text)
    title = clean_title(name_in(item) or f"{label(entry.name)} {reference}")
    new = NewCase(
        entry.lane,
        title,
        entry.name,
        "{}",
        (stored := entry.item.store("The body", item)).json,
        exact_input=stored.exact,
    )
    case_id = await workspace.ledger.write(
        store.add_case, endpoint.id, reference, endpoint.destination, new, body.files
    )
    try:
        status = (await workspace.ledger.read(jobs.with_ownership, ids.job_of(case_id)))[1].status
    except NotFound:  # This is a repeat of a call whose job has since been deleted.
        status = Status.COMPLETED
    return Started(id=ids.job_of(case_id), status=status, case_id=case_id)

"""The page on which an operator tries a policy on past cases, and then saves it."""

from typing import Any

from fastapi import Request, Response

from casework.core.model.errors import FieldError, Invalid
from casework.core.model.records import Line
from casework.core.model.roles import Role
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.features.autonomy import service
from casework.features.autonomy.models import AutonomyPolicy
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import link, page, redirect_to

router = page_router()

_SHARES = ("max_error", "sample")
_SCHEMA = schema_of(
    _SHARES,
    max_error={
        "type": "number",
        "title": "Acceptable errors, in percent",
        "description": "This share of the suggestions may be wrong.",
    },
    sample={
        "type": "number",
        "title": "Sample, in percent",
        "description": "People go on checking this share, chosen at random.",
    },
    when={
        "type": "string",
        "title": "Only when",
        "description": "A condition on the suggested values, such as total < 500.",
    },
)


@router.api_route("/missions/{mission_id}/autonomy", methods=GET_AND_POST)
async def policy_page(
    actor: CurrentActor, request: Request, mission_id: str, agent: Line, question: Line
) -> Response:
    """Show the form. It is saved only if it is sent with the values whose preview it has shown."""
    mission, back = await actor.mission(mission_id, Role.OPERATOR), f"/missions/{mission_id}/quality"
    old = await _saved(actor, mission_id, agent, question)
    about: dict[str, Any] = {
        "title": f"Autonomy for {question}",
        "trail": trail_to(mission) | {back: "Quality"},
        "back": back,
    }
    if old:
        about["removal"] = {
            "action": link(f"/missions/{mission_id}/autonomy/delete", agent=agent, question=question),
            "label": "Delete policy",
        }

    async def submit(values: Any, filled: BoundForm) -> Response:
        policy = _policy_of(agent, question, values)
        if filled.text("previewed") != (described := digest(policy.model_dump_json())):
            tried = await service.preview(actor, mission_id, policy)
            return await page(actor, "policy.html", filled=filled, tried=tried, previewed=described, **about)
        await service.change(actor, mission_id, old, [policy])
        return redirect_to(f"{back}#autonomy")

    shown: dict[str, Any] = {"max_error": 2, "sample": 10}
    if old:
        shown = {it: round(getattr(old[0], it) * 100, 6) for it in _SHARES} | {"when": old[0].when or ""}
    return await dialog(actor, request, _SCHEMA, submit, shown, "policy.html", **about)


@router.post("/missions/{mission_id}/autonomy/delete")
async def remove(actor: CurrentActor, mission_id: str, agent: Line, question: Line) -> Response:
    await service.change(actor, mission_id, await _saved(actor, mission_id, agent, question), [])
    return redirect_to(f"/missions/{mission_id}/quality")


async def _saved(actor: Actor, mission_id: str, agent: str, question: str) -> list[AutonomyPolicy]:
    standings = (await service.get(actor, mission_id)).policies
    own = (it for it in standings if (it.agent, it.question) == (agent, question))
    return [AutonomyPolicy(**it.model_dump(include=set(AutonomyPolicy.model_fields))) for it in own]


def _policy_of(agent: str, question: str, values: dict[str, Any]) -> AutonomyPolicy:
    ranges = {"max_error": (0.01, 50), "sample": (0, 100)}
    faults = [
        FieldError(name, f"Write a number from {low} to {high}.")
        for name, (low, high) in ranges.items()
        if not low <= values.get(name, -1) <= high
    ]
    if faults:
        raise Invalid.listing("The policy is not valid", faults)
    shares = {it: round(values[it] / 100, 8) for it in _SHARES}
    return checked(
        AutonomyPolicy, {"agent": agent, "question": question, "when": values.get("when") or None, **shares}
    )

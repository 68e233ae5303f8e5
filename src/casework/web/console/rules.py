"""The rules of a mission or of the workspace, and their editor."""

from typing import Any

from fastapi import APIRouter, Request, Response

from casework.model.errors import Conflict, FieldError, Invalid, NotFound
from casework.model.rules import Rule, Rules
from casework.operations import rules
from casework.runtime.forms import checked
from casework.web.console import conditions
from casework.web.console.dialogs import BOTH, dialog, one_of, schema_of
from casework.web.console.drawing import go_to, page
from casework.web.console.forms import Filled
from casework.web.console.frames import mission_frame, trail_to
from casework.web.given import TheActor

router = APIRouter()

DECISIONS = {"pause": "Ask a person", "stop": "Stop the case", "allow": "Only record it"}
PHASES = {"before": "Before the step", "after": "After the step"}

_FORM = schema_of(
    ("name", "decision", "phase"),
    name={"type": "string"},
    menus={"type": "string"},  # a place for their faults
    when={
        "type": "string",
        "format": "long-text",
        "title": "Condition",
        "x-needed": True,
        "description": "The menus write here, in CEL. You can change it.",
    },
    decision=one_of(DECISIONS, title="Then"),
    phase=one_of(PHASES, title="Checked"),
)


@router.get("/rules")
async def workspace_rules(actor: TheActor) -> Response:
    return await page(
        actor,
        "workspace_rules.html",
        own=await rules.get(actor, None),
        words=DECISIONS | PHASES,
        section="rules",
    )


@router.get("/missions/{mission_id}/rules")
async def mission_rules(actor: TheActor, mission_id: str) -> Response:
    frame = await mission_frame(actor, await actor.mission(mission_id), "/rules")
    own, above = await rules.get(actor, mission_id), await rules.get(actor, None)
    return await page(actor, "mission_rules.html", **frame, own=own, above=above, words=DECISIONS | PHASES)


@router.api_route("/rules/edit", methods=BOTH)
async def editor(
    actor: TheActor, request: Request, mission_id: str | None = None, name: str | None = None
) -> Response:
    """Without `name`, of a new rule."""
    known, saved = await rules.vocabulary(actor, mission_id), await rules.get(actor, mission_id)
    old = None if name is None else _named(saved, name)
    about: dict[str, Any] = {
        "known": known,
        "menus": conditions,
        "old": old,
        "mission_id": mission_id,
        "back": _list_of(mission_id),
        "trail": (trail_to(await actor.mission(mission_id)) if mission_id else {})
        | {_list_of(mission_id): "Rules"},
        "section": "" if mission_id else "rules",
    }

    async def submit(values: Any, filled: Filled) -> Response:
        values |= _take_menus(filled)
        if filled.text("intent") == "add":
            return await page(actor, "rule.html", filled=filled, **about)
        trying = filled.text("intent") == "try"
        rule = checked(Rule, {"name": "This rule"} | values if trying else values)
        try:
            if trying:
                found = await rules.backtest(actor, mission_id, Rules(rules=[rule]))
                return await page(actor, "rule.html", filled=filled, found=found, **about)
            if old is not None and filled.text("version") != str(old.version):
                filled.sent["version"] = str(old.version)
                raise Conflict(
                    f"Somebody has changed its condition to {old.when}. Save again to replace theirs."
                )
            listed = [rule if it is old else it for it in saved.rules] if old else [*saved.rules, rule]
            await rules.save(actor, mission_id, checked(Rules, {"rules": listed, "revision": saved.revision}))
        except Invalid as error:
            faults = [
                FieldError(at.rpartition(".")[2], why.removeprefix(f"In {rule.name!r}: "))
                for at, why in error.fields
            ]
            raise Invalid(str(error), faults) from None
        return go_to(_list_of(mission_id))

    values = old.model_dump(exclude={"version"}) if old else {"decision": "pause", "phase": "before"}
    return await dialog(actor, request, _FORM, submit, values, "rule.html", **about)


@router.post("/rules/delete")
async def delete(actor: TheActor, name: str, mission_id: str | None = None) -> Response:
    await rules.may_edit(actor, mission_id)
    saved = await rules.get(actor, mission_id)
    saved.rules.remove(_named(saved, name))
    await rules.save(actor, mission_id, saved)
    return go_to(_list_of(mission_id))


def _take_menus(filled: Filled) -> dict[str, str]:
    """Move what the menus say into the condition, and give the fields that this changes."""
    if not (added := conditions.written(filled.text)):
        return {}
    when = filled.text("v.when").strip()
    changed = {
        "when": f"({when}) && {added}"
        if "||" in when or "?" in when
        else f"{when} && {added}"
        if when
        else added
    }
    if filled.text("subject") in conditions.AFTERWARDS:
        changed["phase"] = "after"
    filled.sent.update(
        {f"v.{name}": value for name, value in changed.items()} | dict.fromkeys(conditions.MENUS, "")
    )
    return changed


def _named(saved: Rules, name: str) -> Rule:
    if (rule := next((rule for rule in saved.rules if rule.name == name), None)) is None:
        raise NotFound(f"There is no rule {name!r}. It may have been renamed or deleted.")
    return rule


def _list_of(mission_id: str | None) -> str:
    return "/rules" if mission_id is None else f"/missions/{mission_id}/rules"

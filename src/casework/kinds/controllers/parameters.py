"""A controller's parameters as an agent's settings."""

from typing import Any

from pydantic import BaseModel, Field, SecretStr, create_model

from casework.kinds.controllers.contract import Card

BINDING = "agent_workspace_ref"
"""This is the setting that names the workspace as the controller knows it, which goes into each token."""


def model_for(card: Card) -> type[BaseModel] | None:
    """Return the settings model for an agent's parameters.

    None of them is required, since the controller may have it from its own environment.
    """
    fields: dict[str, Any] = {}
    for number, it in enumerate({it.name: it for it in card.parameters_setup if it.name != BINDING}.values()):
        notes = [it.description, "It needs this." * it.is_required, "It reads this when it starts."]
        field = Field(
            None, alias=it.name, title=it.name, description=" ".join(f"{n.rstrip('.')}." for n in notes if n)
        )
        fields[f"parameter_{number}"] = ((SecretStr if it.is_secret else str) | None, field)
    if binding := card.workspace_binding:
        field = Field(
            ... if binding.required else None,
            title=binding.reference_label,
            description=binding.reference_help,
        )
        fields[BINDING] = (str if binding.required else str | None, field)
    return create_model("Parameters", **fields) if fields else None

"""The tools that every project has."""

from casework.tools.builtin import data, delegation, mail, models, resources, waits, web
from casework.tools.tool import CatalogTool

TOOLS: list[CatalogTool] = [
    web.Request(),
    waits.Ask(),
    models.Generate(),
    mail.Send(),
    waits.Sleep(),
    waits.WaitForEvent(),
    data.Set(),
    data.RunCode(),
    data.AddOutput(),
    resources.Get(),
    resources.List(),
    resources.Put(),
    resources.Update(),
    resources.Delete(),
    delegation.RunAgent(),
    delegation.RunWorkflow(),
]

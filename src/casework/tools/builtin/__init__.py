"""This package has the tools that every project has.

They are listed below. Each tool's docstring is the description that people and models read.
"""

from casework.tools.builtin import cases, data, delegation, knowledge, mail, resources, waits, web
from casework.tools.builtin import models as builtin_models
from casework.tools.tool import CatalogTool

TOOLS: list[CatalogTool] = [
    web.HttpRequestTool(),
    waits.Ask(),
    waits.Approve(),
    builtin_models.Generate(),
    knowledge.Search(),
    mail.Send(),
    waits.Sleep(),
    waits.WaitForEvent(),
    data.Set(),
    cases.Claim(),
    cases.UpdateCase(),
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

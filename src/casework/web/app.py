"""The web application."""

from importlib.metadata import version

from fastapi import FastAPI
from starlette.types import ASGIApp

from casework.operations.workspace import Workspace
from casework.web import problems
from casework.web.access import Access
from casework.web.api import health, inbox, jobs, missions, outputs
from casework.web.console.routes import mount_console
from casework.web.guard import Guard


def create_app(workspace: Workspace, token: str) -> ASGIApp:
    app = FastAPI(
        title="Casework",
        version=version("casework"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # those pages load their scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.respond),
    )
    app.state.workspace, app.state.access = workspace, Access(token)
    for module in (health, jobs, inbox, missions, outputs):
        app.include_router(module.router)
    mount_console(app)
    app.add_middleware(Guard, access=app.state.access)
    return app

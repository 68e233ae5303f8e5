"""Build the web application from the routes, the guard and the error handlers."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.staticfiles import StaticFiles

from casework.app import routes
from casework.core.model.errors import SetupError
from casework.core.workspace.workspace import Workspace
from casework.features.monitoring import api as monitoring_api
from casework.features.monitoring.metrics import Metrics
from casework.features.people.openid import OpenIdProvider
from casework.features.people.sessions import by_session, by_token
from casework.kinds.controllers import callback_api
from casework.kinds.controllers.service import KEYS_PATH
from casework.web import health, problems
from casework.web.access import Access
from casework.web.guard import Exemption, Guard
from casework.web.sub_path import SubPath, prefix_of

EXEMPTIONS = (
    Exemption(("/w/", "/api/v1/"), callback_api.identify_controller),
    Exemption((KEYS_PATH, "/api/hooks/", "/api/slack/", "/ask/")),
)


def create_app(workspace: Workspace) -> FastAPI:
    prefix = prefix_of(workspace.url)
    app = FastAPI(
        servers=[{"url": prefix}] if prefix else None,
        title="Casework",
        version=version("casework"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # Those pages load their scripts from a CDN.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.respond),
    )
    app.state.provider = OpenIdProvider.from_environment(f"{workspace.url}/signin/openid/callback")
    for module in routes.API:
        app.include_router(module.router)
    for module in routes.PAGES:
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("casework.web", "static")]))
    _guard(app, workspace)
    if prefix:
        _check_is_free(app, prefix)
        app.add_middleware(SubPath, prefix=prefix)
    return app


def create_probes(workspace: Workspace) -> FastAPI:
    """Return the application with only `/healthz` and `/metrics`, which a runner serves."""
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(problems.HANDLED, problems.respond))
    app.state.provider = None
    app.include_router(health.router)
    app.include_router(monitoring_api.router)
    _guard(app, workspace)
    return app


def _guard(app: FastAPI, workspace: Workspace) -> None:
    app.state.workspace, app.state.access = workspace, Access(workspace, by_token, by_session)
    observe = workspace.service(Metrics).observe_request
    app.add_middleware(Guard, access=app.state.access, exemptions=EXEMPTIONS, observe=observe)


def _check_is_free(app: FastAPI, prefix: str) -> None:
    """Refuse a path that could not be told from one of our own."""
    if any(f"{route.path}/".startswith(f"{prefix}/") for route in iter_route_contexts(app.routes)):
        raise SetupError(f"Casework has pages of its own at {prefix}. Give CASEWORK_URL another path.")

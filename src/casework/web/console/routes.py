"""The console's place in the application."""

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles

from casework.web.console import (
    budgets,
    cases,
    chat,
    chat_agents,
    controller_screens,
    controllers,
    costs,
    editor,
    inbox,
    jobs,
    launch,
    live,
    missions,
    people,
    resources,
    rules,
    settings,
    signin,
    surfaces,
    workflows,
)


def mount_console(app: FastAPI) -> None:
    for module in (
        missions,
        launch,
        jobs,
        cases,
        inbox,
        rules,
        budgets,
        costs,
        resources,
        surfaces,
        workflows,
        editor,
        chat,
        chat_agents,
        controllers,
        controller_screens,
        settings,
        people,
        live,
        signin,
    ):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))

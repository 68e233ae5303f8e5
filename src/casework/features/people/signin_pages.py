"""Sign a browser in, by password, token, invitation or OpenID Connect, and out."""

import json

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from casework.core.model.errors import CaseworkError, Invalid, NotFound, Unidentified
from casework.features.people import sessions
from casework.features.people.openid import OpenIdProvider
from casework.web import problems
from casework.web.dependencies import ClientAddress, CurrentAccess, CurrentActor, CurrentWorkspace
from casework.web.dialogs import GET_AND_POST
from casework.web.rendering import redirect_to, render, render_sign_in

router = APIRouter()

_FLOW_SECONDS = 600


@router.api_route("/signin", methods=GET_AND_POST)
async def sign_in(
    workspace: CurrentWorkspace, access: CurrentAccess, address: ClientAddress, request: Request
) -> Response:
    sent = await request.form(max_files=0) if request.method == "POST" else request.query_params
    token, email, then = (str(sent.get(name, "")) for name in ("token", "email", "next"))
    try:
        if token:
            secret = await sessions.sign_in_as_owner(workspace, token, address)
        elif request.method == "POST":
            secret = await sessions.sign_in(workspace, email, str(sent.get("password", "")), address)
        else:
            return render_sign_in(request, 200, next=then)
    except CaseworkError as error:
        return _refused(request, error, next=then, email=email, by_token=bool(token))
    return access.sign_in(redirect_to(then), secret)


@router.get("/signin/openid")
async def leave_for_provider(
    workspace: CurrentWorkspace, access: CurrentAccess, request: Request, next: str = "/"
) -> Response:
    url, kept = await _provider(request).begin()
    response, sealed = (
        RedirectResponse(url, 303),
        workspace.vault.seal(json.dumps(kept | {"next": next[:1_000]})),
    )
    access.set_cookie(response, f"{access.cookie}_openid", sealed, _FLOW_SECONDS)
    return response


@router.get("/signin/openid/callback")
async def return_from_provider(
    workspace: CurrentWorkspace, access: CurrentAccess, request: Request
) -> Response:
    provider, cookie = _provider(request), f"{access.cookie}_openid"
    kept = json.loads(workspace.vault.open(request.cookies.get(cookie, ""), _FLOW_SECONDS) or "{}")
    try:
        secret = await sessions.sign_in_from_provider(
            workspace, *await provider.finish(request.query_params, kept)
        )
    except CaseworkError as error:
        return _refused(request, error, next=kept.get("next", "/"))
    response = access.sign_in(redirect_to(kept["next"]), secret)
    access.delete_cookie(response, cookie)
    return response


@router.api_route("/join", methods=GET_AND_POST)
async def join(
    workspace: CurrentWorkspace,
    access: CurrentAccess,
    address: ClientAddress,
    request: Request,
    key: str = "",
) -> Response:
    """Accept an invitation.

    Only looking at the page does not use the link up, since mail scanners open links.
    """
    fault = None
    try:
        _, person = await sessions.invited(workspace, key, address)
        if request.method == "POST":
            password = str((await request.form(max_files=0)).get("password", ""))
            return access.sign_in(
                redirect_to("/"), await sessions.accept_invitation(workspace, key, password, address)
            )
    except Invalid as error:
        fault = error.fields[0].message
    except Unidentified as error:
        return _refused(request, error, next="/")
    has_provider = request.app.state.provider is not None
    return render("join.html", 422 if fault else 200, person=person, fault=fault, has_provider=has_provider)


@router.post("/signout")
async def sign_out(actor: CurrentActor, access: CurrentAccess) -> Response:
    await sessions.sign_out(actor)
    return access.sign_out(redirect_to("/signin"))


def _provider(request: Request) -> OpenIdProvider:
    provider: OpenIdProvider | None = request.app.state.provider
    if provider is None:
        raise NotFound("Single sign-on is not set up here. Sign in with a password.")
    return provider


def _refused(request: Request, error: CaseworkError, **context: object) -> Response:
    problem = problems.describe(error)
    return render_sign_in(request, problem.status, refusal=problem.detail, **context)

"""Routes for signing in. They set a cookie, with which `POST /api/tokens` makes a token."""

from fastapi import Response
from pydantic import BaseModel

from casework.features.people import sessions
from casework.web.api_routing import api_router
from casework.web.dependencies import ClientAddress, CurrentAccess, CurrentActor, CurrentWorkspace

router = api_router("sessions")


class SignIn(BaseModel):
    email: str = ""
    password: str = ""


class Join(BaseModel):
    key: str = ""
    """The invitation's link has this key."""
    password: str = ""


@router.post("/session", status_code=204)
async def start_session(
    workspace: CurrentWorkspace, access: CurrentAccess, address: ClientAddress, given: SignIn | None = None
) -> Response:
    given = given or SignIn()
    return access.sign_in(
        Response(None, 204), await sessions.sign_in(workspace, given.email, given.password, address)
    )


@router.post("/join", status_code=204)
async def accept_invitation(
    workspace: CurrentWorkspace, access: CurrentAccess, address: ClientAddress, given: Join | None = None
) -> Response:
    given = given or Join()
    return access.sign_in(
        Response(None, 204), await sessions.accept_invitation(workspace, given.key, given.password, address)
    )


@router.delete("/session", status_code=204)
async def end_session(actor: CurrentActor, access: CurrentAccess) -> Response:
    await sessions.sign_out(actor)
    return access.sign_out(Response(None, 204))


@router.post("/me/password", status_code=204)
async def change_password(
    actor: CurrentActor, address: ClientAddress, change: sessions.PasswordChange
) -> None:
    """Ends your other sessions."""
    await sessions.change_password(actor, change, address)

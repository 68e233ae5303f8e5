"""Signing a browser in with the token, and out."""

from fastapi import APIRouter, Request, Response

from casework.web.access import Access
from casework.web.console.drawing import draw, go_to

router = APIRouter()


@router.api_route("/signin", methods=["GET", "POST"])
async def sign_in(request: Request) -> Response:
    access: Access = request.app.state.access
    sent = await request.form(max_files=0) if request.method == "POST" else request.query_params
    token, then = str(sent.get("token", "")), str(sent.get("next", "/"))
    if not access.is_token(token):
        return draw("signin.html", 401, next=then, refused=bool(token))
    response = go_to(then)
    access.sign_in(request, response)
    return response


@router.post("/signout")
async def sign_out(request: Request) -> Response:
    response = go_to("/signin")
    request.app.state.access.sign_out(response)
    return response

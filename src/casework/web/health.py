"""`/healthz`."""

from fastapi import APIRouter, HTTPException

from casework.web.dependencies import CurrentWorkspace

router = APIRouter(tags=["health"])


@router.get("/healthz", responses={503: {"description": "Jobs cannot run at the moment."}})
async def health(workspace: CurrentWorkspace) -> dict[str, str]:
    """200 once jobs can run. It needs no token."""
    if workspace.trouble() is not None:
        raise HTTPException(503, "Jobs cannot run at the moment. The console and the server's log say why.")
    return {"status": "ok"}

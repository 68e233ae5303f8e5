"""Call a workspace's JSON API on behalf of a command, whichever process serves it."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import httpx2

from casework.app.data_folder import Address, DataFolder, InUse
from casework.cli.hosting import hosted
from casework.core.model import ids
from casework.core.model.errors import CaseworkError, Conflict, FieldError, Invalid, SetupError

_PATIENCE_SECONDS = 60


class Client:
    """A client of the JSON API.

    `find` gives the server's address, and is asked again whenever the server goes away.
    """

    def __init__(self, find: Callable[[], Address]) -> None:
        self._find = find
        self.address = find()
        # No TLS is spoken here, and loading the certificates for it would slow the start.
        self._http = httpx2.Client(timeout=120, trust_env=False, verify=False)

    def get(self, path: str, query: Mapping[str, Any] | None = None) -> Any:
        given = {name: str(value) for name, value in (query or {}).items() if value is not None}
        return self._call("GET", path, params=given)

    def post(self, path: str, body: Any = None) -> Any:
        return self._call("POST", path, json=body)

    def upload(self, path: str, file: Path) -> Any:
        return self._call("POST", path, files={"file": (file.name, file.read_bytes())})

    def _call(self, method: str, path: str, **options: Any) -> Any:
        once, deadline = ids.new_id(), time.monotonic() + _PATIENCE_SECONDS
        while True:
            headers = {"authorization": f"Bearer {self.address.token}", "idempotency-key": once}
            try:
                response = self._http.request(
                    method, f"{self.address.url}/api{path}", headers=headers, **options
                )
                break
            except httpx2.TransportError as error:
                if time.monotonic() > deadline:
                    raise SetupError(
                        f"Casework at {self.address.url} does not answer: {error}. Restart it."
                    ) from error
                time.sleep(0.2)
                self.address = self._find()
        if response.is_success:
            return response.json()
        problem = response.json()
        if response.status_code == 422:
            raise Invalid(problem["detail"], [FieldError(**fault) for fault in problem["errors"]])
        raise (Conflict if response.status_code == 409 else CaseworkError)(problem["detail"])


@contextlib.contextmanager
def connected(project: Path, data: DataFolder, *, engine: bool, agents: bool = False) -> Iterator[Client]:
    """Use the data folder's server, or be it. If that server ends, this process takes over."""
    with contextlib.ExitStack() as stack:
        own: list[Address] = []

        def find() -> Address:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not own:
                try:
                    own.append(stack.enter_context(hosted(project, data, engine=engine, agents=agents)))
                except InUse:
                    if address := data.address():
                        return address
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.1)  # The process that holds the data folder is still starting.
            return own[0]

        yield Client(find)

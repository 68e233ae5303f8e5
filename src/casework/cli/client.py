"""Call a workspace's JSON API on behalf of a command, whichever process serves it."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import httpx2

from casework import client
from casework.app.data_folder import Address, DataFolder, InUse
from casework.cli.hosting import hosted
from casework.client._protocol import Call

_PATIENCE_SECONDS = 60


class Client(client.Client):
    """The client of a command. `find` gives the server's address, and is asked again whenever it
    goes away.
    """

    def __init__(self, find: Callable[[], Address]) -> None:
        self._find, self.address = find, find()
        # Loading the certificates would slow the start, and the data folder's server speaks no TLS.
        is_remote = self.address.url.startswith("https:")
        http = httpx2.Client(timeout=httpx2.Timeout(None, connect=10), trust_env=is_remote, verify=is_remote)
        super().__init__(self.address.url, self.address.token, retry_seconds=_PATIENCE_SECONDS, http=http)

    def get(self, path: str, query: Mapping[str, Any] | None = None) -> Any:
        return self.request("GET", path, query=query)

    def post(self, path: str, body: Any = None) -> Any:
        return self._send(Call("POST", path, body=body, is_repeatable=True))

    def upload(self, path: str, file: Path) -> Any:
        return self._send(Call("POST", path, file=(file.name, file.read_bytes()), is_repeatable=True))

    def _pause(self) -> None:
        super()._pause()
        self.address = self._find()
        self.url, self._token = self.address.url, self.address.token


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

"""The Restate server as our child process. This module imports little, so the child can start early."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from casework.core.engine.identity import ensure_key

_NODE = "casework"
_LONGEST_SOCKET_PATH = 100
_LOG_BYTES = 4 << 20

# The subshell reads a pipe that only we can write to. When we end, in whatever way, the read returns
# and the subshell kills its process group, which is itself and the server.
_WATCHDOG = 'exec 3<&0 </dev/null; (read _ <&3; kill -KILL 0) & exec "$@" 3<&-'

_SETTINGS = {
    "RESTATE_DISABLE_TELEMETRY": "true",
    "RESTATE_DISABLE_PROMETHEUS": "true",
    "RESTATE_ADMIN__DISABLE_WEB_UI": "true",
    "RESTATE_DEFAULT_NUM_PARTITIONS": "4",
    "RESTATE_ROCKSDB_TOTAL_MEMORY_SIZE": "256MiB",
    "RESTATE_LOG_FILTER": "warn",
    "RESTATE_LOG_FORMAT": "compact",
    "RESTATE_LOG_DISABLE_ANSI_CODES": "true",
}


class RestateChild:
    """The Restate server process.

    It listens only on Unix sockets inside the data folder, which only its owner can enter.
    """

    def __init__(self, program: Path, data: Path) -> None:
        self.folder, self.key_file, self.log_file = (
            data / "restate",
            data / "engine.pem",
            data / "restate.log",
        )
        self.port_file = data / "engine.port"
        self._program = program
        self._process: subprocess.Popen[bytes] | None = None
        self._lifeline: int | None = None
        self._cleanup = contextlib.ExitStack()
        self._sockets = self.folder / _NODE

    def __enter__(self) -> Self:
        if len(bytes(self.socket("ingress"))) > _LONGEST_SOCKET_PATH:
            link = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="casework-"))) / "s"
            link.symlink_to(self._sockets)
            self._sockets = link
        # A process that agent code forks must not keep the server alive.
        os.register_at_fork(after_in_child=self._cut_lifeline)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._cleanup.close()

    def socket(self, name: str) -> Path:
        return self._sockets / f"{name}.sock"

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        self.kill()
        ensure_key(self.key_file)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Nothing else of our environment: it holds keys, proxies and settings for other Restate servers.
        environment = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ}
        environment |= _SETTINGS
        environment["RESTATE_WORKER__INVOKER__REQUEST_IDENTITY_PRIVATE_KEY_PEM_FILE"] = str(self.key_file)
        flags = ["--no-logo", "--node-name", _NODE, "--listen-mode", "unix", "--base-dir", "."]
        # It calls itself there, and the whole path may be too long for a socket.
        flags += ["--advertised-address", f"unix:{_NODE}/fabric.sock"]
        too_long = self.log_file.exists() and self.log_file.stat().st_size > _LOG_BYTES
        watched, self._lifeline = os.pipe()
        with os.fdopen(watched) as stdin, self.log_file.open("wb" if too_long else "ab") as output:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "casework-watchdog", str(self._program), *flags],
                cwd=self.folder,
                env=environment,
                stdin=stdin,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def kill(self) -> None:
        """Kill the server at once. Restate's data survives this, as it must survive a power cut."""
        self._cut_lifeline()
        if self._process is not None:
            self._process.send_signal(signal.SIGKILL)
            self._process.wait()

    def last_words(self) -> str:
        with contextlib.suppress(OSError):
            return " ".join(self.log_file.read_text(errors="replace")[-600:].split())
        return ""

    def _cut_lifeline(self) -> None:
        if self._lifeline is not None:
            os.close(self._lifeline)
            self._lifeline = None

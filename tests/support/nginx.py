"""A real nginx in front of a server, with the settings that the manual gives."""

import contextlib
import re
import socket
import subprocess

import pytest

from support import programs
from support.server import ROOT
from support.waiting import eventually

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextlib.contextmanager
def nginx(folder, port, upstream):
    program = programs.nginx() or pytest.skip(programs.ADVICE["nginx"])
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/production.md").read_text(), re.DOTALL)[1]
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off;
            {" ".join(f"{name}_temp_path {name};" for name in _TEMPORARY)}
            server {{ listen 127.0.0.1:{port}; {location.replace("http://127.0.0.1:8420", upstream)} }}
        }}
    """)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually(
                lambda: socket.create_connection(("127.0.0.1", port)).close() or True, ignoring=OSError
            )
            yield
        finally:
            process.kill()

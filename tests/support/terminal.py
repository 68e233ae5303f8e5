"""A command with a terminal, and a person at it."""

import contextlib
import os
import pty
import re
import select
import subprocess

from support.server import CASEWORK
from support.waiting import eventually


class Terminal:
    def __init__(self, *arguments):
        self._screen, line = pty.openpty()
        self._raw, self._read = b"", 0
        environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k} | {"TERM": "xterm"}
        self.process = subprocess.Popen(
            [*CASEWORK, *map(str, arguments)], stdin=line, stdout=line, stderr=line, env=environment
        )
        os.close(line)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        print(self.text())
        os.close(self._screen)

    def text(self):
        with contextlib.suppress(OSError):  # the command has ended
            while select.select([self._screen], [], [], 0)[0] and (more := os.read(self._screen, 65536)):
                self._raw += more
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", self._raw.decode(errors="replace"))

    def shows(self, pattern):
        """Wait for `pattern` to appear after what was last waited for."""
        found = eventually(lambda: re.compile(pattern).search(self.text(), self._read))
        self._read = found.end()
        return found

    def type(self, after, keys):
        self.shows(re.escape(after))
        os.write(self._screen, keys.encode())

    def exit_status(self):
        eventually(lambda: self.text() and self.process.poll() is not None)
        return self.process.returncode

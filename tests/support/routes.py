"""The calls in `routes.txt`."""

import json
import re
from pathlib import Path
from typing import NamedTuple


class Call(NamedTuple):
    role: str
    in_mission: bool
    method: str
    address: str
    kind: str | None
    body: str | None

    def __str__(self):
        return f"{self.method} {self.address}"

    @property
    def needs_a_controller(self):
        return bool(re.search("/configurator|/reopen|/binding", self.address))

    @property
    def route(self):
        return self.method, re.sub("<.*?>", "{}", self.address.partition("?")[0])

    def request(self, scene):
        def filled(text):
            return re.sub(r"<(=?)(\w+)>", lambda found: found[2] if found[1] else scene[found[2]], text)

        options = {"files": {"file": ("scan.txt", b"scan")}} if self.kind == "file" else {}
        if self.body:
            options = {"json" if self.kind == "json" else "data": json.loads(filled(self.body))}
        return {"method": self.method, "url": filled(self.address), **options}


_LINE = re.compile(r"^(\w+)(\*?) +(\w+) (\S+) *(\w+)? ?(.+)?$", re.MULTILINE)
CALLS = [Call(*found.groups()) for found in _LINE.finditer(Path(__file__).with_suffix(".txt").read_text())]

"""Runs the demo on an installed Casework. Usage: python -m support.installed PROGRAM EXAMPLES"""

import shutil
import sys
import tempfile
from pathlib import Path

from support import server

if __name__ == "__main__":
    server.CASEWORK[:] = [Path(sys.argv[1]).absolute()]
    with tempfile.TemporaryDirectory() as folder, server.Server(Path(folder)) as installed:
        shutil.copytree(sys.argv[2], installed.project, dirs_exist_ok=True)
        installed.environment["PYTHONPATH"] = ""
        job = installed.start().at_rest(installed.launch("licence-audit"))
        assert job["status"] == "awaiting", job
        job = installed.approve_all(job["id"])
        assert (job["status"], job["counts"]["failed"]) == ("completed", 0), job
        for path in (
            f"/jobs/{job['id']}/analytics",
            "/workflows/refunds",
            "/static/codemirror/codemirror.js",
        ):
            installed.http.get(path).raise_for_status()
        assert "Traceback" not in installed.log()
        print(f"The audit completed {job['counts']['completed']} cases.")

"""A PostgreSQL server of the tests' own, on a Unix socket."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from support.waiting import eventually


class Cluster:
    def __init__(self, programs, durable=False, standby_of=None):
        """Tests need no fsync: they kill processes, which leaves the system's cache whole."""
        self._programs, self._durable, self._primary = programs, durable, standby_of
        self._folder = Path(tempfile.mkdtemp(prefix="casework-pg-", dir="/var/tmp" if durable else None))
        self._numbers = itertools.count()
        self._as = {"cwd": self._folder}
        if os.geteuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid}

    def __enter__(self):
        options = ["--no-sync", "--auth=trust", "--username=casework", "--encoding=UTF8", "--locale=C"]
        command = [self._programs / "initdb", *options, "data"]
        if self._primary is not None:
            source = f"--dbname={self._primary._url('postgres')}"
            command = [self._programs / "pg_basebackup", source, "-D", "data", "-R", "-N", "-c", "fast"]
        subprocess.run(command, check=True, capture_output=True, **self._as)
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-k", self._folder, "-h", ""]
        command += ["-c", f"fsync={self._durable}"]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as)
        eventually(lambda: self._run("SELECT 1"), ignoring=psycopg.OperationalError)

    def crash(self):
        """End it without a checkpoint."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def set(self, name, value):
        self._run(f"ALTER SYSTEM SET {name} = '{value}'")
        self._run("SELECT pg_reload_conf()")

    def promote(self):
        self._run("SELECT pg_promote()")

    def also_at(self, url):
        """Return the URL with this server as one more host to try."""
        return f"{url},{self._folder}"

    def new_database(self, like=None):
        """An empty one, or a copy of the one at the URL `like`."""
        name = f"test_{next(self._numbers)}"
        self._run(f"CREATE DATABASE {name} TEMPLATE {_name_in(like) if like else 'template1'}")
        self._run("CHECKPOINT")  # or recovery from a crash would replay all the earlier tests
        return self._url(name)

    def drop(self, url):
        self._run(f"DROP DATABASE {_name_in(url)} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://casework@/{name}?host={self._folder}"

    def _run(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)
        return True


def _name_in(url):
    return make_url(url).database

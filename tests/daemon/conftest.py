"""Real daemons, which never outlive their test."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest
from samples import photo

from photosearch import client


def _until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return found


@pytest.fixture
def until():
    return _until


class Daemon:
    """`daemon run`, after `setup` has run in its process."""

    def __init__(self, home, setup, under):
        self.home = home
        code = f"{setup}\nfrom photosearch.cli.main import main\nmain()"
        self.process = subprocess.Popen([*under, sys.executable, "-c", code, "daemon", "run", "--home", home])

    def status(self):
        assert self.process.poll() is None, "the daemon has ended"
        return client.status(self.home) or {}

    def settle(self):
        _until(lambda: (now := self.status()).get("doing") == "idle" and now["ready"])

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def log(self):
        return (self.home / "daemon.log").read_text()

    def kill(self):
        with suppress(psutil.Error):
            for child in self.children() if self.process.poll() is None else ():
                with suppress(psutil.Error):
                    child.kill()
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start(home):
    started = []

    def start(setup="", home=home, settle=True, under=()):
        started.append(daemon := Daemon(home, setup, under))
        _until(lambda: daemon.status().get("pid") == daemon.process.pid)
        if settle:
            daemon.settle()
        return daemon

    yield start
    for daemon in started:
        daemon.kill()


@pytest.fixture
def indexed(library, pictures):
    """A library of a red and a green photo."""
    photo(pictures / "trip" / "red.jpg", "red")
    photo(pictures / "green.jpg", "green")
    library.index(pictures)
    return library


@pytest.fixture
def paths(library):
    """Where the library's photos are now."""
    return lambda: {each.path for each in library.search("", limit=None)}


@pytest.fixture
def passes(home):
    """How many pictures have ever gone through the model."""

    def passes():
        with closing(sqlite3.connect(home / "library.db")) as db:
            return db.execute("select seq from sqlite_sequence where name = 'vectors'").fetchone()[0]

    return passes

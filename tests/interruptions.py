"""Kills an index at random moments. The tests run a few rounds, and benchmarks/crashes.py many."""

import random
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import replace

import psutil
from samples import COLOURS, PROGRAM, photo

from photosearch import Library


def fill(folder, count):
    for seed in range(count):
        colour = list(COLOURS)[seed % len(COLOURS)]
        photo(
            folder / f"{seed % 7}" / f"{seed}.jpg",
            colour,
            seed,
            size=(640, 480),
            gps=(48.1, 11.6) if seed % 5 else None,
        )
        if seed % 10 == 0:
            photo(folder / "copies" / f"{seed}.jpg", colour, seed, size=(640, 480))
    (folder / "junk.jpg").write_text("junk")


def count_vectors(home):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{home / 'library.db'}?mode=ro", uri=True)) as db:
        return db.execute("select count(*) from vectors").fetchone()[0]
    return 0


def is_sound(home):
    with closing(sqlite3.connect(home / "library.db")) as db:
        return (
            db.execute("pragma integrity_check").fetchall() == [("ok",)]
            and not db.execute("pragma foreign_key_check").fetchall()
        )


def start_index(home, folder, model, environment):
    command = [*PROGRAM, "index", str(folder), "--model", str(model), "--no-ocr"]
    return subprocess.Popen(
        command, env=environment | {"PHOTOSEARCH_HOME": str(home)}, stderr=subprocess.PIPE, text=True
    )


def kill_at_random(home, folder, model, environment, within, seed):
    """Returns whether it was still running."""
    with start_index(home, folder, model, environment) as process:
        time.sleep(random.Random(seed).uniform(0.05, within))
        was_running = process.poll() is None
        children = psutil.Process(process.pid).children() if was_running else []
        process.kill()
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children):
            assert time.monotonic() < deadline, "a worker outlived its parent"
            time.sleep(0.05)
    return was_running


def contents(home):
    """All that a user can see of a library."""
    with Library.open(home) as library:
        found = library.search("red", limit=None, weak=True)
        status = library.status()
        return {each.path: replace(each, id=0) for each in found}, status.problems, status.pending, status.stacked

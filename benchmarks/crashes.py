"""Kills `photosearch index` 50 times at random moments, and compares the outcome with an undisturbed run.

Usage: python benchmarks/crashes.py
"""

import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import inputs
from interruptions import contents, count_vectors, fill, is_sound, kill_at_random, start_index
from tiny_model import build_tiny_model

KILLS, IN_A_ROW = 50, 5

model, folder = inputs.made("tiny-model", build_tiny_model), inputs.made("to-kill", lambda path: fill(path, 2500))
with tempfile.TemporaryDirectory() as scratch:

    def finish(home: Path) -> float:
        started = time.monotonic()
        with start_index(home, folder, model, dict(os.environ)) as process:
            assert process.wait() == 0, process.stderr.read()
        return time.monotonic() - started

    seconds = min(finish(Path(scratch, name)) for name in ("first", "undisturbed"))
    expected, kills, seed = contents(Path(scratch, "undisturbed")), 0, 0
    while kills < KILLS:
        home, reached = Path(scratch, str(seed)), []
        for _ in range(IN_A_ROW):
            kills += kill_at_random(home, folder, model, dict(os.environ), seconds / 2.5, seed := seed + 1)
            assert not (home / "library.db").exists() or is_sound(home)
            reached.append(count_vectors(home))
        finish(home)
        assert contents(home) == expected
        print(f"{kills} kills so far, these after {reached} photos: sound, and equal to the undisturbed run")

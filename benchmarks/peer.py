"""rclip, as installed in a folder: `rclip` there runs it, and `data/db.sqlite3` is its index."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import Cost, run
from PIL import Image
from synthetic import WORK


class Rclip:
    def __init__(self, folder: Path) -> None:
        self._program, self._index = folder / "rclip", folder / "data" / "db.sqlite3"
        self._photos = WORK / "rclip-photos"

    def index(self, photos: Path) -> Cost:
        self._index.unlink(missing_ok=True)
        return run([self._program, "dog"], cwd=photos)

    def fill(self, count: int) -> None:
        """An index of this many photos. Its search costs the same whatever the vectors are."""
        self._photos.mkdir(exist_ok=True)
        Image.new("RGB", (64, 64)).save(self._photos / "first.jpg")
        self.index(self._photos)
        random = np.random.default_rng(0)
        with closing(sqlite3.connect(self._index)) as db, db:
            size = db.execute("select length(vector) from images").fetchone()[0]
            db.executemany(
                "insert into images (filepath, modified_at, size, vector) values (?, ?, 1, ?)",
                (
                    (f"{self._photos}/{n // 200}/IMG_{n}.jpg", n, (random.random(size // 4, "f") - 0.5).tobytes())
                    for n in range(count - 1)
                ),
            )

    def search(self, query: str) -> Cost:
        return run([self._program, "-n", query], cwd=self._photos)

"""Earlier searches, in a file that only its owner can read."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

_MOST = 500


class History:
    def __init__(self, home: Path) -> None:
        self._path = home / "history"

    def entries(self) -> list[str]:
        """Oldest first. Read each time, since another window may have added some."""
        with suppress(OSError):
            return [line for line in self._path.read_text("utf-8", "replace").split("\n") if line]
        return []

    def add(self, query: str) -> None:
        if query := query.strip():
            self._write([*(entry for entry in self.entries() if entry != query), query][-_MOST:])

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def _write(self, entries: list[str]) -> None:
        # A library on a read-only disk can still be searched.
        with suppress(OSError), open(self._path, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write("".join(f"{entry}\n" for entry in entries).encode())

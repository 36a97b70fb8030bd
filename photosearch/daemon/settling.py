"""Tells the files that are still changing, also where no events come."""

from __future__ import annotations

import time
from collections.abc import Iterable
from pathlib import Path

SETTLE_SECONDS = 1.0
_MOST_AHEAD = 86400  # seconds that a NAS's clock may be fast; a file dated later is simply misdated


class Settling:
    def __init__(self) -> None:
        self._open: set[Path] = set()
        self._due: dict[Path, float] = {}  # the directories to list again, and when
        self._ahead: dict[Path, tuple[tuple[int, float], float]] = {}  # files dated in the future: as seen, and when

    def hold(self, paths: Iterable[str]) -> None:
        """These are open for writing. A hint comes when that ends."""
        self._open = set(map(Path, paths))

    def is_changing(self, path: Path) -> bool:
        if path in self._open:
            return True
        try:
            found = path.stat()
        except OSError:
            return False  # reading it records the reason
        now = time.time()
        changed = max((at for at in (found.st_mtime, found.st_ctime) if at < now + _MOST_AHEAD), default=0)
        age = now - changed
        if age < 0:  # by another clock, so only a second look can tell
            state = found.st_size, changed
            if self._ahead.get(path, (None, 0))[0] != state:
                self._ahead[path] = state, time.monotonic()
            age = time.monotonic() - self._ahead[path][1]
        if age >= SETTLE_SECONDS:
            return False
        due = time.monotonic() + SETTLE_SECONDS - age
        self._due[path.parent] = min(due, self._due.get(path.parent, due))
        return True

    def wait(self) -> float | None:
        """Seconds until a file that was passed over may have settled; None if there is none."""
        return max(0, min(self._due.values()) - time.monotonic()) if self._due else None

    def take_due(self) -> list[Path]:
        due = [directory for directory, at in self._due.items() if at <= time.monotonic()]
        for directory in due:
            del self._due[directory]
        return due

"""What may have changed, gathered in bounded memory until the indexing process has looked at it."""

import os
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

MOST_HINTS = 2000
MOST_FILES = 256
# How long a file that is open for writing may stay silent. Only Linux tells when a file is closed.
STALL_SECONDS = 15 if sys.platform == "linux" else 1
_GATHER_SECONDS = 1

# pending: finish what the catalog holds. retry: also what was postponed. drives: look for moved drives.
Chore = Literal["pending", "retry", "drives"]


@dataclass(frozen=True)
class Order:
    """One message to the indexing process."""

    number: int
    listings: list[str]  # directories to list
    walks: list[str]  # directories to compare with all below them
    chores: list[str]
    fresh: list[str]  # files that go before the backlog, whatever their dates
    open: list[str]  # all files that are being written


class Hints:
    """A hint stays until its order is confirmed, so none is lost with a process that dies. Thread-safe."""

    def __init__(self) -> None:
        self.roots: Iterable[Path] = ()
        self.arrived = threading.Event()
        self._lock = threading.RLock()
        self._numbers: dict[tuple[str, str], int] = {}  # by kind and path
        self._count = self._taken = 0
        self._fresh: deque[str] = deque(maxlen=MOST_FILES)
        self._open: dict[str, float] = {}
        self._held: set[str] = set()
        self._held_until = self._released_at = -float("inf")

    def directory(self, path: str) -> None:
        self._add("listing", path)

    def directory_later(self, path: str, pause: float) -> None:
        """For what changes all the time. Such hints are passed on together, at most once in `pause` seconds."""
        with self._lock:
            if not self._held:
                self._held_until = max(time.monotonic() + _GATHER_SECONDS, self._released_at + pause)
            self._held.add(path)

    def tree(self, path: str) -> None:
        self._add("walk", path)

    def chore(self, chore: Chore) -> None:
        self._add(chore, "")

    def file(self, path: str) -> None:
        """For a file that was created, deleted or closed after writing."""
        with self._lock:
            self._open.pop(path, None)
            if path not in self._fresh:
                self._fresh.append(path)
            self.directory(os.path.dirname(path))

    def writing(self, path: str) -> None:
        with self._lock:
            if path not in self._open:
                self.file(path)
            self._open[path] = time.monotonic()
            if len(self._open) > MOST_FILES:
                self.file(next(iter(self._open)))

    def release_stalled(self) -> None:
        """Passes on the files that have been open for long, and the directories that have waited their pause."""
        with self._lock:
            if self._held and time.monotonic() >= self._held_until:
                held, self._held, self._released_at = self._held, set(), time.monotonic()
                for path in held:
                    self.directory(path)
            for path in [path for path, at in self._open.items() if time.monotonic() - at > STALL_SECONDS]:
                self.file(path)

    def has_news(self) -> bool:
        return self._count > self._taken

    def take(self) -> Order:
        """An order with all the hints that have not been sent yet."""
        with self._lock:
            paths = defaultdict(list)
            for (kind, path), number in self._numbers.items():
                if number > self._taken:
                    paths[kind].append(path)
            chores = [chore for chore in get_args(Chore) if chore in paths]
            order = Order(self._count, paths["listing"], paths["walk"], chores, list(self._fresh), list(self._open))
            self._taken = self._count
            self._fresh.clear()
            return order

    def confirm(self, number: int) -> None:
        """Drops the hints of the orders up to this one, which have been scanned."""
        with self._lock:
            self._numbers = {hint: at for hint, at in self._numbers.items() if at > number}

    def take_back(self) -> None:
        """The next order repeats all that was not confirmed, and resumes what is pending."""
        with self._lock:
            self._taken = 0
            self.chore("pending")

    def _add(self, kind: str, path: str) -> None:
        with self._lock:
            self._count += 1
            self._numbers[kind, path] = self._count
            if len(self._numbers) > MOST_HINTS:
                self._collapse()
        self.arrived.set()

    def _collapse(self) -> None:
        """Replaces all hints by one walk for each library folder, from the deepest directory that covers them."""
        roots, below = set(self.roots), defaultdict(list)
        for kind, path in [hint for hint in self._numbers if hint[1]]:
            del self._numbers[kind, path]
            if root := next((above for above in (Path(path), *Path(path).parents) if above in roots), None):
                below[root].append(path)
        self._numbers |= {("walk", os.path.commonpath(paths)): self._count for paths in below.values()}

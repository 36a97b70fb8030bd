"""The indexing process. It reads orders on stdin and reports on stdout, and ends when its stdin does."""

import json
import os
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import psutil

from photosearch.daemon.hints import MOST_FILES, Order
from photosearch.daemon.log import explained
from photosearch.errors import ModelError
from photosearch.indexing.indexer import Indexer
from photosearch.library import Library
from photosearch.process_settings import prepare_own_process
from photosearch.records import Reporter

SETTLE_SECONDS = 1.0
_MOST_AHEAD = 86400  # seconds that a NAS's clock may be fast; a file dated later is simply misdated
_GRACE_SECONDS = 2  # to save finished work once the daemon has gone; the rest is simply done again later
_NICENESS = 10
_DIRECTORIES = 16  # how many a walk lists before it checks for new orders
_FEW = 16
_SHORTEST_STINT, _LONGEST_STINT = 0.3, 5.0


class Settling:
    """Tells which files are still being written, and when to look at them again."""

    def __init__(self) -> None:
        self._open: set[Path] = set()
        self._due: dict[Path, float] = {}  # the directories to list again, and when
        self._ahead: dict[Path, tuple[tuple[int, float], float]] = {}  # future-dated files: stat, first seen

    def hold(self, paths: Iterable[str]) -> None:
        """Notes the files that are open for writing. Another hint arrives when each is closed."""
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
        if age < 0:  # its time is from another clock, so wait until it stops changing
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


class _Reports(Reporter):
    def __init__(self) -> None:
        self._out = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)  # whatever a library prints must stay out of the reports
        self._lock = threading.Lock()
        self._stage, self._told_at = "", 0.0

    def send(self, **report: object) -> None:
        with self._lock, suppress(OSError):  # the daemon is gone, and stdin says so too
            self._out.write(json.dumps(report) + "\n")

    def note(self, message: str) -> None:
        self.send(note=message)

    def progress(self, stage: str, done: int, total: int | None, unit: str = "photos") -> None:
        if stage != self._stage or time.monotonic() - self._told_at > 1:
            self._stage, self._told_at = stage, time.monotonic()
            self.send(doing=stage.lower() + (f", {total - done:,} {unit} to go" if total else ""))


class _Orders:
    def __init__(self) -> None:
        self.queue: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        self.have_ended = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        # Not sys.stdin: a thread that holds its lock would abort the interpreter's exit.
        with suppress(OSError, ValueError, TypeError), open(os.dup(0), "rb") as lines:
            for line in lines:
                self.queue.put(Order(**json.loads(line)))
        self.have_ended = True
        self.queue.put(None)
        time.sleep(_GRACE_SECONDS)
        os._exit(0)


class _Scheduler:
    """Works in short stints, so that it can turn to a new file at once, and let `photosearch index` have its turn.

    Files that have just changed come first, then walks of whole folders, then the backlog, and last the slow stages.
    """

    def __init__(self, library: Library, indexer: Indexer, orders: _Orders, reports: _Reports) -> None:
        self._library, self._indexer, self._orders, self._reports = library, indexer, orders, reports
        self._number = 0
        self._listings: set[Path] = set()
        self._walks: set[Path] = set()
        self._walking: dict[Path, None] = {}  # the directories that walks have yet to list, parents first
        self._chores: set[str] = set()
        self._fresh: deque[Path] = deque(maxlen=MOST_FILES)
        self._settling = Settling()
        self._stint_ends = self._asked_at = 0.0
        self._was_stopped = False
        self._model_problem: str | None = None

    def run(self) -> None:
        self._receive(None)
        while not self._orders.have_ended:
            with self._indexer.turn():
                self._receive(0)
                is_done = self._stint()
                self._reports.send(counts=vars(self._indexer.finish()))
                self._warn()
            if is_done:
                if self._settling.wait() is None:
                    self._reports.send(idle=self._number)
                self._receive(self._settling.wait())

    def _warn(self) -> None:
        self._reports.send(warning=self._model_problem or self._indexer.denial())

    def _receive(self, seconds: float | None) -> None:
        with suppress(queue.Empty):
            while order := self._orders.queue.get(timeout=seconds):
                self._number, seconds = order.number, 0
                self._listings.update(map(Path, order.listings))
                self._walks.update(map(Path, order.walks))
                self._chores.update(order.chores)
                self._fresh.extend(map(Path, order.fresh))
                self._settling.hold(order.open)

    def _stint(self) -> bool:
        """Returns whether all is done that can be done now."""
        indexer, started = self._indexer, time.monotonic()
        try:
            indexer.follow_config()
            self._model_problem = None
        except ModelError as error:  # the model in use goes on serving
            self._model_problem = str(error)
            self._warn()
        if "drives" in self._chores:
            self._chores.remove("drives")
            indexer.follow_drives()
        listings, self._listings = [*self._listings, *self._settling.take_due()], set()
        indexer.scan(listings, deep=False)
        while self._walks:
            top = self._walks.pop()
            known = [Path(each.path) for each in self._library.directories(top) if each.state == "online"]
            self._walking |= dict.fromkeys([top, *sorted(known)])
        # A long copy sends hints all the time. The stint grows with the time spent listing, so that embedding goes on.
        length = min(max(3 * (time.monotonic() - started), _SHORTEST_STINT), _LONGEST_STINT)
        self._stint_ends, self._was_stopped = time.monotonic() + length, False
        self._embed_fresh()
        self._stint_ends = time.monotonic() + length
        while self._walking:
            directories = list(islice(self._walking, _DIRECTORIES))
            indexer.scan(directories, deep=False)
            for directory in directories:
                del self._walking[directory]
            if self._should_stop():
                break
        if not self._walking:
            self._reports.send(scanned=self._number)
        if "retry" in self._chores and not self._walking:  # a walk first finds out which drives are there
            self._chores.remove("retry")
            indexer.retry()
        indexer.run_stages(
            slow=False,
            stop=lambda: self._should_stop(is_walk_waiting=bool(self._walking)),
            skip=self._settling.is_changing,
        )
        if self._was_stopped or self._walking:
            return False
        self._chores.clear()
        if self._settling.wait() is None:
            indexer.run_stages(stop=self._should_stop, skip=self._settling.is_changing)
        return not self._was_stopped

    def _embed_fresh(self) -> None:
        """Waits a moment for a few files that are still being written, since the backlog is slow to stop."""
        indexer, settling, are_few = self._indexer, self._settling, len(self._fresh) <= _FEW
        stop = (lambda: self._orders.have_ended) if are_few else self._should_stop
        give_up_at = time.monotonic() + 1.3 * SETTLE_SECONDS * are_few
        while self._fresh:
            changing = [path for path in self._fresh if settling.is_changing(path)]
            settled = [path for path in reversed(self._fresh) if path not in changing]
            indexer.run_stages(slow=False, stop=stop, only=settled)
            if self._was_stopped:
                return
            self._fresh = deque(changing, MOST_FILES)
            if not changing or (wait := settling.wait()) is None or time.monotonic() + wait > give_up_at:
                return
            indexer.warm_up(changing)
            time.sleep(settling.wait() or 0)
            indexer.scan(settling.take_due(), deep=False)

    def _should_stop(self, is_walk_waiting: bool = False) -> bool:
        now = time.monotonic()
        has_news = is_walk_waiting or not self._orders.queue.empty() or self._settling.wait() == 0
        self._was_stopped |= self._orders.have_ended or (has_news and now > self._stint_ends)
        if not self._was_stopped and now - self._asked_at > 0.2:
            self._asked_at, self._was_stopped = now, self._indexer.is_awaited()
        return self._was_stopped


def main() -> None:
    """Runs at a low priority, which its workers inherit."""
    prepare_own_process()
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
    reports, orders = _Reports(), _Orders()
    try:
        with Library.open(sys.argv[1], reporter=reports) as library, closing(library.indexer()) as indexer:
            _Scheduler(library, indexer, orders, reports).run()
    except Exception as error:
        reports.send(failure=explained(error))

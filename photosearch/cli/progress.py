"""Opens the library for one command, with its progress on stderr."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from photosearch.cli.output import say
from photosearch.records import Reporter
from photosearch.user_text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from photosearch.library import Library

_QUIET_SECONDS = 0.5  # a stage that is over sooner shows nothing
_LOG_SECONDS = 10  # between the lines of progress where stderr is no terminal


@contextmanager
def open_library(*, repair: bool = False) -> Iterator[Library]:
    from photosearch.library import Library

    reporter = _Terminal()
    try:
        with Library.open(reporter=reporter, repair=repair) as library:
            yield library
    finally:
        reporter.clear()


class _Terminal(Reporter):
    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._stage, self._shown_at = "", 0.0
        self._starts: dict[str, tuple[float, int]] = {}
        self._lock = threading.RLock()

    def note(self, message: str) -> None:
        with self._lock:
            if self._bar:
                self._bar.console.print(printable(message), markup=False, highlight=False, emoji=False, soft_wrap=True)
            else:
                say(message)

    def progress(self, stage: str, done: int, total: int | None, unit: str = "photos") -> None:
        with self._lock:
            now = time.monotonic()
            started, first = self._starts.setdefault(stage, (now, done))
            if done == total:
                del self._starts[stage]
                self.clear()
                return
            is_terminal = sys.stderr.isatty()
            if now - started < (_QUIET_SECONDS if is_terminal else _LOG_SECONDS):
                return
            if now - self._shown_at < (0.1 if is_terminal else _LOG_SECONDS):
                return
            self._shown_at = now
            detail = _detail(done, total, unit, (done - first) / (now - started))
            if is_terminal:
                bar = self._bar_for(stage, total)
                bar.update(bar.task_ids[0], completed=done, total=total, detail=detail)
            else:
                say(f"{stage}: {detail}")

    def _bar_for(self, stage: str, total: int | None) -> Progress:
        if self._bar is None or stage != self._stage:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            self.clear()
            columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[detail]}")
            self._stage = stage
            self._bar = Progress(
                *columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
            )
            self._bar.add_task(printable(stage), total=total, detail="")
            self._bar.start()
        return self._bar

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _detail(done: int, total: int | None, unit: str, rate: float) -> str:
    scale, unit = (1e6, "MB") if unit == "bytes" else (1, unit)
    text = f"{done / scale:,.0f}" + (f" of {total / scale:,.0f}" if total else "") + f" {unit}"
    if rate > 0:
        text += f", {rate / scale:,.{int(rate / scale < 100)}f}/s"
    if rate > 0 and total:
        minutes, seconds = divmod(round((total - done) / rate), 60)
        text += f", {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
    return text

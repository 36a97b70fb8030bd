"""The status line: the count and the cursor's photo on the left, progress and the daemon on the right."""

from __future__ import annotations

import time

from textual.content import Content
from textual.widgets import Static

from photosearch.tui.session import Progress, Session
from photosearch.tui.themes import MUTED
from photosearch.user_text import printable

_MESSAGE_SECONDS = 6
_ERROR_SECONDS = 20
_BAR = 10


class StatusLine(Static):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._summary, self._detail = Content(), ""
        self._shown, self._is_wrapped = Content(), False

    def on_mount(self) -> None:
        self.set_interval(0.2, self.look)

    def on_resize(self) -> None:
        self.look()

    def show(self, summary: Content, detail: str = "") -> None:
        self._summary, self._detail = summary, detail
        self.look()

    def look(self) -> None:
        """Catches up with the session."""
        width, right, message = self.size.width, self._right(), self._session.activity.message
        room = max(width - right.cell_length - 2, 1)
        if message and time.monotonic() - message.at < (_ERROR_SECONDS if message.is_error else _MESSAGE_SECONDS):
            left = Content.styled(printable(message.text), "$text-error" if message.is_error else "$text-success")
        else:
            left = (self._summary + Content.styled(f"   {printable(self._detail)}", MUTED)).rstrip()
            left = left.truncate(room, ellipsis=True)
        is_wrapped = left.cell_length > room  # a message ends with its remedy, so it is never cut
        if not is_wrapped:
            line = left + " " * (width - left.cell_length - right.cell_length) + right
        else:
            line = left + "\n" + right.right(width) if self._session.activity.current else left
        if not line.is_same(self._shown):
            self.update(line, layout=is_wrapped or self._is_wrapped)
            self._shown, self._is_wrapped = line, is_wrapped

    def _right(self) -> Content:
        session = self._session
        if progress := session.activity.current:
            return _progress(progress)
        work = "Indexing…  " if session.is_indexing else f"{session.pending:,} to index  " * bool(session.pending)
        daemon = ("● daemon", "$text-success") if session.daemon_runs else ("○ no daemon", MUTED)
        return Content.assemble((work, "$text-warning"), daemon)


def _progress(progress: Progress) -> Content:
    scale, unit = (10**6, " MB") if progress.unit == "bytes" else (1, "")
    stage, done = (f"{progress.stage} ", "$text-warning"), f"{progress.done // scale:,}"
    if not progress.total:
        return Content.assemble(stage, done + unit if progress.done else "…")
    full = min(_BAR, _BAR * progress.done // progress.total)
    bar = ("━" * full, "$accent"), ("━" * (_BAR - full), "$foreground 20%")
    return Content.assemble(stage, *bar, f" {done} of {progress.total // scale:,}{unit}")

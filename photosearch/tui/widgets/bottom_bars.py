"""The two lines at the bottom of a screen: the status line and the bar of keys."""

import time

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Footer, Static

from photosearch.tui.formatting import MUTED, bar
from photosearch.tui.session import Progress, Session
from photosearch.tui.textual_internals import FooterKey
from photosearch.user_text import printable

_MESSAGE_SECONDS = 6
_ERROR_SECONDS = 20
_BAR = 10
# The actions whose keys are shown first.
_FIRST = ("app.pop_screen", "back", "submit", "screen.view", "answer(True)", "answer(False)")
_LAST = ("help", "quit")
_DROP_ORDER = (
    "sort",
    "copy_files",
    "sidebar",
    "toggle_details",
    "open",
    "merge",
    "show_hidden",
    "select",
    "like",
    "complete(1)",
)


class StatusLine(Static):
    """On the left, a recent message or else the screen's summary. On the right, progress or else the daemon's state."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._summary, self._detail = Content(), ""
        self._shown, self._is_wrapped = Content(), False

    def on_mount(self) -> None:
        self.set_interval(0.2, self.poll)

    def on_resize(self) -> None:
        self.poll()

    def show(self, summary: Content, detail: str = "") -> None:
        self._summary, self._detail = summary, detail
        self.poll()

    def poll(self) -> None:
        width, right, message = self.size.width, self._right(), self._session.activity.message
        room = max(width - right.cell_length - 2, 1)
        if message and time.monotonic() - message.at < (_ERROR_SECONDS if message.is_error else _MESSAGE_SECONDS):
            left = Content.styled(printable(message.text), "$text-error" if message.is_error else "$text-success")
        else:
            left = (self._summary + Content.styled(f"   {printable(self._detail)}", MUTED)).rstrip()
            left = left.truncate(room, ellipsis=True)
        is_wrapped = left.cell_length > room  # messages are wrapped and not cut, since the remedy is at the end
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
    return Content.assemble(stage, bar(full, _BAR, "$accent"), f" {done} of {progress.total // scale:,}{unit}")


class KeyBar(Footer):
    """In a narrow window it drops the keys in `_DROP_ORDER`, so that Help and Quit stay visible."""

    _width = 0

    def __init__(self) -> None:
        super().__init__(show_command_palette=False, compact=True)

    def compose(self) -> ComposeResult:
        keys = [key for key in super().compose() if isinstance(key, FooterKey)]
        keys.sort(key=lambda key: (key.action not in _FIRST, key.action in _LAST, key.action == "quit"))
        self._width = self.app.size.width
        for action in _DROP_ORDER:
            if sum(len(key.key_display + key.description) + 3 for key in keys) > self._width:
                keys = [key for key in keys if key.action != action]
        for key in keys:
            key.tooltip = None  # a tooltip, like a toast, would erase the Sixel pictures under it
            yield key

    def on_resize(self) -> None:
        if self._width not in (0, self.app.size.width):
            self.refresh(recompose=True)

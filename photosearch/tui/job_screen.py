"""The base of the screens that change the library: their prompt, status line, queue of jobs and undo."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from textual.message import Message

from photosearch.tui.session import EXPECTED_ERRORS, Progress, Session, in_thread
from photosearch.tui.widgets.base import BaseScreen
from photosearch.tui.widgets.bottom_bars import KeyBar, StatusLine
from photosearch.tui.widgets.text_input import Prompt


@dataclass
class SearchFor(Message):
    query: str


class LibraryChanged(Message):
    """Posted when a job ends, so that the app checks for changes at once."""


class JobScreen(BaseScreen):
    undo_key = "u"

    def __init__(self, session: Session, prompt: Prompt | None = None) -> None:
        super().__init__()
        self.session, self.library = session, session.library
        self.prompt, self.status = prompt or Prompt(), StatusLine(session)
        self.bottom_widgets = self.prompt, self.status, KeyBar()

    def catch_up(self, revision: int) -> None:
        """Called each second, and after each job, with the library's revision."""

    async def before_key(self, key: str) -> None:
        """A screen can wait here for what the key needs. Later keys wait behind it."""

    def run_task(self, work: Callable[..., Awaitable[None]], *args: object) -> None:
        """Runs `work` as a worker of the app, so that it survives this screen. An error goes to the status line."""
        app = self.app

        async def run() -> None:
            try:
                await work(*args)
            except EXPECTED_ERRORS as error:
                self.session.activity.fail(str(error))
            finally:
                self.session.activity.current = None
            app.post_message(LibraryChanged())

        app.run_worker(run, group="jobs")  # type: ignore[arg-type]

    def run_job(self, work: Callable[[], str], doing: str = "") -> None:
        """Runs `work` in a thread, after earlier jobs, and shows the message that it returns."""
        activity = self.session.activity

        def run() -> None:
            activity.current = Progress(doing) if doing else None
            activity.note(work())

        # Submitted here and not in the worker, so that a tag is saved even if the next key quits.
        done = self.session.jobs.submit(run)
        self.run_task(in_thread, done.result)

    def as_job(self, work: Callable[[str], str], doing: str = "") -> Callable[[str], None]:
        """A callback for `Prompt.ask`, which runs `work(answer)` as a job."""
        return lambda answer: self.run_job(partial(work, answer), doing)

    def undoable(self, done: str, undo: Callable[[], object]) -> str:
        """Call it at the end of a job. Returns the message to show."""
        self.session.undo.append((done, undo))
        return f"{done}. Press {self.undo_key} to undo."

    def undo_latest(self) -> str:
        if not self.session.undo:
            return "Nothing to undo."
        done, revert = self.session.undo.pop()
        revert()
        return f"Undone: {done[0].lower()}{done[1:]}."

    def action_undo(self) -> None:
        self.run_job(self.undo_latest)

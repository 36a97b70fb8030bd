"""The base of the screens that show a change of people at once, while its job still waits in the queue."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from photosearch.records import PeopleUndo
from photosearch.tui.job_screen import JobScreen
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.tui.widgets.text_input import Prompt

T = TypeVar("T")


@dataclass
class _Step:
    put_back: Callable[[], object]
    has_failed: bool = False


class ChangingScreen(JobScreen, Generic[T]):
    """Subclasses implement `read` and `show`, which run again after each change of the library."""

    def __init__(self, session: Session, prompt: Prompt | None = None) -> None:
        super().__init__(session, prompt)
        self.people = session.library.people
        self.steps: list[_Step] = []  # this screen's part of `session.undo`, with the jobs that have yet to run
        self._submitted = self._finished = 0  # jobs
        self._read_at: tuple[int, int] | None = None  # the revision and `_submitted`
        self._is_reading = False

    def read(self) -> T:
        """Runs in a thread."""
        raise NotImplementedError

    def show(self, found: T) -> None:
        raise NotImplementedError

    def reading_failed(self) -> None:
        """The status line has the error."""

    def on_mount(self) -> None:
        self.catch_up(-1)

    def catch_up(self, revision: int) -> None:
        if not self._is_reading and self._finished == self._submitted and (revision, self._submitted) != self._read_at:
            self._is_reading = True
            self.run_worker(self._read, group="read")  # type: ignore[arg-type]

    async def _read(self) -> None:
        try:
            while self._finished == (submitted := self._submitted):
                self._read_at = await in_thread(self.library.revision), submitted
                found = await in_thread(self.read)
                if submitted == self._submitted:  # otherwise it lacks a change that is on the screen already
                    self.show(found)
                    break
        except EXPECTED_ERRORS as error:
            self.session.activity.fail(str(error))
            self.reading_failed()
        finally:
            self._is_reading = False

    def change(self, done: str, work: Callable[[], PeopleUndo], put_back: Callable[[], object]) -> None:
        """Queues `work`. `put_back` is called at an undo, to restore the screen before the next key is handled."""
        step = _Step(put_back)

        def run() -> str:
            try:
                return self.undoable(done, partial(self.people.undo, work()))
            except EXPECTED_ERRORS:
                step.has_failed = True
                raise

        self.steps.append(step)
        self._queue(run)

    def action_undo(self) -> None:
        self.steps = [step for step in self.steps if not step.has_failed]
        step = self.steps.pop() if self.steps else _Step(str)
        self._queue(lambda: "Nothing was changed." if step.has_failed else self.undo_latest())
        step.put_back()

    def _queue(self, work: Callable[[], str]) -> None:
        def run() -> str:
            try:
                return work()
            finally:
                self._finished += 1

        self._submitted += 1
        self.run_job(run, "Recognising")

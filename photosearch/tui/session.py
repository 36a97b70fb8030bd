"""What all screens share: the library, the terminal, and the state of background jobs."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

from photosearch.errors import PhotosearchError
from photosearch.library import Library
from photosearch.records import Reporter
from photosearch.tui.terminal import Terminal

P = ParamSpec("P")
T = TypeVar("T")
EXPECTED_ERRORS = PhotosearchError, OSError  # these are shown to the user; any other is a bug, and ends the program


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    total: int | None = None
    unit: str = ""


@dataclass(frozen=True)
class StatusMessage:
    text: str
    is_error: bool = False
    at: float = field(default_factory=time.monotonic)


class Activity(Reporter):
    """Jobs store their messages and progress here, and the status line polls it, so a job never waits for the UI."""

    def __init__(self) -> None:
        self.message: StatusMessage | None = None
        self.current: Progress | None = None
        self.quitting = threading.Event()
        self.stopped = ""  # the name of the stage that was interrupted by quitting

    def note(self, message: str) -> None:
        self.message = StatusMessage(message)

    def fail(self, message: str) -> None:
        self.message = StatusMessage(message, is_error=True)

    def progress(self, stage: str, done: int, total: int | None, unit: str = "photos") -> None:
        if self.quitting.is_set() and done != total:
            self.stopped = stage
            raise KeyboardInterrupt  # as after Ctrl+C, the job saves what it has done and stops
        self.current = None if done == total else Progress(stage, done, total, unit)


@dataclass
class Session:
    library: Library
    activity: Activity  # the library's reporter
    terminal: Terminal
    daemon_runs: bool = False
    pending: int = 0  # files waiting to be indexed
    is_indexing: bool = False
    copy_folder: str = f"~{os.sep}"  # where photos were last copied to
    # A single thread runs jobs in order, so an undo never overtakes the change that it undoes.
    jobs: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    undo: list[tuple[str, Callable[[], object]]] = field(default_factory=list)  # a description, and what undoes it

    def after_jobs(self) -> Future[None]:
        """It is done once all jobs that are in the queue now are."""
        return self.jobs.submit(lambda: None)


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def run() -> T:
        try:
            return work(*args, **kwargs)
        except KeyboardInterrupt:  # raised by `Activity.progress`; left alone, it would stop the event loop
            raise asyncio.CancelledError from None

    return await asyncio.to_thread(run)

"""What all screens share: the library, the terminal, and what is going on."""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from photosearch.library import Library
from photosearch.records import Reporter
from photosearch.tui.terminal import Terminal

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int | None
    unit: str


@dataclass(frozen=True)
class Message:
    text: str
    is_error: bool = False
    at: float = field(default_factory=time.monotonic)


class Activity(Reporter):
    """Threads leave their news here, and the status line looks it up, so a job never waits for the screen."""

    def __init__(self) -> None:
        self.message: Message | None = None
        self.current: Progress | None = None
        self.quitting = threading.Event()
        self.stopped = ""  # the stage that quitting cut short

    def note(self, message: str) -> None:
        self.message = Message(message)

    def fail(self, message: str) -> None:
        self.message = Message(message, is_error=True)

    def progress(self, stage: str, done: int, total: int | None, unit: str = "photos") -> None:
        if self.quitting.is_set() and done != total:
            self.stopped = stage
            raise KeyboardInterrupt  # jobs take it as they take Ctrl+C: they keep what is done, and stop
        self.current = None if done == total else Progress(stage, done, total, unit)


@dataclass
class Session:
    library: Library
    activity: Activity  # the library's reporter
    terminal: Terminal
    daemon_runs: bool = False
    pending: int = 0
    is_indexing: bool = False
    copy_folder: str = f"~{os.sep}"  # the last one
    # One thread, so that an undo follows what it undoes.
    jobs: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    undo: list[tuple[str, Callable[[], object]]] = field(default_factory=list)  # what was done, and the way back


async def in_thread(work: Callable[[], T]) -> T:
    def run() -> T:
        try:
            return work()
        except KeyboardInterrupt:  # from `Activity.progress`; it would tear down the event loop
            raise asyncio.CancelledError from None

    return await asyncio.to_thread(run)

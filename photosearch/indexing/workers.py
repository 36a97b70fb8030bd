"""Long-lived subprocesses for work on files, since a thread survives neither a hang nor a crash."""

from __future__ import annotations

import faulthandler
import math
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from photosearch.errors import MediaError, PhotosearchError

T = TypeVar("T")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
_READY = b"!"
_TICK_SECONDS = 0.25


class Crashed(MediaError):
    pass


class TimedOut(MediaError):
    pass


class Worker:
    """One subprocess. It starts at the first call, and again after it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def call(self, seconds: float, function: Callable[..., T], *arguments: Any) -> T:
        """Runs a module-level function there. Its OSError comes through; all else that goes wrong is a MediaError."""
        process = self._started()
        assert process.stdin and process.stdout
        expired, done = threading.Event(), threading.Event()

        def watch() -> None:
            """Counts ticks and not the clock, which runs on while Ctrl-Z has this process suspended."""
            if not any(done.wait(_TICK_SECONDS) for _ in range(math.ceil(seconds / _TICK_SECONDS))):
                expired.set()
                process.kill()

        threading.Thread(target=watch, daemon=True).start()
        try:
            pickle.dump((seconds, function, arguments), process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._stop()
            if expired.is_set():
                raise TimedOut(f"it took over {seconds:g} s to read; raise decode_seconds in config.toml") from None
            raise Crashed("it crashed the decoder") from None
        finally:
            done.set()
        if error:
            raise error
        return result

    def insist(self, seconds: float, function: Callable[..., T], *arguments: Any) -> T:
        """Like `call`, but once more after a crash, since something other than the file may have killed it."""
        try:
            return self.call(seconds, function, *arguments)
        except Crashed:
            return self.call(seconds, function, *arguments)

    def _started(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise Crashed("the run was stopped")
        if self._process is None or self._process.poll() is not None:
            self._stop()
            # In a session of its own, Ctrl-C does not reach it, and so cannot be blamed on a file.
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ONE_THREAD,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            if not process.stdout or process.stdout.read(1) != _READY:
                raise PhotosearchError("A decoder process failed to start. Free some memory, or reinstall photosearch.")
        return self._process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass  # leaving the block closes its pipes and reaps it

    def close(self) -> None:
        self._closed = True
        self._stop()


class Workers:
    """Lends workers to threads, the most recently used first, so that a small job starts only one process."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._all = [Worker() for _ in range(count)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._all:
            self._idle.put(worker)

    @contextmanager
    def borrow(self) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._all:
            worker.close()


def serve() -> None:
    """The subprocess. It ends when its parent does."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a decoder prints must stay out of the replies
    replies.write(_READY)
    while True:
        replies.flush()
        try:
            seconds, function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(seconds + 5, exit=True)  # for a hang after the parent was killed
        reply: tuple[Any, Exception | None]
        try:
            reply = function(*arguments), None
        except (MediaError, OSError) as error:
            reply = None, error
        except Exception as error:
            reply = None, MediaError(f"{type(error).__name__}: {error}")
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)

"""The subprocesses that read and decode files, since a thread survives neither a hang nor a crash.

All work on files follows one policy.

- Time: a job is killed after `decode_seconds`, or a multiple of that for work that is known to be slow.
- Memory: all workers share one budget. A job starts with a small share. If it finds that it needs more, it says so, and
  runs again when that much is free. One that needs more than the whole budget runs alone.
- Retrying: a job whose worker dies runs once more. Then a MachineError or an OSError means that it may succeed later,
  and any other MediaError that the file's content is at fault.
"""

import faulthandler
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from photosearch.errors import MachineError, MediaError, PhotosearchError
from photosearch.media.limits import NeedsMemory, grant_memory
from photosearch.process_settings import prepare_own_process

T = TypeVar("T")
SMALL_JOB = 32 << 20  # bytes; enough for a camera's JPEG, which is decoded at an eighth of its size
_HUGE_JOB = 512 << 20  # after such a job the worker is replaced, since a process keeps some of what it has freed
_LEAST_BUDGET = 2 << 30
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
# By default glibc hands each photo's buffers back to the system, and then pays for fresh pages for the next one.
_KEEP_BUFFERS = {"MALLOC_MMAP_THRESHOLD_": str(SMALL_JOB), "MALLOC_TRIM_THRESHOLD_": str(2 * SMALL_JOB)}
_READY = b"!"
_TICK_SECONDS = 0.25


class Crashed(MediaError):
    pass


class Killed(Crashed, MachineError):
    pass


class TimedOut(MediaError):
    pass


class MemoryBudget:
    def __init__(self) -> None:
        import psutil

        self.total = self._free = max(_LEAST_BUDGET, psutil.virtual_memory().total // 12)
        self._changed, self._queue = threading.Condition(), threading.Lock()

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        size = min(size, self.total)
        with self._queue, self._changed:  # one waits at a time, so that small jobs cannot starve a large one
            self._changed.wait_for(lambda: self._free >= size)
            self._free -= size
        try:
            yield
        finally:
            with self._changed:
                self._free += size
                self._changed.notify()


class Worker:
    """One subprocess. It starts at the first call, and again after it has died."""

    def __init__(self, budget: MemoryBudget) -> None:
        self._budget, self._granted = budget, SMALL_JOB
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def run(self, seconds: float, function: Callable[..., T], *arguments: Any, resident: int = 0) -> T:
        """Runs a module-level function under the policy. It keeps `resident` bytes loaded besides, such as a model."""
        self._granted, has_died = SMALL_JOB, False
        while True:
            try:
                with self._budget.holding(resident + self._granted):
                    try:
                        return self.call(seconds, function, *arguments)
                    finally:
                        if self._granted >= _HUGE_JOB:
                            self._stop()
            except NeedsMemory as need:
                self._granted = need.args[0]
            except Crashed:
                if has_died:
                    raise
                has_died = True

    def call(self, seconds: float, function: Callable[..., T], *arguments: Any) -> T:
        """One attempt."""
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
            pickle.dump((seconds, self._granted, function, arguments), process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self._stop()
            if expired.is_set():
                raise TimedOut(f"it took over {seconds:g} s to read; raise decode_seconds in config.toml") from None
            if os.name != "nt" and process.returncode == -signal.SIGKILL:
                raise Killed("the system ended its decoder, most likely for lack of memory") from None
            raise Crashed("it crashed the decoder") from None
        finally:
            done.set()
        if error:
            raise error
        return result

    def _started(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise MachineError("the run was stopped")
        if self._process is None or self._process.poll() is not None:
            self._stop()
            # In a session of its own, Ctrl-C does not reach it, and so cannot be blamed on a file.
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ONE_THREAD | _KEEP_BUFFERS,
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
        self.count, self.budget = count, MemoryBudget()
        self._all = [Worker(self.budget) for _ in range(count)]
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
    prepare_own_process()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a decoder prints must stay out of the replies
    replies.write(_READY)
    while True:
        replies.flush()
        try:
            seconds, granted, function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(seconds + 5, exit=True)  # for a hang after the parent was killed
        grant_memory(granted)
        reply: tuple[Any, BaseException | None]
        try:
            reply = function(*arguments), None
        except NeedsMemory as need:
            reply = None, need
        except Exception as error:
            reply = None, _blame(error)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)


def _blame(error: Exception) -> Exception:
    """Tells a fault of the machine from one of the file. Decoders wrap errors, so it looks at each one in the chain."""
    cause: BaseException | None = None if isinstance(error, MachineError) else error
    while cause:
        is_importing = any(frame.f_code.co_name == "<module>" for frame, _ in traceback.walk_tb(cause.__traceback__))
        text = f"{type(cause).__name__}: {cause}"
        if isinstance(cause, MemoryError) or any(words in text.lower() for words in _OUT_OF_MEMORY):
            return MachineError("this computer had too little free memory to decode it; close some programs")
        if isinstance(cause, ImportError) or is_importing:
            return MachineError(f"a package that reads it does not load ({text}); reinstall that, or photosearch")
        cause = cause.__context__
    return error if isinstance(error, MediaError | OSError) else MediaError(f"{type(error).__name__}: {error}")


# How Pillow, libheif, LibRaw, C++ and the system say it. A decoder's own limit on a file's claims is the file's fault.
_OUT_OF_MEMORY = ("out of memory", "unsufficientmemory", "bad_alloc", "cannot allocate", "failed to allocate")

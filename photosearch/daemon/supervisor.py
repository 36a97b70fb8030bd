"""Starts the indexing process when there is work, and ends it when there is none, which gives its memory back."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from photosearch.daemon.hints import Hints
from photosearch.daemon.log import explained, log

IDLE_SECONDS = 30
_GATHER_SECONDS = 0.1  # one change brings several events
_EXIT_SECONDS = 3
_WELL_SECONDS = 60  # after working this long, the last failure counts as mended
_FIRST_DELAY, _LONGEST_DELAY = 2, 900


class _Child:
    """The process, and what it has reported."""

    def __init__(self, home: Path, hints: Hints) -> None:
        self._hints = hints
        self.started_at = time.monotonic()
        self.doing = "starting to index"
        self.warning: str | None = None
        self.failure: str | None = None
        self._sent, self._finished, self._finished_at = 0, -1, 0.0
        # In a session of its own, Ctrl-C reaches only the daemon, which then ends it in good order.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from photosearch.daemon.indexing_process import main; main()", home],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._reader = threading.Thread(target=self._read, name="reports", daemon=True)
        self._reader.start()

    def send_news(self) -> None:
        assert self.process.stdin
        self._sent = 0  # so that it does not look idle in between
        order = self._hints.take()
        self._sent = order.number
        with suppress(OSError):  # it has died, which the next round sees
            self.process.stdin.write(json.dumps(vars(order)).encode() + b"\n")
            self.process.stdin.flush()

    def idle_seconds(self) -> float | None:
        return time.monotonic() - self._finished_at if self._finished == self._sent else None

    def end(self) -> None:
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_EXIT_SECONDS)
        self.process.kill()
        self._reader.join(1)

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines, suppress(ValueError):  # if the process dies, its last line may be cut off
            for line in lines:
                self._hear(json.loads(line))
        self._hints.arrived.set()

    def _hear(self, report: dict) -> None:
        match report:
            case {"doing": doing}:
                self.doing = doing
            case {"scanned": number}:
                self._hints.confirm(number)
            case {"idle": number}:
                self._finished_at, self._finished, self.doing = time.monotonic(), number, "scanning"
                self._hints.arrived.set()
            case {"note": note}:
                log.info("%s", note)
            case {"warning": warning}:
                self.warning = warning
            case {"failure": failure}:
                self.failure = failure
            case {"counts": counts} if any(counts.values()):
                log.info("Files: %s.", ", ".join(f"{count} {what}" for what, count in counts.items() if count))


class Supervisor:
    """Only its own thread touches the process. Other threads set flags and wake it."""

    def __init__(self, home: Path, hints: Hints) -> None:
        self._home, self._hints = home, hints
        self.is_paused = False
        self.problem: str | None = None
        self._child: _Child | None = None
        self._wants_restart = self._is_closed = False
        self._delay, self._retry_at = 0, 0.0
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)
        self._thread.start()

    def doing(self) -> str:
        child = self._child
        if child and (self.is_paused or child.idle_seconds() is None):
            return child.doing
        if self.is_paused:
            return "paused"
        if self.is_backing_off():
            return f"waiting {self._retry_at - time.monotonic():.0f} s to try again"
        return "scanning" if self._hints.has_news() else "idle"

    def is_backing_off(self) -> bool:
        return time.monotonic() < self._retry_at

    def pause(self) -> None:
        self.is_paused = True
        self._hints.arrived.set()

    def resume(self) -> None:
        self.is_paused = False
        self.try_now()

    def try_now(self) -> None:
        self._retry_at = 0
        self._hints.arrived.set()

    def restart(self) -> None:
        """Needed after a change of settings, which the process reads only at its start."""
        self._wants_restart = True
        self.try_now()

    def close(self) -> None:
        self._is_closed = True
        self._hints.arrived.set()
        self._thread.join(_EXIT_SECONDS + 1)
        if child := self._child:
            child.process.kill()

    def _run(self) -> None:
        while not self._is_closed:
            try:
                self._round()
            except Exception as error:  # such as no memory for a process
                self._back_off(explained(error))
            if self._hints.arrived.wait(1):
                time.sleep(_GATHER_SECONDS)
                self._hints.arrived.clear()
        self._dismiss()

    def _round(self) -> None:
        self._hints.release_stalled()
        if self._wants_restart or self.is_paused:
            self._wants_restart = False
            self._dismiss()
        if child := self._child:
            if (status := child.process.poll()) is not None:
                self._dismiss()
                if child.idle_seconds() is None:
                    self._back_off(child.failure or f"The indexing process died (exit status {status}).")
            elif (idle := child.idle_seconds()) is not None:
                self._delay = 0
                self._set_problem(child.warning)
                if idle > IDLE_SECONDS:
                    self._dismiss()
            elif time.monotonic() - child.started_at > _WELL_SECONDS:
                self._set_problem(child.warning)
        if self._hints.has_news() and not (self.is_paused or self.is_backing_off()):
            self._child = self._child or _Child(self._home, self._hints)
            self._child.send_news()

    def _dismiss(self) -> None:
        if child := self._child:
            child.end()
            if child.idle_seconds() is None:
                self._hints.take_back()
            self._child = None

    def _back_off(self, problem: str) -> None:
        self._delay = min(2 * self._delay or _FIRST_DELAY, _LONGEST_DELAY)
        self._retry_at = time.monotonic() + self._delay
        self._set_problem(problem)

    def _set_problem(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            log.error("%s", problem)
        self.problem = problem

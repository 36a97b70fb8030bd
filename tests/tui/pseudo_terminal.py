"""Runs the real program in a pseudo-terminal that answers as a terminal does. The benchmark uses it too."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time

_MULTIPLEXERS = ("TMUX", "STY", "ZELLIJ")
VT220, SIXEL = b"\x1b[?62;22c", b"\x1b[6;20;10t\x1b[?62;4;22c"


class Program:
    def __init__(self, *arguments, size=(80, 24), answer=VT220, **environment):
        self._answer = answer
        self._master, self.slave = os.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        self.output = bytearray()
        self.drew_at = 0.0  # when the last half-block came
        inherited = {key: value for key, value in os.environ.items() if key not in (*_MULTIPLEXERS, "COLUMNS", "LINES")}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "photosearch", *arguments],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env=inherited | {"TERM": "xterm-256color", **environment},
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self.slave)

    def send(self, keys):
        """Clears `output`, sends the keys, and returns the time."""
        self.output.clear()
        os.write(self._master, keys.encode())
        return time.perf_counter()

    def read(self, seconds):
        """Whether anything came in that time."""
        if not select.select([self._master], [], [], max(seconds, 0))[0]:
            return False
        data = os.read(self._master, 1 << 20)
        self.output += data
        if "▀".encode() in data:
            self.drew_at = time.perf_counter()
        if self._answer and b"\x1b[c" in self.output:
            os.write(self._master, self._answer)
            self._answer = None
        return True

    def expect(self, text, patience=120):
        """Waits for the text, and returns the time when it came."""
        wanted, start, end = text.encode(), 0, time.monotonic() + patience
        while self.output.find(wanted, start) < 0:
            start = max(0, len(self.output) - len(wanted))
            if not self.read(0.2) and (self.process.poll() is not None or time.monotonic() > end):
                raise AssertionError(f"{text!r} never came; the output ends with {bytes(self.output[-2000:])!r}")
        return time.perf_counter()

    def finish(self, patience=120):
        """Returns the exit status."""
        end = time.monotonic() + patience
        while self.read(0.05) or self.process.poll() is None:
            assert time.monotonic() < end, "It did not end."
        while self.read(0):
            pass
        return self.process.returncode

"""Talks to a running daemon. Standard library only, and on the path of every search.

A request is one line of JSON. The reply is one too, followed by the bytes of a ranking's arrays.
"""

import json
import os
import sys
import threading
import time
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Any

from photosearch import __version__
from photosearch.records import Ranking, Request

CARD = "daemon.json"  # in the library's folder while a daemon runs: its `pid` and `address`
LOG = "daemon.log"
PATIENCE = 2.0  # seconds of silence after which the caller does without the daemon
_SHUN_SECONDS = 30  # a hung daemon is skipped this long, or it would slow each key in the TUI
_hung_at: dict[Path, float] = {}


def rank(home: Path, request: Request) -> Ranking | None:
    """The daemon's answer, or None where there is none to be had."""
    started = time.monotonic()
    if home in _hung_at and started - _hung_at[home] < _SHUN_SECONDS:
        return None
    fields = vars(request) | {"today": request.today.isoformat(), "cwd": str(request.cwd)}
    with suppress(OSError, ValueError, LookupError, TypeError):
        return _ranking(*_ask(home, {"do": "rank", "request": fields, "context": context()}))
    if time.monotonic() - started >= PATIENCE:
        _hung_at[home] = time.monotonic()
    return None


def status(home: Path) -> dict[str, Any] | None:
    """What the daemon says of itself, `pid` at least, or None if none runs."""
    return tell(home, "status")


def tell(home: Path, command: str) -> dict[str, Any] | None:
    """Sends `status`, `pause`, `resume` or `stop`, and returns the daemon's status."""
    try:
        return _ask(home, {"do": command})[0]["status"]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def context() -> list[str]:
    """What an answer depends on besides the request and the library. Both ends must agree on it."""
    return [__version__, os.path.expanduser("~")]


def identity(home: Path) -> list[int]:
    """Distinguishes a library from a copy of it, whose daemon.json still names the original's daemon."""
    found = os.stat(home / "library.db")
    return [found.st_dev, found.st_ino]


def read_card(home: Path) -> dict[str, Any]:
    return json.loads((home / CARD).read_bytes())


def pack(ranking: Ranking) -> tuple[dict[str, Any], bytes]:
    """The reply that `rank` unpacks."""
    arrays = {name: value for name, value in vars(ranking).items() if isinstance(value, array)}
    fields = {name: value for name, value in vars(ranking).items() if name not in arrays}
    shapes = [(name, value.typecode, len(value) * value.itemsize) for name, value in arrays.items()]
    return {"fields": fields, "arrays": shapes}, b"".join(arrays.values())


def _ranking(head: dict[str, Any], body: bytes) -> Ranking:
    fields = dict(head["fields"])
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    start = 0
    for name, typecode, size in head["arrays"]:
        fields[name] = array(typecode, body[start : (start := start + size)])
    if start != len(body):
        raise ValueError("the reply was cut off")
    return Ranking(**fields)


def _ask(home: Path, message: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
    address = read_card(home)["address"]
    line = json.dumps(message | {"library": identity(home)}).encode() + b"\n"
    head, _, body = _exchange(address, line).partition(b"\n")
    return json.loads(head), body


if sys.platform == "win32":

    def _exchange(address: str, line: bytes) -> bytes:
        """Sends the request and reads the reply. It runs in a thread, since reading a pipe has no time limit."""
        replies = []

        def talk() -> None:
            with suppress(OSError), open(address, "r+b", buffering=0) as pipe:
                pipe.write(line)
                replies.append(pipe.readall())

        thread = threading.Thread(target=talk, daemon=True)
        thread.start()
        thread.join(PATIENCE)
        return replies[0]

else:

    def _exchange(address: str, line: bytes) -> bytes:
        import socket

        if os.stat(address).st_uid != os.geteuid():
            raise PermissionError("the socket is another user's")
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(address)
            connection.sendall(line)
            return b"".join(iter(lambda: connection.recv(1 << 20), b""))

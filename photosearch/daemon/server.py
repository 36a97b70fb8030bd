"""The local socket, or on Windows the named pipe, that only the daemon's user can reach."""

import asyncio
import json
import os
import sys
import tempfile
import threading
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from photosearch import client

MOST_BYTES = 256_000  # of a request
_CLIENT_SECONDS = 10  # to send a request, and again to take the reply
_SOCKET = "daemon.sock"

Reply = tuple[dict[str, Any], bytes]


def _spare_prefix(home: Path) -> str:
    return f"photosearch-{zlib.crc32(os.fsencode(os.path.realpath(home))):08x}-"


def clear_away(home: Path) -> None:
    """Deletes the daemon.json and the socket that this library's last daemon left."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        spare = Path(client.read_card(home)["address"]).parent
        if spare.name.startswith(_spare_prefix(home)):  # a copied library names the original's socket
            (spare / _SOCKET).unlink()
            spare.rmdir()
    for name in (client.CARD, _SOCKET):
        (home / name).unlink(missing_ok=True)


class Server:
    """Serves from a thread of its own. Make it only while holding the daemon's lock."""

    def __init__(self, home: Path, respond: Callable[[Any], Awaitable[Reply]]) -> None:
        self._home, self._respond = home, respond
        loop = asyncio.new_event_loop()
        self._card = {"pid": os.getpid(), "address": loop.run_until_complete(self._listen())}
        threading.Thread(target=loop.run_forever, name="server", daemon=True).start()
        (home / client.CARD).write_text(json.dumps(self._card))

    def is_reachable(self) -> bool:
        """Raises FileNotFoundError if its daemon.json or its socket is gone."""
        if sys.platform != "win32":
            os.stat(str(self._card["address"]))
        return client.read_card(self._home) == self._card

    def close(self) -> None:
        with suppress(OSError, ValueError):
            if client.read_card(self._home) == self._card:
                clear_away(self._home)

    if sys.platform == "win32":

        async def _listen(self) -> str:
            """By default only its owner and administrators may write to a pipe, and it speaks only when asked."""
            address = rf"\\.\pipe\photosearch-{os.urandom(16).hex()}"
            loop: Any = asyncio.get_running_loop()
            self._listener = await loop.start_serving_pipe(
                lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(MOST_BYTES), self._serve), address
            )
            return address

    else:

        async def _listen(self) -> str:
            """The daemon's umask makes the socket private from its first moment."""
            path = self._home / _SOCKET
            try:
                self._listener = await asyncio.start_unix_server(self._serve, path, limit=MOST_BYTES)
            except OSError:  # the path is over about 100 bytes long, or its file system has no sockets
                path = Path(tempfile.mkdtemp(prefix=_spare_prefix(self._home)), _SOCKET)
                self._listener = await asyncio.start_unix_server(self._serve, path, limit=MOST_BYTES)
            return str(path)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            try:
                head, body = await self._respond(json.loads(await asyncio.wait_for(reader.readline(), _CLIENT_SECONDS)))
            except (ValueError, TypeError, LookupError, RecursionError):
                head, body = {"declined": "the request is malformed or too long"}, b""
            writer.write(json.dumps(head).encode() + b"\n" + body)
            writer.close()
            await asyncio.wait_for(writer.wait_closed(), _CLIENT_SECONDS)
        except OSError:  # the client has left, or has timed out
            writer.transport.abort()

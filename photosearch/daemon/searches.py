"""Answers searches, and keeps the text model and the vectors loaded between them."""

import asyncio
import ctypes
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from photosearch import client
from photosearch.daemon.log import located, log
from photosearch.daemon.server import Reply
from photosearch.errors import PhotosearchError
from photosearch.library import Library
from photosearch.records import Request

_THREADS = 3
_UPKEEP_SECONDS = 5  # between two warm-ups while the library keeps changing
_WARM_UP = "a dog on a beach"


class Searches:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._pool = ThreadPoolExecutor(_THREADS, "answer")
        self._upkeep: Future[None] | None = None
        self._kept_revision, self._kept_count, self._kept_at = -1, 0, -float(_UPKEEP_SECONDS)
        self.is_ready = False  # the first warm-up is over
        self.count = 0

    async def rank(self, fields: dict[str, Any]) -> Reply:
        request = _request(fields)
        return await asyncio.wrap_future(self._pool.submit(self._rank, request, time.monotonic()))

    def _rank(self, request: Request, asked_at: float) -> Reply:
        """On any error it declines. The caller then runs the search itself, and gets the error there."""
        if time.monotonic() - asked_at > client.PATIENCE:
            return {"declined": "the caller has given up"}, b""
        try:
            reply = client.pack(self._library.answer(request, decode=False))
        except Exception as error:
            if not isinstance(error, PhotosearchError):
                log.error("A search failed. %s", located(error))
            return {"declined": "the caller must work it out"}, b""
        self.count += 1
        return reply

    def keep_warm(self, revision: int) -> None:
        """Loads new vectors or a new model ahead of the next search, and frees those that were erased."""
        if (self._upkeep and not self._upkeep.done()) or time.monotonic() - self._kept_at < _UPKEEP_SECONDS:
            return
        if (revision, self.count) != (self._kept_revision, self._kept_count):
            self._upkeep = self._pool.submit(self._warm_up if revision != self._kept_revision else _give_back_memory)
            self._kept_revision, self._kept_count, self._kept_at = revision, self.count, time.monotonic()

    def _warm_up(self) -> None:
        try:
            self._library.answer(Request(_WARM_UP, 1, False, False, "score", date.today(), self._library.home))
        finally:  # an error is dropped here; the next real search reports it
            self.is_ready = True
            _give_back_memory()

    def close(self, seconds: float) -> bool:
        """Returns whether all searches ended in time."""
        closing = threading.Thread(target=self._pool.shutdown, kwargs={"cancel_futures": True}, daemon=True)
        closing.start()
        closing.join(seconds)
        return not closing.is_alive()


def _give_back_memory() -> None:
    """glibc keeps what a thread has freed, which after a rebuilt snapshot is over 100 MB."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _request(fields: dict[str, Any]) -> Request:
    match request := Request(**fields):
        case Request(str(), None | int(), bool(), bool(), "score" | "date" | "match") if (request.limit or 0) >= 0:
            return replace(request, today=date.fromisoformat(fields["today"]), cwd=Path(fields["cwd"]))
    raise ValueError("not a search")

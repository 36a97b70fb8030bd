"""numpy's BLAS threads spin after each small product, on the very cores that the model and the scan need."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_users = 0
_limit: Any = None


def start_no_blas_threads() -> None:
    """For our own processes, before numpy loads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For a program that imports us, whose numpy gets its threads back afterwards."""
    global _users, _limit
    with _lock:
        if not _users and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            _limit = _controller().limit(limits=1, user_api="blas")
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users and _limit:
                _limit.restore_original_limits()
                _limit = None


@cache
def _controller() -> Any:
    import numpy  # noqa: F401  # it finds only the libraries that are loaded
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

"""Speed settings that apply to a whole process: permanent in our own, temporary in a program that imports us.

numpy's BLAS threads busy-wait after each small product, on the same cores that the model and the scan need.
"""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_users = 0
_limit: Any = None


def prepare_own_process() -> None:
    """Call it before numpy and OpenVINO load, and only in a process that runs nothing but photosearch."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Looking for it after every 700, the default, is a twentieth of a search.
    gc.set_threshold(10_000)
    # `import openvino` also imports its model converter, unless that import fails. We never use the converter, and
    # it would double the time of the import, which every search without a daemon pays.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limits BLAS to one thread. When the last caller leaves, the earlier limit is restored."""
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
    import numpy  # noqa: F401  # threadpoolctl finds only the libraries that are already loaded
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

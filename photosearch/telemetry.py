"""Keeps dependencies from phoning home. Runs on `import photosearch`, before any of them loads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


def switch_off() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # OpenVINO has no switch, but falls back to a stub when this module cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]


@contextmanager
def without_requests() -> Iterator[None]:
    """What is imported inside gets a `requests` that can fetch nothing. The real one opens a socket as it loads."""
    blank = ModuleType("requests")
    vars(blank)["Response"] = object  # named in annotations
    sys.modules.setdefault("requests", blank)
    try:
        yield
    finally:
        if sys.modules["requests"] is blank:
            del sys.modules["requests"]

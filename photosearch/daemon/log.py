"""The daemon's log. It names folders and faults, but never a query or anything read from a photo."""

import logging
import os
import sys
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from photosearch.client import LOG
from photosearch.errors import PhotosearchError
from photosearch.user_text import printable

MOST_BYTES = 1_000_000
log = logging.getLogger("photosearch.daemon")


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def open_log(home: Path) -> None:
    logging.raiseExceptions = False  # a full disk must not end the daemon
    handlers: list[logging.Handler] = [RotatingFileHandler(home / LOG, "a", MOST_BYTES, 2, "utf-8")]
    if sys.stderr and sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def explained(error: Exception) -> str:
    """The message of an error that the user can mend. Of any other only the place, as it might quote user data."""
    return str(error) if isinstance(error, PhotosearchError | OSError) else located(error)


def located(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)[::-1][:4]
    way = " < ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
    return f"Unexpected {type(error).__name__} at {way}."

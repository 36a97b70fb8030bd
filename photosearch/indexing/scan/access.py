"""Says why a folder cannot be opened, and on macOS which setting allows it."""

import os
import sys
from pathlib import Path

from photosearch.catalog import census
from photosearch.catalog.database import Database
from photosearch.media.apple_photos import layout

SETTING = "System Settings > Privacy & Security > Full Disk Access"


def refusal(error: OSError, path: str | Path) -> str:
    """macOS guards a Photos library, and also folders such as Desktop and those on other drives."""
    cause = error.strerror or str(error)
    if not isinstance(error, PermissionError) or not (sys.platform == "darwin" or layout.locate(path)):
        return cause
    # The setting is for the program that was started: a terminal, or for the daemon Python itself.
    return (
        f"{cause}; on macOS, open {SETTING}, switch on your terminal, and start that again; "
        f"for the daemon, add {os.path.realpath(sys.executable)} there, and run `photosearch daemon install` again"
    )


def first_denial(db: Database) -> str | None:
    return next((f"{each.path}: {each.reason}." for each in census.folder_problems(db) if SETTING in each.reason), None)

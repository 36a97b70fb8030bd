"""Hands a file to the desktop: its viewer, its file manager, its clipboard. Never through a shell."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from photosearch.errors import PhotosearchError

_PATIENCE = 2  # seconds; an opener that still runs by then has become the viewer
_CLIPBOARDS = (("pbcopy",), ("wl-copy",), ("xclip", "-selection", "clipboard"), ("xsel", "--clipboard", "--input"))


def open_file(path: Path) -> None:
    if sys.platform == "win32":
        os.startfile(path)
    else:
        _start("open" if sys.platform == "darwin" else "xdg-open", path)


def show_in_folder(path: Path) -> None:
    if sys.platform == "win32":
        subprocess.Popen(["explorer", "/select,", path])  # it exits with 1 when all is well
    elif sys.platform == "darwin":
        _start("open", "-R", path)
    else:
        _start("xdg-open", path.parent)


def copy(text: str) -> None:
    """For terminals that ignore a program's request to fill the clipboard. Over SSH only that request can work."""
    for program, *options in _CLIPBOARDS:
        if shutil.which(program) and "SSH_CONNECTION" not in os.environ:
            with suppress(PhotosearchError):
                _start(program, *options, data=os.fsencode(text))
                return


def _start(program: str, *arguments: str | Path, data: bytes = b"") -> None:
    # In a session of its own it outlives us, and cannot draw on our terminal.
    try:
        process = subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise PhotosearchError(f"There is no {program} here. Install it, or press y to copy the path.") from None
    with suppress(subprocess.TimeoutExpired):
        process.communicate(data, _PATIENCE)
    if process.returncode:
        raise PhotosearchError(f"{program} found no program or no desktop to show it. Press y to copy the path.")

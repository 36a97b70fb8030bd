"""Calls the desktop's viewer, file manager and clipboard. No shell is used, so any file name is safe."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from photosearch.errors import PhotosearchError

_TIMEOUT = 2  # seconds; an opener that runs longer is taken to be the viewer itself, and is left running
_CLIPBOARDS = (("pbcopy",), ("wl-copy",), ("xclip", "-selection", "clipboard"), ("xsel", "--clipboard", "--input"))


def open_file(path: Path) -> None:
    if sys.platform == "win32":
        os.startfile(path)
    else:
        _start("open" if sys.platform == "darwin" else "xdg-open", path)


def show_in_folder(path: Path) -> None:
    if sys.platform == "win32":
        subprocess.Popen(["explorer", "/select,", path])  # not checked, since it exits with 1 on success
    elif sys.platform == "darwin":
        _start("open", "-R", path)
    else:
        _start("xdg-open", path.parent)


def copy(text: str) -> None:
    """A fallback for terminals that ignore OSC 52. Over SSH it is skipped, as it would set the server's clipboard."""
    for program, *options in _CLIPBOARDS:
        if shutil.which(program) and "SSH_CONNECTION" not in os.environ:
            with suppress(PhotosearchError):
                _start(program, *options, data=os.fsencode(text))
                return


def _start(program: str, *arguments: str | Path, data: bytes = b"") -> None:
    # In its own process session, the program survives our exit and cannot write to our terminal.
    try:
        process = subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise PhotosearchError(f"{program} was not found. Install it, or press y to copy the path.") from None
    with suppress(subprocess.TimeoutExpired):
        process.communicate(data, _TIMEOUT)
    if process.returncode:
        raise PhotosearchError(f"{program} failed: there may be no desktop or no viewer. Press y to copy the path.")

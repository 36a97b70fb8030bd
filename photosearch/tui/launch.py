"""Starts the terminal UI, and stops its jobs when it ends."""

from __future__ import annotations

import asyncio
import gc
import os
import sys

from photosearch.library import Library
from photosearch.tui.session import Activity, Session
from photosearch.tui.terminal import detect


def launch(query: str) -> int:
    """Returns the exit status."""
    gc.disable()  # starting makes many objects and no garbage
    activity = Activity()
    with Library.open(reporter=activity) as library:
        terminal = detect(library.settings.graphics)
        # Textual reads this when imported. Left alone, it takes TERM=xterm or TERM=screen for 16 colours.
        os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "truecolor" if terminal.truecolor else "256")
        from photosearch.tui.app import PhotosearchApp

        app = PhotosearchApp(Session(library, activity, terminal), query + terminal.typed)
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(0.001)  # a key must not wait for the threads that search and paint
        asyncio.run(app.run_async())  # it waits for those threads, so the library is not closed under them
    return app.return_code or 0

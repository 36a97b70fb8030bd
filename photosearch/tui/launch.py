"""Starts the terminal UI, and stops its jobs when it ends."""

import asyncio
import gc
import os
import signal
import sys

from photosearch.library import Library
from photosearch.tui.session import Activity, Session
from photosearch.tui.terminal import detect


def launch(query: str) -> tuple[int, str]:
    """Returns the exit status, and the name of the stage that was interrupted by quitting, if any."""
    gc.disable()  # start-up creates many objects and almost no garbage, so collecting would only slow it
    activity = Activity()
    with Library.open(reporter=activity) as library:
        terminal = detect(library.settings.graphics)
        # Textual reads this when imported. Left alone, it takes TERM=xterm or TERM=screen for 16 colours.
        os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "truecolor" if terminal.truecolor else "256")
        from photosearch.tui.app import PhotosearchApp

        app = PhotosearchApp(Session(library, activity, terminal), query + terminal.typed)
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(0.001)  # so that the threads that search and paint do not delay key presses

        async def run() -> None:
            loop = asyncio.get_running_loop()
            signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(app.exit))  # restores the terminal
            await app.run_async()

        with app.session.jobs:  # this and `asyncio.run` wait for their threads, which need the library still open
            asyncio.run(run())
    return app.return_code or 0, activity.stopped

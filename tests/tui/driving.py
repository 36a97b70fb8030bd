"""Drives the terminal UI with real keys, and reads its screen as text."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from photosearch import Library
from photosearch.tui.app import PhotosearchApp
from photosearch.tui.session import Activity, Session
from photosearch.tui.terminal import Terminal


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.browser, self.library = self.app.browser, self.app.session.library
        self.grid, self.box = self.browser.grid, self.browser.box

    async def settle(self):
        """Waits until no worker is left, and then does so again, since one worker may start another."""
        for _ in range(2):
            await self.until(lambda: not self.browser.is_searching and all(w.is_finished for w in self.app.workers))

    async def until(self, condition):
        async with asyncio.timeout(120):
            await self.pilot.pause(0.01)
            while not condition():
                assert self.app.return_code is None
                await self.pilot.pause(0.01)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def answer(self, key, text):
        """Presses a key that asks a question, and answers it."""
        await self.press(key)
        await self.pilot.press("ctrl+u", *text)
        await self.press("enter")

    async def notice_changes(self):
        """Polls the library now, as the app's timer does each second."""
        self.app.on_library_changed()
        await self.settle()

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    @property
    def snapshot(self):
        """The screen with search times and file sizes masked, and the padding after them removed, as they vary."""
        return re.sub(r"[\d,.]+ (ms|kB|bytes)\b.*", lambda found: " ".join(["N", *found[0].split()[1:]]), self.screen)

    @property
    def names(self):
        """The file names of the good matches."""
        ranking = self.grid.listing.ranking
        return [photo.path.name for photo in self.library.photos(ranking, 0, ranking.good)]

    @property
    def current(self):
        return self.grid.photo.path.name


@asynccontextmanager
async def browsing(home, query="", *, size=(80, 24), graphics="blocks", grid=False):
    """With `grid`, the user has gone from the search box to the photos."""
    activity = Activity()
    # Its threads end before the library is closed, as they do in the real program.
    with Library.open(home, reporter=activity) as library, ThreadPoolExecutor() as threads:
        asyncio.get_running_loop().set_default_executor(threads)
        app = PhotosearchApp(Session(library, activity, Terminal(graphics)), query)
        with app.session.jobs:
            async with app.run_test(size=size, tooltips=True, notifications=True) as pilot:
                user = User(pilot)
                await user.settle()
                if grid:
                    await user.press("enter")
                yield user

import errno
import os
import stat
import sys
import threading
from dataclasses import replace
from pathlib import Path

from samples import photo
from tui.driving import browsing

from photosearch import client
from photosearch.query.filters import FILTERS

REDS = [f"red{day}.jpg" for day in (4, 3, 2, 1)]


async def test_results_follow_the_keys_with_weaker_ones_below_a_divider(album, home):
    async with browsing(home, size=(100, 50)) as user:
        assert user.app.focused is user.box
        await user.type("red in Lisbon")
        assert sorted(user.names) == sorted(REDS)
        assert " red  [Lisbon]" in user.screen
        await user.press("escape")
        await user.type("green")
        assert user.screen.index("green1.jpg") < user.screen.index("Weaker matches")
        assert "4 matches · best first" in user.screen
        await user.press("enter", "s")
        assert user.names == [f"green{day}.jpg" for day in (4, 3, 2, 1)]
        assert "March 2020" in user.screen


async def test_a_wrong_query_shows_a_hint_and_keeps_the_results(album, home):
    async with browsing(home, "date:2021") as user:
        await user.type("x")
        assert "date:2021x is not a date" in user.screen
        assert user.names == REDS
        await user.press("enter")
        assert user.app.focused is user.box
        await user.press("backspace")
        assert "is not a date" not in user.screen


async def test_a_filter_that_nothing_passes_says_so(album, home):
    async with browsing(home, "date:1999", grid=True) as user:
        await user.press("down", "right", "enter", "space", "t", "end", "plus")
        assert "No photo matches 1999" in user.screen


async def test_a_slow_answer_never_replaces_a_newer_one(album, home):
    async with browsing(home) as user:
        rank, started, release, finished = user.library.rank, threading.Event(), threading.Event(), threading.Event()

        def slow_rank(query, *arguments, **options):
            if query == "date:2021":
                started.set()
                release.wait(60)
            ranking = rank(query, *arguments, **options)
            if query == "date:2021":
                finished.set()
            return ranking

        user.library.rank = slow_rank
        await user.pilot.press(*"date:2021")
        await user.until(started.is_set)
        await user.pilot.press("backspace", "0")
        await user.settle()
        assert user.names[0] == "green4.jpg"
        release.set()
        await user.until(finished.is_set)
        await user.settle()
        assert user.names[0] == "green4.jpg"


async def test_tab_completes_filters_and_their_values(album, home):
    async with browsing(home) as user:
        await user.type("cam")
        await user.press("tab", "tab")
        assert user.box.value == 'camera:"Pixel 7" '
        assert user.names[0] == "blue4.jpg"
        await user.type("type:")
        assert " photo   video   raw " in user.screen
        await user.press("tab", "tab")
        assert user.box.value.endswith(" type:video ")
        await user.press("shift+tab")
        assert user.box.value.endswith(" type:photo ")


async def test_history_is_private_and_outlives_the_program(album, home):
    async with browsing(home, "red") as user:
        await user.press("enter", "slash", "escape")
        await user.type("blue")
        await user.press("down")
        assert user.app.focused is user.grid
    async with browsing(home, "gr") as user:
        seen = []
        for key in ("up", "up", "up", "down", "down"):
            await user.press(key)
            seen.append(user.box.value)
        assert seen == ["blue", "red", "red", "blue", "gr"]
    assert sys.platform == "win32" or stat.S_IMODE((home / "history").stat().st_mode) == 0o600


async def test_the_sidebar_counts_the_results_and_narrows_them(album, home):
    async with browsing(home, "date:2020..", size=(120, 40), grid=True) as user:
        await user.answer("w", "lately")
        assert user.library.saved() == {"lately": "date:2020.."}
        sidebar = [" ".join(line[:25].split()) for line in user.screen.splitlines()]
        assert {"lately 8", "2021 4", "2020 4", "Lisbon 4", "Tokyo 4"} <= set(sidebar)
        await user.pilot.click(offset=(3, sidebar.index("Lisbon 4")))
        await user.settle()
        assert (user.box.value, user.names) == ("date:2020.. place:Lisbon", REDS)
        assert "✓ Lisbon" in user.screen
        await user.press("enter")
        assert user.box.value == "date:2020.."
        await user.press("backspace")
        assert user.names == REDS


async def test_a_saved_search_with_words_replaces_other_words(album, library):
    library.save_search("leaves", "green")
    async with browsing(library.home, "red", grid=True) as user:
        await user.press("b")
        assert "leaves                →" in user.screen
        await user.press("home", "enter")
        assert user.box.value == "saved:leaves"
        assert user.current.startswith("green")


async def test_in_a_small_window_the_sidebar_comes_at_a_key(album, home):
    async with browsing(home, "date:2019", grid=True) as user:
        assert "Years" not in user.screen
        await user.press("b")
        assert "Years" in user.screen
        await user.press("j", "k", "enter", "l")
        assert user.box.value != "date:2019"
        assert user.app.focused is user.grid


async def test_new_photos_appear_without_moving_the_cursor_or_the_selection(album, home, pictures):
    async with browsing(home, grid=True) as user:
        await user.press("space", "down", "down", "down", "right")
        before, line = user.current, next(y for y, text in enumerate(user.screen.splitlines()) if "▗" in text)
        photo(pictures / "new.jpg", "yellow", taken="2024:01:01 12:00:00")
        user.library.index(pictures)
        await user.notice_changes()
        assert user.names[0] == "new.jpg"
        assert user.current == before
        assert "▗" in user.screen.splitlines()[line]
        assert [user.names[index] for index in user.grid.selected] == ["red4.jpg"]


async def test_the_status_line_follows_the_daemon(album, home, monkeypatch):
    async with browsing(home) as user:
        for status, shown in (({"pid": 1}, "● daemon"), (None, "○ no daemon")):
            monkeypatch.setattr(client, "status", lambda home, status=status: status)
            await user.notice_changes()
            assert shown in user.screen


async def test_a_new_filter_appears_in_the_tip_and_the_help(album, home, monkeypatch):
    async with browsing(home, "red", size=(180, 60)) as user:
        await user.press("f1", "escape")  # the table must be read when the page is shown, not when it is imported
        monkeypatch.setitem(FILTERS, "toy", replace(FILTERS["name"], name="toy", example="kite", help="what flies"))
        await user.press("escape")
        assert all(f" {name}:" in user.screen for name in FILTERS)
        await user.press("f1")
        assert all(f"{kind.name}:{kind.example} " in user.screen for kind in FILTERS.values())
        assert "toy:kite what flies" in " ".join(user.screen.split())


async def test_it_searches_where_the_history_and_the_theme_cannot_be_saved(album, home, monkeypatch):
    refused = set()

    def read_only(real):  # permissions would not stop root
        def refuse(path, *arguments, **options):
            if Path(path) in (home / "history", home / "cache" / "theme"):
                refused.add(Path(path).name)
                raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))
            return real(path, *arguments, **options)

        return refuse

    for owner, name in ((os, "open"), (Path, "write_text"), (Path, "unlink")):
        monkeypatch.setattr(owner, name, read_only(getattr(owner, name)))
    async with browsing(home, "red", size=(120, 24), grid=True) as user:
        await user.press("ctrl+t")
        assert refused == {"history", "theme"}
        assert sorted(user.names) == sorted(REDS)
        assert (user.app.current_theme.dark, user.app.session.activity.message) == (False, None)
        await user.press("ctrl+p", *"history", "enter")  # the user must not think that it is gone
        assert os.strerror(errno.EROFS) in user.screen

import os
import shutil
import sys
import threading

import pytest
from PIL import ExifTags, Image
from samples import photo, picture
from textual import events
from tui.driving import browsing

from photosearch import Library, PhotosearchError


def tags_of(library, path):
    return {tag.name: tag.source for tag in library.info(path).tags}


async def test_more_like_this_searches_by_the_photo_and_backspace_returns(album, home):
    async with browsing(home, "date:2020", grid=True) as user:
        await user.press("enter", "m")
        assert user.app.screen is user.browser
        assert user.box.value == f'like:"~{os.sep}Pictures{os.sep}green4.jpg"'
        assert user.current.startswith("green")
        await user.press("backspace")
        assert user.box.value == "date:2020"


async def test_the_viewer_and_the_file_manager_get_the_path(album, home, opener):
    async with browsing(home, grid=True) as user:
        await user.press("o")
        assert opener() == ["1", str(album / "red4.jpg")]
        await user.press("f")
        assert opener()[-1] == str(album / "red4.jpg" if sys.platform == "darwin" else album)
        await user.press("space", "right", "space", "y")
        assert user.app.clipboard == opener()[-1] == f"{album / 'red4.jpg'}\n{album / 'red3.jpg'}"


@pytest.mark.parametrize("script, message", [(None, "Install it"), ("#!/bin/sh\nexit 3\n", "no desktop")])
async def test_a_missing_or_failing_viewer_is_explained(album, home, opener, tmp_path, script, message):
    for program in (tmp_path / "bin").iterdir():
        program.write_text(script) if script else program.unlink()
    async with browsing(home, size=(120, 24), grid=True) as user:
        await user.press("o")
        assert message in user.screen


async def test_copying_never_overwrites(album, home, pictures, monkeypatch):
    monkeypatch.chdir(pictures.parent)
    (pictures / "red4.jpg").write_text("mine")
    async with browsing(home, grid=True) as user:
        await user.press("space", "right", "space", "c", "ctrl+u", "P", "tab", "enter")
        assert "Copied 2 photos" in user.screen
    assert (pictures / "red4.jpg").read_text() == "mine"
    assert sorted(os.listdir(pictures)) == ["red3.jpg", "red4 (2).jpg", "red4.jpg"]


async def test_tags_are_added_removed_and_undone_in_order(album, home):
    async with browsing(home, grid=True) as user:
        await user.press("space", "right", "space")
        await user.answer("t", "[b]trip")
        assert "Tagged 2 photos as “[b]trip”" in user.screen
        await user.press("escape", "x", "[", "tab", "enter")
        assert ["[b]trip" in tags_of(user.library, album / name) for name in ("red4.jpg", "red3.jpg")] == [True, False]
        await user.press("u")
        assert tags_of(user.library, album / "red3.jpg")["[b]trip"] == "user"
        await user.press("u", "t", "z", "escape", "u")
        assert "Nothing to undo" in user.screen
        assert not {"[b]trip", "z"} & set(user.library.tags.names())


async def test_a_defined_tag_applies_at_once_and_can_be_rejected_in_the_detail_view(album, home):
    async with browsing(home, "date:2020", size=(100, 40), grid=True) as user:
        await user.answer("n", "green")
        assert tags_of(user.library, album / "green4.jpg")["green"] == "auto"
        await user.press("enter")
        assert any(" green " in line and line.endswith("%") for line in user.screen.splitlines())
        await user.answer("x", "green")
        assert "green" not in tags_of(user.library, album / "green4.jpg")
        assert not any(" green " in line and line.endswith("%") for line in user.screen.splitlines())
        await user.press("u")
        assert "green" in tags_of(user.library, album / "green4.jpg")


async def test_a_tag_is_taught_from_the_selection_and_undone(album, home):
    async with browsing(home, grid=True) as user:
        await user.press("space", "right", "right", "v")
        await user.answer("e", "Rex")
        assert "Taught “Rex”" in user.screen
        assert tags_of(user.library, album / "red2.jpg")["Rex"] == "user"
        await user.press("u")
        assert "Rex" not in tags_of(user.library, album / "red2.jpg")


async def test_keys_that_arrive_in_one_burst_act_in_order(album, home):
    async with browsing(home, grid=True) as user:
        for key in ["l", "t", *"odd", "enter", "slash", *"red"]:
            user.app.post_message(events.Key(key, {"enter": "\r", "slash": "/"}.get(key, key)))
        user.app.post_message(events.Paste(" in\nLisbon"))
        await user.settle()
        assert tags_of(user.library, album / "red3.jpg")["odd"] == "user"
        assert user.box.value == "red in Lisbon"


async def test_the_palette_runs_actions_and_the_theme_is_remembered(album, home):
    async with browsing(home) as user:
        await user.press("ctrl+p")
        await user.type("zz")
        await user.press("pagedown", "enter", "ctrl+u")
        await user.type("select")
        await user.press("down", "down", "enter")
        assert len(user.grid.selected) == 12
        await user.press("ctrl+t")
    async with browsing(home) as user:
        assert not user.app.current_theme.dark


async def test_duplicates_lie_side_by_side(library, home, pictures):
    (pictures / "backup").mkdir()
    shutil.copy(photo(pictures / "a.jpg"), pictures / "backup" / "b.jpg")
    photo(pictures / "other.jpg", "blue", 1)
    library.index(pictures)
    async with browsing(home, grid=True) as user:
        assert "+1" in user.screen
        await user.press("d")
        assert "2 exact copies" in user.screen
        assert any("a.jpg" in line and "★ best" in line and "b.jpg" in line for line in user.screen.splitlines())
        await user.press("right", "enter")
        assert "2 of 2" in user.screen
        await user.press("escape", "escape")
        assert user.app.screen is user.browser


async def test_the_duplicates_screen_tells_a_backup_from_its_original_and_acts_on_files(library, home, pictures):
    for seed in range(2):
        photo(pictures / "Originals" / "2019" / "Trip" / f"{seed}.jpg", seed=seed)
    backup = shutil.copytree(pictures / "Originals", pictures / "Backup")
    library.index(pictures)
    async with browsing(home, size=(120, 50), grid=True) as user:
        await user.press("d")
        assert all(os.path.join(top, "2019", "Trip") in user.screen for top in ("Originals", "Backup"))
        await user.press("right", "space", "right", "right", "space")
        await user.answer("t", "to delete")
        assert "Tagged 2 files" in user.screen
    found = [match.path for match in library.search('tag:"to delete"')]
    assert sorted(found) == sorted(backup.rglob("*.jpg"))
    shutil.rmtree(backup)
    library.index()
    assert library.search('tag:"to delete"') == []


@pytest.mark.parametrize("keys", [("x", "tab", "enter"), ("x", "enter")])
async def test_the_tag_that_is_searched_for_is_the_one_to_take_off(album, home, keys):
    with Library.open(home) as library:
        for name in ("Anna", "Luna"):
            library.tags.add(name, [album / "red1.jpg"])
    async with browsing(home, "tag:Luna", grid=True) as user:
        await user.press(*keys)
        assert {"Anna", "Luna"} & set(tags_of(user.library, album / "red1.jpg")) == {"Anna"}


async def test_a_keyword_still_counts_after_a_tag_of_its_name_was_defined_and_undone(library, home, pictures):
    library.index(photo(pictures / "a.jpg").parent)
    async with browsing(home, grid=True) as user:
        await user.answer("n", "Oma")
        await user.press("u")
    exif = Image.Exif()
    exif[ExifTags.Base.XPKeywords] = "Oma".encode("utf-16-le")
    picture("blue").save(pictures / "b.jpg", exif=exif)
    library.index()
    assert tags_of(library, pictures / "b.jpg")["Oma"] == "file"


async def test_a_failing_database_is_shown_as_its_error(album, home, monkeypatch):
    def fail(*arguments, **options):
        raise PhotosearchError("Cannot use library.db: disk I/O error.")

    monkeypatch.setattr(Library, "rank", fail)
    async with browsing(home) as user:
        assert ("disk I/O error" in user.screen, "No photos" in user.screen) == (True, False)


async def test_an_empty_library_offers_to_index_a_folder(library, home, pictures, monkeypatch):
    monkeypatch.chdir(pictures.parent)
    photo(pictures / "first.jpg")
    async with browsing(home) as user:
        assert "Welcome" in user.screen
        await user.answer("end", "nowhere")
        assert "nowhere" in user.screen
        assert not user.library.folders()
        await user.answer("end", "Pictures")
        assert "Indexed 1 new photo" in user.screen
        assert "first.jpg" in user.screen


async def test_indexing_shows_its_progress_and_stops_at_quit(library, home, pictures, monkeypatch):
    stopped = threading.Event()

    def endless(self, folder):
        self._reporter.note("A note that is too long to share its line with the bar of progress.")
        try:
            while not self._reporter.quitting.wait(0.01):
                self._reporter.progress("Indexing", 1200, 5000)
            self._reporter.progress("Indexing", 1201, 5000)
        except KeyboardInterrupt:
            stopped.set()
            raise

    monkeypatch.setattr(Library, "index", endless)
    async with browsing(home) as user:
        await user.pilot.press("ctrl+u", "x", "enter")
        await user.until(lambda: "1,200 of 5,000" in user.screen)
        await user.pilot.press("ctrl+c")
    assert stopped.is_set()

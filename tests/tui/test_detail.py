import os
import shutil
import sys
from dataclasses import replace

import pytest
from media.specimens import video
from samples import photo, picture
from tui.driving import browsing

from photosearch.query.filter_values import quote
from photosearch.records import Tag
from photosearch.tui.detail_screen import describe
from photosearch.tui.formatting import short_path

ODD_NAMES = ["a [red]x[b] & $(id).jpg", "esc \x1b[31m.jpg", "line\nbreak.jpg", '生日 "快乐".jpg', "-rf.jpg"]
ODD_NAMES += ["".join(ODD_NAMES) + os.fsdecode(b"\xe9" * (sys.platform == "linux")) + ".jpg"]


async def test_the_detail_view_steps_through_the_results_and_the_grid_follows(album, home):
    async with browsing(home, "date:2019..2020", grid=True) as user:
        await user.press("enter", "right", "l", "l", "l", "left", "l", "space")
        assert all(text in user.screen for text in ("blue4.jpg", "Pixel 7", "5 of 8", "selected", "▀"))
        await user.press("i")
        assert "Pixel 7" not in user.screen
        await user.press("escape")
        assert "▐✓ blue4.jpg" in user.screen


async def test_a_video_shows_its_best_moment(library, home, pictures):
    video(pictures / "clip.mp4", [picture(colour) for colour in ("red", "green", "blue")], seconds=4, gop=10)
    library.index(pictures)
    async with browsing(home, "blue", grid=True) as user:
        moment = f"0:{int(user.grid.photo.at):02}"
        assert user.grid.photo.at >= 8
        assert f"▶ at {moment}" in user.screen
        await user.press("enter")
        assert f"Best moment at {moment}" in user.screen


def test_text_and_tags_from_a_photo_stay_text(album, library):
    tags = [Tag("[/x]", "user", 1.0), Tag("dog", "auto", 0.87)]
    shown = describe(replace(library.info(album / "red1.jpg"), text="WiFi: [/x]\n\x1b[2Jhunter2", tags=tags), 28).plain
    assert "Text\nWiFi: [/x]\n\\x1b[2Jhunter2\n" in shown
    assert "[/x]                   yours\ndog              ━━━━━━  87%" in shown


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
async def test_odd_names_are_shown_as_text_and_reach_other_programs_exactly(library, home, pictures, opener):
    for seed, name in enumerate(ODD_NAMES):
        photo(pictures / "[" / "x]" / name, "red", seed, taken=f"2020:01:0{9 - seed} 12:00:00")
    library.index(pictures)
    async with browsing(home, size=(109, 30), grid=True) as user:
        assert all(name in user.screen for name in ("a [red]x[b] &", "esc \\x1b[31m", "line\\nbreak", '生日 "快乐"'))
        await user.press("a", "o")
        assert opener()[1::2] == [str(pictures / "[" / "x]" / name) for name in ODD_NAMES]
        await user.press("escape", "end", "y")
        for key in ("enter", "t", "escape", "m"):
            await user.press(key)
            assert b"\x1b" not in user.screen.encode()
        assert user.grid.listing.query == f"like:{quote(short_path(pictures / '[' / 'x]' / ODD_NAMES[-1]))}"


async def test_a_file_that_vanished_is_shown_from_its_thumbnail(library, home, pictures, opener):
    photo(pictures / "stays.jpg", "blue", taken="2019:01:01 12:00:00")
    photo(pictures / "trip" / "goes.jpg", taken="2020:01:01 12:00:00")
    library.index(pictures)
    async with browsing(home, size=(200, 30), grid=True) as user:
        shutil.rmtree(pictures / "trip")
        await user.press("enter", "o")
        assert "▀" in user.screen
        assert "offline or gone" in user.screen
        assert opener() == [""]
        library.forget(pictures / "trip")
        await user.notice_changes()
        assert "stays.jpg" in user.screen
        library.forget(pictures)
        await user.notice_changes()
        await user.press("right", "space", "t")
        assert "no longer in the library" in user.screen


async def test_photos_on_an_unplugged_drive_are_marked(library, home, pictures, monkeypatch):
    monkeypatch.chdir(pictures.parent)
    photo(pictures / "a.jpg")
    library.index(pictures)
    pictures.rename(pictures.with_name("unplugged"))
    async with browsing(home, grid=True) as user:
        assert "offline" in user.screen
        await user.answer("c", "out")
        assert "left out 1 offline" in " ".join(user.screen.split())

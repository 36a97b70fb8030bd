"""Whole screens as text. After a change that is meant, run with UPDATE_SNAPSHOTS=1 and read the difference."""

import os
from pathlib import Path

import pytest
from tui.driving import browsing


@pytest.mark.parametrize(
    "name, size, keys",
    [
        ("newest", (80, 24), ""),
        ("sidebar", (120, 36), "enter down space right"),
        ("detail", (80, 24), "enter enter"),
        ("help", (120, 47), "question_mark"),
    ],
)
async def test_the_screen_looks_as_it_did(album, library, name, size, keys):
    for tag in library.tags.names():  # they depend on the vocabulary
        library.tags.drop(tag)
    library.tags.add("holiday", [album / "red4.jpg"])
    async with browsing(library.home, size=size) as user:
        await user.press(*keys.split())
        screen = user.snapshot.replace(os.sep, "/") + "\n"
    path = Path(__file__).with_name("snapshots") / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(screen, "utf-8")
    assert screen == path.read_text("utf-8")

"""The commands that only the palette has."""

import pytest
from samples import photo
from tui.driving import browsing

from photosearch import client
from photosearch.daemon import control


async def choose(user, command, *answers):
    await user.press("ctrl+p", *command, "enter")
    for answer in answers:
        await user.press("ctrl+u", *str(answer), "enter")


def own_tags(library, path):
    return [tag.name for tag in library.info(path).tags if tag.source == "user"]


@pytest.fixture
def red(library, pictures):
    path, _ = (
        photo(pictures / "red.jpg", taken="2024:01:01 10:00:00"),
        photo(pictures / "blue.jpg", "blue", taken="2019:01:01 10:00:00"),
    )
    library.index(pictures)
    library.tags.add("mine", [path])
    return path


async def test_a_tag_is_renamed_exported_and_dropped_only_after_a_yes(library, red, home):
    async with browsing(home, grid=True) as user:
        await choose(user, "rename", "mine", "ours")
        await choose(user, "xmp", "no")
        await choose(user, "drop", "ours", "no")
        assert (own_tags(library, red), list(red.parent.glob("*.xmp"))) == (["ours"], [])
        await choose(user, "xmp", "yes")
        assert "ours" in red.with_name("red.jpg.xmp").read_text()
        await choose(user, "drop", "ours", "yes")
        assert own_tags(library, red) == []


async def test_a_photo_is_classified_and_made_a_counter_example(library, red, home):
    library.tags.teach("Rex", [red.with_name("blue.jpg")])
    library.tags.add("Rex", [red])
    async with browsing(home, grid=True) as user:
        await choose(user, "classify", "blue, red")
        assert "red 100%" in user.screen or "red 99%" in user.screen
        await choose(user, "not", "Rex")
    assert [match.path.name for match in library.search("tag:Rex")] == ["blue.jpg"]


async def test_the_library_is_kept_from_the_palette(library, red, home, monkeypatch):
    library.save_search("warm", "red")
    monkeypatch.chdir(red.parent.rename(red.parent.with_name("moved")).parent)
    async with browsing(home, grid=True) as user:
        await choose(user, "relocate", "Pictures", "moved")
        await choose(user, "forget", "moved/blue.jpg", "yes")
        await choose(user, "saved", "warm")
        await choose(user, "status")
        assert "1 photo · " in user.screen
    assert (library.saved(), [match.path.parent.name for match in library.search("")]) == ({}, ["moved"])


async def test_a_real_daemon_is_started_and_stopped(red, home):
    try:
        async with browsing(home, grid=True) as user:
            await choose(user, "start")
            assert f"pid {client.status(home)['pid']}" in user.screen
            await choose(user, "stop")
            assert client.status(home) is None
    finally:
        control.stop(home)


async def test_a_real_daemon_is_paused_and_resumed(red, home):
    try:
        async with browsing(home, size=(120, 24), grid=True) as user:
            await choose(user, "pause")
            assert "No daemon is running" in user.screen
            await choose(user, "start")
            await choose(user, "pause")
            assert client.status(home)["doing"] == "paused"
            assert "The daemon has paused indexing." in user.screen
            await choose(user, "resume")
            assert "The daemon has resumed indexing." in user.screen
            await user.until(lambda: client.status(home)["doing"] != "paused")
    finally:
        control.stop(home)


async def test_the_history_is_cleared(album, home):
    async with browsing(home, "red", grid=True) as user:
        assert (home / "history").exists()
        await choose(user, "history")
        assert "Cleared the history" in user.screen
        assert not (home / "history").exists()

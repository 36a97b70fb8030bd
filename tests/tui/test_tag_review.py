import time

import pytest
from tui.driving import browsing

from photosearch import Library
from photosearch.tagging.tagger import Tagger


@pytest.fixture
def tagged(album, home):
    """`[b]red` is on the four red photos: the user's word on one, and the model's guess on the others."""
    with Library.open(home) as library:
        library.tags.define("[b]red", prompts=["red"])
        library.tags.add("[b]red", [album / "red4.jpg"])
        with library._db.writing():
            for name, confidence in (("red1.jpg", 0.9), ("red2.jpg", 0.7), ("red3.jpg", 0.8)):
                photo_id = library.info(album / name).id
                library._db.run("update auto_tags set confidence = ? where photo_id = ?", [confidence, photo_id])
    return album


def shown(user):
    grid = user.app.screen.grid
    names = [photo.path.name for photo in user.library.photos(grid.listing.ranking)]
    return names[: grid.listing.ranking.good], names[grid.listing.ranking.good :]


def source(user, path):
    return next((tag.source for tag in user.library.info(path).tags if tag.name == "[b]red"), None)


async def test_guesses_come_least_certain_first_and_apart_from_the_users_own(tagged, home):
    async with browsing(home, 'tag:"[b]red"', size=(100, 40), grid=True) as user:
        assert "Review it: r" in user.screen
        await user.press("r")
        assert shown(user) == (["red2.jpg", "red3.jpg", "red1.jpg"], ["red4.jpg"])
        assert all(text in user.screen for text in ("Is this [b]red?", "Tagged by you", "70%", "y Yes", "n No"))


async def test_yes_and_no_are_saved_and_can_be_undone(tagged, home):
    async with browsing(home, 'tag:"[b]red"', grid=True) as user:
        await user.press("r", "y")
        assert source(user, tagged / "red2.jpg") == "user"
        assert user.app.screen.grid.photo.path.name == "red3.jpg"
        await user.press("n")
        assert source(user, tagged / "red3.jpg") is None
        assert not any("red3.jpg" in section for section in shown(user))
        await user.press("u")
        assert source(user, tagged / "red3.jpg") == "auto"
        assert user.app.screen.grid.photo.path.name == "red3.jpg"


async def test_quick_keys_each_answer_the_photo_that_was_under_the_cursor(tagged, home):
    async with browsing(home, 'tag:"[b]red"', grid=True) as user:
        await user.press("r")
        await user.pilot.press("n", "y", "n", "n", "n")
        await user.settle()
        assert [source(user, tagged / f"red{number}.jpg") for number in (2, 3, 1, 4)] == [None, "user", None, "user"]


async def test_an_answer_right_after_an_undo_is_about_the_photo_that_came_back(tagged, home, monkeypatch):
    apply_rules = Tagger.apply_rules
    monkeypatch.setattr(Tagger, "apply_rules", lambda tagger: (time.sleep(0.3), apply_rules(tagger)))
    async with browsing(home, 'tag:"[b]red"', grid=True) as user:
        await user.press("r")
        await user.pilot.press("n", "u", "y")
        await user.settle()
        assert [source(user, tagged / f"red{number}.jpg") for number in (2, 3)] == ["user", "auto"]
        assert user.app.screen.grid.photo.path.name == "red3.jpg"


async def test_the_same_keys_work_on_a_photo_that_is_shown_large(tagged, home):
    async with browsing(home, grid=True) as user:
        await user.answer("r", "[b]red")
        await user.press("enter", "y")
        assert source(user, tagged / "red2.jpg") == "user"
        assert "red3.jpg" in user.screen


async def test_a_tag_that_does_not_exist_is_named(album, home):
    async with browsing(home, grid=True) as user:
        await user.answer("r", "nonesuch")
        await user.press("y", "n")
        assert "There is no tag 'nonesuch'" in user.screen

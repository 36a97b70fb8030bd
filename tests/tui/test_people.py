"""The People screen, the review, and naming from the grid. The faces are those of toy_faces.py."""

import shutil
import threading
from contextlib import contextmanager

import pytest
import toy_faces
from textual import events
from tui.driving import browsing

from photosearch import Library
from photosearch.records import Person

CAST = [("emma",)] * 5 + [("tom",)] * 4 + [("grandpa",)] * 3 + [("bob",)] * 2 + [("emma", "tom"), ()]
SISTERS = [("anna",)] * 8 + [("bea",)] * 5


@pytest.fixture(scope="module")
def _prepared(tmp_path_factory, tiny_model):
    """Libraries with faces off, with faces on, and with two sisters."""
    root = tmp_path_factory.mktemp("people")
    with pytest.MonkeyPatch.context() as monkeypatch:
        toy_faces.install(monkeypatch)
        for name, cast in (("on", CAST), ("sisters", SISTERS)):
            for look, people in enumerate(cast):
                toy_faces.photo(
                    root / f"{name}-photos" / f"{'-'.join(people) or 'nobody'}{look}.jpg", *people, look=look
                )
            (root / name).mkdir()
            (root / name / "config.toml").write_text(f"model = '{tiny_model}'\nocr = false\n")
            with Library.open(root / name) as library:
                library.index(root / f"{name}-photos")
            if name == "on":
                shutil.copytree(root / name, root / "off")
            with Library.open(root / name) as library:
                library.people.enable()
    return root


@pytest.fixture
def open_library(_prepared, home):
    def start(kind="on", query="", grid=True, **options):
        shutil.copytree(_prepared / kind, home, dirs_exist_ok=True)
        return browsing(home, query, grid=grid, **options)

    return start


def listed(user, **options):
    return [(each.name, each.count) for each in user.library.people(**options)]


async def burst(user, *parts):
    """All the keys at once, as SSH delivers them. A part is text, or a key's name in angle brackets."""
    for part in parts:
        for key, character in [(part[1:-1], None)] if part.startswith("<") else zip(part, part, strict=True):
            user.app.post_message(events.Key(key, character))
    await user.until(lambda: not user.app.message_queue_size)


async def keys(user, *parts):
    await burst(user, *parts)
    await user.settle()


@contextmanager
def jobs_held_up(user):
    go = threading.Event()
    user.app.session.jobs.submit(go.wait)
    try:
        yield
    finally:
        go.set()


async def test_names_typed_ahead_reach_their_groups_and_never_act_as_keys(open_library):
    async with open_library() as user:
        names = "Emma", "[b]Tom[/x]", "Grandpa", "Bob", "Rex qxu"
        await keys(user, "pn", *(part for name in names for part in (name, "<enter>")))
        assert listed(user) == [("Emma", 6), ("[b]Tom[/x]", 5), ("Grandpa", 3), ("Bob", 2)]
        assert "No more groups" in user.screen
        await keys(user, "<enter>", "gl")
        assert user.screen.count("[b]Tom[/x]") == 2
        await keys(user, "<enter>")
        assert user.app.screen is user.browser and len(user.names) == 5


async def test_naming_goes_on_while_jobs_wait_and_tiles_stay_put(open_library):
    async with open_library(size=(120, 40)) as user:
        await user.press("p")
        wall = user.app.screen.wall
        order = list(wall.ids)
        with jobs_held_up(user):
            await burst(user, "n", "<down>", "<ctrl+x>", "Oops", "<enter>", "<ctrl+z>", "Grandpa", "<enter>", "grandpa")
            await user.until(lambda: "Merges with “Grandpa” (3 photos)" in user.screen)
            await burst(user, "<enter>", "<up>")
            await user.until(lambda: "Who is this? (6 photos)" in user.screen and "→ grandpa" in user.screen)
        await user.settle()
        assert list(wall.ids) == order
        assert (listed(user), listed(user, hidden=True)) == ([("Grandpa", 5), (None, 6)], [(None, 5)])
        await user.press("escape")
        assert list(wall.ids) == [order[2], order[0]] and wall.card.id == order[0]
        await keys(user, "uuu")
        assert listed(user) == [(None, 6), (None, 5), (None, 3), (None, 2)] and list(wall.ids) == order


async def test_a_name_for_a_group_that_was_recognised_meanwhile_goes_to_the_face_that_was_shown(open_library):
    async with open_library() as user:
        await keys(user, "pn")
        people, group = user.library.people, user.app.screen.wall.card
        people.confirm("Ema", people.faces(group.id)[-1])
        await user.notice_changes()
        await keys(user, "Emma", "<enter>")
        assert "Emma" in people.names() and "(5 photos)" in user.screen


async def test_a_suggestion_is_taken_only_with_tab(open_library, monkeypatch):
    monkeypatch.setattr("photosearch.people.people.People.suggest", lambda self, group: "Emma")
    async with open_library() as user:
        user.library.people.name_groups("Emma", [user.library.people()[0].id])
        await keys(user, "pn")
        assert "(5 photos)" in user.screen and "Looks like" in user.screen
        await user.press("enter", "tab")
        assert "Merges with “Emma”" in user.screen
        await user.press("enter", "e", "tab", "enter")
        assert listed(user) == [("Emma", 11), (None, 5)]


async def test_people_are_merged_renamed_hidden_and_unhidden(open_library):
    async with open_library() as user:
        await keys(user, "pm")
        assert "Select two or more" in user.screen
        await keys(user, "G", "<space>", "h", "<space>", "m", "Old", "<enter>")
        assert listed(user) == [("Old", 5), (None, 6), (None, 5)]
        await keys(user, "gn", "12", "<enter>")
        assert "Put a letter in it" in user.screen and "Old" in user.screen
        await keys(user, "n", "New", "<enter>", "<ctrl+p>", "unhide", "<enter>")
        assert listed(user, hidden=True) == [("New", 5)]
        await keys(user, "H")
        assert "1 hidden" in user.screen and "x Unhide" in user.screen
        await keys(user, "x")
        assert "Nobody is hidden" in user.screen and listed(user)[0] == ("New", 5)
        await keys(user, "Huuu")
        assert listed(user)[0] == ("Old", 5)
        await keys(user, "G", "<enter>")
        assert user.box.text.removeprefix("person:").isdecimal() and len(user.names) == 5


async def test_a_review_takes_answers_at_once_and_drops_the_faces_that_a_no_pushes_away(open_library):
    async with open_library("sisters", size=(120, 40)) as user:
        people = user.library.people
        people.name_groups("Anna", [group.id for group in people()])
        await keys(user, "pr")
        review = user.app.screen
        assert "Is this Anna?" in user.screen and "13 left" in user.screen
        first = review.queue[0]
        with jobs_held_up(user):
            await burst(user, "yy")
            assert len(review.queue) == 11
            await burst(user, "uu")
            assert review.queue[0] == first
        await user.settle()
        files = {match.id: match.path.name for match in user.library.search("", None)}
        refused = 0
        while review.queue:
            is_anna = files[review.queue[0].photo_id].startswith("anna")
            refused += not is_anna
            await keys(user, "y" if is_anna else "n")
        assert 0 < refused < 5 and "Nothing is left" in user.screen
        await user.press("escape")
        assert (user.app.screen.wall.card.name, user.app.screen.wall.card.count) == ("Anna", 8)


async def test_faces_are_offered_once_and_switched_on_only_by_their_key(open_library, toy_models, home):
    async with open_library("off", grid=False) as user:
        assert "Find people by face" in user.screen
        await keys(user, "<enter>", "N", "Rose", "<enter>")
        await keys(user, "p")
        assert all(text in user.screen for text in ("Rose", "11 MB", "Hugging Face", "128 numbers", "ctrl+e"))
        await keys(user, "eEy")
        assert not user.library.people.is_enabled
    async with browsing(home) as user:
        assert "Find people by face" not in user.screen
        await keys(user, "<enter>", "u", "p", "<ctrl+e>")
        assert len(user.app.screen.wall.ids) >= 4 and "11 MB" not in user.screen


async def test_a_person_is_named_and_refused_in_a_photo(open_library):
    async with open_library(query="name:emma0") as user:
        await keys(user, "N", "Emma", "<enter>")
        assert listed(user)[0] == ("Emma", 6)
        user.browser.search_for("name:emma-tom")
        await user.settle()
        await user.press("enter")
        assert "recognised" in user.screen
        await keys(user, "Nl", "<enter>", "Tom", "<enter>")
        assert "2 faces" in user.screen and listed(user)[1] == ("Tom", 5)
        await user.press("escape")
        assert user.grid.photo.people == [Person("Emma", "auto"), Person("Tom", "user")] and "yours" in user.screen
        await keys(user, "X", "Emma", "<enter>")
        assert user.grid.photo.people == [Person("Tom", "user")]
        await keys(user, "uu")
        assert user.grid.photo.people == [Person("Emma", "auto")]
        user.browser.search_for("")
        await user.settle()
        await keys(user, "<escape>", "aN", "All", "<enter>")
        assert "No face was found" in user.screen and "--face" not in user.screen


@pytest.mark.parametrize("graphics", ["blocks", "sixel"])
async def test_the_screens_survive_any_window(open_library, graphics):
    async with open_library(graphics=graphics) as user:
        for part in (["pn", "Emma", "<enter>"], ["<escape>", "gr"]):
            await keys(user, *part)
            for size in ((5, 3), (160, 45), (30, 10)):
                await user.pilot.resize_terminal(*size)
                await user.settle()
        assert "Is this Emma?" in user.screen


async def test_neither_a_click_nor_a_bad_name_sends_a_name_astray(open_library):
    async with open_library(size=(120, 40)) as user:
        await keys(user, "pn", "12", "<enter>", "Emma", "<enter>")
        pitch = user.app.screen.wall.plan.pitch
        for column in (0, 2):  # Emma's tile, which changes nothing, and then the third group's
            await user.pilot.click(offset=(column * pitch + 5, 5))
            await user.settle()
        await keys(user, "Mum", "<enter>")
        assert listed(user) == [("Emma", 6), ("Mum", 3), (None, 5), (None, 2)]


async def test_a_group_that_was_named_elsewhere_meanwhile_keeps_that_name(open_library, home):
    async with open_library() as user:
        await keys(user, "pn")
        with Library.open(home) as other:
            other.people.name_groups("Alice", [other.people()[0].id])
        await keys(user, "Emma", "<enter>")
        assert listed(user)[0] == ("Alice", 6) and "meanwhile" in user.screen

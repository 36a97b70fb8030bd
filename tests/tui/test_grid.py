from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events
from tui.driving import browsing

from photosearch.records import Ranking
from photosearch.tui.grid.layout import Layout
from photosearch.tui.grid.listing import Listing, Section


async def test_arrows_and_vim_keys_move_the_cursor_and_keep_it_in_view(album, home):
    moves = [
        ("right", "red3"), ("l", "red2"), ("down", "red1"), ("j", "green4"), ("h", "red1"), ("k", "red4"),
        ("G", "blue1"), ("left", "blue2"), ("left_square_bracket", "blue4"), ("left_square_bracket", "green4"),
        ("g", "red4"), ("right_square_bracket", "green4"), ("pagedown", "blue4"), ("pageup", "green4"),
        ("end", "blue1"), ("home", "red4"),
    ]  # fmt: skip
    async with browsing(home, grid=True) as user:
        for key, name in moves:
            await user.press(key)
            assert user.current == f"{name}.jpg", key
            assert f"▐{name}.jpg" in user.screen
        await user.press("up")
        assert user.app.focused is user.box


async def test_the_mouse_moves_selects_scrolls_and_opens(album, home):
    async with browsing(home) as user:
        await user.pilot.click(offset=(30, 6))
        await user.pilot.click(offset=(60, 6), control=True)
        await user.settle()
        assert (user.current, user.grid.selected) == ("red2.jpg", {2})
        user.app.post_message(events.MouseScrollDown(None, 30, 6, 0, 0, 0, False, False, False, 30, 6))
        await user.settle()
        assert "red2.jpg" not in user.screen
        await user.pilot.click(offset=(79, 21))
        await user.settle()
        assert "blue1.jpg" in user.screen
        await user.pilot.double_click(offset=(30, 6))
        await user.settle()
        assert "10 of 12" in user.screen


async def test_keys_select_one_a_range_or_all(album, home):
    async with browsing(home, "red", grid=True) as user:
        for keys, selected in [("space", {0}), ("l l v", {0, 1, 2}), ("space", {0, 1}), ("a", {0, 1, 2, 3})]:
            await user.press(*keys.split())
            assert user.grid.selected == selected
        assert "4 selected" in user.screen
        await user.press("escape")
        assert not user.grid.selected


async def test_zoom_and_any_window_size_keep_the_cursor(album, home):
    async with browsing(home, grid=True) as user:
        await user.press("down", "down", "right", "minus")
        assert user.grid.plan.columns == 4
        await user.press("plus", "plus")
        assert user.grid.plan.columns == 2
        for size in [(200, 55), (20, 8), (3, 3), (1, 1), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            await user.settle()
        assert "▐green3.jpg" in user.screen


@pytest.mark.parametrize("key", ["question_mark", "enter", "d", "ctrl+p"])
async def test_every_screen_survives_a_tiny_window(album, home, key):
    async with browsing(home, grid=True) as user:
        await user.press(key)
        for size in [(16, 40), (2, 2), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            await user.settle()
        await user.press("escape")
        assert "▐red4.jpg" in user.screen


async def test_of_100000_results_only_those_near_the_view_are_fetched(album, home):
    async with browsing(home, grid=True) as user:
        photos, fetched = user.library.photos, []
        user.library.photos = lambda ranking: fetched.extend(ranking.ids) or photos(ranking)
        ids = array("q", (user.grid.listing.ranking.ids * 10_000)[:100_000])
        await user.grid.show(Listing(Ranking(ids, good=len(ids)), (Section("Many", len(ids)),)))
        await user.press("end")
        assert (user.grid.cursor, user.current) == (99_999, "red1.jpg")
        assert len(fetched) < 50


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(3, 250), st.integers(1, 70))
def test_each_photo_has_one_place_and_can_be_brought_into_view(counts, width, height):
    layout = Layout(Listing(sections=tuple(Section("", count) for count in counts)), width, 26, height)
    assert min(layout.box) > 0
    assert [index for row in range(layout.rows) for index in layout.row(row).indexes] == list(range(sum(counts)))
    for index in range(sum(counts)):
        row, column = layout.locate(index)
        assert layout.index_at(row, column) == index
        top = layout.top_for(row, height)
        y, _ = layout.page(top, height)[row - top]
        assert y + layout.row_height <= height or height < 4


@pytest.mark.parametrize("graphics, code", [("sixel", "\x1bP"), ("kitty", "\x1b_Ga=p")])
async def test_real_pictures_are_sent_once_and_again_after_another_screen(album, home, graphics, code):
    async with browsing(home, "date:2021", graphics=graphics, grid=True) as user:
        sent = []
        user.app._driver.write = sent.append
        await user.press("right", "space", "left")
        assert code not in "".join(sent)
        await user.press("question_mark", "escape")
        assert "".join(sent).count(code) == 4


async def test_no_tooltip_is_ever_drawn_over_the_pictures(album, home):
    async with browsing(home, grid=True) as user:
        assert "enter View" in user.screen
        assert [widget for widget in user.browser.query("*") if widget.tooltip] == []

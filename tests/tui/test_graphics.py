import re
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from photosearch.tui.drawing.pictures import Overlay, Placement, paint, place
from photosearch.tui.terminal import Terminal, parse_reply
from photosearch.tui.widgets.text_input import NameIndex, complete_query

SIXEL, VT220, VT100 = "\x1b[?63;1;2;4;6c", "\x1b[?62;22c", "\x1b[?1;2c"


@pytest.mark.parametrize(
    "environment, answer, setting, expected",
    [
        ({}, "\x1b[6;17;8t" + SIXEL, "auto", Terminal("sixel", cell=(8, 17))),
        ({}, SIXEL, "blocks", Terminal()),
        ({}, VT220, "auto", Terminal()),
        ({}, VT220, "kitty", Terminal("kitty")),
        ({}, VT100, "auto", Terminal(truecolor=False)),
        ({}, "", "auto", Terminal(truecolor=False)),
        ({"COLORTERM": "truecolor"}, VT100, "auto", Terminal()),
        ({"TERM": "xterm-kitty"}, VT220, "auto", Terminal("kitty")),
        ({"TERM": "tmux-256color", "TMUX": "1"}, "\x1b[?1;2;4c", "auto", Terminal()),
        ({}, "\x1b]11;rgb:ffff/ffff/dddd\x1b\\" + VT220, "auto", Terminal(light=True)),
        ({}, "do\x1b]11;rgb:0000/0000/0000\x07g\x1b[A\r" + VT220 + "s", "auto", Terminal(typed="dogs")),
    ],
)
def test_the_terminal_is_known_by_its_answer(monkeypatch, environment, answer, setting, expected):
    for key in ("TERM", "COLORTERM", "TMUX", "STY", "ZELLIJ", "WT_SESSION"):
        monkeypatch.delenv(key, raising=False)
    for key, value in environment.items():
        monkeypatch.setenv(key, value)
    assert parse_reply(answer, setting) == expected


@pytest.mark.parametrize("truecolor, codes", [(True, "38;2;255;0;0;48;2;0;0;255"), (False, "38;5;196;48;5;21")])
def test_a_half_block_has_the_upper_pixel_in_front_and_the_lower_behind(truecolor, codes):
    image = Image.new("RGB", (2, 2), "red")
    image.paste("blue", (0, 1, 2, 2))
    assert paint(image, Terminal(truecolor=truecolor), 2, 1).lines == (f"\x1b[{codes}m▀" * 2 + "\x1b[0m",)


@pytest.mark.parametrize(
    "size, trim, cells",
    [((256, 192), 0, (24, 9)), ((192, 256), 0, (14, 9)), ((256, 144), 0.25, (24, 9)), ((256, 1), 0, (24, 1))],
)
def test_a_picture_keeps_its_shape(size, trim, cells):
    picture = paint(Image.new("RGB", size), Terminal(), 24, 9, trim)
    assert (picture.columns, picture.rows) == cells


def test_sixel_stays_inside_its_cells_and_defines_colours_before_it_draws():
    terminal = Terminal("sixel", cell=(8, 17))
    picture = paint(Image.effect_mandelbrot((64, 64), (-2, -1, 1, 1), 9).convert("RGB"), terminal, 10, 5)
    for rows in (5, 2):
        codes = place(picture, terminal, rows)
        height = rows * 17 // 6 * 6
        assert re.fullmatch(rf'\x1bP[\d;]*q"1;1;80;{height}(#\d+(;\d+){{4}})+#[^;]+\x1b\\', codes)
        assert codes.count("-") + 1 == height // 6


def test_kitty_gets_a_picture_once_however_often_it_moves():
    terminal, overlay = Terminal("kitty"), Overlay()
    picture = paint(Image.effect_noise((100, 100), 50).convert("RGB"), terminal, 10, 5)
    first, moved = (overlay.update([Placement(0, y, 5, picture, "")], terminal) for y in (0, 7))
    assert Image.open(BytesIO(b64decode("".join(re.findall(r"m=[01];([^\x1b]*)", first))))).size == (100, 100)
    assert re.findall(r"a=\w(?:,d=\w)?", moved) == ["a=d,d=i", "a=p"]
    assert f"a=d,d=I,i={picture.id}" in overlay.clear(terminal)


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("dog ta", ["dog tag:"]),
        ("-ty", ["-type:"]),
        ("tag:do", ["tag:dog ", 'tag:"hot dog" ']),
        ('-tag:"hot d', ['-tag:"hot dog" ']),
        ("tag:hot dog", []),
        ("tag:dog ", []),
        ("place:mun", ['place:"München" ']),
        ("beer in mün", ["beer in München "]),
        ("dog on a beach", []),
        ("cake with emm", ['cake with person:"Emma Stone" ']),
        ("emma st", ['person:"Emma Stone" ']),
        ("emma", []),
        ("tom or emm", ["tom or Emma Stone "]),
        ("boats mün", ["boats München "]),
        ("zebra 201", []),
        ("boats ita", ['boats folder:"2019 Italy -trip" ']),
        ("", []),
    ],
)
def test_what_a_query_completes_to(typed, completed):
    values = {"tag": NameIndex(["hot dog", "dog"]), "place": NameIndex(["München"])}
    values |= {
        "person": NameIndex(["Emma Stone"]),
        "folder": NameIndex(["2019 Italy -trip", "Beach"]),
        "album": NameIndex([]),
    }
    assert [text for _, text in complete_query(typed, values.get)] == completed

"""The real program, as a process."""

import re
import subprocess
import sys

import pytest
from samples import photo, run

termios = pytest.importorskip("termios")
from tui.pseudo_terminal import SIXEL, VT220, Program  # noqa: E402


def assert_restored(program):
    assert termios.tcgetattr(program.slave) == program.modes
    output = bytes(program.output)
    for left in (b"\x1b[?1049l", b"\x1b[?25h", b"\x1b[?1000l"):  # the other screen, the cursor, the mouse
        assert left in output
    assert b"Traceback" not in output


@pytest.mark.parametrize("size, answer, picture", [((0, 0), VT220, "▀"), ((100, 30), SIXEL, "\x1bP")])
def test_it_draws_and_searches_and_restores_the_terminal(album, size, answer, picture):
    with Program("tui", "-date:2021", size=size, answer=answer) as program:
        program.expect(picture)
        program.expect("green4.jpg")
        program.send(" blue\r")
        program.expect("blue4.jpg")
        program.expect("Similar")
        program.send("q")
        assert program.finish() == 0
        assert_restored(program)


def test_quitting_while_indexing_keeps_the_library_whole(library, pictures):
    for seed in range(300):
        photo(pictures / f"{seed}.jpg", seed=seed)
    with Program("tui", HOME=str(pictures.parent)) as program:
        program.expect("~/Pictures")
        program.send("\r")
        program.expect("Device")
        program.send("\x03")
        assert program.finish() == 0
        assert_restored(program)
    done = library.status().photos
    assert library.index().embedded == 300 - done


def test_a_tag_is_saved_even_if_the_next_key_quits(album, library):
    with Program("tui") as program:
        program.expect("red4.jpg")
        program.send("\rtfirst\rtsecond\rq")
        assert program.finish() == 0
    assert {"first", "second"} <= {tag.name for tag in library.info(album / "red4.jpg").tags}


def test_the_terminal_is_restored_when_it_is_told_to_end(album):
    with Program("tui") as program:
        program.expect("▀")
        program.process.terminate()
        program.finish()
        assert_restored(program)


def test_without_a_terminal_it_says_so():
    assert "needs a terminal" in run("tui", expect=1, input="").stderr


def test_piped_previews_are_rows_of_half_blocks_above_their_paths(album):
    lines = run("search", "date:2021", "--preview", encoding="utf-8").stdout.splitlines()
    assert lines[0].split() == ["1", "2", "3"]
    assert lines[1].count("▀") == 3 * 24
    assert [line.split()[0] for line in lines if str(album) in line] == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    "module, unwanted",
    [
        ("cli.preview", "textual textual_image numpy"),
        ("tui.launch", "textual"),
        ("tui.app", "detail_screen duplicates_screen help_screen library_commands psutil numpy PIL textual_image"),
    ],
)
def test_what_is_not_needed_to_start_is_not_imported(module, unwanted):
    code = f"import sys, photosearch.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(re.split(r"[.\s]", loaded)) & set(unwanted.split()) == set()

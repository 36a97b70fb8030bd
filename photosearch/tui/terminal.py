"""Finds out what the terminal can draw. This must happen before Textual starts, or Textual would read the replies."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, replace

_TIMEOUT = 1.0  # seconds; every terminal answers the last query, so only a dead connection waits this long
_QUERIES = "\x1b]11;?\x1b\\\x1b[16t\x1b[c"  # background colour, cell size, device attributes
_BACKGROUND = re.compile(r"\x1b\]11;rgba?:([0-9a-f]{2})\w*/([0-9a-f]{2})\w*/([0-9a-f]{2})[\w/]*(?:\x07|\x1b\\)")
_CELL = re.compile(r"\x1b\[6;([1-9]\d*);([1-9]\d*)t")
_ABILITIES = re.compile(r"\x1b\[\?([\d;]*)c")
_ANY_CODE = re.compile(r"\x1b\].*?(?:\x07|\x1b\\)|\x1b[\[O][0-?]*[@-~]|[\x00-\x1f\x7f]")


@dataclass(frozen=True)
class Terminal:
    graphics: str = "blocks"  # or `sixel` or `kitty`
    truecolor: bool = True
    cell: tuple[int, int] = (10, 20)  # in pixels
    light: bool = False
    typed: str = ""  # what the user typed while we waited for the replies

    @property
    def pixels_per_cell(self) -> tuple[int, int]:
        return (1, 2) if self.graphics == "blocks" else self.cell

    def with_current_cell_size(self) -> Terminal:
        """Measures a cell again, since the user may have changed the font size."""
        if self.graphics == "blocks":
            return self
        from photosearch.tui.textual_image_internals import get_tiocgwinsz

        with suppress(OSError):
            rows, columns, width, height = get_tiocgwinsz()
            if 0 < columns <= width and 0 < rows <= height:
                return replace(self, cell=(width // columns, height // rows))
        return self


def detect(setting: str) -> Terminal:
    """Queries the terminal on stdout. A `setting` other than `auto` overrides the kind of graphics that it reports."""
    if not sys.stdout.isatty():
        return Terminal()
    can_ask = sys.stdin.isatty() and os.environ.get("TERM") not in ("dumb", "linux")
    return parse_reply(_ask() if can_ask else "", setting).with_current_cell_size()


def parse_reply(answer: str, setting: str) -> Terminal:
    name = os.environ.get("TERM", "")
    abilities, cell, background = _ABILITIES.search(answer), _CELL.search(answer), _BACKGROUND.search(answer)
    if setting != "auto":
        graphics = setting
    elif name.startswith(("tmux", "screen")) or any(key in os.environ for key in ("TMUX", "STY", "ZELLIJ")):
        graphics = "blocks"  # a multiplexer may claim Sixel even where the terminal around it has none
    elif name in ("xterm-kitty", "xterm-ghostty"):
        graphics = "kitty"  # told by name, since some other terminals would print the query for Kitty graphics
    else:
        graphics = "sixel" if abilities and "4" in abilities[1].split(";")[1:] else "blocks"
    return Terminal(
        graphics,
        # SSH drops COLORTERM, so we also trust any terminal that is newer than a VT100: those with only 256 colours
        # (Apple's, screen, rxvt) report a VT100. So does tmux, but it converts any colour for the outer terminal.
        truecolor=graphics != "blocks"
        or os.environ.get("COLORTERM") in ("truecolor", "24bit")
        or bool(abilities and abilities[1].partition(";")[0] != "1")
        or any(key in os.environ for key in ("TMUX", "WT_SESSION")),
        cell=(int(cell[2]), int(cell[1])) if cell and graphics != "blocks" else Terminal.cell,
        light=bool(background and sum(bytes.fromhex("".join(background.groups()))) > 3 * 127),
        typed=_ANY_CODE.sub("", answer),
    )


def _ask() -> str:
    from photosearch.tui.textual_image_internals import capture_mode, read

    answer = ""
    with capture_mode(), suppress(TimeoutError, UnicodeDecodeError):
        sys.stdout.write(_QUERIES)
        sys.stdout.flush()
        while not _ABILITIES.search(answer) and (more := read(sys.stdin.fileno(), 4096, _TIMEOUT)):
            answer += more
    return answer

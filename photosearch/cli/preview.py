"""Draws search results as rows of numbered thumbnails, each row above the lines that name its photos."""

import shutil
from collections.abc import Callable, Sequence

from photosearch.cli.output import show, style, write
from photosearch.library import Library
from photosearch.records import Photo
from photosearch.tui.drawing.pictures import Picture, paint, place
from photosearch.tui.terminal import Terminal, detect

_WIDTH = 26  # the fewest cells for a thumbnail and the gap after it
_MOST_COLUMNS = 6


def show_previews(library: Library, photos: Sequence[Photo], caption: Callable[[Photo], str]) -> None:
    terminal, window = detect(library.settings.graphics), shutil.get_terminal_size()
    columns = max(1, min(window.columns // _WIDTH, _MOST_COLUMNS))
    pitch = max(4, min(window.columns // columns, 2 * _WIDTH))
    box = pitch - 2, max(1, min(round(pitch * 0.35), window.lines - 2))
    digits = len(str(len(photos)))
    for start in range(0, len(photos), columns):
        row = dict(enumerate(photos[start : start + columns], start + 1))
        images = map(library.thumbnail, row.values())
        pictures = [paint(image, terminal, *box, trim=0.25) if image else None for image in images]
        show(*[""] * bool(start), style("".join(str(number).ljust(pitch) for number in row).rstrip(), bold=True))
        # `show` would strip the colours when the output is piped, but `less -R` can display them.
        write(_side_by_side(pictures, pitch, terminal).encode())
        show(*(f"{style(str(number).rjust(digits), bold=True)}  {caption(photo)}" for number, photo in row.items()))


def _side_by_side(pictures: list[Picture | None], pitch: int, terminal: Terminal) -> str:
    rows = max((picture.rows for picture in pictures if picture), default=0)
    if terminal.graphics == "blocks":
        lines = (
            "".join(
                each.lines[y] + " " * (pitch - each.columns) if each and y < each.rows else " " * pitch
                for each in pictures
            )
            for y in range(rows)
        )
        return "".join(line.rstrip() + "\n" for line in lines)
    # Print empty lines first and move back up, since drawing a picture on the window's last line would scroll it.
    return "\n" * rows + "".join(
        f"\x1b7\x1b[{rows}A\x1b[{column * pitch + 1}G"
        f"{each.pixels if terminal.graphics == 'kitty' else ''}{place(each, terminal, each.rows)}\x1b8"
        for column, each in enumerate(pictures)
        if each
    )

"""Draws thumbnails among search results."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

from rich.console import Console

from photosearch.cli.output import show
from photosearch.library import Library
from photosearch.records import Photo

_ROWS = 10


def show_previews(library: Library, photos: Sequence[Photo], caption: Callable[[Photo], str]) -> None:
    from photosearch.tui.graphics import renderable

    console = Console(force_terminal=True, color_system="auto" if sys.stdout.isatty() else "truecolor")
    for photo in photos:
        show(caption(photo))
        if image := library.thumbnail(photo):
            console.print(renderable(image, library.settings.graphics, _ROWS))

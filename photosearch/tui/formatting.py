"""Numbers, times and paths as the screens show them."""

import os
from calendar import month_abbr
from pathlib import Path

from rich.cells import cell_len, set_cell_size
from textual.content import Content

MUTED = "$foreground 60%"


def format_duration(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def format_date(taken_at: str) -> str:
    """No more exact than it is known: `4 Jul 1987`, `Jul 1987` or `1987`."""
    year, *rest = map(int, taken_at[:10].split("-"))
    return " ".join([*map(str, rest[1:]), *(month_abbr[month] for month in rest[:1]), str(year)])


def short_path(path: Path) -> str:
    """With `~` for the home folder. Pass it through `printable` before showing it."""
    home = os.path.expanduser("~")
    return str("~" / path.relative_to(home)) if path.is_relative_to(home) and len(home) > 1 else str(path)


def join_with_dots(*parts: object) -> str:
    """Skips the parts that are not text or are empty, so that callers can write `condition and text`."""
    return " · ".join(part for part in parts if isinstance(part, str) and part)


def fit_width(text: str, width: int) -> str:
    """Pads or cuts the text to exactly `width` cells."""
    return set_cell_size(text, width - 1) + "…" if cell_len(text) > width > 0 else set_cell_size(text, max(width, 0))


def bar(filled: int, width: int, style: str) -> Content:
    return Content.assemble(("━" * filled, style), ("━" * (width - filled), "$foreground 20%"))

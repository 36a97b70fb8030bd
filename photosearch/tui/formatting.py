"""Numbers, times and paths as the screens show them."""

from __future__ import annotations

import os
from datetime import datetime
from pathlib import Path


def clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def day(taken_at: str) -> str:
    taken = datetime.fromisoformat(taken_at)
    return f"{taken.day} {taken:%b} {taken.year}"


def short_path(path: Path) -> str:
    """With `~` for the home folder. It is not yet `printable`."""
    home = os.path.expanduser("~")
    return str("~" / path.relative_to(home)) if path.is_relative_to(home) and len(home) > 1 else str(path)


def dotted(*parts: object) -> str:
    """The parts that are text, and not empty."""
    return " · ".join(part for part in parts if isinstance(part, str) and part)

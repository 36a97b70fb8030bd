"""Talks to a running daemon. Standard library only."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from photosearch.records import Ranking, Request


def rank(home: Path, request: Request) -> Ranking | None:
    """The daemon's answer, or None where there is none to be had."""
    return None


def status(home: Path) -> dict[str, Any] | None:
    """What the daemon says of itself, `pid` at least, or None if none runs."""
    return None

"""Two themes of neutral grey, so that the photos bring the colour. The user's choice is remembered."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from textual.theme import Theme

MUTED = "$foreground 60%"
DARK = Theme(
    "darkroom", primary="#6cb2f5", secondary="#6cb2f5", accent="#ffb454", warning="#ffb454", error="#ff6b6b",
    success="#6fd39a", foreground="#e4e4e4", background="#121212", surface="#1c1c1c", panel="#303030", dark=True,
    variables={"footer-key-foreground": "#ffb454", "input-cursor-background": "#ffb454"},
)  # fmt: skip
LIGHT = Theme(
    "lightbox", primary="#1f6fc5", secondary="#1f6fc5", accent="#d96b00", warning="#c26a00", error="#d03030",
    success="#15925a", foreground="#1c1c1c", background="#ffffff", surface="#eeeeee", panel="#dadada", dark=False,
    variables={"footer-key-foreground": "#b85a00", "input-cursor-background": "#d96b00"},
)  # fmt: skip


def remembered(home: Path) -> str:
    with suppress(OSError):
        return (home / "cache" / "theme").read_text("utf-8", "replace")
    return ""


def remember(home: Path, name: str) -> None:
    with suppress(OSError):
        (home / "cache").mkdir(mode=0o700, exist_ok=True)
        (home / "cache" / "theme").write_text(name, "utf-8")

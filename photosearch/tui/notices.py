"""What the grid says when it has no photos."""

from __future__ import annotations

from collections.abc import Sequence

from photosearch.tui.session import Message
from photosearch.user_text import printable

Notice = list[tuple[str, str]]  # paragraphs, each with its look
_GAP = "", "text"


def welcome(*, is_asking: bool) -> Notice:
    return [
        ("Welcome to photosearch", "title"),
        _GAP,
        ("Name a folder of photos, then find any of them by describing it.", "text"),
        _GAP,
        ("Your photos are only read, and never leave this computer.", "muted"),
        ("The model is downloaded once, if it is not here yet.", "muted"),
        _GAP,
        ("" if is_asking else "Press Enter to index a folder.", "warning"),
    ]


def indexing(message: Message | None) -> Notice:
    news = printable(message.text) if message else ""
    return [("Indexing", "title"), ("Photos appear as soon as they can be searched.", "muted"), _GAP, (news, "text")]


def no_photos(reasons: Sequence[str], query: str) -> Notice:
    advice = "Change the search." if query else "Press Enter, then i, to index a folder."
    return [("No photos", "title"), *((printable(reason), "muted") for reason in reasons or [advice])]


def failure(error: str) -> Notice:
    return [("Photos cannot be shown", "title"), (printable(error), "warning")]

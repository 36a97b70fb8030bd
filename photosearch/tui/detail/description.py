"""All that is known of a photo, as the text of the detail view."""

from __future__ import annotations

import re

from rich.cells import cell_len
from rich.filesize import decimal
from textual.content import Content

from photosearch.records import Photo, Tag
from photosearch.tui.drawing.canvas import fitted
from photosearch.tui.formatting import clock, day, dotted, short_path
from photosearch.tui.themes import MUTED
from photosearch.user_text import printable

_DATE_SOURCES = {"exif": "", "sidecar": "from its sidecar", "name": "from its name", "mtime": "when the file changed"}
_BAR = 6


def describe(photo: Photo, width: int) -> Content:
    is_video = photo.kind == "video"
    kind = {"photo": "", "raw": "RAW"}.get(photo.kind, photo.kind)
    position = photo.lat is not None and f"{photo.lat:.4f}, {photo.lon:.4f}"
    groups = [
        [
            _line(photo.path.name, "bold"),
            _muted(
                dotted(
                    kind,
                    f"{photo.width} × {photo.height}",
                    is_video and clock(photo.duration or 0),
                    decimal(photo.size),
                )
            ),
            _line("" if photo.online else "Offline or changed: this is its thumbnail.", "$text-warning"),
            _line("★" * (photo.rating or 0), "$text-accent"),
            _line(" ".join((photo.caption or "").split()), "italic"),
        ],
        _titled(
            "Match",
            _line(photo.score is not None and f"Score {photo.score:.3f}"),
            _line(photo.at is not None and f"Best moment at {clock(photo.at)}"),
        ),
        _titled(
            "Taken",
            _line(f"{day(photo.taken_at)}, {photo.taken_at[11:16]} {photo.taken_at[19:].lstrip('.0123456789')}"),
            _muted(_DATE_SOURCES[photo.date_source]),
            _line(photo.place),
            _muted(position),
            _line(photo.camera),
            _muted(photo.lens),
        ),
        _titled("Tags", *(_tag(tag, width) for tag in photo.tags)),
        _titled("Text", *map(_line, (photo.text or "").splitlines())),
        _titled(
            "Files" if photo.also else "File",
            *(_muted_path(short_path(path), width) for path in [photo.path, *photo.also]),
        ),
    ]
    return Content("\n\n").join(Content("\n").join(filter(None, group)) for group in groups if group)


def _line(text: str | bool | None, style: str = "") -> Content:
    return Content.styled(printable(text), style) if isinstance(text, str) else Content()


def _muted(text: str | bool | None) -> Content:
    return _line(text, MUTED)


def _muted_path(path: str, width: int) -> Content:
    """Broken after a folder's name, where wrapping would break it anywhere."""
    lines = [""]
    for part in re.split(r"(?<=[/\\])", printable(path)):
        if lines[-1] and cell_len(lines[-1] + part) > width:
            lines.append(" ")
        lines[-1] += part
    return Content.styled("\n".join(lines), MUTED)


def _titled(title: str, *lines: Content) -> list[Content]:
    return [Content.styled(title, "bold $text-primary"), *lines] if any(lines) else []


def _tag(tag: Tag, width: int) -> Content:
    if tag.source == "auto":
        full = round(tag.confidence * _BAR)
        after = Content.assemble(
            ("━" * full, "$primary"),
            ("━" * (_BAR - full), "$foreground 15%"),
            (f"{tag.confidence:5.0%}", MUTED),
        )
    else:
        after = Content.styled("yours" if tag.source == "user" else "in the file", "$text-success")
    return Content(fitted(printable(tag.name), max(width - after.cell_length - 1, 8)) + " ") + after

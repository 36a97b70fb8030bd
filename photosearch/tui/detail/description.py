"""The text beside the photo: its size, date, place, tags, recognised text and files."""

import re
from pathlib import Path

from rich.cells import cell_len
from rich.filesize import decimal
from textual.content import Content

from photosearch.records import Photo, Tag
from photosearch.tui.formatting import MUTED, bar, fit_width, format_date, format_duration, join_with_dots, short_path
from photosearch.user_text import printable

_DATE_SOURCES = {"exif": "", "sidecar": "from its sidecar", "name": "from its name", "mtime": "when the file changed"}
_BAR = 6


def describe(photo: Photo, width: int) -> Content:
    duration = photo.kind == "video" and format_duration(photo.duration or 0)
    kind = {"photo": "", "raw": "RAW"}.get(photo.kind, photo.kind)
    position = photo.lat is not None and f"{photo.lat:.4f}, {photo.lon:.4f}"
    zone = photo.taken_at[19:].lstrip(".0123456789")
    groups = [
        [
            _line(photo.path.name, "bold"),
            _line(join_with_dots(kind, f"{photo.width} × {photo.height}", duration, decimal(photo.size)), MUTED),
            _line("" if photo.online else "Offline or changed: this is its thumbnail.", "$text-warning"),
            _line("★" * (photo.rating or 0), "$text-accent"),
            _line(" ".join((photo.caption or "").split()), "italic"),
        ],
        _titled(
            "Match",
            _line(photo.score is not None and f"Score {photo.score:.3f}"),
            _line(photo.at is not None and f"Best moment at {format_duration(photo.at)}"),
        ),
        _titled(
            "Taken",
            _line(f"{format_date(photo.taken_at)}, {photo.taken_at[11:16]} {zone}"),
            _line(_DATE_SOURCES[photo.date_source], MUTED),
            _line(photo.place),
            _line(position, MUTED),
            _line(photo.camera),
            _line(photo.lens, MUTED),
        ),
        _titled("Tags", *(_tag(tag, width) for tag in photo.tags)),
        _titled("Text", *map(_line, (photo.text or "").splitlines())),
        _titled("Files" if photo.also else "File", *(_path(path, width) for path in [photo.path, *photo.also])),
    ]
    return Content("\n\n").join(Content("\n").join(filter(None, group)) for group in groups if group)


def _line(text: str | bool | None, style: str = "") -> Content:
    return Content.styled(printable(text), style) if isinstance(text, str) else Content()


def _path(path: Path, width: int) -> Content:
    """Breaks lines only between folders; ordinary wrapping would break in the middle of a name."""
    lines = [""]
    for part in re.split(r"(?<=[/\\])", printable(short_path(path))):
        if lines[-1] and cell_len(lines[-1] + part) > width:
            lines.append(" ")
        lines[-1] += part
    return Content.styled("\n".join(lines), MUTED)


def _titled(title: str, *lines: Content) -> list[Content]:
    return [Content.styled(title, "bold $text-primary"), *lines] if any(lines) else []


def _tag(tag: Tag, width: int) -> Content:
    if tag.source == "auto":
        after = bar(round(tag.confidence * _BAR), _BAR, "$primary") + Content.styled(f"{tag.confidence:5.0%}", MUTED)
    else:
        after = Content.styled("yours" if tag.source == "user" else "in the file", "$text-success")
    return Content(fit_width(printable(tag.name), max(width - after.cell_length - 1, 8)) + " ") + after

"""`info`."""

import click

from photosearch.cli.output import examples, json_option, link, show, show_json, table
from photosearch.cli.progress import open_library
from photosearch.records import Photo
from photosearch.user_text import printable

_ZONE_SOURCES = {
    "position": "; time zone of its place",
    "name": "; time zone from its name",
    "nearby": "; time zone of nearby photos",
    "computer": "; time zone of this computer",
}
_PLACE_SOURCES = {"gps": "from gps", "text": "from text typed in another program", "nearby": "from nearby photos"}


@click.command()
@click.argument("file", type=click.Path(readable=False))
@json_option
@examples("info ~/Pictures/IMG_0001.HEIC")
def info(file: str, as_json: bool) -> None:
    """Show all that is known of one file."""
    with open_library() as library:
        photo = library.info(file)
    if as_json:
        show_json(photo)
    else:
        files = [("File", link(photo.path) + ("" if photo.online else " (offline, or changed since the last scan)"))]
        files += [("Also", link(path)) for path in photo.also]
        show(*table(files + [(label, printable(value or "")) for label, value in _facts(photo)]))


def _facts(photo: Photo) -> list[tuple[str, str | None]]:
    length = f", {photo.duration:.0f} s" if photo.duration else ""
    tags = (f"{tag.name} ({f'{tag.confidence:.0%}' if tag.source == 'auto' else tag.source})" for tag in photo.tags)
    zone = "" if photo.date_source == "mtime" else _ZONE_SOURCES.get(photo.zone_source or "", "")
    return [
        ("Kind", f"{photo.kind}, {photo.width} x {photo.height}{length}, {photo.size / 1e6:.2f} MB"),
        ("Taken", f"{photo.taken_at.replace('T', ' ')} (from {photo.date_source}{zone})"),
        ("Place", photo.place and f"{photo.place} ({_PLACE_SOURCES[photo.place_source or 'gps']})"),
        ("GPS", None if photo.lat is None else f"{photo.lat:.5f}, {photo.lon:.5f}"),
        ("Camera", photo.camera),
        ("Lens", photo.lens),
        ("Rating", None if photo.rating is None else str(photo.rating)),
        ("Favourite", "yes" if photo.favourite else None),
        ("Title", None if photo.title == photo.caption else photo.title),
        ("Caption", photo.caption and " ".join(photo.caption.split())),
        ("People", ", ".join(f"{person.name} ({person.source})" for person in photo.people)),
        ("Albums", ", ".join(photo.albums)),
        ("Tags", ", ".join(tags)),
        *(("" if number else "Text", line) for number, line in enumerate((photo.text or "").splitlines())),
    ]

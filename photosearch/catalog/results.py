"""Photo ids become the records that users see."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photosearch.catalog import albums, people
from photosearch.catalog.database import IDS, Database, as_path, id_list
from photosearch.records import Person, Tag

_FIELDS = {
    "kind": "kind", "width": "width", "height": "height", "duration": "duration", "taken_at": "taken_at",
    "date_source": "date_source", "zone_source": "zone_source", "lat": "lat", "lon": "lon", "place": "places.label",
    "place_source": "place_source", "camera": "cameras.name", "lens": "lens", "rating": "rating",
    "favourite": "is_favourite", "title": "title", "caption": "caption", "text": "nullif(texts.text, '')",
}  # fmt: skip


@dataclass(frozen=True)
class Location:
    file_id: int
    path: Path
    photo_id: int
    key: bytes
    media: str
    stat: tuple[int, int, int]  # size, mtime and ctime at the last scan
    online: bool  # at the last scan
    in_cloud: bool
    displaced: bool  # another drive was at its path at the last scan
    tags: tuple[str, ...]  # those that are on this file alone


@dataclass(frozen=True)
class Stored:
    id: int
    fields: dict[str, Any]  # those of `Photo` that lie in its own row
    locations: list[Location]  # of its whole stack
    tags: list[Tag]
    people: list[Person]
    albums: list[str]


def stored(db: Database, ids: Iterable[int]) -> dict[int, Stored]:
    """Leaves out photos that have lost their last file."""
    with db.reading():
        rows = db.rows(
            f"""select p.id, lead_id, {", ".join(_FIELDS.values())} from photos p
            left join places on places.id = place_id left join cameras on cameras.id = camera_id
            left join texts on texts.photo_id = p.id where p.id in {IDS} and lead_id is not null""",
            [id_list(ids)],
        )
        lead_ids = list({row[1] for row in rows})
        leads = id_list(lead_ids)
        locations, tags = defaultdict(list), defaultdict(list)
        own = defaultdict(list)
        for file_id, name in db.rows(
            f"select file_id, name from file_only_tags join tags on id = tag_id where +lead_id in {IDS}", [leads]
        ):
            own[file_id].append(name)
        for lead, id, directory, name, photo_id, key, media, size, mtime, ctime, online, in_cloud, displaced in db.rows(
            f"""select lead_id, f.id, d.path, f.name, p.id, key, media, size, mtime_ns, ctime_ns, d.state = 'online',
            f.state = 'cloud', displaced from photos p cross join live_files f on f.photo_id = p.id
            join directories d on d.id = f.directory_id where lead_id in {IDS}""",
            [leads],
        ):
            path, stat, names = as_path(directory, name), (size, mtime, ctime), tuple(own.get(id, ()))
            locations[lead].append(Location(id, path, photo_id, key, media, stat, online, in_cloud, displaced, names))
        for lead, *tag in db.rows_among(
            """select photo_id, name, source, round(confidence, 3) from photo_tags join tags on id = tag_id
            where photo_id in {ids} order by source = 'auto', confidence desc, folded""",
            lead_ids,
        ):
            tags[lead].append(Tag(*tag))
        named, in_albums = people.of(db, lead_ids), albums.of(db, lead_ids)
    found = {}
    for id, lead, *values in rows:
        if locations[lead]:
            fields = dict(zip(_FIELDS, values, strict=True))
            fields["favourite"] = bool(fields["favourite"])
            found[id] = Stored(id, fields, locations[lead], tags[lead], named[lead], in_albums[lead])
    return found

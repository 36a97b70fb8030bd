"""Photo ids become the records that users see."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photosearch.catalog.database import IDS, Database, as_path, id_list
from photosearch.records import Tag

_FIELDS = {
    "kind": "kind", "width": "width", "height": "height", "duration": "duration", "taken_at": "taken_at",
    "date_source": "date_source", "lat": "lat", "lon": "lon", "place": "places.label", "camera": "cameras.name",
    "lens": "lens", "rating": "rating", "caption": "caption", "text": "nullif(texts.text, '')",
}  # fmt: skip


@dataclass(frozen=True)
class Location:
    path: Path
    photo_id: int
    media: str
    size: int
    online: bool  # at the last scan
    in_cloud: bool


@dataclass(frozen=True)
class Stored:
    id: int
    fields: dict[str, Any]  # those of `Photo` that lie in its own row
    locations: list[Location]  # of its whole stack
    tags: list[Tag]


def stored(db: Database, ids: Iterable[int]) -> dict[int, Stored]:
    """Leaves out photos that have lost their last file."""
    with db.reading():
        rows = db.rows(
            f"""select p.id, lead_id, {", ".join(_FIELDS.values())} from photos p
            left join places on places.id = place_id left join cameras on cameras.id = camera_id
            left join texts on texts.photo_id = p.id where p.id in {IDS} and lead_id is not null""",
            [id_list(ids)],
        )
        leads = id_list(row[1] for row in rows)
        locations, tags = defaultdict(list), defaultdict(list)
        for lead, directory, name, photo_id, media, size, online, in_cloud in db.rows(
            f"""select lead_id, d.path, f.name, p.id, media, size, d.state = 'online', f.state = 'cloud' from photos p
            cross join live_files f on f.photo_id = p.id join directories d on d.id = f.directory_id
            where lead_id in {IDS}""",
            [leads],
        ):
            locations[lead].append(Location(as_path(directory, name), photo_id, media, size, online, in_cloud))
        # SQLite pushes a list of plain parameters into the view's branches, but not a subquery.
        for start in range(0, len(rows), 500):
            some = [row[1] for row in rows[start : start + 500]]
            for lead, *tag in db.rows(
                f"""select photo_id, name, source, round(confidence, 3) from photo_tags join tags on id = tag_id
                where photo_id in ({",".join("?" * len(some))}) order by source = 'auto', confidence desc, folded""",
                some,
            ):
                tags[lead].append(Tag(*tag))
    return {
        id: Stored(id, dict(zip(_FIELDS, fields, strict=True)), locations[lead], tags[lead])
        for id, lead, *fields in rows
        if locations[lead]
    }

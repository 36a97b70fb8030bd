"""The only place where data about photos is deleted."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from photosearch.catalog import snapshot, tag_rules, tags, vectors
from photosearch.catalog.database import IDS, UNDER, Database, id_list, under
from photosearch.errors import PhotosearchError

_LIVE = "exists (select 1 from live_files where photo_id = photos.id)"


def drop_files(db: Database, path: Path) -> list[int] | None:
    """Drops the rows of a file, or of a folder with all below it. Returns what they hold or once held.

    None if the library knows nothing of that path.
    """
    dropped = db.rows(
        f"""delete from files where directory_id in (select id from directories where {UNDER})
        or directory_id = (select id from directories where path = :parent) and name = :name returning id, photo_id""",
        under(path) | {"parent": os.fsencode(path.parent), "name": os.fsencode(path.name)},
    )
    others = sum(db.run(f"delete from {table} where {UNDER}", under(path)) for table in ("directories", "folders"))
    before = [json.loads(ids) for ids in db.column(f"select tagged_photos from forgotten where {UNDER}", under(path))]
    db.run("update directories set signature = null where path = ?", [os.fsencode(path.parent)])
    if not (dropped or others or before):
        return None
    earlier = db.column(f"select id from photos where former_file_id in {IDS}", [id_list(row[0] for row in dropped)])
    return [photo_id for _, photo_id in dropped if photo_id is not None] + earlier + [*chain(*before)]


def erase(db: Database, photo_ids: Iterable[int], *, purge: bool = False) -> int:
    """Erases all that was derived from those of the photos that have no file left. Returns how many they are.

    Unless `purge`, the user's tags stay, under the content's key, and so do the examples of taught tags.
    """
    ids = db.column(f"select id from photos where id in {IDS} and not {_LIVE}", [id_list(photo_ids)])
    these = [id_list(ids)]
    if purge:
        db.run(f"delete from user_tags where photo_id in {IDS}", these)
    db.run(f"delete from files where photo_id in {IDS} and missing_since is not null", these)
    db.run(f"update files set photo_id = null where photo_id in {IDS}", these)
    for table in ("words", "whole_words"):
        db.run(f"delete from {table} where rowid in {IDS}", these)
    db.run(f"delete from photos where id in {IDS} and id not in (select photo_id from user_tags)", these)
    for table in ("texts", "auto_tags", "file_tags"):
        db.run(f"delete from {table} where photo_id in {IDS}", these)
    for table in ("vectors", "thumbnails"):
        examples = "(select photo_id from user_tags where example)"
        db.run(f"delete from {table} where photo_id in {IDS} and photo_id not in {examples}", these)
    # An example's vector stays as a stand-in, so that the photo is read in full if it comes back.
    db.run(f"update vectors set role = 'thumbnail' where photo_id in {IDS} and role = 'picture'", these)
    db.run(
        f"""update photos set media = null, width = null, height = null, duration = null, metadata = null,
        content_id = null, perceptual_hash = null, warning = null, former_file_id = null, missing_since = null,
        lead_id = null, shown = 0, kind = null, kinds = 0, taken_at = null, taken = 0, date_source = null, lat = null,
        lon = null, place_id = null, camera_id = null, lens = null, rating = null, caption = null, tagged = 1,
        text_done = 1 where id in {IDS}""",
        these,
    )
    db.run("delete from directories where state = 'gone' and id not in (select directory_id from files)")
    db.run("delete from places where id not in (select place_id from photos where place_id is not null)")
    db.run("delete from cameras where id not in (select camera_id from photos where camera_id is not null)")
    tag_rules.unlearn(db)
    tags.delete_unused(db)
    vectors.invalidate_snapshots(db)
    return len(ids)


def scrub(db: Database) -> None:
    """Removes what deleted rows left behind in the library's files."""
    snapshot.delete_unused(db)
    with db.writing():
        for table in ("words", "whole_words"):
            db.run(f"insert into {table} ({table}) values ('rebuild')")
    with suppress(PhotosearchError):  # it needs room for a copy; `secure_delete` has zeroed the freed pages anyway
        db.run("vacuum")
    db.rows("pragma wal_checkpoint(truncate)")

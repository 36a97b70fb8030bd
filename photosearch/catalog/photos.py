"""Photos: one row for each content, however many files hold it."""

import json
import os
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from photosearch.catalog import stage_runs
from photosearch.catalog.database import IDS, Database, as_text, id_list
from photosearch.records import KINDS, Claim, Description, Kind, Media, Metadata, Place, Region, ZoneSource

MOST_COPIES = 50
MOST_WITH_ONE_ID = 16  # a Live Photo with its exports has fewer; past this, the id is some tool's constant
_TIMES = ("clock", "instant", "corrected", "fallback", "created")  # the fields of `Metadata` that hold one


@dataclass(frozen=True)
class Content:
    """What decoding found out."""

    media: Media
    width: int
    height: int
    duration: float | None
    metadata: Metadata
    perceptual_hash: bytes
    warning: str | None
    turn: int | None = None  # the orientation that it was given in place of its own


@dataclass(frozen=True)
class Copy:
    """What one of a photo's files says about it: its names, its mtime and its sidecars."""

    directory_id: int
    directory: str
    name: str
    stem: bytes
    mtime_ns: int
    sidecar: Metadata


def kind_bit(kind: Kind) -> int:
    return 1 << KINDS.index(kind)


def id_of(db: Database, key: bytes) -> int | None:
    return db.value("select id from photos where key = ?", [key])


def store(db: Database, key: bytes, content: Content, thumbnails: Sequence[tuple[float | None, bytes]]) -> int:
    photo_id = reserve(db, key)
    db.run(
        """update photos set media = ?, width = ?, height = ?, duration = ?, perceptual_hash = ?, warning = ?,
        metadata = ?, content_id = ?, turn = ? where id = ?""",
        [
            content.media, content.width, content.height, content.duration, content.perceptual_hash,
            _text(content.warning), dump_metadata(content.metadata), _text(content.metadata.content_id), content.turn,
            photo_id,
        ],
    )  # fmt: skip
    db.run("delete from thumbnails where photo_id = ?", [photo_id])
    db.run_many("insert into thumbnails (photo_id, at, image) values (?, ?, ?)", [(photo_id, *t) for t in thumbnails])
    stage_runs.add_photo(db, photo_id)
    return photo_id


def store_metadata(db: Database, photo_id: int, metadata: Metadata) -> None:
    values = [dump_metadata(metadata), _text(metadata.content_id), photo_id]
    db.run("update photos set metadata = ?, content_id = ? where id = ?", values)


def is_decoded(db: Database, key: bytes) -> bool:
    return bool(db.value("select media from photos where key = ?", [key]))


def is_video(db: Database, photo_id: int) -> bool:
    return db.value("select media from photos where id = ?", [photo_id]) == "video"


def contents(db: Database, ids: Iterable[int]) -> dict[int, Content]:
    rows = db.rows(
        f"""select id, media, width, height, duration, metadata, perceptual_hash, warning, turn from photos
        where id in {IDS} and media is not null""",
        [id_list(ids)],
    )
    return {row[0]: Content(row[1], row[2], row[3], row[4], load_metadata(row[5]), *row[6:]) for row in rows}


def copies(db: Database, photo_id: int) -> list[Copy]:
    """The photo's oldest files. The number is limited, since a logo can lie in thousands of folders."""
    rows = db.rows(
        """select directory_id, (select path from directories where id = directory_id), name, stem, mtime_ns,
        sidecar_metadata from live_files where photo_id = ? order by mtime_ns limit ?""",
        [photo_id, MOST_COPIES],
    )
    rows.sort(key=lambda row: (row[4], row[2], row[1]))
    return [
        Copy(id, os.fsdecode(directory), os.fsdecode(name), stem, mtime_ns, load_metadata(sidecar))
        for id, directory, name, stem, mtime_ns, sidecar in rows
    ]


def renew_stems(db: Database, ids: Iterable[int], stem_of: Callable[[str], str]) -> None:
    """For the files of these photos, after a change to which names belong together."""
    rows = db.rows(f"select id, name, stem from files where photo_id in {IDS}", [id_list(ids)])
    stems = ((os.fsencode(stem_of(os.fsdecode(name))), id, old) for id, name, old in rows)
    db.run_many("update files set stem = ? where id = ?", [(new, id) for new, id, old in stems if new != old])


def relatives(db: Database, photo_id: int, copies: Iterable[Copy]) -> set[int]:
    """The photos that are stacked with this one, or could be."""
    found = db.column(
        """select b.id from photos a join photos b using (lead_id) where a.id = :id
        union select id from (
            select id from photos where content_id = (select content_id from photos where id = :id)
            order by id limit :most
        )""",
        {"id": photo_id, "most": MOST_WITH_ONE_ID},
    )
    for copy in copies:
        found += db.column(
            "select photo_id from live_files where directory_id = ? and stem = ?", [copy.directory_id, copy.stem]
        )
        if copy.sidecar.asset:
            query = "select photo_id from live_files where json_extract(sidecar_metadata, '$.asset') = ?"
            found += db.column(query, [copy.sidecar.asset])
    return set(found)


def is_telling(db: Database, content_id: str) -> bool:
    """False for a Live Photo id that too many photos share to mean anything."""
    return not db.value("select 1 from photos where content_id = ? limit 1 offset ?", [content_id, MOST_WITH_ONE_ID])


def stack_members(db: Database, ids: Iterable[int]) -> list[int]:
    return db.column(
        f"select id from photos where lead_id in (select lead_id from photos where id in {IDS})", [id_list(ids)]
    )


def leads(db: Database, ids: Iterable[int]) -> dict[int, int]:
    """The photo that stands for each of these in results. Those that have no file are left out."""
    return dict(db.rows(f"select id, lead_id from photos where id in {IDS} and lead_id is not null", [id_list(ids)]))


def describe(
    db: Database,
    photo_id: int,
    lead_id: int,
    kind: Kind,
    kinds: Iterable[Kind],
    file_count: int,
    is_live: bool,
    about: Description,
    place: Place | None,
) -> None:
    """`lead_id` is the photo that stands for its stack; `kinds` are those that `type:` finds it under."""
    if kind == "raw" and lead_id == photo_id and not db.value("select shown from photos where id = ?", [photo_id]):
        stage_runs.make_due(db, "text", [photo_id])  # its text was not read while a JPEG stood for it
    camera, taken = _text(about.camera), about.taken
    place_source = "gps" if about.lat is not None else "text" if place else None
    if camera:
        db.run("insert or ignore into cameras (name) values (?)", [camera])
    db.run(
        """update photos set revision = ?, missing_since = null, lead_id = ?, shown = ?, kind = ?, kinds = ?,
        file_count = ?, is_live = ?, is_favourite = ?, title = ?, compared_up_to = 0,
        taken_at = ?, taken = ?, date_source = ?, zone_source = ?, lat = ?, lon = ?, place_id = ?, place_source = ?,
        camera_id = (select id from cameras where name = ?), lens = ?, rating = ?, caption = ? where id = ?""",
        [
            db.revision(), lead_id, lead_id == photo_id, kind, sum(map(kind_bit, set(kinds))), file_count,
            is_live, about.favourite, _text(about.title),
            taken.iso, _seconds(taken.start), taken.source, taken.zone_source,
            about.lat, about.lon, place and _place_id(db, place), place_source,
            camera, _text(about.lens), about.rating, _text(about.caption), photo_id,
        ],
    )  # fmt: skip


def set_zone(db: Database, photo_id: int, taken_at: datetime, source: ZoneSource) -> None:
    db.run(
        """update photos set revision = :revision, taken_at = :at, taken = :taken, zone_source = :source
        where id = :id and (taken_at != :at or zone_source != :source)""",
        {
            "revision": db.revision(), "at": taken_at.isoformat(), "taken": _seconds(taken_at), "source": source,
            "id": photo_id,
        },
    )  # fmt: skip


def set_nearby_place(db: Database, photo_id: int, place: Place | None) -> None:
    db.run(
        """update photos set revision = :revision, place_id = :place, place_source = iif(:place, 'nearby', null)
        where id = :id and place_id is not :place""",
        {"revision": db.revision(), "place": place and _place_id(db, place), "id": photo_id},
    )


def drop_unused_places(db: Database) -> None:
    db.run("delete from places where id not in (select place_id from photos where place_id is not null)")


def _seconds(clock: datetime) -> int:
    """The clock time, counted as if it were UTC."""
    return int(clock.replace(microsecond=0, tzinfo=UTC).timestamp())


def hide(db: Database, ids: Iterable[int]) -> None:
    """Takes photos that have no file any more out of the results."""
    db.run(
        f"""update photos set revision = ?, shown = 0, lead_id = null, missing_since = coalesce(missing_since, ?)
        where id in {IDS} and media is not null""",
        [db.revision(), int(time.time()), id_list(ids)],
    )


def missing(db: Database) -> list[int]:
    return db.column("select id from photos where missing_since is not null")


def expired(db: Database, since_before: float) -> list[int]:
    """The photos that have been missing for long. Examples stay, or deleting them would undo a tag or a name."""
    return db.column(
        """select id from photos where missing_since < ?
        and not exists (select 1 from user_tags where photo_id = photos.id and example)
        and not exists (
            select 1 from faces cross join face_claims on face_id = faces.id
            where photo_id = photos.id and kind in (?, ?)
        )""",
        [since_before, Claim.USER, Claim.REFUSED],
    )


def reserve(db: Database, key: bytes) -> int:
    """The id for this content, whether or not it has been read."""
    return id_of(db, key) or db.value("insert into photos (key) values (?) returning id", [key])


def store_hash(db: Database, photo_id: int, perceptual_hash: bytes) -> None:
    db.run("update photos set perceptual_hash = ? where id = ? and media is null", [perceptual_hash, photo_id])


def missing_lookalikes(db: Database, ids: Iterable[int]) -> list[int]:
    """The missing photos that look exactly like one of these, as after an edit of only the metadata."""
    return db.column(
        f"""select id from photos where missing_since is not null and (perceptual_hash, width, height)
        in (select perceptual_hash, width, height from photos where id in {IDS})""",
        [id_list(ids)],
    )


def keys(db: Database, ids: Iterable[int]) -> dict[int, bytes]:
    return dict(db.rows(f"select id, key from photos where id in {IDS}", [id_list(ids)]))


def mark_replaced(db: Database, photo_id: int, file_id: int) -> None:
    """Remembers which file held this content before an edit, so that forgetting the file erases it too."""
    db.run("update photos set former_file_id = ? where id = ?", [file_id, photo_id])


def thumbnails(db: Database, photo_id: int) -> list[tuple[float | None, bytes]]:
    return db.rows("select at, image from thumbnails where photo_id = ? order by id", [photo_id])


def thumbnail(db: Database, photo_id: int, at: float | None) -> bytes | None:
    """Of a video, the frame nearest to `at`, or else its most typical one."""
    return db.value("select image from thumbnails where photo_id = ? order by abs(at - ?), id limit 1", [photo_id, at])


def _place_id(db: Database, place: Place) -> int:
    place_id = db.value("select id from places where key = ?", [place.key])
    if place_id is None:
        place_id = db.value("insert into places (key, label) values (?, ?) returning id", [place.key, place.label])
        db.run_many(
            "insert or ignore into place_names (name, shown, place_id) values (?, ?, ?)",
            [(*name, place_id) for name in place.names],
        )
    return place_id


def _text(text: str | None) -> str | None:
    return text and as_text(text)


def dump_metadata(metadata: Metadata) -> str | None:
    known = {key: value for key, value in vars(metadata).items() if value not in (None, ()) and value is not False}
    return json.dumps(known, default=datetime.isoformat, separators=(",", ":")) if known else None


def load_metadata(text: str | None) -> Metadata:
    known = json.loads(text or "{}")
    times = {key: datetime.fromisoformat(known[key]) for key in _TIMES if key in known}
    known["regions"] = tuple(Region(name, tuple(box)) for name, box in known.get("regions", ()))
    return Metadata(**known | times | {key: tuple(value) for key, value in known.items() if isinstance(value, list)})

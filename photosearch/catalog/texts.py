"""The text that was read in pictures, and which pictures are still to be read."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from photosearch.catalog import full_text
from photosearch.catalog.database import IDS, Database, id_list

Box = Sequence[float]  # x and y of four corners, as shares of the picture's width and height


class Candidate(NamedTuple):
    """A photo that is due for the text stage."""

    id: int
    vector: bytes
    is_readable: bool  # not a video, nor a RAW file that a JPEG stands for
    is_screenshot: bool
    is_read: bool  # only its masked vector is still to be made
    size: tuple[int, int]


def candidates(db: Database, ids: Iterable[int], model_id: int, version: int) -> list[Candidate]:
    """Those of these photos that this model has seen, and that are due for this version of the stage."""
    rows = db.rows(
        """select p.id, vector, media = 'photo' or media = 'raw' and shown, kind = 'screenshot', t.version is :version,
        width, height from photos p cross join stage_runs s on s.photo_id = p.id and stage = 'text'
        cross join vectors v on v.photo_id = p.id left join texts t on t.photo_id = p.id
        where p.id in (select value from json_each(:ids)) and s.version < :version and not is_postponed
        and model_id = :model and role = 'picture' group by p.id order by taken desc""",
        {"ids": id_list(ids), "model": model_id, "version": version},
    )
    return [Candidate(id, vector, readable, shot, read, (w, h)) for id, vector, readable, shot, read, w, h in rows]


def store(db: Database, photo_id: int, version: int, lines: Sequence[str], boxes: Sequence[Box]) -> None:
    db.run(
        "insert or replace into texts (photo_id, text, boxes, version) values (?, ?, ?, ?)",
        [photo_id, "\n".join(lines), json.dumps(boxes, separators=(",", ":")), version],
    )
    full_text.store(db, photo_id, "text", lines)


def boxes(db: Database, photo_id: int) -> list[Box]:
    return json.loads(db.value("select boxes from texts where photo_id = ?", [photo_id]) or "[]")


def wordy(db: Database, ids: Iterable[int], characters: int) -> list[int]:
    """Those of these photos that have at least so many characters of text."""
    return db.column(
        f"select photo_id from texts where photo_id in {IDS} and length(text) >= ?", [id_list(ids), characters]
    )


def photos_with_text(db: Database) -> list[int]:
    return db.column("select photo_id from texts where text != ''")

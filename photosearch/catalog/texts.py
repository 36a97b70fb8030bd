"""The text that was read in pictures, and which pictures are still to be read."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from photosearch.catalog import full_text
from photosearch.catalog.database import IDS, Database, as_text, id_list

Box = Sequence[float]  # x and y of four corners, as shares of the picture's width and height
_ENGINE = "PP-OCRv6 small"


@dataclass(frozen=True)
class Unread:
    id: int
    key: bytes
    kind: str
    width: int
    height: int
    vector: bytes
    is_read: bool  # only its masked vector is due


def due(db: Database) -> list[int]:
    """Those that have a file within reach, newest first. A RAW twin or a clip waits until it stands alone."""
    return db.column(
        """select id from photos p indexed by photos_unread where not text_done and (shown or media = 'photo')
        and exists (
            select 1 from live_files f cross join directories d on d.id = directory_id
            where photo_id = p.id and f.state = 'indexed' and d.state = 'online'
        ) order by taken desc"""
    )


def unread(db: Database, ids: Iterable[int], model_id: int) -> list[Unread]:
    """Those of them that this model has seen."""
    rows = db.rows(
        f"""select p.id, key, kind, width, height, vector, engine is ? and problem is null
        from photos p cross join vectors v on v.photo_id = p.id left join texts t on t.photo_id = p.id
        where p.id in {IDS} and not text_done and model_id = ? and role = 'picture'
        group by p.id order by taken desc""",
        [_ENGINE, id_list(ids), model_id],
    )
    return [Unread(*row) for row in rows]


def is_due(db: Database, photo_id: int) -> bool:
    """False too once it has been forgotten."""
    return bool(db.value("select not text_done from photos where id = ?", [photo_id]))


def mark_done(db: Database, ids: Iterable[int]) -> None:
    db.run(f"update photos set text_done = 1 where id in {IDS}", [id_list(ids)])


def store(db: Database, photo_id: int, lines: Sequence[str], boxes: Sequence[Box], problem: str | None) -> None:
    db.run(
        "insert or replace into texts (photo_id, text, boxes, engine, problem) values (?, ?, ?, ?, ?)",
        [photo_id, "\n".join(lines), json.dumps(boxes, separators=(",", ":")), _ENGINE, problem and as_text(problem)],
    )
    full_text.store(db, photo_id, "text", lines)


def note_problem(db: Database, photo_id: int, problem: str) -> None:
    db.run("update texts set problem = ? where photo_id = ?", [as_text(problem), photo_id])


def boxes(db: Database, photo_id: int) -> list[Box]:
    return json.loads(db.value("select boxes from texts where photo_id = ?", [photo_id]) or "[]")


def wordy(db: Database, ids: Iterable[int], characters: int) -> list[int]:
    """Those of them that hold at least so much text."""
    return db.column(
        f"select photo_id from texts where photo_id in {IDS} and length(text) >= ?", [id_list(ids), characters]
    )


def tagged_by_people(db: Database, folded_name: str) -> list[int]:
    """The photos that have this tag from the user or from their file."""
    tag_id = db.value("select id from tags where folded = ?", [folded_name])
    return db.column("select photo_id from photo_tags where tag_id = ? and source != 'auto'", [tag_id])

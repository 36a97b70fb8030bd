"""The orientation that a sidecar gives a picture in place of its own."""

from pathlib import Path

from photosearch.catalog import files, full_text, stage_runs
from photosearch.catalog.database import Database
from photosearch.records import Box


def of(db: Database, photo_id: int | None) -> int | None:
    return db.value("select turn from photos where id = ?", [photo_id])


def at(db: Database, path: Path) -> int | None:
    """None too for a file that is not indexed, or that is of another size by now."""
    file = files.find(db, path)
    turn = of(db, file.photo_id) if file else None
    return turn if turn and file and path.stat().st_size == file.stat.size else None


def store(db: Database, photo_id: int, turn: int | None, size: tuple[int, int]) -> None:
    """Gives it another turn, and the size that it has then. All that was made from its pixels becomes due."""
    db.run("update photos set turn = ?, width = ?, height = ? where id = ?", [turn, *size, photo_id])
    for stage in ("embedding", "faces"):
        stage_runs.make_due(db, stage, [photo_id])
    db.run("delete from texts where photo_id = ?", [photo_id])
    full_text.store(db, photo_id, "text", [])


def named_boxes(db: Database, photo_id: int) -> dict[int, Box]:
    """The faces that the user said something of, by person."""
    rows = db.rows("select person_id, x, y, w, h from user_people where photo_id = ? and x is not null", [photo_id])
    return {person_id: tuple(box) for person_id, *box in rows}


def move_box(db: Database, photo_id: int, person_id: int, box: Box) -> None:
    update = "update user_people set x = ?, y = ?, w = ?, h = ? where photo_id = ? and person_id = ?"
    db.run(update, [*box, photo_id, person_id])

"""The full-text index of file names, captions and the text in pictures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from photosearch.catalog.database import Database
from photosearch.folding import fold

Column = Literal["name", "caption", "text"]
COLUMNS: tuple[Column, ...] = ("name", "caption", "text")
_SHORTEST_INDEXED = 3  # the index holds trigrams


def store(db: Database, photo_id: int, column: Column, lines: Sequence[str]) -> None:
    folded = "\n".join(fold(line) for line in lines)
    old = db.rows(f"select coalesce({column}, '') from words where rowid = ?", [photo_id])
    if not old:
        db.run(f"insert into words (rowid, {column}) values (?, ?)", [photo_id, folded])
    elif old[0][0] != folded:
        db.run(f"update words set {column} = ? where rowid = ?", [folded, photo_id])


def containing(db: Database, phrase: str, columns: Sequence[Column]) -> list[int]:
    """The photos that hold the phrase, also as part of a word."""
    folded = fold(phrase)
    if len(folded) < _SHORTEST_INDEXED:
        anywhere = " or ".join(f"instr({column}, :phrase)" for column in columns)
        return db.column(f"select rowid from words where {anywhere}", {"phrase": folded})
    quoted = '"' + folded.replace('"', '""') + '"'
    return db.column("select rowid from words where words match ?", [f"{{{' '.join(columns)}}}: {quoted}"])

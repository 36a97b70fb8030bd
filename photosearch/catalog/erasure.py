"""The only place where data about photos is deleted.

`erase` deletes the rows, and notes in the same transaction that their traces are still in the library's files.
`finish` removes those. If it is cut short, the next command that opens the library runs it again.
"""

import sqlite3
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from photosearch.catalog import faces, people, people_words, photos, stage_runs, tag_rules, tags, user_copy, vectors
from photosearch.catalog.database import DATABASE, IDS, USER_COPY, Database, id_list
from photosearch.catalog.tables import ERASURE, FULL_TEXT, WORDS_ON_PHOTOS
from photosearch.errors import PhotosearchError
from photosearch.records import Reporter

_PATIENCE = 30  # seconds to wait for other programs that use the database, when the user has asked for an erasure
_TRACES_LEFT = (
    "Traces of it are still in the library's files, since the disk is full or another program is reading them. "
    "The next photosearch command removes them."
)
_MOST_FREE = 0.25  # the share of free pages from which the database is worth shrinking


class Eraser(Protocol):
    def erase(self, db: Database, photo_ids: Sequence[int]) -> None: ...


def erase(
    db: Database, photo_ids: Iterable[int], stages: Iterable[Eraser], *, purge: bool = False, also: Iterable[int] = ()
) -> list[int]:
    """Erases all that was derived from those of the photos that have no file left, and returns their ids.

    Unless `purge`, what the user said of them stays, in a row that holds nothing but the hash of their content. The
    photos in `also` are erased with them, but are neither purged nor returned.
    """
    from photosearch.catalog import snapshot  # it imports numpy, which most commands that call `finish` do without

    without_files = f"id in {IDS} and not exists (select 1 from live_files where photo_id = photos.id)"
    meant, others = (db.column(f"select id from photos where {without_files}", [id_list(s)]) for s in (photo_ids, also))
    user_copy.retract_all(db, photos.keys(db, meant).values() if purge else ())
    purged_people = people.in_any(db, meant if purge else ())
    for table in WORDS_ON_PHOTOS if purge else ():
        db.run(f"delete from {table} where photo_id in {IDS}", [id_list(meant)])
    ids = meant + others
    these = [id_list(ids)]
    db.run(f"update files set photo_id = null where photo_id in {IDS} and missing_since is null", these)
    defaults = db.rows("select name, dflt_value from pragma_table_info('photos') where name not in ('id', 'key')")
    blanks = ", ".join(f"{name} = {default or 'null'}" for name, default in defaults)
    db.run(f"update photos set {blanks} where id in {IDS}", these)
    tag_rules.unlearn(db)
    for stage in stages:
        stage.erase(db, ids)
    people_words.drop_if_in_no_photo(db, purged_people)
    for table, condition in ERASURE.items():
        if db.run(f"delete from {table} where {condition}", {"ids": these[0]}) and table in FULL_TEXT:
            db.set(f"erased_from {table}", 1)
    tags.delete_unused(db)
    snapshot.blank(db, ids)
    db.set("erasure_due", db.revision())
    return meant


def erase_faces(db: Database) -> None:
    """All faces, and all that was known by them alone. A group that was hidden without a name is such a thing."""
    if faces.erase_all(db) + people_words.drop_unnamed(db):
        db.set("erasure_due", db.revision())
    stage_runs.reset(db, faces.STAGE)


def finish(db: Database, patience: float) -> bool:
    """Removes what erased rows have left in the library's files. False if that has to wait for a later command.

    `patience` is how many seconds to wait for other programs that are using the database.
    """
    from filelock import FileLock

    with suppress(PhotosearchError, OSError, sqlite3.Error), FileLock(db.home / "library.db.erasing", patience):
        if erasure := db.get("erasure_due"):
            _scrub(db, erasure, patience)
    return not db.get("erasure_due")


def finish_and_tell(db: Database, reporter: Reporter) -> None:
    """For an erasure that the user asked for. It says where traces may be left."""
    if not finish(db, _PATIENCE):
        reporter.note(_TRACES_LEFT)
    if damaged := [path for name in (DATABASE, USER_COPY) for path in db.home.glob(f"{name}.damaged-*")]:
        reporter.note(
            f"{min(damaged)}, which `restore` set aside, may still hold it. Delete that file to be rid of it."
        )


def _scrub(db: Database, erasure: int, patience: float) -> None:
    if user_copy.is_out_of_step(db):
        user_copy.update(db)
    if not vectors.delete_unused_snapshots(db) or user_copy.is_out_of_step(db):
        return
    db.run("pragma cache_size = -100000")  # in kB; with the default, merging an index writes its pages twice
    with db.locked():
        for table in FULL_TEXT:  # such an index keeps deleted words until its parts are merged
            if db.run("delete from state where key = ?", [f"erased_from {table}"]):
                db.run(f"insert into {table} ({table}) values ('optimize')")
    if db.value("pragma freelist_count") > _MOST_FREE * db.value("pragma page_count"):
        with suppress(PhotosearchError):  # it needs room for a copy, and only saves space
            db.shrink()
    script = Path(__file__).with_name("slack.py")
    command = [sys.executable, "-I", "-S", *map(str, (script, db.path, db.home / USER_COPY, erasure, patience))]
    subprocess.run(command, capture_output=True, input=b"", creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0))

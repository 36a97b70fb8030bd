"""Merges the user's data from a backup into a library.

Each row of that data is a statement of the user's, identified by its `said_at`. A statement is taken only if this
library has never held it, and only where the library has no later one on the same matter. So a second merge changes
nothing, and an old backup undoes nothing. What a newer backup has taken back is deleted here too.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from photosearch.catalog import folders, forgotten, names, photos, tag_rules, tagged_files, tags, vectors, versions
from photosearch.catalog.database import IDS, Database, as_path, digest, id_list
from photosearch.catalog.merging_people import PeopleMerge
from photosearch.catalog.tables import TAGS_ON_PHOTOS
from photosearch.user_text import fold


class Merge:
    """Call `run` inside a write transaction."""

    def __init__(self, db: Database, backup: sqlite3.Connection) -> None:
        self._db, self._backup = db, backup
        self._retracted = set(db.column("select said_at from retracted"))
        self._cleared = dict(db.rows("select subject, max(said_at) from retracted where subject notnull group by 1"))
        self._aliases = {row[0]: row[1:] for row in db.rows("select folded, tag_id, said_at from tag_aliases")}
        self._tag_names = dict(backup.execute("select id, name from tags"))
        self._photo_ids: dict[int, int] = {}  # this library's id for each of the backup's photos that was needed
        self._changed_tags: set[int] = set()
        self.forgotten_paths: list[Path] = []  # what the library must now erase

    def run(self) -> list[int]:
        """Returns the photos that it has brought tags or names for."""
        self._take_back()
        self._model()
        self._folders()
        self._forgotten()
        self._saved_searches()
        self._tag_definitions()
        self._tag_aliases()
        self._user_tags()
        self._tagged_files()
        PeopleMerge(self._db, self._backup, self._retracted, self._cleared, self._photo).run()
        self._tagged_places()
        tagged_files.relink(self._db, self._photo_ids.values())
        for tag_id in self._changed_tags:
            tag_rules.make_due(self._db, tag_id)
        theirs = self._backup.execute("select * from retracted")
        self._db.run_many("insert or ignore into retracted values (?, ?)", theirs)
        tags.delete_unused(self._db)
        return list(self._photo_ids.values())

    def _take_back(self) -> None:
        """Deletes the statements that the backup has retracted, and moves those whose tag it has renamed since."""
        db, backup = self._db, self._backup
        retracted = {said_at for (said_at,) in backup.execute("select said_at from retracted")} - self._retracted
        renames = "select tag_id, max(said_at) from tag_aliases group by 1"
        our_renames, their_renames = dict(db.rows(renames)), dict(backup.execute(renames))
        for table in ("forgotten", "saved_searches"):
            db.run(f"delete from {table} where said_at in {IDS}", [id_list(retracted)])
        for table in (*TAGS_ON_PHOTOS, "tag_definitions"):
            photo = "photo_id" if table in TAGS_ON_PHOTOS else "0"
            key = f"(select key from photos where id = {photo})"
            rows = f"select {key}, said_at, tag_id, {photo} from {table}"
            theirs = {(its_key, said_at): tag_id for its_key, said_at, tag_id, _ in backup.execute(rows)}
            for its_key, said_at, tag_id, id in db.rows(rows):
                this = f"(tag_id, said_at, {photo}) = ({tag_id}, {said_at}, {id})"
                their_tag = theirs.get((its_key, said_at))
                if their_tag in self._tag_names and their_renames.get(their_tag, 0) > our_renames.get(tag_id, 0):
                    new_id = tags.find_or_add(db, self._tag_names[their_tag])
                    db.run(f"update or replace {table} set tag_id = ? where {this}", [new_id])
                    self._changed_tags |= {tag_id, new_id}
                elif not their_tag and said_at in retracted:
                    db.run(f"delete from {table} where {this}")
                    self._changed_tags.add(tag_id)

    def _new(self, table: str, columns: str) -> Iterator[Any]:
        """The backup's statements that this library has never held, oldest first, each ending in its time."""
        held = self._retracted.union(self._db.column(f"select said_at from {table}"))
        rows = self._backup.execute(f"select {columns}, said_at from {table} order by said_at")
        return (row for row in rows if row[-1] not in held)

    def _model(self) -> None:
        """Restores the choice of model, or else the next `index` would download the default one unasked."""
        db, state = self._db, dict(self._backup.execute("select key, value from state"))
        wanted = "select fingerprint, name, revision, dim from models where id = ?"
        if not vectors.target_model(db) and (
            model := self._backup.execute(wanted, [state.get("target_model")]).fetchone()
        ):
            vectors.activate(db, vectors.set_target_model(db, *model))
            db.set("configured_model", state.get("configured_model"))
        if (state.get("exported_at") or 0) > (db.get("exported_at") or 0):
            db.set("exported_at", state["exported_at"])

    def _folders(self) -> None:
        kept_out = forgotten.entries(self._db)
        for raw, said_at in self._new("folders", "path"):
            path = as_path(raw)
            if not any(each.said_at > said_at and path.is_relative_to(each.path) for each in kept_out):
                for entry in kept_out:
                    if entry.path == path:
                        forgotten.delete(self._db, entry.id)
                folders.add_root(self._db, path, said_at)

    def _forgotten(self) -> None:
        db, ids = self._db, dict[int, int]()
        columns = "id, path, displaced, origin_id, is_folder, marked_mtime_ns"
        for their_id, path, displaced, origin, is_folder, mtime, said_at in self._new("forgotten", columns):
            if (db.value("select said_at from folders where path = ?", [path]) or 0) > said_at:
                continue
            ids[their_id] = db.value(
                """insert into forgotten (path, displaced, origin_id, is_folder, marked_mtime_ns, said_at)
                values (?, ?, ?, ?, ?, ?) returning id""",
                [path, -bool(displaced), ids.get(origin), is_folder, mtime, said_at],
            )
            marks = self._backup.execute(
                "select kind, size, mark from forgotten_marks where forgotten_id = ?", [their_id]
            )
            forgotten.add_marks(db, ids[their_id], marks)
            if not displaced:
                self.forgotten_paths.append(as_path(path))

    def _saved_searches(self) -> None:
        times = {fold(name): said_at for name, said_at in self._db.rows("select name, said_at from saved_searches")}
        for name, query, said_at in self._new("saved_searches", "name, query"):
            if said_at > max(times.get(fold(name), -1), self._cleared.get(digest(fold(name)), -1)):
                names.save_search(self._db, name, query, said_at)

    def _tag(self, their_id: int | None, said_at: int) -> int | None:
        """This library's tag for a statement about one of the backup's. It may have been renamed or dropped since."""
        if their_id not in self._tag_names:
            return None
        name = self._tag_names[their_id]
        tag_id, changed_at = self._aliases.get(fold(name), (None, -1))
        if changed_at < said_at:
            tag_id = tags.find_or_add(self._db, name)
        if tag_id:
            self._changed_tags.add(tag_id)
        return tag_id

    def _tag_definitions(self) -> None:
        db, theirs = self._db, {said_at for (said_at,) in self._backup.execute("select said_at from tag_definitions")}
        for their_tag, words, prompts, said_at in self._new("tag_definitions", "tag_id, words, prompts"):
            if tag_id := self._tag(their_tag, said_at):
                rivals = set(db.column("select said_at from tag_definitions where tag_id = ?", [tag_id])) - theirs
                if said_at > max(rivals, default=-1):
                    db.run_many("delete from tag_definitions where said_at = ?", [[each] for each in rivals])
                    db.run("insert into tag_definitions values (?, ?, ?, ?)", [tag_id, words, prompts, said_at])

    def _tag_aliases(self) -> None:
        db = self._db
        for folded, their_tag, redefined, said_at in self._new("tag_aliases", "folded, tag_id, redefined"):
            if said_at < self._aliases.get(folded, (None, -1))[1]:
                continue
            tag_id, named = self._tag(their_tag, said_at), tags.find(db, folded)
            db.run("insert or replace into tag_aliases values (?, ?, ?, ?)", [folded, tag_id, redefined, said_at])
            if named and named != tag_id:  # keywords and labels that were indexed before follow the rename or the drop
                db.run("update or ignore file_tags set tag_id = ? where tag_id = ?", [tag_id, named])
                db.run("delete from file_tags where tag_id = ?", [named])
                self._changed_tags.add(named)
            tag_rules.touch(db)

    def _words(self, table: str, columns: str) -> Iterator[Any]:
        """Like `_new`, with this library's photo and tag ids. A tag that was copied to an edit keeps its `said_at`."""
        held = set(self._db.rows(f"select key, said_at from {table} join photos on id = photo_id"))
        for key, their_id, their_tag, *values, said_at in self._backup.execute(
            f"select key, id, tag_id, {columns}, said_at from {table} join photos on id = photo_id"
        ):
            is_new = said_at not in self._retracted and (key, said_at) not in held
            if is_new and said_at > self._cleared.get(digest(key), -1) and (tag_id := self._tag(their_tag, said_at)):
                yield self._photo(their_id, key), tag_id, *values, said_at

    def _photo(self, their_id: int, key: bytes) -> int:
        if their_id not in self._photo_ids:
            self._photo_ids[their_id] = photos.reserve(self._db, key)
        return self._photo_ids[their_id]

    def _user_tags(self) -> None:
        self._db.run_many(
            """insert into user_tags (photo_id, tag_id, present, example, said_at) values (?, ?, ?, ?, ?)
            on conflict do update set present = excluded.present, example = max(example, excluded.example),
            said_at = excluded.said_at where excluded.said_at > said_at""",
            list(self._words("user_tags", "present, example")),
        )

    def _tagged_files(self) -> None:
        self._db.run_many(
            """insert into tagged_files (photo_id, tag_id, place, inode, was_deleted, is_exclusive, said_at)
            select * from (select ? as photo, ? as tag, ?, ?, ?, ?, ? as at) where not exists (
                select 1 from user_tags where photo_id = photo and tag_id = tag and not present and said_at > at
            )""",
            list(self._words("tagged_files", "place, inode, was_deleted, is_exclusive")),
        )

    def _tagged_places(self) -> None:
        """What lets a tag follow an edit, except for photos that are forgotten here."""
        db, erased = self._db, forgotten.keys(self._db)
        for their_id, key, *likeness in self._backup.execute("select id, key, perceptual_hash, metadata from photos"):
            if (photo_id := self._photo_ids.get(their_id)) and key not in erased:
                db.run(
                    "update photos set perceptual_hash = ?, metadata = ? where id = ? and media is null",
                    [*likeness, photo_id],
                )
                places = self._backup.execute(
                    "select ?, place from tagged_places where photo_id = ?", [photo_id, their_id]
                )
                db.run_many("insert or ignore into tagged_places values (?, ?)", places)
        versions.remember_places(db, self._photo_ids.values())

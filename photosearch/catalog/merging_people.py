"""Merges what a backup says of people, by the rules in `merging`."""

import sqlite3
from collections.abc import Callable, Collection, Mapping

from photosearch.catalog import erasure, faces, people_words
from photosearch.catalog.database import Database, digest


class PeopleMerge:
    """`retracted` has the times that this library has taken back, and `cleared` when each photo was purged."""

    def __init__(
        self,
        db: Database,
        backup: sqlite3.Connection,
        retracted: Collection[int],
        cleared: Mapping[bytes, int],
        photo: Callable[[int, bytes], int],
    ) -> None:
        self._db, self._backup, self._retracted, self._cleared, self._photo = db, backup, retracted, cleared, photo
        self._people = {id: (name, folded) for id, name, folded in backup.execute("select * from people")}
        self._their_renames = {said_at for (said_at,) in backup.execute("select said_at from person_aliases")}
        self._taken_back = {said_at for (said_at,) in backup.execute("select said_at from retracted")}

    def run(self) -> None:
        db = self._db
        self._aliases()
        self._user_people()
        self._hidden()
        theirs = dict(self._backup.execute("select key, value from state")).get("faces") or 0
        if abs(theirs) > abs(db.get("faces") or 0):
            db.set("faces", theirs)
        if db.get("faces") and not faces.are_enabled(db):
            erasure.erase_faces(db)
        people_words.delete_unused(db)

    def _person(self, their_id: int, said_at: int) -> int:
        """This library's person for a statement about one of the backup's, who may have been renamed here since."""
        db, (name, folded) = self._db, self._people[their_id]
        return (
            self._renamed_here(folded, said_at)
            or db.value("select id from people where folded = ?", [folded])
            or db.value("insert into people (name, folded) values (?, ?) returning id", [name, folded])
        )

    def _renamed_here(self, folded: str, after: int) -> int | None:
        """Who had this name at that time, if they have been renamed since and the backup does not know it."""
        # The range takes in the aliases that have a tab, character 9, and a time after the name.
        renames = self._db.rows(
            """select person_id, said_at from person_aliases where folded between :name and :name || char(10)
            and said_at > :after order by said_at""",
            {"name": folded, "after": after},
        )
        return next((person_id for person_id, said_at in renames if said_at not in self._their_renames), None)

    def _aliases(self) -> None:
        """All who were renamed give up their names before any gets a new one, since two may have swapped theirs."""
        db, ours = self._db, dict(self._db.rows("select folded, said_at from person_aliases"))
        renames = [
            (folded, their_id, said_at, self._take_name(folded.partition("\t")[0], their_id, said_at))
            for folded, their_id, said_at in self._backup.execute("select * from person_aliases order by said_at")
            if said_at not in self._retracted and said_at > ours.get(folded, -1) and their_id in self._people
        ]
        for folded, their_id, said_at, former in renames:
            person_id, (name, its_key) = self._person(their_id, said_at), self._people[their_id]
            db.run("update people set name = ? where id = ? and folded = ?", [name, person_id, its_key])
            if former:
                people_words.merge(db, former, person_id)
            db.run("insert or replace into person_aliases values (?, ?, ?)", [folded, person_id, said_at])

    def _take_name(self, folded: str, their_id: int, said_at: int) -> int | None:
        """Frees the old name of a rename, and returns who had it. Someone who was given it later is another person."""
        its_key = self._people[their_id][1]
        if folded == its_key:
            return None
        # No folded name ends in a space, so this one is out of the way until `_aliases` merges its owner.
        return self._db.value(
            """update people set folded = folded || ' ' where folded = ? and id is not ? and not exists (
                select 1 from user_people where person_id = id group by person_id having min(said_at) > ?
            ) returning id""",
            [folded, self._renamed_here(its_key, said_at), said_at],
        )

    def _user_people(self) -> None:
        """A name that was copied to an edit keeps its `said_at`, so a statement is known by that and its photo."""
        db, query = self._db, "select key, said_at, photo_id from user_people join photos on id = photo_id"
        theirs, ours = {row[:2] for row in self._backup.execute(query)}, {row[:2]: row[2] for row in db.rows(query)}
        db.run_many(
            "delete from user_people where photo_id = ? and said_at = ?",
            [(id, each[1]) for each, id in ours.items() if each[1] in self._taken_back and each not in theirs],
        )
        new = []
        for key, their_photo, their_id, *values, said_at in self._backup.execute(
            "select key, u.* from user_people u join photos on id = photo_id"
        ):
            is_new = said_at not in self._retracted and (key, said_at) not in ours and their_id in self._people
            if is_new and said_at > self._cleared.get(digest(key), -1):
                new.append((self._photo(their_photo, key), self._person(their_id, said_at), *values, said_at))
        people_words.take(db, new)

    def _hidden(self) -> None:
        db = self._db
        ours = dict(db.rows("select said_at, person_id from hidden_people"))
        for said_at in self._taken_back.intersection(ours):
            people_words.set_hidden(db, ours[said_at], False)
        for their_id, said_at in self._backup.execute("select * from hidden_people"):
            if said_at not in self._retracted and said_at not in ours and their_id in self._people:
                people_words.set_hidden(db, self._person(their_id, said_at), True, said_at)

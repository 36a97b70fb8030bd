"""What the user says of people: who is in a photo and who is not, new names, and whom to hide."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from photosearch.catalog import people, photos
from photosearch.catalog.database import IDS, Database, as_text, id_list, now
from photosearch.catalog.tables import ERASURE
from photosearch.records import PeopleUndo
from photosearch.user_text import fold

# An alias with a tab and the time added matches no name in a file. It only tells a restore of the rename.
_RETIRED = "folded || char(9) || :now"
_WITHOUT_BOX = "person_id, present, is_checked, null, null, null, null, null, said_at"
_LATER_WINS = """on conflict do update set present = excluded.present, is_checked = excluded.is_checked,
    x = coalesce(excluded.x, x), y = coalesce(excluded.y, y), w = coalesce(excluded.w, w), h = coalesce(excluded.h, h),
    at = coalesce(excluded.at, at), said_at = excluded.said_at where excluded.said_at > said_at"""
# The tables that an undo restores, parents first, each with its key and its column for the person's id.
_UNDONE = {
    "people": (("id",), "id"),
    "user_people": (("photo_id", "person_id"), "person_id"),
    "file_people": (("photo_id", "person_id"), "person_id"),
    "person_aliases": (("folded",), "person_id"),
    "hidden_people": (("person_id",), "person_id"),
}


def say(
    db: Database, person_id: int, places: Sequence[tuple[int, int | None]], *, present: bool, is_checked: bool = True
) -> None:
    """Records that a person is, or is not, in these photos. Each place is a photo, and the face's id if there is one.

    A word on a whole group does not overrule one on a single photo.
    """
    db.run_many(
        """insert into user_people select p.id, ?, ?, ?, x, y, w, h, at, ?
        from photos p left join faces f on f.id = ? where p.id = ?
        on conflict do update set present = excluded.present, is_checked = excluded.is_checked,
        x = excluded.x, y = excluded.y, w = excluded.w, h = excluded.h, at = excluded.at,
        said_at = max(excluded.said_at, said_at + 1) where excluded.is_checked >= is_checked""",
        [(person_id, present, is_checked, now(), face_id, photo_id) for photo_id, face_id in places],
    )
    share_in_stacks(db, (photo_id for photo_id, _ in places))


def take(db: Database, rows: Iterable[Sequence[object]]) -> None:
    """Adds whole rows of `user_people`. Of two on one photo and person, the later stays."""
    db.run_many(f"insert into user_people values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) {_LATER_WINS}", rows)


def share_in_stacks(db: Database, photo_ids: Iterable[int]) -> None:
    """Copies what was said of these photos to the others in their stacks, since any may come to stand for the rest."""
    db.run(
        f"""insert into user_people select other.id, {_WITHOUT_BOX}
        from photos p cross join photos other on other.lead_id = p.lead_id and other.id != p.id
        cross join user_people on photo_id = p.id where p.id in {IDS} {_LATER_WINS}""",
        [id_list(photo_ids)],
    )


def copy(db: Database, old_id: int, new_id: int, before: int | None) -> None:
    """To an edited version. The face may have moved, so its box is left for `people.claims` to find."""
    db.run(
        f"""insert into user_people select ?, {_WITHOUT_BOX}
        from user_people where photo_id = ? and coalesce(said_at < ?, 1) {_LATER_WINS}""",
        [new_id, old_id, before],
    )


def store_box(db: Database, photo_id: int, person_id: int, face_id: int) -> None:
    db.run(
        """update user_people set (x, y, w, h, at) = (select x, y, w, h, at from faces where id = ?)
        where photo_id = ? and person_id = ?""",
        [face_id, photo_id, person_id],
    )


def take_off_faces(db: Database, person_id: int, places: Sequence[tuple[int, int]]) -> None:
    """These faces are getting another name. The person may still be another face in the same photo."""
    photo_ids = id_list(photos.stack_members(db, [photo_id for photo_id, _ in places]))
    db.run(f"delete from user_people where person_id = ? and photo_id in {IDS}", [person_id, photo_ids])
    say(db, person_id, places, present=False, is_checked=False)


def free_name(db: Database, name: str) -> None:
    """For a name that a new person is about to get. It stays an alias of its former owner only if files use it."""
    former = db.value("select person_id from person_aliases where folded = ?", [fold(name)])
    if not former or people.find(db, name):
        return
    theirs = "photo_id in (select photo_id from photo_people where person_id = :id)"
    in_files = db.column(
        f"""select value from (
            select metadata, id as photo_id from photos union all select sidecar_metadata, photo_id from files
        ), json_each(metadata, '$.people') where {theirs} union select :name from exported where {theirs}""",
        {"id": former, "name": fold(name)},
    )
    if fold(name) not in map(fold, in_files):
        retire = f"update person_aliases set folded = {_RETIRED}, said_at = :now where folded = :name"
        db.run(retire, {"name": fold(name), "now": now()})


def count_named(db: Database) -> int:
    return db.value(
        "select count(distinct photo_id) from user_people join people on id = person_id where present and name != ''"
    )


def add_for_group(db: Database, group_id: int, name: str) -> int:
    """A new person, who keeps the group's id. With no name, its key starts with a space, as no folded name does."""
    db.run("insert into people values (?, ?, ?)", [group_id, as_text(name), fold(name) or f" {now()}"])
    return group_id


def rename(db: Database, person_id: int, name: str) -> int:
    """Returns the person who has the name afterwards: another one, if the two were merged."""
    # If the old name stands for someone else in files, it still does.
    db.run(
        f"""insert or replace into person_aliases select iif(
            exists (select 1 from person_aliases where folded = people.folded and person_id != people.id),
            {_RETIRED}, folded
        ), id, :now from people where id = :id""",
        {"now": now(), "id": person_id},
    )
    if people.name_of(db, person_id) == "":
        set_hidden(db, person_id, False)
    if (other := people.find(db, name)) in (None, person_id):
        db.run("update people set name = ?, folded = ? where id = ?", [as_text(name), fold(name), person_id])
    else:
        merge(db, person_id, other)
    return other or person_id


def merge(db: Database, person_id: int, into: int) -> None:
    """Of two words on one photo, a checked one wins. Otherwise the person is in it: the two were one all along."""
    both = {"old": person_id, "new": into}
    db.run(
        """delete from user_people where person_id in (:old, :new) and not is_checked and photo_id in (
            select photo_id from user_people where person_id in (:old, :new) and is_checked
        )""",
        both,
    )
    has_the_other = """exists (select 1 from photo_people p where p.photo_id = user_people.photo_id
        and p.person_id = :{} and source != 'auto')"""
    for one, other in (("old", "new"), ("new", "old")):
        db.run(
            f"delete from user_people where person_id = :{one} and not present and {has_the_other.format(other)}", both
        )
    for table in ("user_people", "file_people", "person_aliases"):
        db.run(f"update or ignore {table} set person_id = :new where person_id = :old", both)
    db.run("delete from people where id = :old", both)


def set_hidden(db: Database, person_id: int, is_hidden: bool, said_at: int | None = None) -> None:
    db.run("delete from hidden_people where person_id = ?", [person_id])
    if is_hidden:
        db.run("insert into hidden_people values (?, ?)", [person_id, said_at or now()])


def drop_unnamed(db: Database, person_id: int | None = None) -> int:
    """One hidden group, or all. Returns how many there were."""
    return db.run("delete from people where name = '' and id = coalesce(?, id)", [person_id])


def drop_if_in_no_photo(db: Database, person_ids: Iterable[int]) -> None:
    """With their former names, for a purge."""
    db.run(
        f"""delete from people where id in {IDS} and not exists (select 1 from user_people where person_id = id)
        and not exists (select 1 from file_people where person_id = id)""",
        [id_list(person_ids)],
    )


def delete_unused(db: Database) -> None:
    db.run(f"delete from people where {ERASURE['people']}")


@contextmanager
def remembering(db: Database, person_ids: Iterable[int]) -> Iterator[PeopleUndo]:
    """Notes, in the token, how the block changes these people and new ones. Call it in a write transaction."""
    token, ids = PeopleUndo({}, {}, now()), id_list(person_ids)
    last = db.value("select seq from sqlite_sequence where name = 'people'") or 0

    def rows() -> dict[str, set[tuple]]:
        return {
            table: set(db.rows(f"select * from {table} where {column} in {IDS} or {column} > ?", [ids, last]))
            for table, (_, column) in _UNDONE.items()
        }

    before = rows()
    yield token
    for table, after in rows().items():
        token.removed[table], token.added[table] = before[table] - after, after - before[table]


def can_undo(db: Database, token: PeopleUndo) -> bool:
    """Not if its people were renamed or merged since, nor if a sidecar may now hold a name and would bring it back."""
    everyone, added = set(db.rows("select * from people")), token.added
    restored, kept = {row[0] for row in token.removed["people"]}, everyone - added["people"]
    needed = {row[0 if table == "hidden_people" else 1] for table in list(_UNDONE)[1:] for row in token.removed[table]}
    is_in_the_way = any(old[2] == row[2] or old[0] == row[0] for old in token.removed["people"] for row in kept)
    if is_in_the_way or not added["people"] <= everyone or not needed <= restored | {row[0] for row in everyone}:
        return False
    if token.said_at > (db.get("exported_at") or 0):
        return True
    named = [row[0] for row in added["user_people"] if row[2]]
    for person_id in {row[1] for row in added["person_aliases"]}:
        named += people.photos(db, person_id)
    return not db.value(f"select 1 from exported where photo_id in {IDS}", [id_list(named)])


def undo(db: Database, token: PeopleUndo) -> None:
    """The rows that come back count as said now, since they overrule what was said in between."""
    db.run_many(
        """insert into people values (?, ?, ?)
        on conflict (id) do update set (name, folded) = (excluded.name, excluded.folded)""",
        token.removed["people"],
    )
    for table, (key, _) in list(_UNDONE.items())[1:]:
        columns, matching = db.columns_of(table), " and ".join(f"{column} = ?" for column in key)
        db.run_many(f"delete from {table} where {matching}", [row[: len(key)] for row in token.added[table]])
        known = " where exists (select 1 from photos where id = :photo_id)" * (
            "photo_id" in key
        )  # and not purged since
        db.run_many(
            f"insert or replace into {table} select {', '.join(':' + column for column in columns)}{known}",
            [dict(zip(columns, row, strict=True)) | {"said_at": now()} for row in token.removed[table]],
        )
    delete_unused(db)

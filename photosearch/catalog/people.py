"""People and unnamed groups: their names, and which photos they are in. `people_words` has what the user says."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from photosearch.catalog.census import count_shown
from photosearch.catalog.database import IDS, Database, as_text, id_list
from photosearch.records import NOWHERE, Box, Group, Person, Region
from photosearch.user_text import fold

_SHOWN = "(select id from photos where shown)"
_HIDDEN = "(select person_id from hidden_people)"
_SMALLEST_GROUP = 2  # photos


def find(db: Database, name: str) -> int | None:
    return db.value("select id from people where folded = ?", [fold(name)])


def find_or_add(db: Database, name: str) -> int:
    return find(db, name) or db.value(
        "insert into people (name, folded) values (?, ?) returning id", [as_text(name), fold(name)]
    )


def name_of(db: Database, id: int) -> str | None:
    """It is empty for a hidden group, and None for any other group or unknown id."""
    return db.value("select name from people where id = ?", [id])


def exists(db: Database, id: int) -> bool:
    """Whether a person or a group has this id."""
    query = "select 1 from people where id = ? union all select 1 from faces where person_id is null and group_id = ?"
    return 0 < id < 2**63 and bool(db.value(f"{query} limit 1", [id, id]))


def not_hidden(db: Database) -> list[tuple[int, str]]:
    return db.rows(f"select id, name from people where name != '' and id not in {_HIDDEN}")


def new_ids(db: Database, count: int) -> range:
    """Ids for groups, which no person has or will get. Call it in a write transaction."""
    if not db.run("update sqlite_sequence set seq = seq + ? where name = 'people'", [count]):
        db.run("insert into sqlite_sequence values ('people', ?)", [count])
    last = db.value("select seq from sqlite_sequence where name = 'people'")
    return range(last - count + 1, last + 1)


def meaning(db: Database, photo_id: int, name: str) -> int | None:
    """The person that a name in this photo's file stands for, after renames."""
    return db.value(
        """select coalesce(
            (select id from people join user_people on person_id = id where folded = :name and photo_id = :photo),
            (select person_id from person_aliases where folded = :name), (select id from people where folded = :name)
        )""",
        {"name": fold(name), "photo": photo_id},
    )


def store_from_files(db: Database, photo_id: int, names: Iterable[str], regions: Sequence[Region] = ()) -> None:
    """It writes only a change, since that makes the photo's faces due for another look."""
    best_first = sorted(regions, key=lambda each: each.box == NOWHERE)
    boxes, wanted = {fold(each.name): each.box for each in reversed(best_first)}, dict[int, tuple]()
    for name in filter(fold, names):
        person_id = meaning(db, photo_id, name) or find_or_add(db, name)
        if person_id not in wanted or fold(name) in boxes:
            wanted[person_id] = (photo_id, person_id, *boxes.get(fold(name), [None] * 4))
    if set(wanted.values()) != set(db.rows("select * from file_people where photo_id = ?", [photo_id])):
        db.run("delete from file_people where photo_id = ?", [photo_id])
        db.run_many("insert into file_people values (?, ?, ?, ?, ?, ?)", wanted.values())


def names(db: Database) -> list[str]:
    """Those who are in a photo of the results, or were until the user took them off it."""
    is_in = (
        f"exists (select 1 from {table} cross join photos p on p.id = photo_id where person_id = people.id and shown)"
        for table in ("user_people", "file_people", "faces")
    )
    return db.column(f"select name from people where name != '' and ({' or '.join(is_in)}) order by folded")


def photos(db: Database, id: int) -> list[int]:
    """Of a person or a group."""
    return db.column(
        """select photo_id from photo_people where person_id = :id
        union all select photo_id from faces where person_id is null and group_id = :id and :id != 0""",
        {"id": id},
    )


def photos_refused(db: Database, id: int) -> list[int]:
    return db.column("select photo_id from user_people where person_id = ? and present = 0", [id])


def refusals(db: Database) -> list[tuple[int, int]]:
    """Each photo with a person who the user said is not in it."""
    query = "select photo_id, id from people cross join user_people on person_id = id and present = 0 where is_checked"
    return db.rows(query)


def refused_in(db: Database, photo_id: int) -> list[int]:
    return db.column("select person_id from user_people where photo_id = ? and not present", [photo_id])


def photos_named_elsewhere(db: Database, id: int) -> list[int]:
    """Those whose files name this person, and not through an export of ours."""
    query = "select photo_id from file_people where person_id = ? and photo_id not in (select photo_id from exported)"
    return db.column(query, [id])


def in_any(db: Database, photo_ids: Iterable[int]) -> list[int]:
    """The people whom the user or a file has said anything of in these photos."""
    query = " union ".join(
        f"select person_id from {of} where photo_id in {IDS}" for of in ("user_people", "file_people")
    )
    return db.column(query, [id_list(photo_ids)] * 2)


def count(db: Database, id: int) -> int:
    return count_shown(db, photos(db, id))


def photos_with_anyone(db: Database) -> list[int]:
    return db.column("select distinct photo_id from faces") + db.column(
        "select photo_id from photo_people where source != 'auto'"
    )


def named(db: Database, photo_ids: Iterable[int] | None = None, *, hidden: bool = False) -> list[Group]:
    """With their counts among these photos, or all that are shown; the largest first."""
    rows = db.rows(
        f"""select id, nullif(name, ''), photos from (
            select person_id, count(*) as photos from photo_people
            where +photo_id in {_SHOWN if photo_ids is None else IDS} group by person_id
        ) join people on id = person_id where (id in {_HIDDEN}) = ? and (name != '' or id in {_HIDDEN})
        order by name = '', photos desc, folded""",
        [hidden] if photo_ids is None else [id_list(photo_ids), hidden],
    )
    return [Group(*row) for row in rows]


def unnamed(db: Database) -> list[Group]:
    rows = db.rows(
        f"""select group_id, null, count(distinct photo_id) as photos from faces
        where person_id is null and group_id > 0 and +photo_id in {_SHOWN}
        group by group_id having photos >= {_SMALLEST_GROUP} order by photos desc, group_id"""
    )
    return [Group(*row) for row in rows]


def boxes(db: Database, photo_id: int) -> dict[int, Box]:
    """Where each person's face is in the upright picture, by the user's word or else by recognition."""
    rows = db.rows(
        """select person_id, x, y, w, h from faces where photo_id = :id and person_id is not null
        and person_id not in (select person_id from user_people where photo_id = :id) union all
        select person_id, x, y, w, h from user_people where photo_id = :id and present and x is not null""",
        {"id": photo_id},
    )
    return {id: (x, y, w, h) for id, x, y, w, h in rows}


def of(db: Database, photo_ids: Sequence[int]) -> dict[int, list[Person]]:
    found = defaultdict(list)
    for photo_id, *person in db.rows_among(
        """select photo_id, name, source from photo_people join people on id = person_id
        where photo_id in {ids} and name != '' order by folded""",
        photo_ids,
    ):
        found[photo_id].append(Person(*person))
    return found

"""The faces that were found in photos, their groups, and the names that are tied to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from photosearch.catalog.database import IDS, Database, as_path, id_list, now
from photosearch.records import Box, Claim

if TYPE_CHECKING:
    import numpy as np

# Of the stage that finds faces. Raise the version when the models change, or anything else that changes a vector.
STAGE, VERSION = "faces", 1
_STEPS, _ZERO = 256, 128  # each number of a vector is stored as a byte: 128 + 256 x, from 1 to 255
_DIM = 128
_OF = "(person_id = :id or person_id is null and group_id = :id and :id != 0)"


@dataclass(frozen=True)
class NewFace:
    box: Box
    at: float | None
    vector: np.ndarray
    picture: bytes


class StoredFace(NamedTuple):
    id: int
    photo_id: int
    person_id: int | None
    box: Box
    at: float | None
    vector: bytes


class Naming(NamedTuple):
    """A name on a photo. `present` and `is_checked` are None if it comes from a file."""

    person_id: int
    present: bool | None
    is_checked: bool | None
    box: Box | None
    at: float | None
    said_at: int


class Claimant(NamedTuple):
    person_id: int
    photo_id: int
    face_id: int
    kind: Claim


class Packed:
    """Vectors as they are stored, in a quarter of the memory. Indexing it gives them as floats."""

    def __init__(self, codes: np.ndarray) -> None:
        self._codes = codes

    def __getitem__(self, rows: Any) -> np.ndarray:
        vectors = self._codes[rows].astype("f4")
        vectors -= _ZERO
        vectors *= 1 / _STEPS
        return vectors


@dataclass(frozen=True)
class FaceTable:
    """Parallel arrays, in the order of `ids`."""

    ids: np.ndarray
    photos: np.ndarray
    clusters: np.ndarray  # -1: not grouped yet; 0: alone
    groups: np.ndarray  # 0: none
    people: np.ndarray  # 0: nobody
    vectors: Packed


def are_enabled(db: Database) -> bool:
    return (db.get("faces") or 0) > 0


def set_enabled(db: Database, is_enabled: bool) -> None:
    """The value is the time of the choice, so that a restore can tell the later of two. It is negative for off."""
    db.set("faces", now() if is_enabled else -now())


def model_folder(db: Database) -> Path | None:
    """The one that the user last gave the face models in."""
    return as_path(folder) if (folder := db.get("face_folder")) else None


def store(db: Database, photo_id: int, orientation: int, found: Sequence[NewFace]) -> None:
    erase(db, [photo_id])
    db.run("update photos set orientation = ? where id = ?", [orientation, photo_id])
    for face in found:
        packed = (face.vector * _STEPS).round().clip(-127, 127) + _ZERO
        id = db.value(
            """insert into faces (photo_id, version, x, y, w, h, at, vector) values (?, ?, ?, ?, ?, ?, ?, ?)
            returning id""",
            [photo_id, VERSION, *face.box, face.at, packed.astype("u1").tobytes()],
        )
        db.run("insert into face_pictures values (?, ?)", [id, face.picture])
    db.run_many("insert into unclaimed values (?)", [[photo_id]] * bool(found))


def erase(db: Database, photo_ids: Iterable[int]) -> None:
    if db.run(f"delete from faces where photo_id in {IDS}", [id_list(photo_ids)]):
        db.set("recognition_due", 1)


def erase_all(db: Database) -> int:
    return sum(db.run(f"delete from {table}") for table in ("face_claims", "face_pictures", "faces", "unclaimed"))


def unpack(blobs: Iterable[bytes]) -> np.ndarray:
    import numpy as np

    return Packed(np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, _DIM))[:]


def table(db: Database, of: int | None = None, *, with_claimed: bool = False) -> FaceTable:
    """All faces that can be compared, or those of one person or group. `with_claimed` adds those that were refused."""
    import numpy as np

    claimed = " or id in (select face_id from face_claims where person_id = :id)" * with_claimed
    # Joined into one text each, the columns reach numpy several times as fast as they do row by row.
    # That is why a vector has no zero byte, which could end a text.
    ((joined, *texts),) = db.rows(
        f"""select cast(group_concat(vector, '') as blob), group_concat(id), group_concat(photo_id),
        group_concat(ifnull(cluster, -1)), group_concat(group_id), group_concat(ifnull(person_id, 0))
        from faces where +version = :version and ({1 if of is None else _OF}{claimed})""",
        {"id": of, "version": VERSION},
    )
    columns = [np.fromstring(text or "", np.int64, sep=",") for text in texts]
    codes = np.frombuffer(joined or b"", np.uint8).reshape(-1, _DIM)
    order = np.argsort(columns[0]) if (np.diff(columns[0]) < 0).any() else slice(None)
    ids, photos, clusters, groups, people = (column[order] for column in columns)
    return FaceTable(ids, photos, clusters, groups, people, Packed(codes[order]))


def has_ungrouped(db: Database) -> bool:
    return bool(db.value("select 1 from faces where cluster is null and version = ? limit 1", [VERSION]))


def is_recognition_due(db: Database) -> bool:
    return bool(db.get("recognition_due") or db.value("select 1 from unclaimed limit 1"))


def store_groups(db: Database, rows: Iterable[Sequence[int]]) -> None:
    """Each row has a cluster, a group and a face."""
    db.run_many("update faces set cluster = ?, group_id = ? where id = ?", rows)


def store_people(db: Database, person_id: int, face_ids: Iterable[int]) -> None:
    db.run(f"update faces set person_id = nullif(?, 0) where id in {IDS}", [person_id, id_list(face_ids)])


def groups_with_a_persons_id(db: Database) -> list[int]:
    """They gave their id to the person whom they were named as, but now hold faces that are nobody's."""
    return db.column(
        "select id from people where exists (select 1 from faces where person_id is null and group_id = people.id)"
    )


def renumber(db: Database, old: int, new: int) -> None:
    db.run(
        """update faces set cluster = iif(cluster = :old, :new, cluster),
        group_id = iif(group_id = :old, :new, group_id) where :old in (cluster, group_id)""",
        {"old": old, "new": new},
    )


def of_photos(db: Database, photo_ids: Iterable[int]) -> dict[int, list[StoredFace]]:
    """From left to right."""
    found = defaultdict(list)
    for id, photo_id, person_id, x, y, w, h, at, vector in db.rows(
        f"select id, photo_id, person_id, x, y, w, h, at, vector from faces where photo_id in {IDS} order by id",
        [id_list(photo_ids)],
    ):
        found[photo_id].append(StoredFace(id, photo_id, person_id, (x, y, w, h), at, vector))
    return found


def groups_of(db: Database, face_ids: Iterable[int], least: int) -> dict[int, int]:
    """The group of each of these faces, if that has at least so many."""
    return dict(
        db.rows(
            f"""select id, group_id from faces where id in {IDS} and group_id in (
                select group_id from faces where group_id > 0 group by 1 having count(*) >= ?
            )""",
            [id_list(face_ids), least],
        )
    )


def places(db: Database, id: int) -> list[tuple[int, int]]:
    """The photos of a person or a group, each with its face."""
    return db.rows(f"select photo_id, min(id) from faces where {_OF} group by photo_id", {"id": id})


def shown_among(db: Database, photo_ids: Iterable[int]) -> list[int]:
    return db.column(f"select id from photos where id in {IDS} and shown", [id_list(photo_ids)])


def picture(db: Database, face_id: int) -> bytes | None:
    return db.value("select image from face_pictures where face_id = ?", [face_id])


def orientations(db: Database, photo_ids: Iterable[int]) -> dict[int, int | None]:
    return dict(db.rows(f"select id, orientation from photos where id in {IDS}", [id_list(photo_ids)]))


def unclaimed(db: Database) -> list[int]:
    return db.column("select distinct photo_id from unclaimed")


def namings(db: Database, photo_ids: Iterable[int]) -> dict[int, list[Naming]]:
    """The user's, the latest first, and then the files'."""
    found, ids = defaultdict(list), id_list(photo_ids)
    for photo_id, person_id, present, is_checked, x, y, w, h, at, said_at in db.rows(
        f"""select * from user_people where photo_id in {IDS} union all
        select photo_id, person_id, null, null, x, y, w, h, null, -1 from file_people where photo_id in {IDS}
        order by said_at desc""",
        [ids, ids],
    ):
        found[photo_id].append(Naming(person_id, present, is_checked, None if x is None else (x, y, w, h), at, said_at))
    return found


def clear_claims(db: Database, photo_ids: Iterable[int]) -> None:
    ids = [id_list(photo_ids)]
    db.run(f"delete from face_claims where face_id in (select id from faces where photo_id in {IDS})", ids)


def add_claims(db: Database, claims: Iterable[tuple[int, int, int]]) -> None:
    """Each has a face, a person and a `Claim`."""
    db.run_many("insert or ignore into face_claims values (?, ?, ?)", claims)


def mark_claimed(db: Database) -> None:
    db.run("delete from unclaimed")
    db.set("recognition_due", 1)


def claims(db: Database, person_id: int | None = None) -> np.ndarray:
    """All, or one person's. Each row has a face, a person and a `Claim`."""
    import numpy as np

    rows = "from face_claims" + " where person_id = :id" * (person_id is not None)
    text = db.value(f"select group_concat(face_id || ',' || person_id || ',' || kind) {rows}", {"id": person_id})
    return np.fromstring(text or "", np.int64, sep=",").reshape(-1, 3)


def examples(db: Database, person_id: int, most: int) -> np.ndarray:
    """The vectors of the faces that have this name: the most certain first, and of those the newest."""
    return unpack(
        db.column(
            """select vector from face_claims c cross join faces on id = face_id
            where c.person_id = ? and kind > 0 and version = ? order by kind desc, face_id desc limit ?""",
            [person_id, VERSION, most],
        )
    )


def by_statement(db: Database, person_id: int) -> dict[int, bytes]:
    """The vector of the face that each of the user's words on this person is about, by the word's `said_at`."""
    return dict(
        db.rows(
            """select said_at, vector from face_claims c cross join faces f on id = face_id
            cross join user_people u on u.photo_id = f.photo_id and u.person_id = c.person_id
            where c.person_id = ? and version = ?""",
            [person_id, VERSION],
        )
    )


def claimants(db: Database, face_ids: Iterable[int]) -> list[Claimant]:
    """Those whom the user or a file has named these faces as."""
    rows = db.rows(
        f"""select c.person_id, photo_id, id, kind from face_claims c join faces on id = face_id
        where id in {IDS} and kind > 0""",
        [id_list(face_ids)],
    )
    return [Claimant(*row) for row in rows]


def taken_for(db: Database, person_id: int, photo_ids: Iterable[int]) -> dict[int, int]:
    """In each of these photos, the face that is taken for this person, or else the one that was."""
    rows = db.rows(
        f"""select photo_id, id from faces f where photo_id in {IDS} and (
            +person_id = ? or exists (select 1 from face_claims where face_id = f.id and person_id = ?)
        ) order by person_id is ?""",
        [id_list(photo_ids), *[person_id] * 3],
    )
    return dict(rows)

"""Which of a photo's identical files the user named when tagging it, so that a search for the tag names that file."""

from collections.abc import Iterable

from photosearch.catalog.database import IDS, Database, id_list, now
from photosearch.user_text import fold

_PLACES = """select f.id, f.photo_id, f.inode, digest('path', d.path, f.name) as place
    from live_files f join directories d on d.id = directory_id"""


def add(db: Database, tag_id: int, file_ids: Iterable[int], *, exclusive: bool) -> None:
    """Records which files the user tagged. If `exclusive`, the tag is on them alone; else only twins need a row."""
    ids = db.column(
        f"""select id from live_files f where id in {IDS}
        and (? or exists (select 1 from live_files where photo_id = f.photo_id and id != f.id))""",
        [id_list(file_ids), exclusive],
    )
    remove(db, tag_id, ids)
    db.run_many(
        f"insert into tagged_files select photo_id, ?, id, place, inode, 0, ?, ? from ({_PLACES} where f.id = ?)",
        [(tag_id, exclusive, now(), id) for id in ids],
    )


def remove(db: Database, tag_id: int, file_ids: Iterable[int]) -> None:
    db.run(f"delete from tagged_files where tag_id = ? and file_id in {IDS}", [tag_id, id_list(file_ids)])


def remove_from_photos(db: Database, tag_id: int, photo_ids: Iterable[int]) -> None:
    db.run(f"delete from tagged_files where tag_id = ? and photo_id in {IDS}", [tag_id, id_list(photo_ids)])


def named(db: Database, tag_names: Iterable[str]) -> list[int]:
    """The files that the user named when giving these tags, in order of their ids."""
    query = "select file_id from tagged_files join tags on id = tag_id where folded = ? and file_id is not null"
    return sorted({file_id for name in tag_names for file_id in db.column(query, [fold(name)])})


def alone_with(db: Database, tag_id: int) -> list[tuple[int, int]]:
    """The result's photo id and the file's id, for each file that was given this tag with `--files-only`."""
    return db.rows("select lead_id, file_id from file_only_tags where tag_id = ?", [tag_id])


def relink(db: Database, photo_ids: Iterable[int]) -> None:
    """Follows the named files of these photos through a rename, a change of mount point or a restore."""
    for photo_id, tag_id, said_at, was_deleted, *old in db.rows(
        f"""select photo_id, tag_id, said_at, was_deleted, file_id, inode, place from tagged_files
        where photo_id in {IDS}""",
        [id_list(photo_ids)],
    ):
        files = db.rows(f"select id, inode, place from ({_PLACES} where photo_id = ?)", [photo_id])
        files = [file for file in files if not was_deleted or list(file[1:]) == old[1:]]
        same = (file for part in range(3) for file in files if old[part] and file[part] == old[part])
        if (found := next(same, None)) and list(found) != old:
            db.run(
                """update tagged_files set file_id = ?, inode = ?, place = ?, was_deleted = 0
                where photo_id = ? and tag_id = ? and said_at = ?""",
                [*found, photo_id, tag_id, said_at],
            )


def follow_edit(db: Database, old_photo: int, new_photo: int, file_id: int) -> None:
    """Copies a file's own tags to its edit, which is matched by file id, by path, or by name in a renamed folder."""
    db.run(
        """insert or ignore into tagged_files select :new, tag_id, :file, place, t.inode, 0, is_exclusive, said_at
        from tagged_files t, files f join directories d on d.id = f.directory_id
        where t.photo_id = :old and f.id = :file and not was_deleted and (
            file_id = :file or is_exclusive and place = digest('path', d.path, f.name) or (f.name, d.inode) = (
                select name, was.inode from files o join directories was on was.id = o.directory_id
                where o.id = file_id and missing_since is not null and was.inode
            )
        )""",
        {"old": old_photo, "new": new_photo, "file": file_id},
    )

"""Accounts for every file that a scan has seen."""

from collections.abc import Iterable

from photosearch.catalog import facts
from photosearch.catalog.database import IDS, Database, as_path, id_list
from photosearch.records import Problem


def count_photos(db: Database) -> int:
    return db.value("select count(*) from photos where shown")


def count_shown(db: Database, photo_ids: Iterable[int]) -> int:
    """How many of these photos are results."""
    return db.value(f"select count(*) from photos where id in {IDS} and shown", [id_list(photo_ids)])


def counts(db: Database) -> dict[str, int]:
    """The counts for `Status`, by field name. Each is read from a small index, not from all files."""
    troubled = "(reason is not null or sidecar_problem is not null) and missing_since is null"
    offline = "directory_id in (select id from directories where state = 'offline')"
    dead = f"""select count(*) from (select id from files where photo_id is null
        union select id from files where missing_since is not null
        union select id from files where {troubled} and state = 'failed'
        union select id from files where state = 'trashed')"""
    queries = {
        "failed": f"select count(*) from files where {troubled} and reason is not null",
        "ignored": """select (select coalesce(sum(ignored), 0) from directories) + count(*) from files
            where state = 'trashed' and missing_since is null""",
        "offline": f"""select (select count(*) from files where {offline}) - count(*) from (
            select id, directory_id from files where missing_since is not null
            union select id, directory_id from files where {troubled} and reason is not null
            union select id, directory_id from files where state = 'trashed') where +{offline}""",
        "in_cloud": "select count(*) from files where state = 'cloud' and missing_since is null",
        "missing": f"select count(*) from files f where missing_since is not null and not {facts.IS_SUPERSEDED}",
    }
    photos = count_photos(db)
    stacked = db.value("select count(*) from files") - db.value(dead) - photos
    return {"photos": photos, "stacked": stacked} | {name: db.value(sql) for name, sql in queries.items()}


def folder_problems(db: Database) -> list[Problem]:
    """Those that cost many photos: with a folder, a Photos library or a list."""
    rows = db.rows("select path, problem from directories where problem is not null order by path")
    return [Problem(as_path(path, b""), reason) for path, reason in rows] + facts.problems(db)


def problems(db: Database) -> list[Problem]:
    rows = db.rows(
        """select d.path, f.name, coalesce(reason, sidecar_problem)
        from files f join directories d on d.id = directory_id
        where (reason is not null or sidecar_problem is not null) and missing_since is null
        union all select d.path, f.name, w.reason from (
            select id as photo_id, warning as reason from photos where warning is not null
            union all select photo_id, problem from stage_runs where problem is not null
        ) w cross join live_files f using (photo_id) join directories d on d.id = directory_id
        order by 1, 2"""
    )
    return folder_problems(db) + [Problem(as_path(directory, name), reason) for directory, name, reason in rows]

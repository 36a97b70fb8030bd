"""For each photo and each stage of indexing: the version of the stage that last ran on it, and any problem.

A photo is due for a stage while that version is lower than the stage's own. Version 0 means that it has to run again.
"""

import json
from collections.abc import Iterable

from photosearch.catalog.database import IDS, Database, as_text, id_list

_DUE = "stage = :stage and version < :version and not is_postponed"


def register(db: Database, stages: Iterable[str]) -> None:
    """Makes all photos due for the stages that this library has not met before. With none, it writes nothing."""
    if new := set(stages).difference(known := _registered(db)):
        with db.writing():
            db.set("stages", json.dumps(sorted([*known, *new])))
            db.run_many(
                "insert or ignore into stage_runs (photo_id, stage) select id, ? from photos where media is not null",
                [[stage] for stage in new],
            )


def _registered(db: Database) -> list[str]:
    return json.loads(db.get("stages"))


def add_photo(db: Database, photo_id: int) -> None:
    """Makes a new photo due for every stage."""
    db.run(
        """insert or ignore into stage_runs (photo_id, stage)
        select ?, each.value from state, json_each(state.value) each where state.key = 'stages'""",
        [photo_id],
    )


def due(db: Database, stage: str, version: int, limit: int = -1) -> list[int]:
    query = f"select photo_id from stage_runs where {_DUE} limit :limit"
    return db.column(query, {"stage": stage, "version": version, "limit": limit})


def due_in_reach(db: Database, stage: str, version: int, *, only_shown: bool = False) -> list[int]:
    """Those that have a file which was online at the last scan, newest first."""
    return db.column(
        f"""select p.id from stage_runs cross join photos p on p.id = photo_id where {_DUE} and exists (
            select 1 from live_files f cross join directories d on d.id = directory_id
            where f.photo_id = p.id and f.state = 'indexed' and d.state = 'online'
        ) and shown >= :only_shown order by taken desc""",
        {"stage": stage, "version": version, "only_shown": only_shown},
    )


def count_due(db: Database, stage: str, version: int, *, with_missing: bool = False) -> int:
    """Offline and postponed photos count too."""
    if stage not in _registered(db):
        return db.value("select count(*) from photos where lead_id is not null")
    return db.value(
        """select (select count(*) from stage_runs where stage = :stage and version < :version) - count(*)
        from photos cross join stage_runs on photo_id = id
        where missing_since is not null and stage = :stage and version < :version and not :with_missing""",
        {"stage": stage, "version": version, "with_missing": with_missing},
    )


def count_shown_due(db: Database, stage: str, version: int) -> int:
    """For a stage that passes over the photos which another stands for."""
    query = """select count(*) from stage_runs cross join photos on id = photo_id
        where stage = ? and version < ? and shown"""
    return db.value(query, [stage, version])


def has_run(db: Database, stage: str, photo_id: int) -> bool:
    return bool(db.value("select version from stage_runs where photo_id = ? and stage = ?", [photo_id, stage]))


def is_due(db: Database, stage: str, version: int, photo_id: int) -> bool:
    """False too once the photo has been forgotten."""
    query = "select version < ? from stage_runs where photo_id = ? and stage = ?"
    return bool(db.value(query, [version, photo_id, stage]))


def make_due(db: Database, stage: str, photo_ids: Iterable[int] | None = None) -> None:
    """Makes the stage run again on these photos, or on all if `photo_ids` is None."""
    update = "update stage_runs set version = 0 where stage = ? and version"
    if photo_ids is None:
        db.run(update, [stage])
    else:
        db.run_many(f"{update} and photo_id = ?", [(stage, id) for id in photo_ids])


def reset(db: Database, stage: str) -> None:
    """As if the stage had never run."""
    update = "update stage_runs set version = 0, problem = null, is_postponed = 0"
    db.run(f"{update} where stage = ? and (version or is_postponed)", [stage])


def mark_done(db: Database, stage: str, version: int, photo_ids: Iterable[int], problem: str | None = None) -> None:
    """A `problem` lies in the photo's content, so that trying again would give the same."""
    db.run(
        f"update stage_runs set version = ?, problem = ?, is_postponed = 0 where +stage = ? and photo_id in {IDS}",
        [version, problem and as_text(problem), stage, id_list(photo_ids)],
    )


def postpone(db: Database, stage: str, photo_ids: Iterable[int], problem: str | None) -> None:
    """After a fault of the machine or the disk. The photos stay due, but are left alone until `retry_postponed`."""
    db.run(
        f"update stage_runs set problem = ?, is_postponed = 1 where +stage = ? and photo_id in {IDS}",
        [problem and as_text(problem), stage, id_list(photo_ids)],
    )


def has_postponed(db: Database) -> bool:
    """Whether any photo, file or source of facts within reach is waiting for another try."""
    return bool(
        db.value(
            """select exists (select 1 from stage_runs where is_postponed) or exists (
                select 1 from directories where facts_due and facts_due = 2 and state = 'online'
            ) or exists (
                select 1 from files f indexed by files_with_problems cross join directories d on d.id = directory_id
                where (reason is not null or sidecar_problem is not null) and missing_since is null
                and d.state = 'online' and (f.state = 'pending' and reason is not null or sidecar_stale = 2)
            )"""
        )
    )


def retry_postponed(db: Database) -> None:
    troubled = "(reason is not null or sidecar_problem is not null)"
    db.run("update stage_runs set is_postponed = 0 where is_postponed")
    db.run("update directories set facts_due = 1 where facts_due and facts_due = 2")
    db.run(f"update files set reason = null where {troubled} and state = 'pending'")
    db.run(f"update files set sidecar_stale = 1 where {troubled} and sidecar_stale = 2")


def retry_failed(db: Database) -> None:
    """For when a limit was raised or photosearch was upgraded, so that bad content may now be readable."""
    db.run("update stage_runs set version = 0 where problem is not null")
    db.run("update files set state = 'pending', reason = null where reason is not null and state = 'failed'")

"""The named things that queries refer to: places, cameras, traits and saved searches."""

from photosearch.catalog import user_copy
from photosearch.catalog.database import Database, as_text, now
from photosearch.user_text import fold

# What `is:` and `has:place` ask for, as tests of a row of `photos`. The snapshot keeps a bit for each.
TRAITS = {
    "favourite": "is_favourite",
    "vertical": "height > width",
    "horizontal": "width > height",
    # Phone screens and their videos reach 21:9, so the shape alone would not tell.
    "panorama": "kind in ('photo', 'raw') and max(width, height) >= 2 * min(width, height) "
    "and (width > height or height > 2.4 * width)",
    "live": "is_live",
    "located": "place_source is not null",
}


def places_named(db: Database, folded_name: str) -> list[tuple[int, str]]:
    """Each place that goes by this name, with the name to show."""
    return db.rows("select place_id, shown from place_names where name = ?", [folded_name])


def is_only_typed(db: Database, folded_name: str) -> bool:
    """Whether the places of this name were all typed in another program, and none was found by its position."""
    keys = "select key from place_names join places on id = place_id where name = ?"
    return bool(db.value(f"select min(key like 'typed:%') from ({keys})", [folded_name]))


def place_labels(db: Database) -> dict[int, str]:
    return dict(db.rows("select id, label from places"))


def place_names(db: Database) -> list[str]:
    return db.column("select distinct shown from place_names order by 1")


def cameras(db: Database) -> dict[int, str]:
    return dict(db.rows("select id, name from cameras"))


def saved_searches(db: Database) -> dict[str, str]:
    return dict(db.rows("select name, query from saved_searches order by name"))


def save_search(db: Database, name: str, query: str, said_at: int | None = None) -> None:
    _delete_search(db, name)
    db.run("insert into saved_searches values (?, ?, ?)", [as_text(name), as_text(query), said_at or now()])


def remove_search(db: Database, name: str) -> bool:
    if existed := _delete_search(db, name):
        user_copy.retract_all(db, [fold(name)])
    return existed


def _delete_search(db: Database, name: str) -> bool:
    same = [known for known in saved_searches(db) if fold(known) == fold(name)]
    db.run_many("delete from saved_searches where name = ?", [[known] for known in same])
    return bool(same)

"""What becomes of each table in a backup, and when a photo is erased.

A new table goes into `USER_DATA`, or into `ERASURE` or the `tables` of its stage. A test fails for one that is in none.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Saved(NamedTuple):
    """How a table goes into backups, and into the library's own copy of the user's data."""

    key: str  # when a row changes, all rows with the same value in this column are copied again
    condition: str = "1"  # which rows are the user's; `{row}` stands for the row
    columns: tuple[str, ...] = ()  # if only some are the user's; such a table is copied for the rows that refer to it
    rewritten: Mapping[str, str] = {}  # SQL for columns whose value is not copied as it is


def _referred_to(column: str, *tables: str) -> str:
    return " or ".join(f"exists (select 1 from {table} where {column} = {{row}}.id)" for table in tables)


TAGS_ON_PHOTOS = ("user_tags", "tagged_files")
WORDS_ON_PHOTOS = (*TAGS_ON_PHOTOS, "user_people")  # what `forget` keeps under a photo's hash, and `--purge` erases
WORDS_ON_TAGS = (*TAGS_ON_PHOTOS, "tag_aliases", "tag_definitions")
_WORDS_ON_PEOPLE = ("user_people", "person_aliases", "hidden_people")

USER_DATA = {
    "state": Saved("key", "{row}.key in ('target_model', 'configured_model', 'exported_at', 'faces')"),
    "models": Saved("id"),
    "folders": Saved("path"),
    # `displaced` is a directory's id, which means nothing to another library, so -1 is stored for any absent drive.
    "forgotten": Saved("id", rewritten={"displaced": "-(displaced != 0)"}),
    "forgotten_marks": Saved("forgotten_id"),
    "saved_searches": Saved("name"),
    # The perceptual hash and the time of capture let a tag follow an edit that no scan had seen yet.
    "photos": Saved(
        "id",
        _referred_to("photo_id", *WORDS_ON_PHOTOS),
        ("id", "key", "perceptual_hash", "metadata"),
        {"metadata": "json_patch('{}', json_object('clock', json_extract(metadata, '$.clock')))"},
    ),
    "tags": Saved("id", _referred_to("tag_id", *WORDS_ON_TAGS), ("id", "name", "folded")),
    "tag_aliases": Saved("folded"),
    "tag_definitions": Saved("tag_id"),
    "user_tags": Saved("photo_id"),
    "tagged_files": Saved("photo_id", rewritten={"file_id": "null"}),
    "tagged_places": Saved("photo_id"),
    "people": Saved("id", _referred_to("person_id", *_WORDS_ON_PEOPLE), ("id", "name", "folded")),
    "user_people": Saved("photo_id"),
    "person_aliases": Saved("folded"),
    "hidden_people": Saved("person_id"),
    "retracted": Saved("said_at"),
}

FULL_TEXT = ("names", "titles", "words", "whole_words")
ASSET_PLACE_BYTES = 8  # in `tagged_places`, where all other hashes are longer
_ERASED = "(select value from json_each(:ids))"
_OF_ERASED = f"photo_id in {_ERASED}"

# For each table, the rows to delete along with the photos whose ids are in `:ids`. They are deleted in this order.
ERASURE = {
    "files": f"{_OF_ERASED} and missing_since is not null",
    **dict.fromkeys(FULL_TEXT, f"rowid in {_ERASED}"),
    **dict.fromkeys(("stage_runs", "exported"), _OF_ERASED),
    # The place of a Photos asset stays with the user's words, since the asset may come back as another file.
    "tagged_places": f"""{_OF_ERASED} and not (
        length(place) = {ASSET_PLACE_BYTES} and photo_id in (
            select id from photos where id in {_ERASED} and ({USER_DATA["photos"].condition.format(row="photos")})
        )
    )""",
    "photos": f"id in {_ERASED} and not ({USER_DATA['photos'].condition.format(row='photos')})",
    "concepts": "1",  # what was learned holds vectors of photos; it is learned again from those that remain
    "directories": """state = 'gone' and not exists (select 1 from files where directory_id = directories.id)
        or displaced and not exists (
            select 1 from directories d join files on directory_id = d.id where d.displaced = directories.displaced
        )""",
    "places": "id not in (select place_id from photos where place_id is not null)",
    "place_names": "place_id not in (select id from places)",
    "people": f"not ({_referred_to('person_id', *_WORDS_ON_PEOPLE, 'file_people').format(row='people')})",
    "albums": "not exists (select 1 from album_photos where album_id = albums.id)",
    "cameras": "id not in (select camera_id from photos where camera_id is not null)",
}

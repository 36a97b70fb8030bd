"""What a Photos database says about its assets.

Core Data numbers the tables that join two others, and the numbers change with most releases of macOS. So tables and
columns are found by the shape of their names, and not from a list for each version.
"""

import math
import plistlib
import re
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from typing import Any

from photosearch.errors import MachineError, MediaError
from photosearch.media import fields
from photosearch.media.apple_photos.layout import DATABASE
from photosearch.media.apple_photos.opening import VERSION_FILE, read_database
from photosearch.records import Metadata

# `PLModelVersion`: 13,000 on macOS 10.15, 1,000 more for each release up to macOS 26, and nine digits on macOS 27.
_MODEL_VERSIONS = (range(13_000, 20_000), range(270_000_000, 280_000_000))
_SCHEMA_VERSIONS = range(5000, 6001)  # `LibrarySchemaVersion`
_UNKNOWN = "its database is of a version that photosearch does not know ({}); upgrade photosearch"
_REPAIR = "to repair it, hold Option and Command while you open Photos"
_EPOCH = datetime(2001, 1, 1, tzinfo=UTC)
_SCREENSHOT = 10  # in `ZKINDSUBTYPE`
_ALBUM_KINDS = "(2, 1505)"  # the user's own, and shared ones
_OWN_ASSETS = (3, 6, 10)  # in `ZSAVEDASSETTYPE`: copied in, from iCloud, and referenced

# What Photos says of one asset, as SQLite gives it. A plain tuple, since all are compared after each change.
Row = tuple[Any, ...]


@dataclass(frozen=True)
class Assets:
    shown: dict[str, Row]  # by UUID: all but the hidden and the deleted ones
    by_file: dict[str, str]  # the UUIDs of the few originals that are not named after theirs
    lacking: list[str]  # the kinds of fact that were not found


def read_assets(bundle: Path, *, check_all: bool) -> Assets:
    """A `MediaError` if its database is unknown or damaged. A `MachineError` or an `OSError` is worth another try.

    `check_all` looks for damage in every page, and not only in those that are needed.
    """
    try:
        assets = read_database(bundle, partial(_read, check_all=check_all))
        _check_schema_version(bundle)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        if (bundle / "Masters").is_dir():
            raise MediaError("it is from before macOS 10.15; open it in a later Photos, which upgrades it") from None
        raise MediaError(f"it has no {'/'.join(DATABASE)}; copy the whole library, or {_REPAIR}") from None
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise MediaError(f"its database is damaged ({error}); {_REPAIR}") from None
        raise MachineError(f"its database could not be read ({error})") from None
    return assets


def _check_schema_version(bundle: Path) -> None:
    with suppress(FileNotFoundError):
        version = _plist_value((bundle / DATABASE[0] / VERSION_FILE).read_bytes(), "LibrarySchemaVersion")
        if version not in _SCHEMA_VERSIONS:
            raise MediaError(_UNKNOWN.format(f"{VERSION_FILE} says {version}"))


def _plist_value(data: bytes, key: str) -> int | None:
    with suppress(Exception):  # plistlib raises errors of many kinds
        return int(plistlib.loads(data)[key])
    return None


class _Schema:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        query = "select name from sqlite_master where type = 'table' and sql not like 'create virtual%'"
        self._tables = [name.decode(errors="replace") for (name,) in connection.execute(query)]

    def find(self, table: str, *columns: str) -> list[str]:
        """The names of the first table that fits all these patterns, and of its columns. Empty if there is none."""
        for name in filter(re.compile(table).fullmatch, self._tables):
            rows = self._connection.execute("select name from pragma_table_info(?)", [name])
            own = [column.decode(errors="replace") for (column,) in rows]
            found = [next(filter(re.compile(pattern).fullmatch, own), "") for pattern in columns]
            if all(found):
                return [name, *found]
        return []


def _read(connection: sqlite3.Connection, check_all: bool) -> Assets:
    schema = _Schema(connection)
    if not schema.find("Z_METADATA", "Z_PLIST"):
        raise sqlite3.DatabaseError("it is empty, or was not made by Photos")
    (header,) = connection.execute("select Z_PLIST from Z_METADATA").fetchone() or [b""]
    version = _plist_value(header, "PLModelVersion")
    if not any(version in known for known in _MODEL_VERSIONS if version):
        raise MediaError(_UNKNOWN.format(f"model {version}"))
    table = schema.find("Z(GENERIC)?ASSET", "ZUUID", "ZHIDDEN", "ZTRASHEDSTATE", "ZFILENAME", "ZDATECREATED")
    if not table or not schema.find("ZADDITIONALASSETATTRIBUTES", "ZASSET"):
        raise MediaError(_UNKNOWN.format("it does not say which photos are hidden in the usual way"))
    if check_all and (verdict := connection.execute("pragma quick_check(1)").fetchone()[0]) != b"ok":
        raise sqlite3.DatabaseError(verdict.decode(errors="replace").splitlines()[-1])
    lists = {kind: _names(connection, query(schema)) for kind, query in _LISTS.items()}
    captions, keywords, albums, people = (each or {} for each in lists.values())
    shown, by_file = {}, {}
    for id, uuid, name, *row in connection.execute(_main_query(schema, table[0])):
        key = _text(uuid) or ""
        shown[key] = (*row, captions.get(id), keywords.get(id), albums.get(id), people.get(id))
        if not (file := _text(name) or key).startswith(f"{key}."):
            by_file[file] = key
    return Assets(shown, by_file, [kind for kind, found in lists.items() if found is None])


def _main_query(schema: _Schema, assets: str) -> str:
    tables = {"a": assets, "x": "ZADDITIONALASSETATTRIBUTES", "e": "ZEXTENDEDATTRIBUTES"}

    def optional(column: str) -> str:
        return column if schema.find(tables[column[0]], column[2:]) else "null"

    facts = """a.ZSAVEDASSETTYPE a.ZDATECREATED x.ZTIMEZONEOFFSET x.ZINFERREDTIMEZONEOFFSET a.ZLATITUDE a.ZLONGITUDE
        a.ZFAVORITE a.ZKINDSUBTYPE x.ZORIGINALFILENAME x.ZTITLE e.ZCAMERAMAKE e.ZCAMERAMODEL e.ZLENSMODEL"""
    is_out = "(coalesce(a.ZHIDDEN, 0) != 0 or coalesce(a.ZTRASHEDSTATE, 0) != 0)"
    burst, is_spare = optional("a.ZAVALANCHEUUID"), f"coalesce({optional('a.ZVISIBILITYSTATE')}, 0) != 0"
    camera = f"left join {tables['e']} e on e.ZASSET = a.Z_PK" * bool(schema.find(tables["e"], "ZASSET"))
    # Photos shows a burst as its chosen frames. If those are hidden, so are the spare ones behind them.
    return f"""select a.Z_PK, a.ZUUID, a.ZFILENAME, {", ".join(map(optional, facts.split()))}
        from {assets} a left join {tables["x"]} x on x.ZASSET = a.Z_PK {camera}
        where not {is_out} and not ({is_spare} and {burst} is not null and {burst} in (
            select {burst} from {assets} a where {burst} is not null and not {is_spare} group by {burst}
            having min({is_out})
        ))"""


def _captions(schema: _Schema) -> str | None:
    if not schema.find("ZASSETDESCRIPTION", "ZLONGDESCRIPTION"):
        return None
    return """select ZASSET, ZLONGDESCRIPTION from ZADDITIONALASSETATTRIBUTES x
        join ZASSETDESCRIPTION d on d.Z_PK = x.ZASSETDESCRIPTION"""


def _keywords(schema: _Schema) -> str | None:
    join = schema.find(r"Z_\d+KEYWORDS", r"Z_\d+ASSETATTRIBUTES", r"Z_\d+KEYWORDS")
    if not join or not schema.find("ZKEYWORD", "ZTITLE"):
        return None
    return f"""select x.ZASSET, k.ZTITLE from {join[0]} j
        join ZADDITIONALASSETATTRIBUTES x on x.Z_PK = j.{join[1]} join ZKEYWORD k on k.Z_PK = j.{join[2]}"""


def _albums(schema: _Schema) -> str | None:
    join = schema.find(r"Z_\d+ASSETS", r"Z_\d+ASSETS", r"Z_\d+ALBUMS")
    if not join or not schema.find("ZGENERICALBUM", "ZTITLE", "ZKIND", "ZTRASHEDSTATE"):
        return None
    return f"""select j.{join[1]}, ZTITLE from {join[0]} j join ZGENERICALBUM g on g.Z_PK = j.{join[2]}
        where ZKIND in {_ALBUM_KINDS} and not coalesce(ZTRASHEDSTATE, 0)"""


def _people(schema: _Schema) -> str | None:
    faces = schema.find("ZDETECTEDFACE", "ZASSET(FORFACE)?", "ZPERSON(FORFACE)?")
    if not faces or not schema.find("ZPERSON", "ZFULLNAME", "ZDISPLAYNAME", "ZMERGETARGETPERSON"):
        return None
    return f"""select f.{faces[1]}, coalesce(nullif(m.ZFULLNAME, ''), nullif(p.ZFULLNAME, ''), p.ZDISPLAYNAME)
        from ZDETECTEDFACE f join ZPERSON p on p.Z_PK = f.{faces[2]}
        left join ZPERSON m on m.Z_PK = p.ZMERGETARGETPERSON"""


_LISTS = {"captions": _captions, "keywords": _keywords, "albums": _albums, "people": _people}


def _names(connection: sqlite3.Connection, query: str | None) -> dict[int, list[bytes]] | None:
    """For a query that gives an asset's id and a name. They are sorted, so that only a real change counts as one."""
    if query is None:
        return None
    found = defaultdict(list)
    for id, name in connection.execute(query):
        if name and isinstance(name, bytes):
            found[id].append(name)
    for names in found.values():
        names.sort()
    return found


def is_own(row: Row) -> bool:
    """False for an asset that others have shared, whose files lie apart from the user's own."""
    return row[0] in _OWN_ASSETS


def metadata_of(uuid: str, row: Row, *, is_edit: bool) -> Metadata:
    _, seconds, offset, inferred, lat, lon, favourite, subtype, name, title, make, model, lens, *lists = row
    captions, keywords, albums, people = ([_text(each) for each in names or ()] for names in lists)
    place = Metadata()
    with suppress(TypeError):
        place = fields.position(lat, lon)  # Photos writes -180, -180 for none
    taken = _time(seconds, inferred if offset is None else offset)
    has_zone = (offset, inferred) != (None, None)
    return replace(
        place,
        corrected=taken if has_zone else None,
        instant=None if has_zone else taken,
        camera=fields.camera(_text(make), _text(model)),
        lens=fields.lens(_text(lens)),
        title=fields.title(_text(title)),
        caption=fields.caption(*captions),
        keywords=fields.keywords(keywords),
        albums=fields.keywords(albums),
        people=fields.people(people),
        favourite=bool(favourite),
        screenshot=subtype == _SCREENSHOT,
        original_name=fields.text(_text(name)),
        asset=uuid,
        is_edit=is_edit,
    )


def _time(seconds: Any, offset: Any) -> datetime | None:
    with suppress(TypeError, ValueError, OverflowError):
        taken = (_EPOCH + timedelta(seconds=math.floor(seconds))).astimezone(timezone(timedelta(seconds=offset or 0)))
        return taken if fields.time(taken.replace(tzinfo=None).isoformat()) else None
    return None


def _text(value: object) -> str | None:
    return value.decode(errors="replace") if isinstance(value, bytes) else None

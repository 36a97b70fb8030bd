"""Makes Apple Photos libraries, with the tables and columns that photosearch reads, as each macOS names them."""

import plistlib
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from samples import photo

# The model's version, the table of assets, Core Data's numbers for albums, assets and keywords, and a face's columns.
RELEASES = {
    "10.15": (13703, "ZGENERICASSET", 26, 34, 37, ""),
    "11": (14204, "ZASSET", 26, 3, 36, ""),
    "13": (16320, "ZASSET", 28, 3, 40, ""),
    "15": (18600, "ZASSET", 30, 3, 47, "FORFACE"),
    "26": (19320, "ZASSET", 33, 3, 52, "FORFACE"),
    "27": (270008501, "ZASSET", 34, 3, 53, "FORFACE"),
}
_SCHEMA = """
create table Z_METADATA (Z_VERSION integer primary key, Z_PLIST blob);
create table {assets} (Z_PK integer primary key, ZUUID varchar, ZFILENAME varchar, ZHIDDEN integer default 0,
    ZTRASHEDSTATE integer default 0, ZFAVORITE integer default 0, ZDATECREATED timestamp, ZLATITUDE float default -180,
    ZLONGITUDE float default -180, ZSAVEDASSETTYPE integer default 3, ZKINDSUBTYPE integer, ZAVALANCHEUUID varchar,
    ZVISIBILITYSTATE integer default 0, ZANALYSISSTATEMODIFICATIONDATE timestamp);
create table ZADDITIONALASSETATTRIBUTES (Z_PK integer primary key, ZASSET integer, ZTIMEZONEOFFSET integer,
    ZORIGINALFILENAME varchar, ZTITLE varchar, ZASSETDESCRIPTION integer);
create table ZASSETDESCRIPTION (Z_PK integer primary key, ZLONGDESCRIPTION varchar);
create table ZKEYWORD (Z_PK integer primary key, ZTITLE varchar);
create table Z_1KEYWORDS (Z_1ASSETATTRIBUTES integer, Z_{keyword}KEYWORDS integer);
create table ZGENERICALBUM (Z_PK integer primary key, ZTITLE varchar, ZKIND integer default 2,
    ZTRASHEDSTATE integer default 0);
create table Z_{album}ASSETS (Z_{album}ALBUMS integer, Z_{asset}ASSETS integer, Z_FOK_{asset}ASSETS integer);
create table ZPERSON (Z_PK integer primary key, ZFULLNAME varchar, ZDISPLAYNAME varchar, ZMERGETARGETPERSON integer);
create table ZDETECTEDFACE (Z_PK integer primary key, ZASSET{face} integer, ZPERSON{face} integer);
"""


@dataclass(frozen=True)
class Asset:
    id: int
    original: Path
    preview: Path
    small_preview: Path
    edit: Path


class Bundle:
    """It keeps its database open, as Photos does, so that all changes stay in the log until `quit`."""

    def __init__(self, path, release="15"):
        self.path, self.database = path, path / "database" / "Photos.sqlite"
        version, self._assets, album, asset, keyword, face = RELEASES[release]
        self._albums = f"Z_{album}ASSETS"
        self.database.parent.mkdir(parents=True)
        self.database.with_name("DataModelVersion.plist").write_bytes(plistlib.dumps({"LibrarySchemaVersion": 5001}))
        self.open()
        self.db.executescript(_SCHEMA.format(assets=self._assets, album=album, asset=asset, keyword=keyword, face=face))
        self.set_version(version)

    def open(self):
        self.db = sqlite3.connect(self.database, isolation_level=None)
        self.db.executescript("pragma journal_mode = wal; pragma wal_autocheckpoint = 0; pragma synchronous = off")

    def quit(self):
        self.db.close()

    def set_version(self, version):
        self.db.execute("replace into Z_METADATA values (1, ?)", [plistlib.dumps({"PLModelVersion": version})])

    def add(self, name, colour="red", *, in_cloud=False, taken="2020-07-05T10:07:04-07:00", **columns):
        """Imports a photo. Its file says that it was taken at the default time."""
        id = self._insert(self._assets)
        uuid = f"{id % 16:X}{id:07X}-8A0A-4983-AFBD-D206B7D38A23"
        resources, bucket = self.path / "resources", uuid[0]
        asset = Asset(
            id,
            self.path / "originals" / bucket / f"{uuid}.jpeg",
            resources / "derivatives" / bucket / f"{uuid}_1_105_c.jpeg",
            resources / "derivatives" / "masters" / bucket / f"{uuid}_4_5005_c.jpeg",
            resources / "renders" / bucket / f"{uuid}_1_201_a.jpeg",
        )
        photo(asset.preview, colour, id, size=(72, 48))
        photo(asset.small_preview, colour, id, size=(48, 32))
        if not in_cloud:
            self.download(asset, colour)
        at = datetime.fromisoformat(taken)
        self.set(asset, ZUUID=uuid, ZFILENAME=asset.original.name, ZDATECREATED=at.timestamp() - 978_307_200, **columns)
        offset = int(at.utcoffset().total_seconds())
        self._insert("ZADDITIONALASSETATTRIBUTES", Z_PK=-id, ZASSET=id, ZORIGINALFILENAME=name, ZTIMEZONEOFFSET=offset)
        return asset

    def download(self, asset, colour="red"):
        photo(asset.original, colour, asset.id, taken="2020:07:05 10:07:04")

    def set(self, asset, **columns):
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.db.execute(f"update {self._assets} set {changes} where Z_PK = ?", [*columns.values(), asset.id])

    def delete_for_good(self, asset):
        self.db.execute(f"delete from {self._assets} where Z_PK = ?", [asset.id])

    def describe(self, asset, title=None, caption=None, keyword=None, album=None, person=None):
        description = self._insert("ZASSETDESCRIPTION", ZLONGDESCRIPTION=caption)
        query = "update ZADDITIONALASSETATTRIBUTES set ZTITLE = ?, ZASSETDESCRIPTION = ? where ZASSET = ?"
        self.db.execute(query, [title, description, asset.id])
        self.db.execute("insert into Z_1KEYWORDS values (?, ?)", [-asset.id, self._insert("ZKEYWORD", ZTITLE=keyword)])
        album_id = self._insert("ZGENERICALBUM", ZTITLE=album)
        self.db.execute(f"insert into {self._albums} values (?, ?, 2048)", [album_id, asset.id])
        person_id = self._insert("ZPERSON", ZFULLNAME=person or "")
        self.db.execute("insert into ZDETECTEDFACE values (null, ?, ?)", [asset.id, person_id])

    def _insert(self, table, **columns):
        columns = {"Z_PK": None} | columns
        query = f"insert into {table} ({', '.join(columns)}) values ({', '.join('?' * len(columns))})"
        return self.db.execute(query, list(columns.values())).lastrowid

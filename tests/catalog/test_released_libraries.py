"""A library made by any release opens whole. These files never change; a new format adds one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from photosearch import Library
from photosearch.catalog.database import SCHEMA_VERSION
from photosearch.indexing.context import Context
from photosearch.records import Restored

HERE = Path(__file__).parent


def test_the_schema_version_counts_the_migrations():
    assert len(list((HERE.parent.parent / "migrations").glob("*.sql"))) == SCHEMA_VERSION


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_a_released_library_opens_whole(home, version, monkeypatch):
    monkeypatch.delattr(Context, "encoder")
    shutil.copyfile(HERE / f"format-{version}.db", home / "library.db")
    with Library.open(home) as library:

        def found(query):
            return sorted(match.path.stem for match in library.search(query))

        def check():
            assert found("") == ["astronaut", "chelsea", "coffee", "cropped", "mirrored", "note", "rocket"]
            assert found('tag:"to print"') == found("saved:trip") == ["coffee"]
            assert found("tag:Mochi") == ["chelsea", "cropped", "mirrored"]
            assert found("tag:lift-off") == ["rocket"]
            assert "mirrored" not in found("tag:cat")
            assert found("text:sunflower") == ["note"]
            assert library.people.names() == ["Eileen Collins"] * (version >= 4)
            if version >= 4:
                assert found('person:"Eileen Collins"') == found("has:people") == ["astronaut"]
                (face,) = library.people.faces("Eileen Collins")
                assert library.people.picture(face).width > 90
            assert library.status().forgotten == [Path("/photos/brick.jpg")]
            assert all(library.thumbnail(match).width > 100 for match in library.search(""))

        check()
        assert library.index().embedded == 0  # its folder is offline; this fetches the model, as on a new computer
        check()
        assert found("an astronaut") == ["astronaut"]
        assert library._db.value("select count(*) from user_tags where present") == 4  # one is on the forgotten photo
        assert library._db.rows("pragma foreign_key_check") == []


@pytest.mark.parametrize("version", range(2, SCHEMA_VERSION + 1))
def test_a_released_backup_is_restored_whole(home, version):
    with Library.open(home) as library:
        assert library.restore(HERE / f"format-{version}.backup") == Restored(1, 4, 1, int(version >= 4))
        assert {"to print", "Mochi", "lift-off"} <= set(library.tags.names())
        named = library._db.rows("select name, x from user_people join people on id = person_id")
        assert named == [("Eileen Collins", pytest.approx(0.35, abs=0.03))] * (version >= 4)
        assert library.people.is_enabled == (version >= 4)
        assert library.status().forgotten == [Path("/photos/brick.jpg")]


def test_a_migration_can_rebuild_the_photos_table(home):
    """The one to format 2 does, which with foreign keys on would delete all rows that refer to a photo."""

    def state():
        with closing(sqlite3.connect(home / "library.db")) as db:
            tables = ("user_tags", "auto_tags", "file_tags")
            rows = [db.execute(f"select * from {table} order by 1, 2").fetchall() for table in tables]
            rows += db.execute("select id, photo_id, vector from vectors").fetchall()
            return rows, [row[1] for row in db.execute("pragma table_info(photos)")]

    shutil.copyfile(HERE / "format-1.db", home / "library.db")
    rows, columns = state()
    with Library.open(home) as library:
        assert library._db.value("pragma foreign_keys") == 1
    assert state()[0] == rows and all(rows[:2])
    assert "tagged" in columns and "tagged" not in state()[1]

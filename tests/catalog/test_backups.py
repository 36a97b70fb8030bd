"""`backup`, `restore`, and the copy of the user's data that the library keeps by itself."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from samples import everything_in, photo, run, saved, scene, user_tags

from photosearch import Library, PhotosearchError
from photosearch.catalog.tables import ERASURE, USER_DATA
from photosearch.indexing.stages import STAGES


def test_each_table_is_backed_up_or_erased(library):
    """The full-text indexes keep their data in tables of SQLite's, and `unsaved` is the log for the copy itself."""
    names = library._db.column(
        "select name from pragma_table_list where schema = 'main' and type in ('table', 'virtual')"
    )
    tables = {name for name in names if "sqlite_" not in name} - {"unsaved", "word_trigrams", "name_trigrams"}
    assert tables == {*USER_DATA, *ERASURE, *(table for stage in STAGES for table in stage.tables)}


def all_said(library):
    """All that is the user's own, as the user sees it."""
    status = library.status()
    photos = {
        match.path.name: sorted((tag.name, tag.source) for tag in match.tags) for match in library.search("", None)
    }
    return photos, library.saved(), status.folders, status.forgotten, status.model


@pytest.fixture
def album(library, pictures):
    """A library with something of every kind that a user can say."""
    paths = {f"{c}{n}": photo(pictures / f"{c}{n}.jpg", c, n) for c in ("red", "green", "blue") for n in range(3)}
    secret = photo(pictures / "Private" / "secret.jpg", "yellow")
    shutil.copy(paths["red1"], pictures / "spare.jpg")
    library.index(pictures)
    library.tags.define("warm", "cold", prompts=["{} red"])
    library.tags.drop("cold")
    library.tags.remove("warm", [paths["red2"]])
    library.tags.teach("zq", [paths["green0"]], [paths["blue0"]])
    library.tags.rename("zq", "Mochi")
    library.tags.add("mine", [paths["red0"], secret])
    library.tags.add("spare", [pictures / "spare.jpg"], files_only=True)
    library.people.name("Em", [paths["blue1"]], face=0)
    library.people.rename("Em", "Emma")
    library.people.hide("Emma")
    library.save_search("cold", "blue")
    library.forget(secret.parent)
    library.index()
    return paths


def saved_rows(path):
    """The rows of a backup, without the ids that differ from library to library."""
    with closing(sqlite3.connect(path)) as db:
        return {table: db.execute(f"select count(*) from {table}").fetchone()[0] for table in USER_DATA}


def test_a_backup_brings_everything_back_in_a_new_library(library, album, pictures, tmp_path):
    run("backup", file := tmp_path / "backup")
    assert file.stat().st_size < 200_000
    assert [word for word in (b"secret", b"JFIF") if word in file.read_bytes()] == []
    with Library.open(tmp_path / "new") as new:
        new.restore(file)
        new.backup(again := tmp_path / "again")
        assert saved_rows(again) == saved_rows(file)
        assert all(saved_rows(file).values()), "this test must fill each table"
        assert new.index(ocr=False).embedded == 9
        assert all_said(new) == all_said(library)
        new.index(pictures / "Private", ocr=False)
        assert user_tags(new, pictures / "Private" / "secret.jpg") == ["mine"]


def test_a_backup_merges_into_a_library_that_was_indexed_first(library, album, pictures, tmp_path, tiny_model):
    library.backup(file := tmp_path / "backup")
    expected = all_said(library)
    (pictures / "Private").rename(pictures / "Renamed")
    with Library.open(tmp_path / "new") as new:
        new.index(pictures, model=tiny_model, ocr=False)
        new.tags.add("own", [album["blue1"]])
        new.restore(file)
        assert b"secret" not in everything_in(new.home)
        new.index(ocr=False)
        expected[0]["blue1.jpg"] = sorted([*expected[0]["blue1.jpg"], ("own", "user")])
        assert all_said(new) == (*expected[:3], [pictures / "Renamed"], expected[4])


def test_the_librarys_copy_is_current_after_every_change(library, album, home, tmp_path):
    def dump(path):
        with closing(sqlite3.connect(path)) as db:
            return {table: sorted(db.execute(f"select * from {table}"), key=repr) for table in USER_DATA}

    for change in NEWER_WORDS.values():
        change(library, album)
        library.backup(tmp_path / "whole")
        assert dump(home / "user-data.db") == dump(tmp_path / "whole")


NEWER_WORDS = {
    "remove": lambda library, album: library.tags.remove("mine", [album["red0"]]),
    "add": lambda library, album: library.tags.add("warm", [album["red2"]]),
    "redefine": lambda library, album: library.tags.define("warm", prompts=["blue"]),
    "rename": lambda library, album: library.tags.rename("Mochi", "Luna"),
    "merge": lambda library, album: library.tags.rename("spare", "warm"),
    "purge": lambda library, album: library.forget(album["red0"], purge=True),
    "drop": lambda library, album: library.tags.drop("warm"),
    "save again": lambda library, album: library.save_search("COLD", "white"),
    "remove a search": lambda library, album: library.remove_search("cold"),
    "let in": lambda library, album: library.index(album["red0"].with_name("Private")),
    "forget the folder": lambda library, album: library.forget(album["red0"].parent),
}


@pytest.mark.parametrize("word", NEWER_WORDS)
def test_restoring_undoes_no_newer_word(library, album, tmp_path, word):
    library.backup(file := tmp_path / "backup")
    NEWER_WORDS[word](library, album)
    library.backup(before := tmp_path / "before")
    expected = all_said(library)
    for _ in range(2):
        library.restore(file)
        library.backup(after := tmp_path / "after")
        assert (all_said(library), saved_rows(after)) == (expected, saved_rows(before))


@pytest.mark.parametrize("word", NEWER_WORDS)
def test_a_newer_backup_on_top_of_an_older_one_gives_the_newer_state(library, album, tmp_path, word):
    library.backup(older := tmp_path / "older")
    NEWER_WORDS[word](library, album)
    library.backup(newer := tmp_path / "newer")
    with Library.open(tmp_path / "new") as new:
        new.restore(older)
        new.index(ocr=False)
        new.restore(newer)
        if library.roots():
            new.index(ocr=False)
        assert (all_said(new), new.tags.counts()) == (all_said(library), library.tags.counts())


def test_a_second_library_follows_one_rename_after_another(library, album, tmp_path):
    library.tags.add("yours", [album["red0"], album["blue1"]])
    with Library.open(tmp_path / "new") as new:
        for renames in ([], ["mine a"], ["a b"], ["b c", "yours b", "c yours"], ["b yours"]):
            for rename in renames:
                library.tags.rename(*rename.split())
            library.backup(file := tmp_path / "backup")
            new.restore(file)
            new.index(ocr=False)
            assert all_said(new) == all_said(library)


def test_a_removal_and_a_purge_hold_against_words_that_the_library_never_saw(library, album, tmp_path, tiny_model):
    library.backup(file := tmp_path / "backup")
    with Library.open(tmp_path / "new") as new:
        new.index(album["red0"].parent, model=tiny_model, ocr=False)
        new.save_search("Cold", "white")
        new.remove_search("Cold")
        new.forget(album["red0"], purge=True)
        new.restore(file)
        new.index(album["red0"], ocr=False)
        assert (new.saved(), user_tags(new, album["red0"])) == ({}, [])


def test_a_restored_library_can_be_relocated_before_it_is_indexed(library, album, pictures, tmp_path):
    library.backup(file := tmp_path / "backup")
    moved = shutil.copytree(pictures, tmp_path / "Moved")
    with Library.open(tmp_path / "new") as new:
        new.restore(file)
        new.relocate(pictures, moved)
        assert new.index(ocr=False).embedded == 9
        assert (new.roots(), user_tags(new, moved / "red0.jpg")) == ([moved], ["mine"])


def test_a_purge_waits_until_a_restored_library_knows_where_its_photos_lie(library, album, tmp_path):
    library.backup(file := tmp_path / "backup")
    with Library.open(tmp_path / "new") as new:
        new.restore(file)
        with pytest.raises(PhotosearchError, match="without --purge"):
            new.forget(album["red0"], purge=True)
        new.forget(album["red0"])
        new.index(ocr=False)
        new.forget(album["red0"], purge=True)
        new.index(album["red0"], ocr=False)
        assert user_tags(new, album["red0"]) == []


def test_a_backup_reaches_a_photo_that_was_edited_and_indexed_since(library, pictures, tmp_path, tiny_model):
    library.index(saved(scene(), path := pictures / "a.jpg").parent)
    library.tags.add("mine", [path])
    library.backup(file := tmp_path / "backup")
    saved(scene().reduce(2), path)
    with Library.open(tmp_path / "new") as new:
        new.index(pictures, model=tiny_model, ocr=False)
        new.restore(file)
        assert user_tags(new, path) == ["mine"]


@pytest.mark.parametrize("name", ["library.db", "user-data.db"])
def test_bytes_that_are_no_text_in_the_schema_count_as_damage(library, album, home, name):
    library.close()
    (home / name).write_bytes((home / name).read_bytes().replace(b"TABLE cameras", b"T\xffBLE cameras"))
    run("status", expect=int(name == "library.db"))
    assert "1 saved search" in run("restore").stderr


def test_a_newer_word_holds_in_a_library_that_never_saw_the_older_one(library, album, pictures, tmp_path, tiny_model):
    library.backup(file := tmp_path / "backup")
    with Library.open(tmp_path / "new") as new:
        new.index(pictures, pictures / "Private", model=tiny_model, ocr=False)
        new.tags.add("mine", [album["red1"]])
        new.tags.remove("mine", [album["red0"]])
        new.save_search("cold", "white")
        new.restore(file)
        assert (user_tags(new, album["red0"]), new.saved(), new.status().forgotten) == ([], {"cold": "white"}, [])
        assert user_tags(new, pictures / "Private" / "secret.jpg") == ["mine"]


def cut(path, length):
    os.truncate(path, length if length >= 0 else path.stat().st_size + length)


def zero(path, start):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(4096))


def first_byte_of(table, path):
    with closing(sqlite3.connect(path)) as db:
        where = "select (rootpage - 1) * page_size from sqlite_master, pragma_page_size where name = ?"
        return db.execute(where, [table]).fetchone()[0]


DAMAGE = {
    "cut short": lambda path: cut(path, -4096),
    "emptied": lambda path: cut(path, 0),
    "deleted": Path.unlink,
    "its header zeroed": lambda path: zero(path, 0),
    "a page zeroed": lambda path: zero(path, first_byte_of("folders", path)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_names_restore_which_loses_nothing(library, album, home, damage):
    expected = all_said(library)
    library.close()
    DAMAGE[damage](home / "library.db")
    damaged = damage != "deleted" and (home / "library.db").read_bytes()
    for command in (["status"], ["index"]):
        assert "photosearch restore" in run(*command, expect=1).stderr
    assert "1 folder, 4 tagged photos and 1 saved search" in run("restore").stderr
    kept = [path.read_bytes() for path in home.glob("library.db.damaged-*-1")]
    assert kept == [damaged] * (damage != "deleted")
    assert json.loads(run("index", "--json").stdout)["embedded"] == 9
    with Library.open(home) as restored:
        assert all_said(restored) == expected


def test_an_old_backup_on_a_damaged_library_keeps_the_newer_words_of_its_copy(library, album, home, tmp_path):
    library.backup(file := tmp_path / "backup")
    library.tags.add("since", [album["red0"]])
    library.close()
    cut(home / "library.db", 0)
    run("restore", file)
    with Library.open(home) as restored:
        restored.index()
        assert user_tags(restored, album["red0"]) == ["mine", "since"]


def test_an_old_database_that_is_put_back_gains_what_the_copy_knows(library, album, home, tmp_path):
    library.close()
    shutil.copy(home / "library.db", tmp_path / "old.db")
    with Library.open(home) as later:
        later.tags.add("since", [album["red0"]])
    shutil.copy(tmp_path / "old.db", home / "library.db")
    with Library.open(home) as again:
        assert user_tags(again, album["red0"]) == ["mine", "since"]


@pytest.mark.parametrize("trouble", ["a kill", *DAMAGE])
def test_a_copy_that_is_behind_or_damaged_is_mended(library, album, home, trouble):
    library.close()
    if trouble == "a kill":
        script = """import os, sys; from photosearch import Library; from photosearch.catalog import user_copy
library = Library.open(); user_copy.update = lambda db: os._exit(0); library.tags.add('since', [sys.argv[1]])"""
        subprocess.run([sys.executable, "-c", script, album["red0"]], check=True)
    else:
        run("tags", "add", "since", album["red0"])
        DAMAGE[trouble](home / "user-data.db")
    run("index")
    (home / "library.db").unlink()
    with Library.open(home, repair=True) as restored:
        restored.index()
        assert user_tags(restored, album["red0"]) == ["mine", "since"]


def test_a_tag_follows_an_edit_that_no_scan_saw_before_the_database_was_lost(library, pictures, home):
    edited, replaced = saved(scene(1), pictures / "a.png"), saved(scene(2), pictures / "b.png")
    library.index(pictures)
    library.tags.add("mine", [edited, replaced])
    library.close()
    saved(scene(1).rotate(90, expand=True), edited)
    saved(scene(3), replaced)
    (home / "library.db").unlink()
    with Library.open(home, repair=True) as restored:
        restored.index()
        assert (user_tags(restored, edited), user_tags(restored, replaced)) == (["mine"], [])


def test_a_damaged_library_from_before_there_was_a_copy_is_salvaged(home):
    shutil.copyfile(Path(__file__).with_name("format-1.db"), home / "library.db")
    cut(home / "library.db", -4096)
    assert "photosearch restore" in run("status", expect=1).stderr
    assert "1 folder, 4 tagged photos and 1 saved search" in run("restore").stderr


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("a letter"), "is not a photosearch backup"),
        (lambda path: cut(path, 0), "is not a photosearch backup"),
        (lambda path: cut(path, -1), "cut short"),
        (lambda path: cut(path, 5000), "cut short"),
        (lambda path: zero(path, 8192), "damaged"),
        (lambda path: sqlite3.connect(path).execute("pragma user_version = 99").connection.close(), "later release"),
        (Path.unlink, "There is no file"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(library, home, tmp_path, spoil, message):
    library.save_search("mine", "red")
    library.backup(file := tmp_path / "backup")
    library.close()
    spoil(file)
    cut(home / "library.db", -4096)
    before = everything_in(home)
    assert message in run("restore", file, expect=1).stderr
    assert everything_in(home) == before


def test_a_backup_replaces_an_earlier_one_and_nothing_else(library, pictures, home, tmp_path):
    library.save_search("mine", "red")
    for _ in range(2):
        library.backup(tmp_path / "backup")
    original = photo(pictures / "a.jpg")
    before = original.read_bytes()
    for path in (original, pictures, home / "user-data.db", home / "library.db", tmp_path / "nowhere" / "backup"):
        with pytest.raises(PhotosearchError, match=r"Name|Check"):
            library.backup(path)
    assert original.read_bytes() == before


def test_with_nothing_to_restore_it_says_so():
    assert "nothing to restore" in run("restore", expect=1).stderr

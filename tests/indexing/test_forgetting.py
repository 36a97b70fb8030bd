import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from random import Random

import pytest
from samples import everything_in, photo, run, user_tags

from photosearch import Library, PhotosearchError
from photosearch.catalog import snapshot
from photosearch.records import IndexReport, Reporter


def test_what_is_forgotten_is_gone_from_the_librarys_files(library, pictures, home, monkeypatch):
    monkeypatch.setattr(snapshot, "_MOST_UNSAVED", 1)
    photo(pictures / "kept.jpg", "blue")
    secret = photo(pictures / "Private" / "zqxjk.jpg", seed=1, gps=(35.68, 139.69), camera="Spycam")
    library.index(pictures)
    first = library._db.rows(
        "select image, vector from thumbnails join vectors using (photo_id) where photo_id = ?",
        [library.info(secret).id],
    )[0]
    photo(secret, seed=2, gps=(35.68, 139.69), camera="Spycam")  # its earlier version must go too
    library.index()
    codes = library._spaces.snapshot().blocks[0][-1].tobytes()
    traces = [first[0][-200:], first[1], codes, b"zqxjk", b"qxj", b"Tokyo", b"Spycam"]
    assert all(trace in everything_in(home) for trace in traces)
    library.forget(pictures / "Private")
    assert [trace for trace in traces if trace in everything_in(home)] == []
    assert [match.path.name for match in library.search("red", weak=True)] == ["kept.jpg"]


@pytest.mark.parametrize("name", ["a", "a/red.jpg"])
@pytest.mark.parametrize(("purge", "tags"), [(False, ["mine"]), (True, [])])
def test_scans_keep_out_until_it_is_indexed_again(library, pictures, name, purge, tags):
    red, _ = photo(pictures / "a" / "red.jpg"), photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    library.tags.add("mine", [red])
    assert library.forget(pictures / name, purge=purge) == 1
    assert library.index(pictures) == IndexReport()
    assert library.status().photos == 1
    assert library.index(pictures / name) == IndexReport(embedded=1)
    assert [tag.name for tag in library.info(red).tags if tag.source == "user"] == tags


def test_forgetting_one_copy_keeps_the_other(library, pictures):
    kept, _ = photo(pictures / "a" / "red.jpg"), photo(pictures / "ab" / "red.jpg")
    library.index(pictures)
    assert library.forget(pictures / "ab") == 0
    assert [(match.path, match.also) for match in library.search("red")] == [(kept, [])]


def test_a_forgotten_library_folder_leaves_the_list(library, pictures):
    photo(pictures / "red.jpg")
    library.index(pictures)
    library.forget(pictures)
    assert (library.status().folders, library.search("red")) == ([], [])
    with pytest.raises(PhotosearchError, match="is not in the library"):
        library.forget(pictures.with_name("typo"))


def test_a_forgotten_folder_stays_out_when_its_parent_is_added_and_can_be_purged_later(library, pictures):
    red, _ = photo(pictures / "Private" / "red.jpg"), photo(pictures / "blue.jpg", "blue")
    library.index(red.parent)
    library.tags.add("mine", [red])
    library.forget(red.parent)
    assert library.index(pictures).embedded == 1
    assert library.status().forgotten == [red.parent]
    library.forget(red.parent, purge=True)
    library.index(red.parent)
    assert [tag for tag in library.info(red).tags if tag.source == "user"] == []


def test_forget_missing_erases_deleted_files(library, pictures, home):
    gone, _ = photo(pictures / "zqxjk.jpg"), photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    gone.unlink()
    library.index()
    assert library.forget_missing() == 1
    assert b"zqxjk" not in everything_in(home)


def test_the_earlier_version_of_a_file_is_forgotten_under_its_new_name(library, pictures):
    library.index(photo(pictures / "a.jpg", seed=1).parent)
    photo(pictures / "a.jpg", seed=2)
    library.index()
    (pictures / "a.jpg").rename(pictures / "b.jpg")
    library.index()
    library.forget(pictures)
    assert library._db.value("select count(*) from thumbnails") == 0


@pytest.mark.parametrize("typed", ["caf\u00e9", "CAFE\u0301/RED.jpg"])
def test_a_path_is_forgotten_in_any_spelling_that_its_disk_takes(library, pictures, monkeypatch, typed):
    red = photo(pictures / "Cafe\u0301" / "red.jpg")
    library.index(pictures)
    lexists = os.path.lexists  # a Mac or an exFAT drive takes any spelling
    monkeypatch.setattr(os.path, "lexists", lambda path: str(pictures) in str(path) or lexists(path))
    assert library.info(pictures / "CAF\u00c9" / "Red.JPG").path == red
    assert library.forget(pictures / typed) == 1
    assert library.index() == IndexReport()


@pytest.mark.parametrize(("other", "seed"), [("copy.jpg", 0), ("a-edited.jpg", 1)])
def test_forget_names_the_files_that_still_show_the_photo(library, pictures, home, other, seed):
    secret, other = photo(pictures / "a.jpg"), photo(pictures / other, seed=seed)
    library.index(pictures)
    notes, reporter = [], Reporter()
    reporter.note = notes.append
    with Library.open(home, reporter=reporter) as told:
        told.forget(secret)
        told.forget(other)
    assert [str(other) in note for note in notes] == [True]


def names(library):
    return sorted(path.name for match in library.search("", limit=None) for path in (match.path, *match.also))


def copy_and_delete(old, new):
    """As a move to another drive does it, here even without keeping the mtimes."""
    shutil.copytree(old, new, copy_function=shutil.copy) if old.is_dir() else shutil.copy(old, new)
    shutil.rmtree(old) if old.is_dir() else old.unlink()


@pytest.fixture
def holiday(library, pictures):
    photo(pictures / "Holiday" / "beach.jpg", "blue")
    for seed, name in enumerate(["zqxjk.jpg", "b.jpg", "deep/c.jpg"]):
        photo(pictures / "Holiday" / "Private" / name, seed=seed)
    library.index(pictures)
    assert library.forget(pictures / "Holiday" / "Private") == 3
    return pictures / "Holiday"


@pytest.mark.parametrize("move", [os.rename, copy_and_delete])
@pytest.mark.parametrize(
    ("old", "new", "then"),
    [("", "Trip", "Trip/Private"), ("Private", "Holiday/Secret", "Holiday/Secret"), ("Private", "Private", "Private")],
)
def test_a_forgotten_folder_stays_out_wherever_it_goes(library, pictures, home, holiday, move, old, new, then):
    move(holiday / old, pictures / new)
    photo(pictures / then / "added since.jpg", seed=9)
    assert library.index(pictures).embedded == 0
    assert names(library) == ["beach.jpg"]
    assert pictures / then in library.status().forgotten
    assert b"zqxjk" not in everything_in(home)
    with pytest.raises(PhotosearchError, match="it is forgotten"):
        library.info(pictures / then / "b.jpg")
    assert library.index(pictures / then).embedded == 4
    assert (library.index(), len(names(library))) == (IndexReport(), 5)


def test_a_renamed_folder_is_let_in_without_a_scan_in_between_but_its_parent_is_not_enough(library, tmp_path, holiday):
    moved = holiday.rename(tmp_path / "Elsewhere")
    assert library.index(moved).embedded == 0
    again = moved.rename(tmp_path / "Further")
    assert library.index(again / "Private").embedded == 3
    assert library.status().forgotten == []


@pytest.mark.parametrize("move", [os.rename, copy_and_delete])
def test_a_forgotten_file_stays_out_under_a_new_name(library, pictures, move):
    secret, _ = photo(pictures / "a.jpg"), photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    library.forget(secret)
    move(secret, pictures / "b.jpg")
    assert (library.index(), library.status().forgotten) == (IndexReport(), [pictures / "b.jpg"])
    photo(secret, "green", 1)
    assert library.index().embedded == 1
    assert library.index(pictures / "b.jpg").embedded == 1


def test_a_photo_taken_out_of_a_forgotten_folder_stays_out_and_the_user_is_told(library, pictures, holiday):
    (holiday / "Private" / "b.jpg").rename(holiday / "b.jpg")
    assert "left out, because you forgot" in run("index").stderr
    assert names(library) == ["beach.jpg"]
    assert library.index(holiday / "b.jpg").embedded == 1


def test_what_was_never_forgotten_is_not_kept_out(library, pictures, holiday):
    download = photo(holiday / "Private" / "new download.jpg", seed=7)
    library.index()
    (pictures / "Album").mkdir()
    download.rename(pictures / "Album" / download.name)
    shutil.rmtree(holiday / "Private")
    photo(pictures / "Private" / "same name and perhaps inode.jpg", seed=8)
    assert library.index().embedded == 2


def test_a_new_folder_at_the_path_that_a_forgotten_one_has_left_is_indexed(library, pictures, holiday):
    (holiday / "Private").rename(pictures / "A")
    photo(holiday / "Private" / "new.jpg", seed=8)
    library.index()
    assert (names(library), library.status().forgotten) == (["beach.jpg", "new.jpg"], [pictures / "A"])


def test_a_photo_rescued_just_before_its_folder_is_forgotten_is_still_wanted(library, pictures):
    wanted, _ = photo(pictures / "Private" / "a.jpg"), photo(pictures / "Private" / "b.jpg", seed=1)
    library.index(pictures)
    wanted.rename(pictures / "a.jpg")
    library.forget(pictures / "Private")
    library.index()
    assert names(library) == ["a.jpg"]


@pytest.mark.parametrize("copy", [shutil.copy2, os.link])
def test_forgetting_a_backup_never_keeps_out_the_originals(library, pictures, tmp_path, copy):
    for seed in range(3):
        photo(pictures / "All" / "2019" / f"{seed}.jpg", seed=seed)
    backup = shutil.copytree(pictures / "All" / "2019", pictures / "Backup" / "2019", copy_function=copy)
    library.index(pictures)
    library.forget(backup)
    backup.rename(tmp_path / "unplugged")
    (pictures / "All").rename(pictures / "Renamed")
    library.index()
    assert names(library) == ["0.jpg", "1.jpg", "2.jpg"]


def test_a_folder_is_known_by_what_it_holds_now(library, pictures, holiday):
    for path in list((holiday / "Private").rglob("*.jpg")):
        path.unlink()
    photo(holiday / "Private" / "later.jpg", seed=5)
    library.index()
    (holiday / "Private").rename(holiday / "Secret")
    assert library.index().embedded == 0


def test_a_folder_that_was_renamed_since_the_last_scan_is_erased_all_the_same(library, pictures, home):
    photo(pictures / "Old" / "zqxjk.jpg")
    photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    assert library.forget((pictures / "Old").rename(pictures / "New")) == 1
    assert b"zqxjk" not in everything_in(home)


def test_several_paths_are_forgotten_together_or_not_at_all(library, pictures):
    paths = [photo(pictures / f"{seed}.jpg", seed=seed) for seed in range(3)]
    library.index(pictures)
    run("forget", paths[0], pictures.with_name("typo"), expect=1)
    assert len(names(library)) == 3
    run("forget", *paths[:2])
    assert names(library) == ["2.jpg"]


def test_purging_reaches_the_copy_of_the_users_data(library, pictures, home):
    secret, _ = photo(pictures / "Private" / "a.jpg"), photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    library.tags.add("zqxjk", [secret])
    library.forget(secret.parent)
    assert b"zqxjk" in everything_in(home)
    library.forget(secret, purge=True)
    assert b"zqxjk" not in everything_in(home)
    library.index(secret.parent, secret)
    assert user_tags(library, secret) == []


@pytest.mark.parametrize("trouble", ["a kill", "a reader"])
def test_the_next_command_finishes_an_erasure_that_was_cut_short(library, pictures, home, trouble):
    secret, _ = photo(pictures / "zqxjk.jpg", camera="Spycam"), photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    # It dies, or gives up waiting, right after the commit that makes `status` say forgotten.
    script = """if True:
        import os, sys
        from photosearch import Library
        from photosearch.catalog import erasure
        from photosearch.indexing import forgetting
        if sys.argv[2] == "a kill":
            forgetting.finish = forgetting._scrub = lambda *_: os._exit(0)
        erasure._PATIENCE = 0.1
        Library.open().forget(sys.argv[1])
    """
    with closing(sqlite3.connect(home / "library.db")) as reader:
        if trouble == "a reader":
            reader.executescript("begin; select * from files")
        subprocess.run([sys.executable, "-c", script, secret, trouble], check=True)
    assert b"Spycam" in everything_in(home)
    assert str(secret) in run("status").stdout
    assert [trace for trace in (b"Spycam", b"qxj\x01") if trace in everything_in(home)] == []
    assert library._db.column("select term from name_trigrams where term = 'qxj'") == []


def test_no_row_lingers_in_the_unused_part_of_a_page(library, pictures, home):
    """SQLite leaves old copies of rows there when it moves them, even with `secure_delete`."""
    library.index(photo(pictures / "a.jpg").parent)
    db, random = library._db, Random(1)
    ids = random.sample(range(20_000), 20_000)
    with db.writing():
        db.run("create table scratch (id integer primary key, name unique, extra)")
        db.run_many("insert into scratch values (?, ?, null)", [(n, f"{ids[n]:x}SECRET{n:05}") for n in range(20_000)])
        db.run_many("update scratch set extra = ? where id = ?", [("x" * random.randrange(300), n) for n in ids])
        db.run_many("delete from scratch where id = ?", [[n] for n in ids[:4000]])
    db.rows("pragma wal_checkpoint(truncate)")

    def lingering():
        return {int(n) for n in re.findall(rb"SECRET(\d{5})", everything_in(home))} & set(ids[:4000])

    assert lingering() or sqlite3.sqlite_version_info > (3, 40, 1), "this test no longer shows anything"
    library.forget(pictures / "a.jpg")
    assert (lingering(), db.value("pragma integrity_check")) == (set(), "ok")
    assert db.value("select count(*) from scratch") == 16_000


@pytest.mark.parametrize("is_opened_first", [False, True])
@pytest.mark.parametrize("move", [os.rename, copy_and_delete])
def test_a_folder_forgotten_in_format_1_stays_out(library, pictures, home, holiday, move, is_opened_first):
    with library._db.writing():
        library._db.run("delete from forgotten_marks")
        library._db.run("update forgotten set marked_mtime_ns = null, is_folder = 0")
    if is_opened_first:
        Library.open(home).close()
        (holiday / "Private" / "b.jpg").rename(pictures / "b.jpg")
    move(holiday, pictures / "Trip")
    library.index()
    assert names(library) == ["beach.jpg"]


@pytest.mark.parametrize("is_edited_first", [False, True])
def test_a_forgotten_file_stays_out_though_it_is_edited(library, pictures, is_edited_first):
    secret, _ = photo(pictures / "Old" / "a.jpg"), photo(pictures / "Old" / "blue.jpg", "blue")
    library.index(pictures)
    photo(secret, seed=is_edited_first * 1)
    library.forget(secret)
    if is_edited_first:
        copy_and_delete(secret, pictures / "b.jpg")
    else:
        photo(secret, seed=2).parent.rename(pictures / "New")
    assert (library.index().embedded, names(library)) == (0, ["blue.jpg"])


@pytest.mark.parametrize("comes_later", [False, True])
def test_a_folder_with_mostly_forgotten_photos_keeps_its_other_ones(library, pictures, holiday, comes_later):
    shutil.copytree(holiday / "Private", pictures / "Album")
    if comes_later:
        library.index()
    photo(pictures / "Album" / "wanted.jpg", seed=9)
    library.index()
    assert names(library) == ["beach.jpg", "wanted.jpg"]


def test_a_photo_that_is_renumbered_to_a_forgotten_name_stays(library, pictures):
    first, second = (photo(pictures / f"{seed}.jpg", seed=seed) for seed in (1, 2))
    library.index(pictures)
    library.tags.add("mine", [second])
    library.forget(first)
    first.rename(pictures / "0.jpg")
    second.rename(first)
    library.index()
    assert (names(library), user_tags(library, first)) == (["1.jpg"], ["mine"])


def test_a_purge_reaches_earlier_versions_after_a_rename(library, pictures, home):
    secret = photo(pictures / "Private" / "a.jpg", taken="2019:03:04 10:11:12")
    library.index(photo(pictures / "blue.jpg", "blue").parent)
    library.tags.add("zqxjk", [secret])
    photo(secret, seed=1, taken="2019:03:04 10:11:12")
    library.index()
    library.forget(secret.parent)
    library.forget(secret.parent.rename(pictures / "Renamed"), purge=True)
    assert b"zqxjk" not in everything_in(home)


def test_a_copy_of_a_forgotten_library_folder_can_be_indexed(library, pictures, tmp_path):
    for seed in range(2):
        photo(pictures / str(seed) / "a.jpg", seed=seed)
    library.index(pictures)
    library.forget(pictures)
    assert library.index(shutil.copytree(pictures, tmp_path / "New disk")).embedded == 2


def test_forgetting_erases_a_missing_earlier_version_but_not_another_photo_of_that_second(library, pictures, home):
    time = "2000:01:01 00:00:00"
    old, other = photo(pictures / "a.jpg", taken=time, camera="Spycam"), photo(pictures / "b.jpg", seed=1, taken=time)
    library.index(pictures)
    new = photo(pictures / "renamed.jpg", taken=time)
    old.unlink()
    other.unlink()
    library.index()
    library.forget(new)
    assert library.status().missing == 1 and b"Spycam" not in everything_in(home)

import os

import pytest
from samples import photo

from photosearch import Library, PhotosearchError
from photosearch.catalog import snapshot
from photosearch.records import IndexReport, Reporter


def everything_in(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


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
    monkeypatch.setattr(os.path, "lexists", lambda _: True)  # as on a Mac, or an exFAT drive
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

"""Filters on folders and names are about files, and a result names a file that passed them."""

import json
import shutil

import pytest
from samples import photo, run, user_tags

from photosearch import Library, PhotosearchError
from photosearch.catalog import photos


@pytest.fixture
def copies(library, pictures):
    """`a` lies in both folders, under two names; `b` only among the originals, and `c` only in the backup."""
    photo(pictures / "Originals" / "a.jpg", seed=1)
    photo(pictures / "Originals" / "b.jpg", seed=2)
    photo(pictures / "Backup" / "c.jpg", seed=3)
    shutil.copy(pictures / "Originals" / "a.jpg", pictures / "Backup" / "a_spare.jpg")
    library.index(pictures)
    return lambda query: sorted(match.path.relative_to(pictures).as_posix() for match in library.search(query))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("folder:Backup", ["Backup/a_spare.jpg", "Backup/c.jpg"]),
        ("red folder:Backup", ["Backup/a_spare.jpg", "Backup/c.jpg"]),
        ("-folder:Backup", ["Originals/a.jpg", "Originals/b.jpg"]),
        ("-folder:Originals", ["Backup/a_spare.jpg", "Backup/c.jpg"]),
        ("name:spare", ["Backup/a_spare.jpg"]),
        ("a_spare.jpg", ["Backup/a_spare.jpg"]),
        ("-name:a.jpg folder:Backup", ["Backup/a_spare.jpg", "Backup/c.jpg"]),
        ("-name:spare", ["Backup/c.jpg", "Originals/a.jpg", "Originals/b.jpg"]),
        ("folder:Originals name:spare", []),
        ("-folder:Backup -folder:Originals", []),
    ],
)
def test_the_path_is_a_file_that_passes_all_filters(copies, query, expected):
    assert copies(query) == expected


def test_what_is_printed_copied_and_exported_is_that_file(library, pictures, tmp_path, copies):
    spare = pictures / "Backup" / "a_spare.jpg"
    assert run("search", "name:spare", "--paths", "--copy-to", tmp_path / "out").stdout == f"{spare}\n"
    assert [path.name for path in (tmp_path / "out").iterdir()] == [spare.name]
    assert json.loads(run("search", "name:spare", "--json").stdout)[0]["also"] == [str(pictures / "Originals/a.jpg")]
    library.tags.add("mine", [pictures / "Originals" / "a.jpg"])
    assert library.tags.export_xmp("folder:Backup").written == [spare.with_name("a_spare.jpg.xmp")]


def test_an_offline_file_that_passes_is_not_replaced_by_its_twin(library, pictures, tmp_path, copies):
    (pictures / "Backup").rename(tmp_path / "away")
    assert [match.online for match in library.search("folder:Backup")] == [False, False]
    assert run("search", "folder:Backup", "--paths").stdout == ""


def test_a_name_is_found_among_very_many_copies(library, pictures):
    first = photo(pictures / "0.jpg")
    for number in range(photos.MOST_COPIES + 5):
        shutil.copy(first, last := pictures / f"copy{number}.jpg")
    library.index(pictures)
    assert [match.path for match in library.search(f"name:{last.name}")] == [last]


def test_a_search_for_a_tag_names_the_copy_that_was_tagged_and_tagging_says_that_it_holds_for_both(pictures, copies):
    told = run("tags", "add", "mine", pictures / "Backup" / "a_spare.jpg").stderr
    assert (str(pictures / "Originals" / "a.jpg") in told, "--files-only" in told) == (True, True)
    assert (copies("tag:mine"), copies("tag:mine folder:Originals")) == (["Backup/a_spare.jpg"], ["Originals/a.jpg"])


def test_a_tag_on_a_file_alone_follows_that_file_and_never_its_twin(library, pictures, home, copies):
    spare, original = pictures / "Backup" / "a_spare.jpg", pictures / "Originals" / "a.jpg"
    run("tags", "add", "old", spare, "--files-only")
    library.tags.rename("old", "spare")
    assert (user_tags(library, spare), user_tags(library, original), library.tags.count("spare")) == (["spare"], [], 1)
    assert (copies("tag:spare folder:Originals"), len(copies("-tag:spare"))) == ([], 3)
    assert library.tags.export_xmp().written == []
    (pictures / "Backup").rename(pictures / "Old")
    library.index()
    assert copies("tag:spare") == ["Old/a_spare.jpg"]
    library.backup(home / "backup")
    with Library.open(home / "other") as other:
        other.restore(home / "backup")
        other.index(ocr=False)
        assert [match.path.name for match in other.search("tag:spare")] == ["a_spare.jpg"]
    library.tags.undo(library.tags.remove("spare", [pictures / "Old" / "a_spare.jpg"]))
    assert copies("tag:spare") == ["Old/a_spare.jpg"]
    shutil.rmtree(pictures / "Old")
    library.index()
    assert copies("tag:spare") == []


def test_a_tag_of_the_whole_photo_cannot_be_taken_off_one_file(library, pictures, copies):
    library.tags.add("mine", [pictures / "Originals" / "a.jpg"])
    with pytest.raises(PhotosearchError, match="all its copies"):
        library.tags.remove("mine", [pictures / "Backup" / "a_spare.jpg"], files_only=True)


def test_a_tag_on_a_deleted_copy_does_not_pass_to_the_original_that_takes_its_path(library, pictures, copies):
    spare = pictures / "Backup" / "a_spare.jpg"
    library.tags.add("spare", [spare], files_only=True)
    away = spare.rename(pictures.with_name("away.jpg"))
    library.index()
    away.rename(spare)
    library.index()
    assert copies("tag:spare") == ["Backup/a_spare.jpg"]
    spare.unlink()
    library.index()
    (pictures / "Originals" / "a.jpg").rename(spare)
    library.index()
    assert copies("tag:spare") == []

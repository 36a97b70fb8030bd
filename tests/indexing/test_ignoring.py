"""What scans pass over, because of the settings or of a mark in the folder."""

import json

import pytest
from samples import photo

from photosearch import PhotosearchError
from photosearch.indexing.scan.ignoring import IgnoreRules


def listed(library):
    return sorted(match.path.name for match in library.search("", limit=None))


def add_setting(home, line):
    with open(home / "config.toml", "a", encoding="utf-8") as config:
        config.write(line)


@pytest.mark.parametrize(("typed", "on_disk"), [("Priv\u00e9", "Prive\u0301"), ("prive\u0301/*", "PRIV\u00c9")])
def test_accents_match_however_they_are_stored(library, pictures, home, typed, on_disk):
    photo(pictures / on_disk / "secret.jpg")
    photo(pictures / "kept.jpg", "blue")
    add_setting(home, f"ignore = ['{typed}']")
    library.index(pictures)
    assert listed(library) == ["kept.jpg"]


@pytest.mark.parametrize(("pattern", "directory"), [("E:\\Private", "E:\\"), ("\\\\nas\\x\\Private\\", "\\\\nas\\x\\")])
def test_a_pattern_holds_at_the_top_of_a_drive(pattern, directory):
    rules = IgnoreRules([pattern])
    assert rules.inside(directory)("Private")
    assert not rules.inside(f"{directory}Other")("Private")


@pytest.mark.parametrize("line", ['ignore = ["Work\\temp"]', 'default_ignore = ["Old\\backup"]', 'model = "C:\\new"'])
def test_a_backslash_that_became_a_control_character_is_named(library, pictures, home, line):
    (home / "config.toml").write_text(line)
    with pytest.raises(PhotosearchError, match=r"control character.*single quotes"):
        library.index(pictures)


def test_a_folder_marked_nomedia_is_ignored_and_counted_unless_it_is_given(library, pictures):
    photo(pictures / "kept.jpg", "blue")
    photo(pictures / "Stickers" / "a.jpg")
    photo(pictures / "Stickers" / "deep" / "b.jpg", seed=1)
    library.index(pictures)
    (pictures / "Stickers" / ".nomedia").touch()
    library.index()
    assert (listed(library), library.status().ignored) == (["kept.jpg"], 1)
    library.index(pictures / "Stickers")
    library.index()
    assert listed(library) == ["a.jpg", "b.jpg", "kept.jpg"]


def takeout(path, seed, **more):
    record = {"photoTakenTime": {"timestamp": "1550000000"}, **more}
    photo(path, seed=seed).with_name(f"{path.name}.json").write_text(json.dumps(record))


def test_a_photo_from_takeouts_bin_is_ignored_and_counted(library, pictures):
    takeout(pictures / "kept.jpg", 0, trashed=False)
    takeout(pictures / "binned.jpg", 1, trashed=True)
    assert library.index(pictures).embedded == 1
    status = library.status()
    assert (listed(library), status.ignored, status.stacked, status.pending) == (["kept.jpg"], 1, 0, 0)
    takeout(pictures / "binned.jpg", 1)
    (pictures / "kept.jpg.json").write_text(json.dumps({"photoTakenTime": {}, "trashed": True}))
    library.index()
    assert listed(library) == ["binned.jpg"]


@pytest.mark.parametrize("parent_first", [False, True])
def test_the_bin_is_indexed_when_it_is_given(library, pictures, parent_first):
    takeout(pictures / "Papierkorb" / "binned.jpg", 1, trashed=True)
    if parent_first:
        assert library.index(pictures).embedded == 0
    assert library.index(pictures / "Papierkorb").embedded == 1

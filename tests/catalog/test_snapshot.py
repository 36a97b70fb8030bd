"""The cached vectors are never believed over SQLite for long."""

import os

import pytest
from samples import COLOURS, photo

from photosearch import Library
from photosearch.catalog import snapshot


@pytest.fixture
def cached(library, pictures, home, monkeypatch):
    monkeypatch.setattr(snapshot, "_MOST_UNSAVED", 10)
    for seed in range(60):
        photo(pictures / f"{seed}.jpg", list(COLOURS)[seed % 6], seed)
    library.index(pictures)
    (path,) = (home / "cache").glob("*.snapshot")
    return path


def answers(library):
    return [library.search(colour, limit=None) for colour in COLOURS]


@pytest.mark.parametrize("damage", ["zeroed", "cut short", "zeroed unseen"])
def test_damage_changes_no_answer_for_long_and_index_writes_the_cache_anew(library, home, cached, damage):
    right, status = answers(library), cached.stat()
    with cached.open("r+b") as file:
        file.seek(-1000, os.SEEK_END)
        file.truncate() if damage == "cut short" else file.write(bytes(1000))
    if damage == "zeroed unseen":
        os.utime(cached, ns=(status.st_atime_ns, status.st_mtime_ns))
    else:
        assert answers(library) == right
    assert library.index().embedded == 0
    (anew,) = (home / "cache").glob("*.snapshot")
    with Library.open(home) as other:
        assert (anew != cached, answers(other), answers(library)) == (True, right, right)


def test_forgetting_a_few_photos_blanks_them_in_the_cache(library, pictures, home, cached):
    right = answers(library)
    codes = library._spaces.snapshot().blocks[0].copy()
    library.forget(pictures / "0.jpg")
    assert sum(row.tobytes() not in cached.read_bytes() for row in codes) == 1
    with Library.open(home) as other:
        assert answers(other) == [[match for match in some if match.path.name != "0.jpg"] for some in right]
    library.index(pictures / "0.jpg")
    assert (cached.exists(), len(library.search("red"))) == (True, 10)

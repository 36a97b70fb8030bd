"""Queries against a real catalog."""

import os
import shutil
import time
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from click.testing import CliRunner
from samples import photo

from photosearch import Library, PhotosearchError
from photosearch.catalog import snapshot
from photosearch.cli.search import search
from photosearch.errors import QueryError
from photosearch.records import Count, Request
from photosearch.relevance.cutoff import margins
from photosearch.search import ordering, picture_matches
from photosearch.search.picture_matches import rank

TOKYO, MUNICH, SEATTLE = (35.68, 139.69), (48.14, 11.58), (47.61, -122.33)


@pytest.fixture(scope="module")
def travels(tmp_path_factory, tiny_model):
    folder = tmp_path_factory.mktemp("travels") / "Pictures"
    photo(
        folder / "Holidays/tokyo.jpg", "red", taken="2019:03:01 00:30:00", offset="+09:00", gps=TOKYO, camera="iPhone"
    )
    photo(folder / "Holidays/seattle.jpg", "blue", taken="2019:06:30 23:30:00", offset="-08:00", gps=SEATTLE)
    photo(folder / "Café 100%/munich.jpg", "red", 1, taken="2021:12:25 12:00:00", gps=MUNICH, camera="EOS 7D")
    photo(folder / "Screenshot 2015-05-21 at 10.45.52.png", "green")
    with Library.open(tmp_path_factory.mktemp("library")) as library:
        library.index(folder, model=tiny_model, ocr=False)
        library.tags.add("to print", [folder / "Holidays/tokyo.jpg"])
        library.save_search("trips", "folder:Holidays")
        yield library


def names(library, query, **options):
    return " ".join(match.path.stem.split()[0].lower() for match in library.search(query, **options))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "munich seattle tokyo screenshot"),
        ("date:2019", "seattle tokyo"),
        ("-date:2019", "munich screenshot"),
        ("date:2019-03..2019-06", "seattle tokyo"),
        ("date:2019-02-28", ""),
        ("before 2019", "screenshot"),
        ("christmas 2021", "munich"),
        ("red in December", "munich"),
        ("red in Tokyo", "tokyo"),
        ("red in München", "munich"),
        ("place:东京", "tokyo"),
        ("place:germany", "munich"),
        ("camera:IPHONE", "tokyo"),
        ('tag:"To Print"', "tokyo"),
        ('red -tag:"to print"', "munich"),
        ("folder:holidays", "seattle tokyo"),
        ("folder:cafe", "munich"),
        ("folder:%", "munich"),
        ("folder:travels", ""),
        ("name:ATTL", "seattle"),
        ("name:_", ""),
        ("text:10.45", "screenshot"),
        ("type:screenshot", "screenshot"),
        ("type:video", ""),
        ("rating:4..", ""),
        ("saved:trips blue", "seattle"),
        ("folder:Holidays -red", "seattle"),
        ("yellow", ""),
    ],
)
def test_a_query_finds_these_photos(travels, query, expected):
    assert names(travels, query) == expected


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "America/Anchorage"])
def test_dates_are_local_to_the_photo_in_any_time_zone(travels, monkeypatch, zone):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        found = [names(travels, f"date:{day}") for day in ("2019-03-01", "2019-06-30", "2019-07-01")]
    time.tzset()
    assert found == ["tokyo", "seattle", ""]


def test_case_does_not_matter(travels):
    assert travels.search("RED") == travels.search("red") != []


def test_weak_matches_follow_the_good_ones_in_either_order(travels):
    ranking = travels.rank("red", limit=3, weak=True)
    assert (len(ranking.ids), ranking.good, ranking.total) == (3, 2, 4)
    assert min(ranking.scores[:2]) > ranking.scores[2]
    assert names(travels, "red", weak=True, sort="date") == "munich tokyo seattle screenshot"


def test_a_weak_photo_comes_after_the_matches_even_if_it_scores_higher(travels, monkeypatch):
    def doubting_the_best(*arguments):
        ranked = rank(*arguments)
        return replace(ranked, good=ranked.good & (ranked.merit < ranked.merit.max()))

    best, second, *rest = travels.rank("red", weak=True).ids
    monkeypatch.setattr(ordering, "rank", doubting_the_best)
    assert list(travels.rank("red", weak=True).ids) == [second, best, *rest]
    assert list(travels.rank("red", weak=True, sort="match").ids) == [second, best, *rest]


def test_photos_that_nearly_pass_are_counted_and_the_hint_shows_just_those(travels, monkeypatch):
    monkeypatch.setenv("PHOTOSEARCH_HOME", str(travels.home))

    def doubting_the_worst(evidence, allowed, phrase, fitted):
        passed = margins(evidence, allowed, phrase, fitted)
        passed[np.where(allowed, evidence, np.inf).argmin()] = -0.5
        return passed

    monkeypatch.setattr(picture_matches, "margins", doubting_the_worst)
    ranking = travels.rank("red")
    assert (len(ranking.ids), ranking.total, ranking.nearly) == (2, 2, 1)
    assert (
        "1 more nearly passed the cut-off; to see that far, add --weak -n 3"
        in CliRunner().invoke(search, ["red"]).stderr
    )
    *good, near = travels.rank("red", 3, weak=True).ids
    monkeypatch.setattr(picture_matches, "margins", margins)
    assert good == list(ranking.ids) and near == travels.rank("red", weak=True).ids[-1]


def test_the_filter_that_leaves_nothing_is_named(travels):
    assert travels.rank("red date:1999").notes == ("No photo matches 1999-01-01..1999-12-31.",)
    assert travels.rank("place:Tokyo camera:EOS").notes[0].startswith("No photo matches camera:EOS together with Tokyo")


def test_an_example_need_not_be_indexed(travels, tmp_path):
    assert names(travels, f"like:{photo(tmp_path / 'other.png', 'blue', 9)}", limit=1) == "seattle"
    (tmp_path / "junk.jpg").write_text("junk")
    with pytest.raises(QueryError, match=r"junk\.jpg"):
        travels.search(f"like:{tmp_path / 'junk.jpg'}")


def test_facets_and_months_count_the_given_results(travels):
    ids = travels.rank("since 2019").ids
    facets = travels.facets(ids)
    assert facets.years == [Count("2021", 1), Count("2019", 2)]
    assert {count.name for count in facets.places} == {"Tokyo", "Munich", "Seattle"}
    assert Count("to print", 1) in facets.tags
    assert [count.name for count in travels.months(ids)] == ["2021-12", "2019-06", "2019-03"]
    assert travels.months([]) == []


def test_a_saved_search_stays_current_and_means_the_same_anywhere(library, pictures, monkeypatch):
    photo(pictures / "a.jpg", "red", taken="2026:12:31 10:00:00")
    library.index(pictures)
    monkeypatch.chdir(pictures)
    library.save_search("similar", "like:a.jpg")
    library.save_search("recent", "yesterday")
    monkeypatch.chdir(pictures.parent)
    assert names(library, "saved:similar") == "a"
    days = date(2027, 1, 1), date(2027, 1, 2)
    assert [library.answer(Request("saved:recent", 9, False, False, "score", day, pictures)).total for day in days] == [
        1,
        0,
    ]
    for query in ("saved:recent", "date:2019-13"):
        with pytest.raises(QueryError):
            library.save_search("recent", query)
    assert library.saved()["recent"] == "yesterday"


def test_a_search_before_any_index_names_the_remedy(library):
    with pytest.raises(PhotosearchError, match="photosearch index"):
        library.search("red")


@pytest.mark.parametrize(
    "mishap", [None, os.remove, lambda path: os.truncate(path, 700), lambda path: os.truncate(path, 0)]
)
def test_sqlite_is_the_truth_whatever_happens_to_the_cached_matrix(library, pictures, home, monkeypatch, mishap):
    monkeypatch.setattr(snapshot, "_MOST_UNSAVED", 5)
    for seed in range(6):
        photo(pictures / f"{seed}.jpg", seed=seed)
    library.index(pictures)
    library.search("red")
    (cached,) = (home / "cache").glob("*.snapshot")
    (pictures / "0.jpg").unlink()
    photo(pictures / "1.jpg", "blue")
    photo(pictures / "6.jpg", seed=6)
    library.index()
    warm = library.search("red")
    library.close()
    if mishap:
        mishap(cached)
    with Library.open(home) as cold:
        assert cold.search("red") == warm
    assert sorted(match.path.stem for match in warm) == ["2", "3", "4", "5", "6"]


@pytest.mark.parametrize(
    "query",
    [
        "like:a.jpg", "like:../Trip/a.jpg", "like:'a.jpg'", "LIKE:./a.jpg", 'like:"a.jpg', "like:a.jpg like:a.jpg.jpg",
        "folder:.", "folder:../Trip red",
    ],
)  # fmt: skip
def test_a_saved_path_is_found_from_any_directory(library, pictures, monkeypatch, query):
    wanted = photo(pictures / "Trip" / "a.jpg")
    shutil.copy(wanted, pictures / "Trip" / "a.jpg.jpg")
    photo(pictures / "Other" / "b.jpg", "blue")
    library.index(pictures)
    monkeypatch.chdir(wanted.parent)
    library.save_search("mine", query)
    monkeypatch.chdir(pictures.parent)
    assert [match.path for match in library.search("saved:mine")] == [wanted]

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import photo

from photosearch.catalog import full_text, texts
from photosearch.catalog.database import Database


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    opened = Database(tmp_path_factory.mktemp("words"))
    yield opened
    opened.close()


@pytest.mark.parametrize(
    ("lines", "phrase", "is_found"),
    [
        (["Your WIFI", "Password"], "wifi password", True),
        (["WiFiPassword: x"], "wifi password", True),
        (["Wi-Fi password"], "wifi password", True),
        (["In voice 12"], "invoice", True),
        (["TO TAL 9.00"], "total", True),
        (["Gate B12"], "b 12", True),
        (["CAFÉ MÜNCHEN"], "cafe munchen", True),
        (["Reinvoiced"], "invoice", True),
        (["增值税发票"], "发票", True),
        (["增值税发票"], "票", True),
        (["增值税", "发票"], "税发票", True),
        (['say "hi" OR 50%'], '"hi" or 50%', True),
        (["I like a lot"], "ikea", False),
        (["password for wifi"], "wifi password", False),
        (["发现车票"], "发票", False),
    ],
)
def test_a_phrase_is_found_as_people_mean_it(db, lines, phrase, is_found):
    full_text.store(db, 1, "text", lines)
    assert full_text.containing(db, phrase) == [1] * is_found
    assert full_text.named(db, phrase) == []


@given(st.text(min_size=1, max_size=12))
def test_any_text_finds_itself(db, text):
    full_text.store(db, 1, "text", ["before", text])
    assert full_text.containing(db, text) == [1]
    assert full_text.with_all(db, ["before", full_text.fold(text)]) in ([], [1])


@pytest.fixture
def written(library, pictures):
    """Takes names, each with a colour and the text that was read there. Gives a search for names."""

    def make(**files):
        for seed, (name, (colour, _)) in enumerate(files.items()):
            photo(pictures / f"{name}.jpg", colour, seed, taken=f"{2000 + seed}:01:01 10:00:00")
        library.index(pictures)
        with library._db.writing():
            for name, (_, text) in files.items():
                texts.store(library._db, library.info(pictures / f"{name}.jpg").id, 1, [text], [])
        return lambda query, **options: [found.path.stem for found in library.search(query, None, **options)]

    return make


def test_plain_words_find_the_pictures_that_hold_them(written):
    search = written(
        exact=("white", "The Wi-Fi password is here"),
        apart=("blue", "A password for the wifi"),
        inside=("green", "swifi passwordless"),
        chinese=("black", "宜家家居发票"),
    )
    assert search("wifi password")[:2] == ["exact", "apart"]
    assert search("wifi passwords")[0] == "exact"
    assert search("发票")[0] == "chinese"
    assert sorted(search("wifi password", weak=True)) == ["apart", "chinese", "exact", "inside"]


def test_written_matches_obey_filters_exclusions_and_literal(written):
    search = written(a=("red", "wifi here"), b=("blue", "wifi there"), c=("green", ""), d=("yellow", ""))
    seen = search("wifi", literal=True)
    assert {"a", "b"} - set(seen) and {"a", "b"} <= set(search("wifi"))
    assert search("wifi date:2001") == ["b"]
    assert "b" in search("wifi -red") and "a" not in search("wifi -red")
    assert "a" in search("wifi -there") and "b" not in search("wifi -there")


def test_photos_of_a_thing_come_before_screenshots_that_mention_it(written):
    search = written(
        Screenshot=("white", "the red one"), one=("red", ""), two=("red", ""), blue=("blue", ""), green=("green", "")
    )
    assert sorted(search("red")[:2]) == ["one", "two"] and search("red")[2:] == ["Screenshot"]


def test_a_plain_word_finds_the_users_tag(written, library, pictures):
    search = written(a=("red", ""), b=("blue", ""), c=("green", ""))
    library.tags.add("Oma Lise", [pictures / "b.jpg"])
    assert "b" in search("oma lise")

from contextlib import closing

import pytest
from samples import COLOURS, photo

from photosearch.indexing.model_choice import choose_model
from photosearch.records import SILENT, IndexReport


def best(library, query):
    return library.search(query)[0].path.stem


def widths(library):
    return set(library._db.column("select length(vector) / 2 from vectors"))


@pytest.fixture
def coloured(library, pictures):
    for colour in COLOURS:
        photo(pictures / f"{colour}.jpg", colour)
    library.index(pictures)
    library.tags.add("mine", [pictures / "red.jpg"])
    return library


def test_the_old_model_answers_until_the_new_one_is_complete(coloured, tiny_model, other_model):
    before = coloured.search("red")
    choose_model(coloured._db, coloured.settings, str(other_model), False, SILENT)
    with closing(coloured.indexer(jobs=1)) as indexer:
        asked = []
        indexer.run_stages(slow=False, stop=lambda: asked.append(1) or len(asked) > 3)
    assert len(widths(coloured)) == 2
    assert coloured.search("red") == before
    assert (coloured.status().model, coloured.status().next_model) == (str(tiny_model), str(other_model))
    assert coloured.index() == IndexReport(embedded=4)
    assert (len(widths(coloured)), coloured.status().model) == (1, str(other_model))
    assert [best(coloured, colour) for colour in COLOURS] == list(COLOURS)
    assert best(coloured, "tag:mine") == "red"
    assert coloured.index() == IndexReport()  # it is remembered, though config.toml still names the first


def test_offline_photos_are_embedded_from_thumbnails_and_again_when_they_return(coloured, pictures, other_model):
    away = pictures.rename(pictures.with_name("away"))
    assert coloured.index(model=other_model).embedded == 6
    assert (best(coloured, "blue"), coloured.status().model, coloured.pending()) == ("blue", str(other_model), 0)
    away.rename(pictures)
    assert coloured.index().embedded == 6
    assert coloured.index().embedded == 0


def test_a_new_model_in_the_settings_is_taken_up(coloured, home, other_model):
    (home / "config.toml").write_text(f"model = '{other_model}'\nocr = false")
    assert coloured.index().embedded == 6
    assert coloured.status().model == str(other_model)

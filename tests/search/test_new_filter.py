"""One row in the table of filters is all that a new filter needs."""

import pytest
from click.testing import CliRunner
from samples import photo

from photosearch.cli.search import search
from photosearch.errors import QueryError
from photosearch.query.filters import FILTERS, FilterKind

SIGNS = {"wide": ">", "tall": "<"}


def read_shape(text, context):
    if text not in SIGNS:
        raise QueryError(f"shape:{text} is not a shape. Use wide or tall.")
    return (text,)


SHAPE = FilterKind(
    "shape", "wide", "wide or tall",
    lambda photos, shape: photos.among(photos.db.column(f"select id from photos where width {SIGNS[shape]} height")),
    read=read_shape, choices=lambda lexicon: SIGNS,
)  # fmt: skip


def test_a_new_row_is_parsed_applied_negated_completed_and_explained(library, pictures, monkeypatch):
    def found(query):
        return sorted(match.path.stem for match in library.search(query))

    photo(pictures / "wide.jpg")
    photo(pictures / "tall.jpg", size=(64, 96))
    photo(pictures / "blue.jpg", "blue", size=(64, 96))
    library.index(pictures)
    assert library.rank("shape:tall").filtered == 3  # without its row it is just a word, and no other filter
    monkeypatch.setitem(FILTERS, SHAPE.name, SHAPE)
    assert (found("shape:tall"), found("red shape:tall"), found("-shape:tall")) == (
        ["blue", "tall"],
        ["tall"],
        ["wide"],
    )
    assert library.rank("red -shape:wide").understood == ("red", "not shape:wide")
    assert library.filter_choices("shape") == ["wide", "tall"]
    assert "shape:wide wide or tall" in " ".join(CliRunner().invoke(search, ["--help"]).output.split())
    with pytest.raises(QueryError, match="Use wide or tall"):
        found("shape:round")

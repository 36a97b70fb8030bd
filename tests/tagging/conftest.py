from contextlib import contextmanager
from unittest.mock import patch

import pytest
from samples import photo


@pytest.fixture
def album(library, pictures):
    """Three indexed photos of each of three colours, by names such as `red0`."""
    colours = ("red", "green", "blue")
    paths = {f"{c}{n}": photo(pictures / f"{c}{n}.jpg", c, n) for c in colours for n in range(3)}
    library.index(pictures)
    return paths


@pytest.fixture
def having(library):
    """The stems of the photos that have a tag."""

    def stems(name):
        photos = library.search("", limit=None)
        return {photo.path.stem for photo in photos if name in (tag.name for tag in photo.tags)}

    return stems


@pytest.fixture
def no_model(library):
    """Inside it, loading a model raises the error."""

    @contextmanager
    def forbidden(error=AssertionError):
        library.close()
        with patch("photosearch.relevance.space.load_model", side_effect=error):
            yield

    return forbidden

import pytest
from toy_faces import photo


@pytest.fixture
def family(library, pictures, toy_models):
    """Six photos of Emma, four of Tom, three of both, three of Grandpa, one of a stranger and one of nobody."""
    cast = [("emma",)] * 6 + [("tom",)] * 4 + [("emma", "tom")] * 3 + [("grandpa",)] * 3 + [("walt",), ()]
    for number, people in enumerate(cast):
        photo(pictures / f"{'-'.join(people) or 'nobody'}{number}.jpg", *people, look=number)
    library.index(pictures)
    library.people.enable()
    return library


@pytest.fixture
def found(library):
    return lambda query: sorted(match.path.stem for match in library.search(query, None))

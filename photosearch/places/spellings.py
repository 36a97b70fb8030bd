"""The ways in which the name of a place gets typed."""

from photosearch.user_text import fold


def spellings(name: str) -> set[str]:
    """The folded name, and the shorter ways to type it: `st louis`, `aix en provence`, `罗马` for `罗马市`."""
    name = fold(name)
    plain = " ".join(name.replace(".", "").replace("-", " ").replace("–", " ").replace("’", "'").split())
    found = {name, plain, plain.replace("'", "").replace("‘", "").replace("ʻ", "")}
    if len(name) > 2 and name[-1] in "市区區":
        found.add(name[:-1])
    return found - {""}


def code_name(code: str) -> str:
    """The name under which a code such as `DE` or `OR` is kept. No word of a sentence matches it, only `place:`."""
    return f"#{fold(code)}"

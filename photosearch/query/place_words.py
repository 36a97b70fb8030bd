"""What the name of one of the library's places stands for, and how it is shown."""

from string import capwords

from photosearch.catalog import names
from photosearch.places.spellings import code_name
from photosearch.query.lexicon import Lexicon
from photosearch.query.name_keys import name_words
from photosearch.query.word_lists import is_everyday, is_everyday_place, is_major_place, is_minor_place
from photosearch.user_text import fold


def shown_place(typed: str, lexicon: Lexicon) -> str | None:
    """`Munich` for `münchen` and `Lake Tahoe` for `tahoe`; but never a little-known name in place of the typed one."""
    if not (shown := lexicon.place(fold(typed))):
        return None
    is_clear = _is_well_known(shown) or not fold(typed).isascii() or set(name_words(typed)) <= set(name_words(shown))
    return shown if is_clear else capwords(typed) if typed.islower() else typed


def places_for(typed: str, lexicon: Lexicon) -> list[tuple[str, str]]:
    """What `place:` finds for this text: each name as the library has it, and as it is shown."""
    if shown := shown_place(typed, lexicon):
        return [(fold(typed), shown)]
    coded = sorted({(code_name(typed), shown) for _, shown in names.places_named(lexicon.db, code_name(typed))})
    return coded or [(fold(town), town) for town in lexicon.places_in_short(typed)]


def is_plain_words(name: str, lexicon: Lexicon) -> bool:
    """Whether it is more often words than a place: `orange`, or a `Living room` that somebody typed as a location."""
    if is_everyday_place(name):
        return True
    is_words = all(map(is_everyday, name_words(name)))
    return is_words and not _is_well_known(name) and names.is_only_typed(lexicon.db, fold(name))


def _is_well_known(name: str) -> bool:
    return is_major_place(name) or is_minor_place(name)

"""The words around a request, which say nothing about the photos: `can you show me`, `when did we go`, `please`."""

from photosearch.query.sentence import DETERMINERS, PHOTO_NOUNS, Sentence, word_set

# A request starts with a run of the words below, of which at least one is among these.
_ASKING = word_set(
    "when where where's wheres what which who how show find search looking i i'm im i've we we've you please "
    "zeig zeige finde suche wann wo montre montre-moi cherche trouve quand muestrame muestra busca cuando donde"
)
_AROUND = _ASKING | word_set(
    "did do does have had has was were is are am can could would want need like to see get give pull up bring list "
    "look for me us any all some every that those these there ever been go went gone visit visited stay stayed travel "
    "traveled travelled take took taken shoot shot time times many much ago , ¿ "
    "mir alle ich wir waren war moi toutes nous sommes alles etions fuimos estuvimos todas"
)
_AFTERWARDS = (
    r"(?:, )?(?:please|thanks|bitte|again)(?: [?!.])*$"
    r"|(?:that |which )?(?:(?:did|do|have) )?(?:i|we) (?:have taken|took|take|shot|have|got|saw|had|ate)(?![^ ])"
    r"|(?:when|while|where) (?:i|we) (?:was|were|went|visited|stayed|lived)"
)


def take_framing(words: Sentence) -> None:
    end, is_request = 0, False
    while (
        words[end] in _AROUND
        or (words[end] in ("the", "a") and "time" in (words[end + 1], words[end + 2]))
        or (words[end - 1] in ("what", "which", "how") and words[end] in ("year", "month", "day", "date", "long"))
    ):
        is_request |= words[end] in _ASKING
        end += 1 + (words[end] in ("the", "a") and words[end + 2] == "time")
    end -= words[end - 1] == "to"  # `go to rome` keeps the `to` that marks a place
    end -= words[end - 1] == "me" and words[end] == "and"  # `show me and emma`
    if is_request and end < len(words):
        words.take(0, end + (words[end] in DETERMINERS))
    elif words[0] in ("that", "those", "this", "these") and words[1] in PHOTO_NOUNS:
        words.take(0, 1)
    if (found := words.search(_AFTERWARDS)) and found[0]:
        words.take(*found[:2])

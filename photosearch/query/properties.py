"""Plain words for what the library knows and the model cannot see: `favourites`, `5 star photos`, `long videos`."""

from collections.abc import Callable
from re import Match

from photosearch.query.sentence import GAP, PHOTO_NOUNS, Sentence

_PHOTOS = f"(?:{'|'.join(sorted(PHOTO_NOUNS))}|shots|ones)(?![^ ])"
_CLIPS = "(?:videos?|clips?)(?![^ ])"
_MEDIA = f"(?:{_PHOTOS}|{_CLIPS}|screenshots)"
_STARTS = f"^(?:{GAP} )*"
_ENDS = f"(?=$| (?:{GAP}|[,?.]|of|from|in|at|with|without|on|taken|last|this|since|before|after)(?![^ ]))"
# What must follow a word such as `vertical`, if it is to be about the photo and not about a thing in it.
_OF_MEDIA = f"(?=(?: [^ ]+){{0,3}} {_MEDIA}|$| {GAP})"
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10, "thirty": 30}
_STARS = "(?P<least>at least )?(?P<n>[1-5]|one|two|three|four|five)"
_OR_MORE = r" (?:\+|(?:or|and) (?:more|better|higher|up|above|over)|plus)"
_LOCATION = "(?:an? |any )?(?:location|place|gps|geotag)s?(?: data| info| information| coordinates| tags?)?"


def _number(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _rating(match: Match[str]) -> str:
    is_open = any(value for name, value in match.groupdict().items() if name != "n")
    return f"rating:{_number(match['n'])}" + ".." * is_open


def _length(match: Match[str]) -> str:
    time = f"{_number(match['n'])}{match['unit'][0]}"
    return f"length:{time}.." if match["longer"] else f"length:..{time}"


# Each row has the parts of words that make it worth trying, a pattern of folded words, and the filter that they mean.
_PHRASES: tuple[tuple[str, str, str | Callable[[Match[str]], str]], ...] = (
    ("fav lieblings", "favou?rites|fave?s|favoriten|favoris|favorit[ao]s|lieblings(?:fotos|bilder)", "is:favourite"),
    ("fav starred", f"(?:favou?rited?|fave?|starred){_OF_MEDIA}|{_STARTS}(?:favou?rite|starred)", "is:favourite"),
    ("star", f"(?:with |rated )?{_STARS}(?P<more>{_OR_MORE})?[- ]?star(?: rating| rated)?{_OF_MEDIA}", _rating),
    (
        "stars",
        f"(?:with |rated )?{_STARS}(?P<more>{_OR_MORE})?[- ]?stars?(?P<after>{_OR_MORE})?(?:{_ENDS}|{_OF_MEDIA})",
        _rating,
    ),
    ("rated", f"rated {_STARS}(?P<more>{_OR_MORE})?{_ENDS}", _rating),
    ("rated", f"(?:top|highest|highly|best)[- ]rated{_OF_MEDIA}", "rating:4.."),
    ("unrated rating", f"unrated{_OF_MEDIA}|(?:without|with no) (?:an? )?rating", "rating:0"),
    ("vertical portrait", f"(?:in )?portrait (?:orientation|format)|vertical{_OF_MEDIA}", "is:vertical"),
    ("horizontal landscape", f"(?:in )?landscape (?:orientation|format)|horizontal{_OF_MEDIA}", "is:horizontal"),
    ("pano", f"panoramas|panos?|panoram(?:a|ic)(?= {_PHOTOS}|$| {GAP})|{_STARTS}panorama(?: of)?", "is:panorama"),
    ("live", f"live(?= {_PHOTOS})", "is:live"),
    ("raw", f"raw (?:{_PHOTOS}|files?)|raws", "type:raw"),
    (
        "video clip",
        "(?:that (?:are|is) )?(?:(?P<longer>longer than|over|more than|at least)|shorter than|under|less than|at most) "
        f"(?P<n>[0-9]{{1,4}}|{'|'.join(_COUNTS)}) ?(?P<unit>s|secs?|seconds?|mins?|minutes?|hours?)(?: long)?",
        _length,
    ),
    ("long", f"long(?:er|est)?(?=(?: [^ ]+)? {_CLIPS})", "length:60.."),
    ("short", f"short(?:er|est)?(?=(?: [^ ]+)? {_CLIPS})", "length:..15"),
    ("clips", f"video clips|(?:^|(?<={GAP} ))clips", "type:video"),
    (
        "location place gps geotag",
        f"(?:that |which )?(?:without|with no|ha(?:ve|s) no|(?:do |does )?not have|missing|no) {_LOCATION}{_ENDS}"
        "|(?:un|non-|not )geotagged",
        "-has:place",
    ),
    ("location gps geotag", f"(?:with|(?:that|which) ha(?:ve|s)) {_LOCATION}{_ENDS}|geotagged", "has:place"),
    ("text", f"{_STARTS}(?:all |my )*{_PHOTOS} (?:with|containing) text(?: [io]n them)?{_ENDS}", "has:text"),
)  # fmt: skip
_RECENT = f"(?:most )?(?:recent|latest|newest)|recently(?: taken)?|(?:new|last)(?= {_MEDIA})"


def take_properties(words: Sentence) -> list[tuple[str, str, bool]]:
    """Each filter that the words stand for: its name, its value, and whether it is turned round."""
    found = []
    for cues, pattern, meaning in _PHRASES:
        # Compiling all the patterns would cost every search 15 ms.
        if words.has_any(cues.split()) and (hit := words.search(pattern)):
            start, end, match = hit
            name, _, value = (meaning if isinstance(meaning, str) else meaning(match)).partition(":")
            found.append((name.lstrip("-"), value, words.take_clause(start, end) != name.startswith("-")))
    return found


def take_recency(words: Sentence) -> bool:
    """Whether the newest photos are asked for, as in `recent dog photos`."""
    hit = words.has_any(("recent", "latest", "new", "last")) and words.search(_RECENT)
    if not hit or not (words.only_filler(0, hit[0]) or words.only_filler(hit[1], len(words))):
        return False
    words.take(*hit[:2])
    return True

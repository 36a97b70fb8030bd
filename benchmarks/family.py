"""Measures how often a query, as people type it, gets the right answer from a family's library.

    python benchmarks/family.py DATA [--work FOLDER] [--unseen] [--verbose]

`family_library.py` builds the library from DATA. It stays in FOLDER, and is built anew when the date or that script
changes. The queries are those of `family_queries.toml`, or with `--unseen` those of `family_queries_unseen.toml`,
which are for a last check and never for tuning.

A query's `answer` is an expression over what is true of the library: the methods of `Truth`, joined by `&`, `|` and
`~`. It gives each photo one of five grades. `&` takes the lower, `|` the higher, and `~` turns the scale round.

    DUE      its metadata alone makes it right
    SHOWN    its metadata fits, and it plainly shows the subject
    EITHER   people would accept it or its absence, or the subject is small or doubtful; it is never counted
    LACKING  its metadata fits, but it lacks the subject
    BARRED   its metadata makes it wrong, or it plainly shows what the query leaves out

All results count, with no limit. A query is right if all of this holds:

1. Every DUE photo is found, and no BARRED one. So an answer that is metadata alone must be exact.
2. At least 60% of the SHOWN photos are found (recall).
3. Of the SHOWN and LACKING photos that are found, at least 75% are SHOWN (precision), or only one is LACKING.
4. If the query has `first`, no photo that is LACKING or BARRED by that expression precedes one that is SHOWN or DUE.
5. If the query has `note`, there is no result, and there is a note that holds this text, in any case.

A query that is refused with an error is wrong.
"""

from __future__ import annotations

import argparse
import re
import tempfile
import tomllib
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import family_library
from family_library import PETS, PLACES, SUBJECTS, Photo

from photosearch import Library, PhotosearchError

BARRED, LACKING, EITHER, SHOWN, DUE = range(5)
RECALL = 0.6
PRECISION = 0.75


@dataclass(frozen=True)
class Grades:
    of: dict[str, int]  # by path

    def __and__(self, other: Grades) -> Grades:
        return Grades({path: min(grade, other.of[path]) for path, grade in self.of.items()})

    def __or__(self, other: Grades) -> Grades:
        return Grades({path: max(grade, other.of[path]) for path, grade in self.of.items()})

    def __invert__(self) -> Grades:
        return Grades({path: DUE - grade for path, grade in self.of.items()})

    def graded(self, *grades: int) -> set[str]:
        return {path for path, grade in self.of.items() if grade in grades}


def holds(text: str, name: str) -> bool:
    """Whether the name's words stand in the text, whatever their case, accents and punctuation."""

    def words(of: str) -> str:
        plain = unicodedata.normalize("NFKD", of.lower()).encode("ascii", "ignore").decode()
        return f" {' '.join(re.findall('[a-z0-9]+', plain))} "

    return words(name) in words(text)


class Truth:
    """The terms of an answer."""

    def __init__(self, photos: list[Photo], today: date) -> None:
        self._photos, self._today = photos, today

    def __call__(self, expression: str) -> Grades:
        terms = {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}
        return eval(expression, {"__builtins__": {}}, terms)

    def _where(self, due: Callable[[Photo], object], either: Callable[[Photo], object] = lambda _: False) -> Grades:
        return Grades({p.path: DUE if due(p) else EITHER if either(p) else BARRED for p in self._photos})

    def _named(self, name: str, due: Callable[[Photo], object]) -> Grades:
        grades = self._where(due)
        if not grades.graded(DUE):
            raise ValueError(f"the library has no such name: {name}")
        return grades

    def _mentioning(self, name: str) -> Grades:
        return self.maybe(self._where(lambda p: holds(f"{p.path} {p.shot.title} {p.outing.album}", name)))

    def everything(self) -> Grades:
        return self._where(lambda _: True)

    def maybe(self, grades: Grades) -> Grades:
        """These may be found, and need not be."""
        return Grades({path: min(grade, EITHER) for path, grade in grades.of.items()})

    def shows(self, subject: str) -> Grades:
        if subject not in SUBJECTS:
            raise ValueError(f"no such subject: {subject}")

        def grade(photo: Photo) -> int:
            is_plain = subject in photo.source.shows and photo.shot.form != "panorama"
            return SHOWN if is_plain else EITHER if subject in photo.source.may_show else LACKING

        return Grades({photo.path: grade(photo) for photo in self._photos})

    def without(self, subject: str) -> Grades:
        """A photo that plainly shows it is BARRED, or else a search that ignored the exclusion would often pass."""
        return Grades(
            {path: BARRED if grade == LACKING else grade for path, grade in (~self.shows(subject)).of.items()}
        )

    def pet(self, name: str) -> Grades:
        """The examples are DUE, and its other photos SHOWN. The model may take another of its kind for it."""
        own = {p.path: DUE if p.shot.example else SHOWN for p in self._photos if p.shot.subjects == name}
        return Grades(self.maybe(self.shows(PETS[name][1])).of | own)

    def face(self, name: str) -> Grades:
        """Named as a person, by any part of the name."""
        return self._named(name, lambda p: any(holds(person, name) for person in p.people))

    def person(self, name: str) -> Grades:
        """As `face`. A photo that only has the name in its folder, file name or title is EITHER."""
        return self.face(name) | self._mentioning(name)

    def tag(self, name: str) -> Grades:
        return self._named(name, lambda p: name in (p.shot.tag, p.shot.keyword))

    def folder(self, name: str) -> Grades:
        return self._named(name, lambda p: holds(p.outing.folder, name))

    def album(self, name: str) -> Grades:
        return self._named(name, lambda p: holds(p.outing.album, name))

    def called(self, name: str) -> Grades:
        """By its file name or its title."""
        return self._named(name, lambda p: holds(f"{Path(p.path).name} {p.shot.title}", name))

    def place(self, name: str) -> Grades:
        """A photo that was taken there and has no position is EITHER."""
        there = self._named(name, lambda p: p.outing.town and name in (p.outing.town, *PLACES[p.outing.town][2:]))
        return there & self.has_place()

    def has_place(self) -> Grades:
        """A photo with no position is EITHER if others of its day have one."""
        return self._where(lambda p: p.position, lambda p: p.outing.town)

    def has_people(self) -> Grades:
        return self._where(lambda p: p.people)

    def camera(self, name: str) -> Grades:
        return self._named(name, lambda p: holds(" ".join(p.outing.camera[:2]), name))

    def stars(self, least: int, most: int = 5) -> Grades:
        return self._where(lambda p: least <= p.shot.rating <= most)

    def favourite(self) -> Grades:
        return self._where(lambda p: p.shot.rating >= 4 or p.shot.favorited)

    def vertical(self) -> Grades:
        return self._where(lambda p: p.size[1] > p.size[0], lambda p: p.size[1] == p.size[0])

    def panorama(self) -> Grades:
        return self._where(lambda p: p.shot.form == "panorama")

    def live(self) -> Grades:
        return self._where(lambda p: p.shot.form == "live")

    def video(self, least: int = 0, most: int = 3600) -> Grades:
        """Of that many seconds. A Live Photo is EITHER, unless its clip is too short."""
        return self._where(
            lambda p: p.shot.form == "video" and least <= p.shot.seconds <= most,
            lambda p: p.shot.form == "live" and not least,
        )

    def photos(self) -> Grades:
        """For a query that says `photos`: a video is EITHER."""
        return self._where(lambda p: p.shot.form != "video", lambda _: True)

    def date(self, first: str, last: str = "") -> Grades:
        """Each end is a year, a month or a day, and is included."""
        last = last or first
        return self._where(lambda p: first <= str(p.outing.day) and str(p.outing.day)[: len(last)] <= last)

    def years_ago(self, years: int) -> Grades:
        """That one day."""
        return self.date(str(family_library.years_before(self._today, years)))

    def on_this_day(self) -> Grades:
        return self._where(lambda p: (p.taken.month, p.taken.day) == (self._today.month, self._today.day))

    def yesterday(self) -> Grades:
        return self.date(str(self._today - timedelta(1)))

    def last_month(self) -> Grades:
        return self.date(f"{self._today.replace(day=1) - timedelta(1):%Y-%m}")

    def last_summer(self) -> Grades:
        year = family_library.last_summer(self._today)
        return self.date(f"{year}-06", f"{year}-08")

    def newest(self, count: int, among: Grades) -> Grades:
        due = among.graded(DUE)
        latest = sorted((p for p in self._photos if p.path in due), key=lambda p: p.taken)[-count:]
        return self._where(lambda p: p in latest)


def faults(query: dict[str, str], truth: Truth, found: list[str], notes: tuple[str, ...]) -> list[str]:
    """The rules that these results break."""
    if "note" in query:
        is_said = any(query["note"].lower() in note.lower() for note in notes)
        return [listing("extra", set(found))] * bool(found) + ["the note is missing"] * (not is_said)
    grades, given, broken = truth(query["answer"]), set(found), []
    shown, strays = grades.graded(SHOWN), grades.graded(LACKING) & given
    hits = len(shown & given)
    if missing := grades.graded(DUE) - given:
        broken.append(listing("missing", missing))
    if extra := grades.graded(BARRED) & given:
        broken.append(listing("extra", extra))
    if shown and hits / len(shown) < RECALL:
        broken.append(listing(f"recall {hits / len(shown):.2f}, missing", shown - given))
    if len(strays) > 1 and hits / (hits + len(strays)) < PRECISION:
        broken.append(listing(f"precision {hits / (hits + len(strays)):.2f}, extra", strays))
    if "first" in query:
        leading = truth(query["first"]).of
        end = max((at for at, path in enumerate(found) if leading[path] > EITHER), default=0)
        if early := {path for path in found[:end] if leading[path] < EITHER}:
            broken.append(listing("too early", early))
    return broken


def listing(what: str, paths: set[str]) -> str:
    return f"{what} {len(paths)}: {', '.join(sorted(paths)[:4])}{', ...' * (len(paths) > 4)}"


def built(data: Path, work: Path, photos: list[Photo], today: date) -> Path:
    """The folder that holds today's `Pictures`. Its name has no word or date that a query could match."""
    recipe = Path(family_library.__file__).read_bytes() + str(today).encode()
    folder = work / f"x{zlib.crc32(recipe):08x}"
    if not (folder / "complete").exists():
        family_library.build(data, photos, folder / "Pictures")
        (folder / "complete").touch()
    return folder


def prepare(library: Library, photos: list[Photo], pictures: Path) -> None:
    library.index(pictures, ocr=False)
    if (count := len(library.rank("", limit=None).ids)) != len(photos):
        raise SystemExit(f"the library has {count} photos, and should have {len(photos)}")
    for tag in sorted({photo.shot.tag for photo in photos} - {""}):
        library.tags.add(tag, [pictures / photo.path for photo in photos if photo.shot.tag == tag])
    for pet in PETS:
        library.tags.teach(pet, [pictures / p.path for p in photos if p.shot.subjects == pet and p.shot.example])


def complaints(library: Library, pictures: Path, truth: Truth, query: dict[str, str]) -> list[str]:
    """Nothing if the query is answered rightly."""
    try:
        ranking = library.rank(query["text"], limit=None)
    except PhotosearchError as error:
        return [f"refused: {error}"]
    # A Live Photo may be named by its clip.
    stills = {Path(path).with_suffix(""): path for path in truth.everything().of}
    found = [stills[photo.path.relative_to(pictures).with_suffix("")] for photo in library.each_photo(ranking)]
    if not (broken := faults(query, truth, found, ranking.notes)):
        return []
    return [
        f"answer: {query.get('answer', 'none, with a note')}",
        f"understood: {' · '.join(ranking.understood)}; {len(found)} found",
        *(f"note: {note}" for note in ranking.notes),
        *broken,
    ]


def measure(data: Path, work: Path, unseen: bool, verbose: bool) -> None:
    file = Path(__file__).with_name("family_queries_unseen.toml" if unseen else "family_queries.toml")
    queries, today = tomllib.loads(file.read_text(encoding="utf-8"))["query"], date.today()
    photos = family_library.plan(data, today)
    folder, truth = built(data, work, photos, today), Truth(photos, today)
    outcomes: dict[str, list[bool]] = defaultdict(list)
    with Library.open(folder / "home") as library:
        prepare(library, photos, folder / "Pictures")
        for query in queries:
            lines = complaints(library, folder / "Pictures", truth, query)
            outcomes[query["kind"]].append(not lines)
            if lines and verbose:
                print(f"{query['text']}  ({query['kind']})", *lines, sep="\n    ", end="\n\n")
    print("| kind | right | share |\n| --- | ---: | ---: |")
    for kind, rights in [*sorted(outcomes.items()), ("all", [each for part in outcomes.values() for each in part])]:
        print(f"| {kind} | {sum(rights)} of {len(rights)} | {sum(rights) / len(rights):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="where to keep the library (default: a temporary folder)")
    parser.add_argument("--unseen", action="store_true", help="run the queries that are kept for a last check")
    parser.add_argument("--verbose", action="store_true", help="say what is wrong with each wrong answer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        measure(arguments.data.absolute(), work, arguments.unseen, arguments.verbose)

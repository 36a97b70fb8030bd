"""One ordering: each reading of a query is judged by picture and written words, and a photo keeps its best merit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from photosearch.catalog.database import Database
from photosearch.catalog.snapshot import Snapshot
from photosearch.query.parsed import Query, Role
from photosearch.records import Decoder, Request
from photosearch.relevance.calibration import Phrase
from photosearch.relevance.space import Space
from photosearch.search.examples import vectors_of
from photosearch.search.masks import Passing
from photosearch.search.name_matches import is_misnomer, show_the_word
from photosearch.search.picture_matches import Embedded, Ranked, rank
from photosearch.search.signals import HINTED, NAMED, Signal
from photosearch.search.text_matches import TextMatches, is_written_anywhere

_FEW = 1 / 8  # if no more of the rows pass the filters, it is quicker to copy them out than to scan all
_CENTURY = 100 * 365 * 86400


@dataclass(frozen=True)
class Reading:
    role: Role | None  # None for the main one
    query: Query
    passing: Passing


class Ordering:
    def __init__(self, db: Database, space: Space, snapshot: Snapshot, request: Request, decode: Decoder | None):
        self._db, self._space, self._snapshot, self._request, self._decode = db, space, snapshot, request, decode
        self._calibration, self._scale = space.calibration, float(space.calibration.scale)
        self._phrases: dict[str, Phrase] = {}

    def ranked(self, readings: Sequence[Reading]) -> tuple[Ranked, np.ndarray]:
        """The rows that match or nearly do, or with `weak` all that may be shown; and the reading that each came by."""
        main, *others = readings
        # Embedding the texts together is quicker.
        texts = [text for each in readings if each.role in (None, Role.NAME, Role.HINT) for text in _texts(each.query)]
        texts += [name for each in readings if each.role in (None, Role.PLAIN) for name in each.query.doubted]
        self._embed(texts)
        first, _ = self._judged(main)
        if not others:
            return first, np.zeros(len(first.rows), np.intp)
        is_doubted = any(each.role in (Role.PLAIN, Role.FALLBACK, Role.WRITTEN) for each in others)
        found = [self._lifted(first, main, NAMED, others) if is_doubted else first]
        for other in others:
            if other.role in (Role.NAME, Role.HINT):
                found.append(self._named(other, main, first, NAMED * is_doubted))
            else:
                found.append(self._unnamed(other, found))
        if (words := _words_to_show(main, zip(others, found[1:], strict=True))) and first.good.any():
            showing = self._showing(words, main.query)[first.rows]
            found[0] = replace(found[0], good=first.good & showing, near=first.near & showing)
        return _best_of(found)

    def _showing(self, names: Sequence[str], query: Query, *, is_place: bool = False) -> np.ndarray:
        """Which rows show all these names, taken as plain words."""
        now = self._snapshot

        def showing(name: str, is_all: bool) -> np.ndarray:
            self._embed([name])
            return show_the_word(now.matrix, self._phrases[name], self._calibration, is_place=is_place, is_all=is_all)

        # The same few names come up in search after search.
        keys = ((name, name == query.words) for name in names)
        return np.logical_and.reduce([now.remembered((*key, is_place), partial(showing, *key)) for key in keys])

    def _named(self, other: Reading, main: Reading, first: Ranked, tier: float) -> Ranked:
        """A reading that takes more words as names than the main one. It gives only its matches."""
        ranked, _ = self._judged(other)
        ranked = ranked.only(ranked.good)
        if other.role is Role.NAME:
            return self._lifted(ranked, other, 2 * NAMED, [main])
        added = [one for one in other.query.filters if one not in main.query.filters]
        is_given, is_camera = any(one.is_given for one in added), any(one.field == "camera" for one in added)
        weight = tier + (NAMED if is_given else HINTED)
        if other.query.parts or not first.good.any():
            return self._lifted(ranked, other, weight, [main])
        # The words are all names, so the photos that bear them are ordered among those that show them.
        phrase, photos = self._phrase_of([main]), self._snapshot.matrix.take(ranked.rows)
        if not phrase or (not (is_given or is_camera) and is_misnomer(photos, phrase, self._calibration)):
            return ranked.only(slice(0))
        (cosines,) = photos.cosines(phrase.vector[None])
        ranked = replace(ranked, merit=cosines, scores=cosines)
        if not (phrase.is_subject or is_camera):  # the model can only guess at `honeymoon`
            weight = tier + NAMED
        return Signal(ranked.rows, weight).added_to(ranked, self._scale)

    def _unnamed(self, other: Reading, found: Sequence[Ranked]) -> Ranked:
        """A reading that takes a name as a plain word. It adds the photos that show that word, or hold all words."""
        query, nothing = other.query, found[0].only(slice(0))
        if other.role is Role.FALLBACK and any(each.good.any() for each in found):
            return nothing
        showing = self._allowed(other) & bool(query.doubted)
        if query.doubted:
            showing &= self._showing(query.doubted, query, is_place=other.role is Role.FALLBACK)
        is_last_resort = self._request.weak and query.doubted and not len(found[0].rows)
        if not (showing.any() or is_last_resort or is_written_anywhere(self._db, query)):
            return nothing
        ranked, written = self._judged(other)
        good = ranked.good & (showing[ranked.rows] | np.isin(ranked.rows, written))
        # Past the cut-off it goes on only if the model has borne this reading out, or there is no other.
        goes_on = is_last_resort or (self._request.weak and (good & showing[ranked.rows]).any())
        return replace(ranked, good=good, near=good).only(slice(None) if goes_on else good)

    def _lifted(self, ranked: Ranked, reading: Reading, logits: float, others: Sequence[Reading]) -> Ranked:
        """Adds a name's weight. With no words to order them by, photos go newest first, and get the others' score."""
        if not reading.query.parts:
            taken = self._snapshot.photos["taken"][self._snapshot.rows["photo"][ranked.rows]]
            scores = np.zeros(len(ranked.rows), np.float32)
            if phrase := self._phrase_of(others):
                (scores,) = self._snapshot.matrix.take(ranked.rows).cosines(phrase.vector[None])
            ranked = replace(ranked, merit=taken / _CENTURY / self._scale, scores=scores)
        return replace(ranked, merit=ranked.merit.astype(np.float64) + logits / self._scale)

    def _judged(self, reading: Reading) -> tuple[Ranked, np.ndarray]:
        """By the picture and by written words. Also gives the rows that hold all the words."""
        query, allowed = reading.query, self._allowed(reading)
        written = TextMatches(self._db, self._snapshot, Query() if self._request.literal else query, allowed)
        wanted = allowed if self._request.weak else np.zeros(len(allowed), bool)
        if len(written.rows) and not self._request.weak:
            wanted[written.rows] = True
        ranked = self._by_picture(query, allowed, wanted)
        if len(written.rows):
            signal = written.signal(ranked, self._phrases[query.words], self._calibration)
            ranked = signal.added_to(ranked, self._scale) if len(signal.rows) else ranked
        return ranked if self._request.weak else ranked.only(ranked.good | ranked.near), written.whole

    def _by_picture(self, query: Query, allowed: np.ndarray, wanted: np.ndarray) -> Ranked:
        db, now = self._db, self._snapshot
        paths = [path for part in query.parts for path in part.like] if allowed.any() else []
        self._embed(_texts(query) if allowed.any() else [])
        embedded = Embedded(
            self._phrases, dict(zip(paths, vectors_of(db, self._space, paths, self._decode), strict=True))
        )
        if paths or np.count_nonzero(allowed) > _FEW * len(allowed):  # a picture is compared with the typical photo
            return rank(
                query, embedded, now.matrix, allowed, self._calibration, wanted, lambda rows: now.unrounded(db, rows)
            )
        some = np.flatnonzero(allowed)
        ranked = rank(
            query, embedded, now.matrix.take(some), allowed[some], self._calibration, wanted[some],
            lambda rows: now.unrounded(db, some[rows]),
        )  # fmt: skip
        return replace(ranked, rows=some[ranked.rows])

    def _allowed(self, reading: Reading) -> np.ndarray:
        now = self._snapshot
        return (
            now.searchable & reading.passing.photos.take(now.rows["photo"]) if reading.query.filters else now.searchable
        )

    def _embed(self, texts: Sequence[str]) -> None:
        self._phrases.update(zip(texts, self._calibration.phrases(texts), strict=True))

    def _phrase_of(self, readings: Sequence[Reading]) -> Phrase | None:
        """The first of these readings' words that have been embedded."""
        texts = (part.words for reading in readings for part in reading.query.parts)
        return next((self._phrases[text] for text in texts if text in self._phrases), None)


def _words_to_show(main: Reading, others: Iterable[tuple[Reading, Ranked]]) -> Sequence[str]:
    """Where the folder `Wedding` has cakes, any other `cake at the wedding` must look like one."""
    for other, found in others:
        if found.good.any() and other.role is Role.HINT:
            is_reduced = other.query.parts or len(main.query.words.split()) > 1
            return main.query.doubted if is_reduced else ()
        if found.good.any() and other.role is Role.NAME and not (other.query.parts or main.query.filters):
            return [part.words for part in main.query.parts if part.words][:1]
    return ()


def _texts(query: Query) -> list[str]:
    return [*(part.words for part in query.parts if part.words), *query.excluded]


def _best_of(found: Sequence[Ranked]) -> tuple[Ranked, np.ndarray]:
    """Each row once, by the reading under which it matches and has the highest merit."""
    joined = Ranked(*map(np.concatenate, zip(*(vars(each).values() for each in found), strict=True)))
    sources = np.repeat(np.arange(len(found)), [len(each.rows) for each in found])
    worth = joined.merit + 1e3 * joined.good + 1e2 * (joined.near & ~joined.good)
    best = np.full(joined.rows.max(initial=0) + 1, -1)
    start = 0
    for each in found:
        at = np.arange(start, start := start + len(each.rows))
        is_better = (best[each.rows] < 0) | (worth[at] > worth[best[each.rows]])
        best[each.rows[is_better]] = at[is_better]
    kept = best[best >= 0]
    return joined.only(kept), sources[kept]

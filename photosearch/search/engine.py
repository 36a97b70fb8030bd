"""Answers a query: parse, filter, rank, and reduce to one result a photo."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from photosearch.catalog import files, names, tagged_files, tags
from photosearch.catalog.census import count_photos
from photosearch.catalog.database import Database
from photosearch.catalog.snapshot import Snapshot
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Filter, Query
from photosearch.query.parser import parse
from photosearch.records import Count, Decoder, Facets, Ranking, Request
from photosearch.relevance.space import Space, Spaces
from photosearch.search.examples import vectors_of
from photosearch.search.masks import Masks
from photosearch.search.ranking import Embedded, rank
from photosearch.search.text_matches import TextMatches


@dataclass(frozen=True)
class _Hits:
    """Parallel arrays, one entry a photo."""

    ids: np.ndarray
    good: np.ndarray
    merit: np.ndarray | None = None
    scores: np.ndarray | None = None
    moments: np.ndarray | None = None


def answer(db: Database, spaces: Spaces, request: Request, decode: Decoder | None) -> Ranking:
    lexicon = Lexicon(db, request.cwd)
    query = parse(request.query, lexicon, today=request.today, cwd=request.cwd, literal=request.literal)
    last_file = files.last_id(db)
    space, snapshot = spaces.current() if query.parts or query.excluded else (None, spaces.snapshot())
    masks = Masks(snapshot, lexicon)
    found = masks.passing(query.filters)
    passing = found.photos
    notes = [] if passing.any() or not snapshot.photos["shown"].any() else [_why_none(masks, query.filters)]
    asked_tags = tuple(str(each.values[0]) for each in query.filters if each.field == "tag" and not each.negated)
    if space and passing.any():
        hits = _ranked(db, space, query, snapshot, passing if query.filters else None, request, decode)
    else:
        ids = np.flatnonzero(passing)
        hits = _Hits(ids, np.ones(len(ids), bool))
    if waiting := files.count_pending(db, new_only=True):
        done = count_photos(db)
        notes.append(f"{done:,} of {done + waiting:,} indexed so far.")
    key = snapshot.photos["taken"][hits.ids] if hits.merit is None or request.sort == "date" else hits.merit
    # Where the cosine alone ranks, going past the cut-off gives simply the nearest photos.
    is_plain = request.sort == "score" and hits.scores is not None and np.array_equal(key, hits.scores)
    order = _best(key, hits.good | is_plain, request.limit)
    return Ranking(
        array("q", hits.ids[order].astype(np.int64).tobytes()),
        _floats(hits.scores, order),
        _floats(hits.moments, order),
        good=int(hits.good.sum()),
        total=len(hits.ids),
        filtered=int(passing.sum()),
        understood=query.understood,
        notes=tuple(notes),
        tags=asked_tags,
        refused_files=array("q", found.refused_files.tobytes()),
        last_file=last_file if found.is_about_files else 0,
        tagged_files=array("q", tagged_files.named(db, asked_tags)),
    )


def _why_none(masks: Masks, wanted: Sequence[Filter]) -> str:
    """Names the first filter that leaves no photo."""
    count = next(count for count in range(1, len(wanted) + 1) if not masks.passing(wanted[:count]).photos.any())
    *earlier, last = wanted[:count]
    if not masks.passing([last]).photos.any():
        return f"No photo matches {last.label}."
    return f"No photo matches {last.label} together with {' and '.join(each.label for each in earlier)}."


def _ranked(
    db: Database,
    space: Space,
    query: Query,
    snapshot: Snapshot,
    passing: np.ndarray | None,
    request: Request,
    decode: Decoder | None,
) -> _Hits:
    owners = snapshot.rows["photo"]
    allowed = snapshot.searchable if passing is None else snapshot.searchable & passing.take(owners)
    paths = [path for part in query.parts for path in part.like]
    examples = dict(zip(paths, vectors_of(db, space, paths, decode), strict=True))
    calibration = space.calibration
    embedded = Embedded.of(query, examples, calibration)
    ranked = rank(query, embedded, snapshot.matrix, allowed, calibration, request.weak, partial(snapshot.unrounded, db))
    if not request.literal:
        ranked = TextMatches(db, snapshot, calibration, allowed).added_to(ranked, query, embedded)
    keep = _best_moments(snapshot, ranked.rows, ranked.merit, ranked.good)
    rows = ranked.rows[keep]
    if not query.parts:
        return _Hits(owners[rows], ranked.good[keep])
    return _Hits(owners[rows], ranked.good[keep], ranked.merit[keep], ranked.scores[keep], snapshot.rows["at"][rows])


def _best_moments(snapshot: Snapshot, rows: np.ndarray, merit: np.ndarray, good: np.ndarray) -> np.ndarray | slice:
    """Picks from `rows` so that a video keeps only its best frame."""
    is_frame = ~np.isnan(snapshot.rows["at"].take(rows))
    frames = np.flatnonzero(is_frame)
    if not len(frames):
        return slice(None)
    frames = frames[np.lexsort((-merit[frames], ~good[frames]))]
    _, first = np.unique(snapshot.rows["photo"][rows[frames]], return_index=True)
    is_frame[frames[first]] = False
    return ~is_frame


def _best(key: np.ndarray, good: np.ndarray, limit: int | None) -> np.ndarray:
    """The positions of the highest keys, in order, the good ones first."""
    picked = []
    for group in (np.flatnonzero(good), np.flatnonzero(~good)):
        keys = -key[group]
        if limit is not None and limit < len(group):
            shortlist = np.flatnonzero(keys <= np.partition(keys, limit)[limit])  # with all ties, so pages agree
            group, keys = group[shortlist], keys[shortlist]
        picked.append(group[np.argsort(keys, kind="stable")[:limit]])
        limit = None if limit is None else limit - len(picked[-1])
    return np.concatenate(picked)


def _floats(values: np.ndarray | None, order: np.ndarray) -> array[float]:
    return array("f", b"" if values is None else values[order].astype(np.float32).tobytes())


def count_facets(db: Database, snapshot: Snapshot, photo_ids: Sequence[int]) -> Facets:
    ids = np.asarray(photo_ids, np.int64)
    ids = ids[ids < len(snapshot.photos["shown"])]
    years = snapshot.photos["taken"][ids].astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970
    labels = names.place_labels(db)
    towns: Counter[str] = Counter()
    for place_id, count in _counted(snapshot.photos["place"][ids]):
        if place_id in labels:
            towns[labels[place_id].partition(", ")[0]] += count
    return Facets(
        tags.counts(db, ids.tolist()),
        [Count(str(year), count) for year, count in reversed(_counted(years))],
        [Count(*each) for each in sorted(towns.items(), key=lambda town: (-town[1], town[0]))],
    )


def count_months(snapshot: Snapshot, photo_ids: Sequence[int]) -> list[Count]:
    """Each run of photos from one month (`2019-03`), in their order."""
    taken = snapshot.photos["taken"].take(np.asarray(photo_ids, np.int64), mode="clip")
    months = taken.astype("datetime64[s]").astype("datetime64[M]")
    starts = np.flatnonzero(np.append(True, months[1:] != months[:-1])[: len(months)])
    return list(map(Count, months[starts].astype(str).tolist(), np.diff(starts, append=len(months)).tolist()))


def _counted(values: np.ndarray) -> list[tuple[int, int]]:
    distinct, counts = np.unique(values, return_counts=True)
    return list(zip(distinct.tolist(), counts.tolist(), strict=True))

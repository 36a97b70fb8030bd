"""Answers a query: parse, filter, rank, and reduce to one result a photo."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from photosearch.catalog import files, tagged_files, vectors
from photosearch.catalog.census import count_photos
from photosearch.catalog.database import Database
from photosearch.catalog.snapshot import Snapshot
from photosearch.query.known_names import KnownNames
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Filter, Query, Role
from photosearch.query.parser import parse
from photosearch.records import Decoder, Ranking, Request
from photosearch.relevance.space import Spaces
from photosearch.search.masks import Masks
from photosearch.search.name_matches import says_nothing
from photosearch.search.ordering import Ordering, Reading
from photosearch.search.text_matches import is_written_anywhere
from photosearch.user_text import counted


@dataclass(frozen=True)
class _Hits:
    """Parallel arrays, one entry a photo."""

    ids: np.ndarray
    good: np.ndarray
    sources: np.ndarray  # the number of the reading that found it
    merit: np.ndarray | None = None
    scores: np.ndarray | None = None
    moments: np.ndarray | None = None
    near: np.ndarray | None = None  # good, or nearly so


def answer(db: Database, spaces: Spaces, request: Request, decode: Decoder | None) -> Ranking:
    lexicon = Lexicon(db, request.cwd, lambda: spaces.snapshot().kept(KnownNames, db))
    query = parse(request.query, lexicon, today=request.today, cwd=request.cwd, literal=request.literal)
    others = [(role, each) for role, each in query.others if role is not Role.WRITTEN or is_written_anywhere(db, each)]
    last_file = files.last_id(db)
    needs_model = any(each.parts or each.excluded for _, each in [(None, query), *others])
    space, snapshot = spaces.current() if needs_model else (None, spaces.snapshot())
    masks = Masks(snapshot, lexicon)
    readings = [Reading(role, each, masks.passing(each.filters)) for role, each in [(None, query), *others]]
    if space and any(each.passing.photos.any() for each in readings):
        hits = _ranked(Ordering(db, space, snapshot, request, decode), snapshot, readings, request.weak)
        main = readings[0]
        if not hits.good.any() and main.passing.photos.any() and says_nothing(query, space.calibration):
            note = f"“{query.words}” names nothing that can be seen, and is left out."
            query = replace(query, parts=(), notes=(*query.notes, note))
            hits = _listed(readings := [replace(main, query=query)])
    else:
        hits = _listed(readings)
    sort = "date" if query.newest_first else request.sort
    key = snapshot.photos["taken"][hits.ids] if hits.merit is None or sort == "date" else hits.merit
    near = hits.good if hits.near is None else hits.good | hits.near
    # Past the cut-off come the photos that nearly passed it, so that a user who is told of them can ask for just those.
    groups = [hits.good, near & ~hits.good, ~near] if request.weak else [hits.good]
    order = _best(key, groups, request.limit)
    total = len(hits.ids) if request.weak else int(hits.good.sum())
    used = [each for number, each in enumerate(readings) if (hits.sources[hits.good] == number).any()]
    # A name that took all the words needs no other reading beside it, and a place that gave way to the word none.
    is_main_shown = not used or used[0].role not in (Role.NAME, Role.FALLBACK)
    understood, filters = _understood([query] * is_main_shown + [each.query for each in used])
    asked_tags = tuple(one.values[0] for one in query.filters if one.field == "tag" and not one.negated)
    return Ranking(
        array("q", hits.ids[order].astype(np.int64).tobytes()),
        _floats(hits.scores, order),
        _floats(hits.moments, order),
        good=int(hits.good.sum()),
        nearly=int(near.sum() - hits.good.sum()),
        total=total,
        filtered=max(int(readings[0].passing.photos.sum()), total),
        understood=understood,
        filters=filters,
        notes=tuple(_notes(db, masks, readings[0], used)),
        tags=asked_tags,
        refused_files=_refused_files(readings, hits),
        last_file=last_file if any(each.passing.is_about_files for each in readings) else 0,
        tagged_files=array("q", tagged_files.named(db, asked_tags)),
    )


def _understood(readings: Sequence[Query]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """How the query was read, and which of that is filters. A further reading shows only what it has that is new."""
    shown = list(readings[0].understood)
    filters = [one.label for one in readings[0].filters]
    for reading in readings[1:]:
        labels = [one.label for one in reading.filters]
        new = [each for each in reading.understood if not any(f" or {each} " in f" {old} " for old in shown)]
        new = [each for each in new if not any(f"{old} or ".startswith(f"{each} or ") for old in shown)]
        new = [each for each in new if each in labels] or new
        for number, each in enumerate(new):
            shown.append(each if number else f"or {each}")
            filters += shown[-1:] * (each in labels)
    return tuple(shown), tuple(filters)


def _notes(db: Database, masks: Masks, main: Reading, used: Sequence[Reading]) -> list[str]:
    query, count = main.query, int(main.passing.photos.sum())
    notes = list(query.notes)
    is_unmet = all(each.role in (Role.PLAIN, Role.WRITTEN) for each in used)  # the names gave no match
    if is_unmet and not (notes or count) and masks.columns["shown"].any():
        notes.append(_why_none(masks, query.filters))
    elif is_unmet and count and query.is_named and query.words:
        named = " and ".join(one.label for one in query.filters)
        notes.append(f"Nothing matches “{query.words}” in the {counted(count, 'photo')} with {named}.")
    if waiting := files.count_pending(db, new_only=True):
        done = count_photos(db)
        notes.append(f"{done:,} of {done + waiting:,} indexed so far.")
    if query.parts and (model := vectors.active_model(db)) and model.is_rough:
        notes.append("Results are rough until `photosearch index` has learned the model's words.")
    return notes


def _refused_files(readings: Sequence[Reading], hits: _Hits) -> array[int]:
    """For each result, the files that do not pass the filters of the reading that found it."""
    refused = []
    for number, reading in enumerate(readings):
        file_ids, owners = reading.passing.refused_files.T
        refused.append(file_ids[np.isin(owners, hits.ids[hits.sources == number])] if len(owners) else file_ids)
    return array("q", np.sort(np.concatenate(refused)).tobytes())


def _why_none(masks: Masks, wanted: Sequence[Filter]) -> str:
    """Names the first filter that leaves no photo."""
    count = next(count for count in range(1, len(wanted) + 1) if not masks.passing(wanted[:count]).photos.any())
    *earlier, last = wanted[:count]
    if not masks.passing([last]).photos.any():
        return f"No photo matches {last.label}."
    return f"No photo matches {last.label} together with {' and '.join(each.label for each in earlier)}."


def _listed(readings: Sequence[Reading]) -> _Hits:
    """The photos that pass any reading's filters. A name that takes all the words has the last say on the file."""
    sources = np.full(len(readings[0].passing.photos), -1, np.int8)
    for number, reading in enumerate(readings):
        sources[reading.passing.photos] = number
    ids = np.flatnonzero(sources >= 0)
    return _Hits(ids, np.ones(len(ids), bool), sources[ids])


def _ranked(ordering: Ordering, snapshot: Snapshot, readings: Sequence[Reading], weak: bool) -> _Hits:
    ranked, sources = ordering.ranked(readings)
    keep = _best_moments(snapshot, ranked.rows, ranked.merit, ranked.good)
    ranked, sources = ranked.only(keep), sources[keep]
    ids = snapshot.rows["photo"][ranked.rows]
    shown = sources if weak or not ranked.good.any() else sources[ranked.good]
    if not np.array([bool(each.query.parts) for each in readings])[shown].any():  # no words had a say
        return _Hits(ids, ranked.good, sources, near=ranked.near)
    return _Hits(ids, ranked.good, sources, ranked.merit, ranked.scores, snapshot.rows["at"][ranked.rows], ranked.near)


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


def _best(key: np.ndarray, groups: Sequence[np.ndarray], limit: int | None) -> np.ndarray:
    """The positions of the highest keys, in order, one group after the other. Each group is a mask."""
    picked = []
    for group in map(np.flatnonzero, groups):
        keys = -key[group]
        if limit is not None and limit < len(group):
            shortlist = np.flatnonzero(keys <= np.partition(keys, limit)[limit])  # with all ties, so pages agree
            group, keys = group[shortlist], keys[shortlist]
        picked.append(group[np.argsort(keys, kind="stable")[:limit]])
        limit = None if limit is None else limit - len(picked[-1])
    return np.concatenate(picked)


def _floats(values: np.ndarray | None, order: np.ndarray) -> array[float]:
    return array("f", b"" if values is None else values[order].astype(np.float32).tobytes())

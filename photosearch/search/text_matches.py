"""The second signal: the query's words are written in the picture, or in its caption."""

from collections.abc import Sequence
from functools import cached_property
from math import log

import numpy as np

from photosearch.catalog import full_text, texts
from photosearch.catalog.database import Database
from photosearch.catalog.photos import kind_bit
from photosearch.catalog.snapshot import Snapshot
from photosearch.query.parsed import Query
from photosearch.relevance.calibration import Calibration, Phrase
from photosearch.relevance.cutoff import faint
from photosearch.search.picture_matches import Ranked
from photosearch.search.signals import AFTER, BEFORE, EXACT, HINTED, Signal
from photosearch.user_text import fold

_FILLER = {"a", "an", "the", "my", "our", "of", "in", "on", "at", "for", "from", "with", "and", "to"}
_MOST_TERMS = 32
_FEW_TERMS = 3  # in a query this short, some words may be written and the others seen: `ikea receipt`
_COMMON = 2000  # a word that this many photos hold tells nothing alone
_DOCUMENT = 40  # characters
_SAMPLE = 100


def _terms(query: Query) -> list[str]:
    if len(query.parts) != 1 or query.parts[0].like:
        return []
    words = dict.fromkeys(fold(query.words).split())
    terms = [word for word in words if word not in _FILLER and any(map(str.isalnum, word))]
    return terms if len(terms) <= _MOST_TERMS else []


def is_written_anywhere(db: Database, query: Query) -> bool:
    return bool((terms := _terms(query)) and full_text.with_all(db, terms, limit=1))


class TextMatches:
    """Finds the allowed rows that hold the words, with no model. `signal` then weighs that against what they show."""

    def __init__(self, db: Database, snapshot: Snapshot, query: Query, allowed: np.ndarray) -> None:
        self._db, self._snapshot, self._query, self._allowed = db, snapshot, query, allowed
        self._typed, self._terms = fold(query.words), _terms(query)
        self.whole = self._holding(self._terms)  # the rows that hold all the words

    @cached_property
    def _parts(self) -> list[np.ndarray]:
        return [self._holding([term], _COMMON) for term in self._terms] if 1 < len(self._terms) <= _FEW_TERMS else []

    @cached_property
    def rows(self) -> np.ndarray:
        """Those that hold all the words, or some of a few."""
        return _distinct(np.concatenate([self.whole, *self._parts]))

    def signal(self, ranked: Ranked, phrase: Phrase, calibration: Calibration) -> Signal:
        """If the model sees the subject in some photos, those come first. Otherwise those with the words in them do."""
        rows, here = self.rows, ranked.only(np.searchsorted(ranked.rows, self.rows))
        is_literal = self._terms == [self._typed] or not len(self.whole)
        is_whole = np.isin(rows, self.whole)
        is_exact = is_whole if is_literal else np.isin(rows, self._holding([self._typed]))
        is_subject = phrase.is_subject
        if self._is_seen(ranked, phrase, calibration):
            is_mention = self._is_screenshot(rows)  # the model mistakes a written word for the thing
            if is_subject and len(doubted := np.flatnonzero(is_whole & here.good & ~is_mention)):
                is_mention[doubted] = self._is_gone_when_masked(rows[doubted], phrase, calibration)
            counts = is_whole & (~here.good | is_mention)
            logits = AFTER + EXACT * is_exact
        else:
            evidence = calibration.evidence(self._snapshot.matrix.take(rows), phrase)
            is_plausible = here.good | (evidence > faint(calibration.parameters))
            is_first = (is_exact | (is_whole & is_plausible)) & (not is_subject)
            held = np.where(is_whole, 1, _share_held(rows, self._parts))
            bonus = HINTED * held**2 * (1 / 2 if is_subject else 2)  # a receipt need not say `receipt`
            logits = np.select([is_first, is_plausible], [BEFORE + EXACT * is_exact, bonus], AFTER + EXACT * is_exact)
            counts = is_plausible | is_whole
        for thing in self._query.excluded:
            counts &= ~np.isin(rows, self._holding([fold(thing)]))
        return Signal(rows[counts], logits[counts])

    def _is_gone_when_masked(self, rows: np.ndarray, phrase: Phrase, calibration: Calibration) -> np.ndarray:
        now, owners = self._snapshot, self._snapshot.rows["photo"]
        masked = now.remembered("masked rows", lambda: np.flatnonzero(now.rows["masked"] & now.current))
        masked = masked[np.isin(owners[masked], owners[rows])]
        evidence = calibration.evidence(now.matrix.take(masked), phrase)
        return np.isin(owners[rows], owners[masked[evidence <= calibration.parameters.match]])

    def _is_screenshot(self, rows: np.ndarray) -> np.ndarray:
        return self._snapshot.photos["kinds"][self._snapshot.rows["photo"][rows]] & kind_bit("screenshot") != 0

    def _is_seen(self, ranked: Ranked, phrase: Phrase, calibration: Calibration) -> bool:
        """Whether the query is about a subject that photos here show, documents aside."""
        best = np.flatnonzero(ranked.good)
        if len(best) > _SAMPLE:
            best = best[np.argpartition(-ranked.merit[best], _SAMPLE)[:_SAMPLE]]
        ids = self._snapshot.rows["photo"][ranked.rows[best]]
        is_document = np.isin(ids, texts.wordy(self._db, ids.tolist(), _DOCUMENT))
        best = best[~is_document & ~self._is_screenshot(ranked.rows[best])]
        if not len(best):
            return False
        photos = self._snapshot.matrix.take(np.sort(ranked.rows[best]))
        return phrase.is_subject or bool(calibration.evidence(photos, phrase).max() > 0)

    def _holding(self, phrases: Sequence[str], limit: int = -1) -> np.ndarray:
        """The first row of each result that holds the words, sorted; none if there are `limit` or more."""
        found = full_text.with_all(self._db, phrases, limit) if phrases else []
        photos, vector_ids = self._snapshot.photos, self._snapshot.rows["vector_id"]
        ids = np.array([] if len(found) == limit else found, np.int64)
        leads = photos["lead"][ids[ids < len(photos["lead"])]]  # SQLite may be ahead of the snapshot
        firsts = _distinct(photos["first_vector"][leads[leads > 0]])
        rows = np.searchsorted(vector_ids, firsts)
        rows = rows[rows < len(vector_ids)]
        rows = rows[vector_ids[rows] == firsts[: len(rows)]]
        return rows[self._allowed[rows]]


def _distinct(values: np.ndarray) -> np.ndarray:
    """Like `np.unique`, which hashes and takes ten times as long."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]


def _share_held(rows: np.ndarray, parts: Sequence[np.ndarray]) -> np.ndarray:
    """How much of the query each row holds, from 0 to 1. `parts` has the rows of each word; a rare one weighs more."""
    weights = np.array([log(_COMMON / max(len(part), 1)) for part in parts])
    held = np.reshape([np.isin(rows, part) for part in parts], (len(parts), len(rows)))
    return weights @ held / (weights.sum() or 1)

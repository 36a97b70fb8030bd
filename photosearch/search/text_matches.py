"""Plain words also find the photos that hold them: in the picture, in its caption, or as a tag that someone gave it."""

from collections.abc import Sequence
from math import log

import numpy as np

from photosearch.catalog import full_text, texts
from photosearch.catalog.database import Database
from photosearch.catalog.matrix import Matrix
from photosearch.catalog.photos import kind_bit
from photosearch.catalog.snapshot import Snapshot
from photosearch.query.parsed import Query
from photosearch.relevance.calibration import Calibration, Phrase
from photosearch.search.ranking import Embedded, Ranked, rank
from photosearch.user_text import fold

_FILLER = {"a", "an", "the", "my", "our", "of", "in", "on", "at", "for", "from", "with", "and", "to"}
_MOST_TERMS = 32
_FEW_TERMS = 3  # in a query this short, some words may be written and the others seen: `ikea receipt`
_COMMON = 2000  # a word that this many photos hold tells nothing alone
_PLAUSIBLE, _SURE = 0.0, 4.0  # in logits of evidence
_BONUS, _BONUS_SUBJECT = 8.0, 2.0  # in logits, for holding the words: a receipt need not say `receipt`
_FAMILIAR_WORD, _FAMILIAR_WORDS = 0.55, 0.7  # the relatedness to the vocabulary from which a query names a subject
_DOCUMENT = 40  # characters
_SAMPLE = 100


class TextMatches:
    """If the model sees the subject in some photos, those come first. Otherwise those with the words in them do."""

    def __init__(self, db: Database, snapshot: Snapshot, calibration: Calibration, allowed: np.ndarray) -> None:
        self._db, self._snapshot, self._calibration, self._allowed = db, snapshot, calibration, allowed

    def added_to(self, ranked: Ranked, query: Query, embedded: Embedded) -> Ranked:
        if len(query.parts) != 1 or query.parts[0].like:
            return ranked
        typed = fold(query.parts[0].words)
        terms = [term for term in dict.fromkeys(typed.split()) if term not in _FILLER and any(map(str.isalnum, term))]
        if not 0 < len(terms) <= _MOST_TERMS:
            return ranked
        tagged = self._rows(texts.tagged_by_people(self._db, typed))
        whole = self._holding(terms)
        exact = whole if terms == [typed] or not len(whole) else self._holding([typed])
        parts = [self._holding([term], _COMMON) for term in terms] if 1 < len(terms) <= _FEW_TERMS else []
        rows = _distinct(np.concatenate([tagged, whole, *parts]))
        if not len(rows):
            return ranked

        phrase = embedded.phrases[query.parts[0].words]
        matrix = self._snapshot.matrix.take(rows)
        (cosines,) = matrix.cosines(phrase.vector[None])
        is_tagged, is_whole, is_exact = (_among(rows, some) for some in (tagged, whole, exact))
        is_found, good = _among(rows, ranked.rows[ranked.good]), ranked.merit[ranked.good]
        highest, lowest = (good.max(), good.min()) if len(good) else (0, 0)
        merit = lowest - 3 + is_exact + cosines  # after all that the model found
        is_subject = phrase.familiar >= (_FAMILIAR_WORD if len(terms) == 1 else _FAMILIAR_WORDS)
        if self._is_seen(ranked, is_subject):
            is_mention = self._is_screenshot(rows)  # the model mistakes a written word for the thing
            if is_subject and len(doubted := np.flatnonzero(is_whole & is_found & ~is_mention)):
                is_mention[doubted] = self._is_gone_when_masked(rows[doubted], phrase)
            moved = ((is_whole | is_tagged) & ~is_found) | (is_whole & ~is_tagged & is_mention)
        else:
            is_plausible = is_found | (self._calibration.evidence(cosines, matrix.background) > _PLAUSIBLE)
            is_first = is_tagged if is_subject else is_tagged | is_exact | (is_whole & is_plausible)
            held = np.where(is_whole, 1, _share_held(rows, parts))
            bonus = (_BONUS_SUBJECT if is_subject else _BONUS) * held**2 / self._calibration.scale
            merit = np.select([is_first, is_plausible], [highest + 2 + is_exact + cosines, cosines + bonus], merit)
            moved = is_first | is_plausible | is_whole
        moved &= ~self._is_excluded(rows, matrix, query.excluded, embedded)
        return _merged(ranked, Ranked(rows[moved], merit[moved].astype(np.float32), cosines[moved], moved[moved]))

    def _is_excluded(
        self, rows: np.ndarray, matrix: Matrix, excluded: tuple[str, ...], embedded: Embedded
    ) -> np.ndarray:
        """Whether each row is excluded, by what the photo shows or by the text in it."""
        every = np.ones(len(rows), bool)
        found = ~rank(Query(excluded=excluded), embedded, matrix, every, self._calibration, weak=True).good
        for text in excluded:
            found |= _among(rows, self._holding([fold(text)]))
        return found

    def _is_gone_when_masked(self, rows: np.ndarray, phrase: Phrase) -> np.ndarray:
        now, owners = self._snapshot, self._snapshot.rows["photo"]
        masked = now.remembered("masked rows", lambda: np.flatnonzero(now.rows["masked"] & now.current))
        masked = masked[np.isin(owners[masked], owners[rows])]
        matrix = now.matrix.take(masked)
        (evidence,) = self._calibration.evidence(matrix.cosines(phrase.vector[None]), matrix.background)
        return np.isin(owners[rows], owners[masked[evidence <= _PLAUSIBLE]])

    def _is_screenshot(self, rows: np.ndarray) -> np.ndarray:
        return self._snapshot.photos["kinds"][self._snapshot.rows["photo"][rows]] & kind_bit("screenshot") != 0

    def _is_seen(self, ranked: Ranked, is_subject: bool) -> bool:
        """Whether the query is about a subject that photos here show, documents aside."""
        best = np.flatnonzero(ranked.good)
        if len(best) > _SAMPLE:
            best = best[np.argpartition(-ranked.merit[best], _SAMPLE)[:_SAMPLE]]
        ids = self._snapshot.rows["photo"][ranked.rows[best]]
        is_document = np.isin(ids, texts.wordy(self._db, ids.tolist(), _DOCUMENT))
        best = best[~is_document & ~self._is_screenshot(ranked.rows[best])]
        if not len(best):
            return False
        evidence = self._calibration.evidence(ranked.scores[best], self._snapshot.matrix.background[ranked.rows[best]])
        return is_subject or bool(evidence.max() >= _SURE)

    def _holding(self, phrases: Sequence[str], limit: int = -1) -> np.ndarray:
        """The rows that contain the words, or none if there are `limit` or more."""
        ids = full_text.with_all(self._db, phrases, limit)
        return self._rows([] if len(ids) == limit else ids)

    def _rows(self, photo_ids: Sequence[int]) -> np.ndarray:
        """The first row of each result that these photos are part of, where it is allowed. Sorted."""
        photos, vector_ids = self._snapshot.photos, self._snapshot.rows["vector_id"]
        ids = np.array(photo_ids, np.int64)
        leads = photos["lead"][ids[ids < len(photos["lead"])]]  # SQLite may be ahead of the snapshot
        firsts = _distinct(photos["first_vector"][leads[leads > 0]])
        rows = _places(firsts, vector_ids)
        return rows[self._allowed[rows]]


def _distinct(values: np.ndarray) -> np.ndarray:
    """Like `np.unique`, which hashes and takes ten times as long."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]


def _among(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered.take(np.searchsorted(ordered, values), mode="clip") == values


def _places(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """The positions of those values that occur in the sorted array."""
    return np.searchsorted(ordered, values[_among(values, ordered)])


def _share_held(rows: np.ndarray, parts: Sequence[np.ndarray]) -> np.ndarray:
    """How much of the query each row holds, from 0 to 1. `parts` has the rows of each word; a rare one weighs more."""
    weights = np.array([log(_COMMON / max(len(part), 1)) for part in parts])
    held = np.reshape([_among(rows, part) for part in parts], (len(parts), len(rows)))
    return weights @ held / (weights.sum() or 1)


def _merged(ranked: Ranked, added: Ranked) -> Ranked:
    replaced = _places(added.rows, ranked.rows)
    return Ranked(*(np.append(np.delete(old, replaced), vars(added)[name]) for name, old in vars(ranked).items()))

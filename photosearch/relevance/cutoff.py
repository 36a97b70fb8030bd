"""Where the matches end. The figures are in logits of evidence, as `calibration` defines it."""

from __future__ import annotations

import numpy as np

from photosearch.relevance.calibration import Phrase, softmax

# The gate: whether the subject is in the library at all. Raising it hides more nonsense, and more faint matches.
_GATE = 1.7
_GATE_SENTENCE = 2.8  # a description is let through more easily: one detail that the model misses sinks it
_GATE_BACKDROP = 2.0
_GATE_DISTINCT = 27.0
_GATE_SIZE = 0.6  # how fast the proof that is needed grows with the log of the library's size
_LARGE = 400  # past this, a lone match needs no more proof: a large library must not hide it

# A common thing (a chair) scores lower than a rare one (a zebra), so a match needs half of the typical evidence.
_SLACK, _SLACK_SENTENCE = 0.9, 1.1
_WINDOW = 6.0  # nothing this far below the best matches is a match
_RARE_SLACK = 2.0  # where only a few strong hits open the gate, chance hits outnumber the fainter matches

# An exclusion also catches the small and the half-hidden.
_EXCLUDE_SHARE, _EXCLUDE_SLACK = 0.6, 3.7
_EXCLUDE_FLOOR = (0.4, 0.6), (2.0, -2.5)  # by familiarity: a word that means nothing fits every photo a little
# Every kitchen has some evidence for `oven`, so the threshold moves halfway to what is usual for the matches.
_CONTEXT_SLACK, _CONTEXT_LIMITS = 0.6, (-0.8, 1.0)

# A picture's likeness is the share of the way from a typical photo to an exact copy.
_LIKE_BAR, _LIKE_LOGITS = 0.25, 15.0


def match_threshold(above: np.ndarray, photos: int, phrase: Phrase) -> float:
    """The evidence that a match needs; infinite if nothing matches. `above` holds all that is above 0 in `photos`."""
    if not len(above):
        return np.inf
    peak = float(above.max())
    mass = peak + np.log(np.exp(above - peak).sum())
    # Many fair hits count as much as one strong one, but by their share of the library, as chance hits pile up too.
    mass -= np.log(max(photos / _LARGE, 1))
    proof = _GATE + _GATE_SIZE * float(np.log(min(photos, _LARGE)))
    proof -= _GATE_SENTENCE * phrase.sentence + _GATE_DISTINCT * phrase.distinct + _GATE_BACKDROP * phrase.backdrop
    if max(peak, mass) < proof:
        return np.inf
    level = _level(above)
    return max(
        level / 2 - _SLACK - _SLACK_SENTENCE * phrase.sentence,
        level - _WINDOW,
        proof - _RARE_SLACK if mass < proof and not phrase.sentence else -np.inf,
        -max(phrase.sentence, phrase.backdrop / 2),
    )


def exclusion_threshold(above: np.ndarray, phrase: Phrase, among: np.ndarray | None = None) -> float:
    """The evidence from which a photo is taken to show an excluded thing. `among` is that of the query's matches."""
    if not len(above):
        return 0
    threshold = max(_EXCLUDE_SHARE * _level(above) - _EXCLUDE_SLACK, float(np.interp(phrase.familiar, *_EXCLUDE_FLOOR)))
    if among is None or not len(among):
        return threshold
    return threshold + float(np.clip((among.mean() - threshold) / 2 - _CONTEXT_SLACK, *_CONTEXT_LIMITS))


def likeness(cosines: np.ndarray) -> np.ndarray:
    """Cosines with an example picture as evidence: above 0 is similar, and the spread is about that of words."""
    typical = min(float(np.median(cosines[:: len(cosines) // 2000 + 1])), 0.9)
    return (cosines - np.float32(typical + _LIKE_BAR * (1 - typical))) * np.float32(_LIKE_LOGITS / (1 - typical))


def _level(above: np.ndarray) -> float:
    """The evidence of the surest hits. Unlike the maximum, it does not grow with the size of the library."""
    return float(softmax(above) @ above)

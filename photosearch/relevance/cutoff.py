"""Decides where the matches of a query end. All numbers are evidence, as `calibration` defines it."""

from typing import NamedTuple

import numpy as np

from photosearch.relevance.calibration import Phrase
from photosearch.relevance.parameters import Parameters

NEAR = 1.0  # a photo that fails by less than this has nearly passed
# A lone hit counts as one in so many photos: at least, since it may be chance, and at most, or large libraries hide it.
_SMALL, _LARGE = 30, 1000


class Hits(NamedTuple):
    """What the evidence of all photos says about a subject. None of it grows with the size of the library."""

    level: float  # the typical evidence of the best photos
    spread: float  # the standard deviation of all
    presence: float  # the logarithm of the photos' mean odds: many moderate hits add up to one strong one
    peak: float

    @classmethod
    def among(cls, evidence: np.ndarray, fitted: Parameters) -> "Hits":
        peak = float(evidence.max())
        weights = np.exp((evidence - np.float32(peak)) / np.float32(fitted.softness))
        total = float((weights**fitted.softness).sum())
        # The logarithm of how many times rarer the hits are than one in `_LARGE`.
        rarity = max(float(np.log(len(evidence) / total / _LARGE)), 0)
        level = float(weights @ evidence / weights.sum())
        level = peak + (level - peak) * float(np.exp(-rarity))  # rare hits would be drowned by all the other photos
        return cls(
            level, float(evidence.std()), peak + float(np.log(total / max(len(evidence), _SMALL))) + rarity, peak
        )


def flatness(hits: Hits, fitted: Parameters) -> float:
    """What more is needed where all photos score alike, as they do for gibberish.

    A few photos, or an album of one subject, can spread in any way, so it is kept small.
    """
    return float(np.clip(fitted.flatness * (fitted.usual_spread - hits.spread), -NEAR, NEAR))


def gate_margin(hits: Hits, phrase: Phrase, fitted: Parameters) -> float:
    """Above 0 if the subject is in the library at all."""
    gate = fitted.gate + fitted.gate_per_word * phrase.extra_words + fitted.gate_distinct * phrase.distinct
    return hits.presence - gate - max(flatness(hits, fitted), 0) * (1 - phrase.familiar)


def match_threshold(hits: Hits, phrase: Phrase, fitted: Parameters) -> float:
    """The evidence that a match needs."""
    threshold = fitted.match + fitted.match_level * hits.level + fitted.match_generic * phrase.generic
    threshold += flatness(hits, fitted)
    # However many better photos there are, one that would get a familiar word as a tag matches it.
    threshold -= phrase.familiar * max(threshold - fitted.tag_generic * phrase.generic, 0)
    return min(threshold, hits.peak - NEAR)


def margins(evidence: np.ndarray, allowed: np.ndarray, phrase: Phrase, fitted: Parameters) -> np.ndarray:
    """By how much each photo matches (above 0) or fails. Only the allowed photos have a say in that."""
    hits = Hits.among(evidence[allowed], fitted)
    gate = gate_margin(hits, phrase, fitted)
    # If the subject is not there, even the best photo fails by as much as the gate does.
    return evidence - np.float32(match_threshold(hits, phrase, fitted) if gate > 0 else hits.peak - gate)


def faint(fitted: Parameters) -> float:
    """The evidence from which a photo may show a thing, if its name or its written words say so too."""
    return fitted.match - 2 * NEAR


def exclusion_margins(
    logits: np.ndarray, phrase: Phrase, related: np.ndarray | float, fitted: Parameters
) -> np.ndarray:
    """Above 0 where a photo shows an excluded thing, however faintly. `logits` are those over the photo's bar.

    A plain dog is a little like a cat, so `related` is the logits for what was asked for, times their `confusion`.
    """
    threshold = fitted.exclusion + fitted.tag_generic * phrase.generic
    return logits - np.float32(threshold) - np.float32(fitted.exclusion_leak) * related

"""What written words and names add to a photo's merit. docs/ranking.md explains the sum.

All weights are in the model's logits. Photos that match a query differ by less than 30 of those, so the large weights
make tiers, inside which the picture still decides.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from photosearch.search.picture_matches import Ranked

NAMED = 400.0  # it bears a name that was probably meant
BEFORE = 100.0  # it holds words that the model cannot see, such as `wifi password`
EXACT = 40.0  # it holds them as typed, one after the other
HINTED = 4.0  # it bears a name that may be just a word, such as `Beach`
AFTER = -100.0  # it only mentions what other photos show


class Signal(NamedTuple):
    """Rows that match for another reason than what they show, and what that adds to their merit."""

    rows: np.ndarray  # sorted
    logits: np.ndarray | float

    def added_to(self, ranked: Ranked, scale: float) -> Ranked:
        """`ranked` must have these rows. An excluded one stays excluded."""
        at = np.searchsorted(ranked.rows, self.rows)
        merit, good = ranked.merit.astype(np.float64), ranked.good.copy()
        merit[at] += ranked.clear[at] * self.logits / scale
        good[at] = ranked.clear[at]
        return replace(ranked, merit=merit, good=good)

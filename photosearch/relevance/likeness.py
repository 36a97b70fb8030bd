"""How much photos look like some examples, in the ways in which the library's photos do not vary anyway."""

import numpy as np

from photosearch.relevance.parameters import Parameters


class Likeness:
    """Built from a sample of the library. A likeness is about 0 for unrelated photos, and 1 for a copy."""

    def __init__(self, sample: np.ndarray, fitted: Parameters) -> None:
        self.centre = sample.mean(axis=0)
        spread = sample - self.centre
        self._covariance = spread.T @ spread / len(sample)
        # A few photos vary in only as many directions, and say little about how photos vary in general.
        ridge = fitted.whitening_ridge * np.trace(self._covariance) / min(sample.shape)
        self._covariance[np.diag_indices_from(self._covariance)] += ridge + np.finfo(np.float32).eps

    def directions(self, examples: np.ndarray) -> np.ndarray:
        """A row for each example. Its product with a photo less `centre` is that photo's likeness to the example."""
        spread = examples - self.centre
        rows = np.linalg.solve(self._covariance, spread.T).T
        lengths = np.sqrt(np.maximum(np.vecdot(rows, spread), np.finfo(np.float32).eps))
        return rows / (lengths[:, None] * lengths.mean())


def like_margins(cosines: np.ndarray, described: np.ndarray, fitted: Parameters) -> np.ndarray:
    """Above 0 where a photo is like one picture. It weighs the same things as a taught tag, but needs no sample.

    `cosines` are those with the picture, and `described` is the logits over the bar for the words that describe it.
    """
    typical = np.median(cosines[:: len(cosines) // 2000 + 1])
    alike = (cosines - typical) / max(1 - typical, np.finfo(np.float16).eps)
    threshold = fitted.taught + (fitted.taught_likeness + fitted.taught_tightness) * alike
    return (described - threshold).astype(np.float32)

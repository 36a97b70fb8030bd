"""Where a Photos library keeps its files, and which of them are indexed. It goes by names alone.

Photos calls a photo or video an *asset*, and starts the name of each of its files with the asset's UUID. The files lie
in *buckets*: directories that are named after the first character of that UUID.
"""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from photosearch.media.formats import kind_of

Parts = tuple[str, ...]

DATABASE = ("database", "Photos.sqlite")
ORIGINALS, EDITS = ("originals",), ("resources", "renders")
_PREVIEWS, _SMALL_PREVIEWS = ("resources", "derivatives"), ("resources", "derivatives", "masters")
_STORES = (ORIGINALS, EDITS, _PREVIEWS, _SMALL_PREVIEWS)  # the best first
_USUAL_PREVIEW = "_105_c."  # about 1,000 pixels wide. Photos keeps it, while larger ones come and go
_EDITED_VIDEO = "_2_0_a."
_ENDING = ".photoslibrary"
_OLDER_ENDINGS = (".photolibrary", ".aplibrary", ".migratedphotolibrary", ".migratedaplibrary")  # iPhoto and Aperture
_TOP_FOLDERS = {"database", "originals", "resources", "private", "scopes", "internal", "external"}


class Spot(NamedTuple):
    """A path in a Photos library."""

    bundle: Path
    parts: Parts  # below the bundle

    @property
    def store(self) -> Parts | None:
        """The store of which this is a bucket."""
        return self.parts[:-1] if self.parts[:-1] in _STORES and len(self.parts[-1]) == 1 else None

    @property
    def is_scanned(self) -> bool:
        """Whether this directory is a bucket, or leads to one."""
        return bool(self.store) or any(store[: len(self.parts)] == self.parts for store in _STORES)

    def fallbacks(self) -> list[Path]:
        """The buckets whose previews stand in for files that this bucket lacks, as paths below the bundle."""
        later = _STORES[max(_STORES.index(self.store) + 1, _STORES.index(_PREVIEWS)) :] if self.store else ()
        return [Path(*store, self.parts[-1]) for store in later]


def locate(path: str | Path, *, holds: Collection[str] = ()) -> Spot | None:
    """It follows no link. `holds` may name what lies in it, which shows a bundle that has lost its ending."""
    parts = Path(path).parts
    for end, name in enumerate(parts, 1):
        inside = parts[end : end + 1] or holds
        is_likely = not _TOP_FOLDERS.isdisjoint(inside)
        if name.lower().endswith(_ENDING) or (is_likely and os.path.isfile(Path(*parts[:end], *DATABASE))):
            return Spot(Path(*parts[:end]), parts[end:])
    return None


def bundle_of(path: Path) -> Path | None:
    """The library of Photos, iPhoto or Aperture that holds this path. Nothing in one may be written or deleted."""
    real = Path(os.path.realpath(path))
    older = (above for above in (real, *real.parents) if above.name.lower().endswith(_OLDER_ENDINGS))
    return spot.bundle if (spot := locate(real) or locate(path)) else next(older, None)


def asset_of(name: str) -> str:
    return name.partition(".")[0].partition("_")[0]


def wanted(spot: Spot, names: Iterable[str], assets_in: Callable[[Spot], set[str]]) -> Collection[str]:
    """Which of the names in this directory a scan takes. `assets_in` gives `pictured` for another bucket.

    Those are all originals and edits, and one preview of each asset that has neither.
    """
    if not (store := spot.store):
        return {name for name in names if Spot(spot.bundle, (*spot.parts, name)).is_scanned}
    if store in (ORIGINALS, EDITS):
        return set(names)
    better = (Spot(spot.bundle, (*each, spot.parts[-1])) for each in _STORES[: _STORES.index(store)])
    covered = set[str]().union(*map(assets_in, better))
    needed = [name for name in names if name.partition("_")[0] not in covered and kind_of(name) == "photo"]
    worst_first = sorted(needed, key=lambda name: (_USUAL_PREVIEW in name, name))
    return set({asset_of(name): name for name in worst_first}.values())


def pictured(spot: Spot, names: Iterable[str]) -> set[str]:
    """The assets whose picture is among these files of a bucket. A Live Photo's clip or a RAW twin is not enough."""
    if spot.store == ORIGINALS:
        # The others are named `UUID_3.mov` and `UUID_4.dng`. An original of an unknown format needs its preview.
        return {name.partition(".")[0] for name in names if kind_of(name)}
    return {name.partition("_")[0] for name in names if kind_of(name) == "photo" or _EDITED_VIDEO in name}

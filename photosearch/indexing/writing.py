"""Puts what was read and embedded into the catalog, each file whole or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photosearch.catalog import files, photos, tags, vectors
from photosearch.catalog.database import Database
from photosearch.catalog.photos import Content
from photosearch.indexing.intake import Outcome
from photosearch.indexing.reconcile import Changes
from photosearch.indexing.stacks import restack
from photosearch.relevance.space import Space

_OTHER_PICTURE = 0.25  # the share of a perceptual hash's bits that differ


@dataclass(frozen=True)
class Embedded:
    outcome: Outcome
    vectors: np.ndarray


def write(
    db: Database, space: Space, embedded: Sequence[Embedded], others: Sequence[Outcome], changes: Changes
) -> None:
    """`others` failed, or hold known content. A copy whose content did not get in stays pending."""
    backgrounds = []
    if embedded:
        ends = np.cumsum([len(item.vectors) for item in embedded])[:-1]
        backgrounds = np.split(space.calibration.background(np.concatenate([i.vectors for i in embedded])), ends)
    touched: list[int | None] = []
    with db.writing(durable=False):
        fresh = set()
        for item, background in zip(embedded, backgrounds, strict=True):
            outcome, sight = item.outcome, item.outcome.sight
            assert outcome.key and sight
            if files.is_current(db, outcome.file):
                if photos.id_of(db, outcome.key) is None:
                    fresh.add(outcome.key)
                thumbnails = list(zip(sight.moments, sight.thumbnails, strict=True))
                photo_id = photos.store(db, outcome.key, sight.content, thumbnails)
                vectors.store(db, photo_id, space.id, "picture", sight.moments, item.vectors, background)
        for outcome in [*(item.outcome for item in embedded), *others]:
            file = outcome.file
            if not files.is_current(db, file):
                continue
            touched.append(file.photo_id)
            if outcome.problem:
                files.mark_failed(db, file.id, outcome.problem, passing=outcome.passing)
            elif outcome.key and vectors.is_embedded(db, outcome.key, space.id):
                holds = photos.id_of(db, outcome.key)
                assert holds
                files.mark_indexed(db, file.id, holds)
                files.store_sidecars(db, file, *outcome.sidecars)
                touched.append(holds)
                if file.photo_id != holds and not outcome.sight:
                    changes.arrived.append(holds)
                if file.photo_id not in (None, holds):
                    _replace(db, file, holds, is_fresh=outcome.key in fresh)
        restack(db, touched)


def _replace(db: Database, file: files.File, new: int, *, is_fresh: bool) -> None:
    """A file was edited in place: the user's tags follow, unless it now holds a photo with a history of its own."""
    assert file.photo_id
    photos.mark_replaced(db, file.photo_id, file.id)
    contents = photos.contents(db, [file.photo_id, new])
    if is_fresh and not (len(contents) == 2 and _is_another_photo(*contents.values())):
        tags.copy_user_tags(db, [file.photo_id], new)


def _is_another_photo(a: Content, b: Content) -> bool:
    """A camera has reused a name if both the time of capture and the picture differ."""
    times = [content.metadata.clock or content.metadata.instant for content in (a, b)]
    clocks = {time.replace(tzinfo=None) for time in times if time}
    differing = (int.from_bytes(a.perceptual_hash) ^ int.from_bytes(b.perceptual_hash)).bit_count()
    return len(clocks) == 2 and differing > _OTHER_PICTURE * 8 * len(a.perceptual_hash)

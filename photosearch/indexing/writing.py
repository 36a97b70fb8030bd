"""Puts what was read and embedded into the catalog, each file whole or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photosearch.catalog import files, photos, vectors
from photosearch.catalog.database import Database
from photosearch.indexing import edits
from photosearch.indexing.intake import Outcome
from photosearch.indexing.reconcile import Changes
from photosearch.indexing.stacks import restack
from photosearch.relevance.space import Space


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
        fresh, held = set(), {}
        for item, background in zip(embedded, backgrounds, strict=True):
            outcome, sight = item.outcome, item.outcome.sight
            assert outcome.key and sight
            if files.is_current(db, outcome.file):
                is_new = not photos.contents(db, [photos.id_of(db, outcome.key) or 0])
                thumbnails = list(zip(sight.moments, sight.thumbnails, strict=True))
                photo_id = photos.store(db, outcome.key, sight.content, thumbnails)
                vectors.store(db, photo_id, space.id, "picture", sight.moments, item.vectors, background)
                fresh |= {photo_id} if is_new else set()
        for outcome in [*(item.outcome for item in embedded), *others]:
            file = outcome.file
            if not files.is_current(db, file):
                continue
            touched.append(file.photo_id)
            if outcome.problem:
                files.mark_failed(db, file.id, outcome.problem, passing=outcome.passing)
            elif outcome.is_trashed:
                files.set_state(db, [file.id], "trashed")
                files.store_sidecars(db, file, *outcome.sidecars)
            elif outcome.key and vectors.is_embedded(db, outcome.key, space.id):
                holds = photos.id_of(db, outcome.key)
                assert holds
                files.mark_indexed(db, file.id, holds)
                files.store_sidecars(db, file, *outcome.sidecars)
                touched.append(holds)
                if outcome.refreshed:
                    photos.store_content(db, holds, outcome.refreshed)
                if file.photo_id != holds:
                    held[file.id] = file.photo_id
                    changes.arrived += [] if outcome.sight else [holds]
                    if file.photo_id:
                        photos.mark_replaced(db, file.photo_id, file.id)
        restack(db, touched)
        edits.follow_places(db, held, fresh, held)

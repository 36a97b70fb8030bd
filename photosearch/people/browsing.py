"""Which faces to show of a person or a group, and whose name to offer for it."""

import numpy as np

from photosearch.catalog import faces, people
from photosearch.catalog.database import Database
from photosearch.model.vectors import unit
from photosearch.people.grouping import NEAR
from photosearch.people.recognition import fit_of
from photosearch.records import Claim, Face

_SAMPLE = 30  # examples of each person, for a suggestion


def faces_of(db: Database, id: int, limit: int, doubtful: bool) -> list[Face]:
    with db.reading():
        own, claims = faces.table(db, id), faces.claims(db, id)
        is_listed = np.isin(own.photos, faces.shown_among(db, own.photos.tolist()))
    if doubtful:
        fit = fit_of(own.vectors[:], own.groups)
        is_listed &= ~np.isin(own.ids, claims[claims[:, 2] >= Claim.FILE, 0])
    else:
        fit = (vectors := own.vectors[:]) @ unit(vectors.sum(axis=0))
    order = np.argsort(fit if doubtful else -fit, kind="stable")
    return [Face(int(own.ids[at]), int(own.photos[at]), float(fit[at])) for at in order[is_listed[order]][:limit]]


def faces_in(db: Database, photo_id: int) -> list[tuple[Face, str | None]]:
    """Their likeness is not measured, and is 0."""
    with db.reading():
        return [
            (Face(face.id, photo_id, 0), people.name_of(db, face.person_id or 0) or None)
            for face in faces.of_photos(db, [photo_id])[photo_id]
        ]


def likely_name(db: Database, group_id: int) -> str | None:
    """Never someone who is in the group's photos beside it, as a sister often is."""
    with db.reading():
        own, best, name = faces.table(db, group_id), NEAR, None
        centre, photo_ids = unit(own.vectors[:].sum(axis=0)), set(own.photos.tolist())
        for id, each in people.not_hidden(db):
            known = faces.examples(db, id, _SAMPLE)
            if id != group_id and (cosine := unit(known.sum(axis=0)) @ centre) > best:
                beside = [photo_id for photo_id, _ in faces.places(db, id)] + people.photos_refused(db, id)
                if photo_ids.isdisjoint(beside):
                    best, name = cosine, each
    return name

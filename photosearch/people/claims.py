"""Ties each name on a photo to one of its faces.

A name is stored with the photo and a box, and not with a face, so it outlives the faces: a restore, another face
model, or `people disable`.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from photosearch.catalog import faces, people_words
from photosearch.catalog.database import Database
from photosearch.catalog.faces import Naming, StoredFace
from photosearch.media.regions import overlap, upright
from photosearch.people.grouping import NEAR
from photosearch.people.recognition import MOST_EXAMPLES
from photosearch.records import Box, Claim

_SAME_FACE = 0.2  # the overlap of two boxes; other programs draw theirs round the whole head
_PAGE = 2000


def update_claims(db: Database) -> None:
    """For the photos whose names or faces have changed. Call it in a write transaction."""
    if not (photo_ids := faces.unclaimed(db)):
        return
    faces.clear_claims(db, photo_ids)
    boxless: list[tuple[int, Naming]] = []
    for start in range(0, len(photo_ids), _PAGE):
        namings = faces.namings(db, photo_ids[start : start + _PAGE])
        found, turns = faces.of_photos(db, namings), faces.orientations(db, namings)
        faces.add_claims(db, [each for id in found for each in _claims(found[id], namings[id], turns[id])])
        boxless += [(id, each) for id in found for each in namings[id] if each.present is not None and not each.box]
    _claim_by_likeness(db, boxless)
    faces.mark_claimed(db)


def _kind(naming: Naming) -> Claim | None:
    if naming.is_checked:
        return Claim.USER if naming.present else Claim.REFUSED
    return Claim.GROUP if naming.present else None


def _claims(found: Sequence[StoredFace], namings: Sequence[Naming], turn: int | None) -> Iterator[tuple[int, int, int]]:
    """A face gets at most one name, and the user's word comes before the file's."""
    taken, by_files = set(), [each for each in namings if each.present is None]
    for naming in namings:
        if naming.box and (kind := _kind(naming)):
            face = _face_at(naming.box, [each for each in found if each.at == naming.at])
            if face and not (naming.present and face.id in taken):
                taken |= {face.id} if naming.present else set()
                yield face.id, naming.person_id, kind
    if not by_files or found[0].at is not None:  # a video names people whom the sampled frames do not show
        return
    regions = {each.person_id: each.box for each in by_files if each.box}
    # Regions should refer to the picture as it is stored, but some programs mean the upright one.
    readings = [{id: _face_at(upright(box, each), found) for id, box in regions.items()} for each in (turn or 1, 1)]
    matched = max(readings, key=lambda reading: sum(map(bool, reading.values())))
    if len(found) == len(by_files) == 1 and not regions:
        matched = {by_files[0].person_id: found[0]}
    said = {each.person_id for each in namings if each.present is not None}
    for person_id, face in matched.items():
        if face and face.id not in taken and person_id not in said:
            taken.add(face.id)
            yield face.id, person_id, Claim.FILE


def _face_at(box: Box, found: Sequence[StoredFace]) -> StoredFace | None:
    if same := [face for face in found if face.box == box]:  # as it is for a name that was given here
        return same[0]
    best = max(found, key=lambda face: overlap(face.box, box), default=None)
    return best if best and overlap(best.box, box) >= _SAME_FACE else None


def _claim_by_likeness(db: Database, boxless: Sequence[tuple[int, Naming]]) -> None:
    """For names that came from an earlier version of a photo. An edit may have cut the person out."""

    @cache
    def examples(person_id: int, present: bool) -> np.ndarray:
        kinds = (Claim.GROUP, Claim.FILE, Claim.USER) if present else (Claim.REFUSED,)
        return faces.claimed_vectors(db, person_id, kinds, MOST_EXAMPLES)

    for photo_id, naming in boxless:
        found, kind = faces.of_photos(db, [photo_id])[photo_id], _kind(naming)
        taken = {id for _, _, id in faces.claimants(db, [face.id for face in found]) if naming.present}
        free = [face for face in found if face.id not in taken]
        known = examples(naming.person_id, bool(naming.present))
        if kind and free and len(known):
            cosines = (faces.unpack(face.vector for face in free) @ known.T).max(axis=1)
            if cosines.max() >= NEAR:
                face = free[int(cosines.argmax())]
                faces.add_claims(db, [(face.id, naming.person_id, kind)])
                people_words.store_box(db, photo_id, naming.person_id, face.id)

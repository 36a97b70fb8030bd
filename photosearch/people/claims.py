"""Ties each name on a photo to one of its faces.

A name is stored with the photo and a box, and not with a face, so it outlives the faces: a restore, another face
model, or `people disable`.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from photosearch.catalog import faces, people_words
from photosearch.catalog.database import Database
from photosearch.catalog.faces import Naming, StoredFace
from photosearch.media.regions import overlap, upright
from photosearch.records import Box, Claim

_SAME_FACE = 0.2  # the overlap of two boxes; other programs draw theirs round the whole head
_SAME_SHOT = 0.7  # a face keeps this cosine with itself through an edit, and hardly a sister has it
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


def _kind(naming: Naming) -> Claim:
    if naming.is_checked:
        return Claim.USER if naming.present else Claim.REFUSED
    return Claim.GROUP if naming.present else Claim.PUSHED


def _claims(found: Sequence[StoredFace], namings: Sequence[Naming], turn: int | None) -> Iterator[tuple[int, int, int]]:
    """A face gets at most one name, and the user's word comes before the file's."""
    taken, by_files = set(), [each for each in namings if each.present is None]
    for naming in namings:
        if naming.box and naming.present is not None:
            face = _face_at(naming.box, [each for each in found if each.at == naming.at])
            if face and not (naming.present and face.id in taken):
                taken |= {face.id} if naming.present else set()
                yield face.id, naming.person_id, _kind(naming)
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
    """For words that were copied from another version of a photo, where their face is known. It may be cut off here."""
    originals = cache(partial(faces.by_statement, db))
    for photo_id, naming in boxless:
        if not (original := originals(naming.person_id).get(naming.said_at)):
            continue
        found = faces.of_photos(db, [photo_id])[photo_id]
        taken = {each.face_id for each in faces.claimants(db, [face.id for face in found]) if naming.present}
        cosines = faces.unpack(face.vector for face in found) @ faces.unpack([original])[0]
        if cosines.max() >= _SAME_SHOT and (face := found[int(cosines.argmax())]).id not in taken:
            faces.add_claims(db, [(face.id, naming.person_id, _kind(naming))])
            people_words.store_box(db, photo_id, naming.person_id, face.id)

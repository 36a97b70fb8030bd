""" "Not this person", and what follows from it for a group that was named as a whole."""

from collections.abc import Sequence

import numpy as np

from photosearch.catalog import faces, people_words
from photosearch.catalog.database import Database
from photosearch.people.grouping import LINK
from photosearch.people.look_alikes import look_alikes
from photosearch.people.recognition import MOST_EXAMPLES, fit_of
from photosearch.records import Claim


def refuse(db: Database, person_id: int, places: Sequence[tuple[int, int | None]]) -> None:
    """Each place is a photo that the person is not in, and the face that was taken for them.

    Recognition never moves a named face. But whoever names a group has seen only a few of its faces, so a correction
    also takes the name off those that look like the corrected ones.
    """
    people_words.say(db, person_id, places, present=False)
    own, claims = faces.table(db, person_id), faces.claims(db, person_id)
    is_refused = np.isin(own.ids, [id for _, id in places if id])
    new, earlier = own.vectors[is_refused], faces.claimed_vectors(db, person_id, [Claim.REFUSED], MOST_EXAMPLES)
    if not len(new):
        return
    refused = np.concatenate([new, earlier[(earlier @ new.T).max(axis=1) >= LINK]])[:MOST_EXAMPLES]
    ids, photos, vectors = own.ids[~is_refused], own.photos[~is_refused], own.vectors[~is_refused]
    is_certain = np.isin(ids, claims[claims[:, 2] >= Claim.FILE, 0])
    goes = look_alikes(vectors, fit_of(vectors, own.groups[~is_refused]), is_certain, refused)
    goes &= np.isin(ids, claims[claims[:, 2] == Claim.GROUP, 0])
    gone = list(zip(photos[goes].tolist(), ids[goes].tolist(), strict=True))
    people_words.say(db, person_id, gone, present=False, is_checked=False)

"""What a correction means for the other faces of a group that was named as a whole.

Recognition never moves a named face. But whoever names a group has seen only a few of its faces. So a correction also
takes the name off those that look like the corrected ones, and they get it back if the correction is overruled.
"""

from collections.abc import Iterable

import numpy as np

from photosearch.catalog import faces, people, people_words
from photosearch.catalog.database import Database
from photosearch.people.claims import update_claims
from photosearch.people.grouping import LINK
from photosearch.people.look_alikes import look_alikes
from photosearch.people.recognition import fit_of
from photosearch.records import Claim


class Corrections:
    """Of one person, as the names stand now. Use it in a write transaction."""

    def __init__(self, db: Database, person_id: int) -> None:
        update_claims(db)
        self._db, self._person_id = db, person_id
        self._faces = own = faces.table(db, person_id, with_claimed=True)
        claims = faces.claims(db, person_id)
        self._having = {kind: np.isin(own.ids, claims[claims[:, 2] == kind, 0]) for kind in Claim}
        pushed = faces.claimants(db, own.ids[self._having[Claim.PUSHED]].tolist())
        self._is_anothers = np.isin(own.ids, [each.face_id for each in pushed])
        is_renamed = np.isin(own.ids, [each.face_id for each in pushed if each.kind == Claim.USER])
        self._is_corrected = self._having[Claim.REFUSED] | is_renamed
        self._is_certain = self._having[Claim.USER] | self._having[Claim.FILE]
        self._is_certain |= np.isin(own.photos, people.photos_named_elsewhere(db, person_id))

    def push_away(self, face_ids: Iterable[int]) -> None:
        """From these newly corrected faces and the earlier ones like them. Others have had their effect."""
        corrected, new = self._faces.vectors[self._is_corrected], np.isin(self._faces.ids, list(face_ids))
        if new.any():
            alike = corrected[(corrected @ self._faces.vectors[new].T).max(axis=1) >= LINK]
            self._say(self._like(alike) & self._having[Claim.GROUP], present=False)

    def take_back(self) -> None:
        """Gives the name back to the faces that no remaining correction keeps away."""
        if (is_away := self._having[Claim.PUSHED] & ~self._is_anothers).any():
            self._say(is_away & ~self._like(self._faces.vectors[self._is_corrected]), present=True)

    def _like(self, corrected: np.ndarray) -> np.ndarray:
        rest, found = ~self._is_corrected, np.zeros(len(self._is_corrected), bool)
        vectors = self._faces.vectors[rest]
        found[rest] = look_alikes(vectors, fit_of(vectors, self._faces.groups[rest]), self._is_certain[rest], corrected)
        return found

    def _say(self, chosen: np.ndarray, *, present: bool) -> None:
        places = list(zip(self._faces.photos[chosen].tolist(), self._faces.ids[chosen].tolist(), strict=True))
        people_words.say(self._db, self._person_id, places, present=present, is_checked=False)

"""All that the user does with people. Listing them loads nothing heavy."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from photosearch.catalog import erasure, faces, people, people_words, photos, stage_runs, versions
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError
from photosearch.records import Face, Group, PeopleUndo, Photo, Reporter
from photosearch.user_text import checked_name, fold

if TYPE_CHECKING:
    from PIL.Image import Image

    from photosearch.people.correcting import Corrections

AnyPath = str | os.PathLike[str]


class People:
    """`Library.people`. Call it for the list. A person is given by name, and a group by its id.

    Each change returns a token for `undo`, once the whole library has been recognised anew.
    """

    def __init__(
        self, db: Database, info: Callable[[AnyPath], Photo], run_stage: Callable[[str], None], reporter: Reporter
    ) -> None:
        self._db, self._info, self._run_stage, self._reporter = db, info, run_stage, reporter

    def __call__(self, *, hidden: bool = False) -> list[Group]:
        """Named people and then unnamed groups, the largest first. With `hidden`, those that are left out of that."""
        with self._db.reading():
            return people.named(self._db, hidden=hidden) + ([] if hidden else people.unnamed(self._db))

    def names(self) -> list[str]:
        return [each.name for each in people.named(self._db) if each.name]

    def name_of(self, id: int) -> str | None:
        return people.name_of(self._db, id) or None

    def count(self, who: str | int) -> int:
        return people.count(self._db, self._id(who))

    # Switching faces on and off

    @property
    def is_enabled(self) -> bool:
        return faces.are_enabled(self._db)

    def should_offer(self, where: str) -> bool:
        """True once for each front end, unless the user has chosen already."""
        db = self._db
        if db.get("faces") or db.get(f"faces_offered {where}") or not db.is_writable():
            return False
        with db.locked():
            db.set(f"faces_offered {where}", 1)
        return True

    def enable(self, model: AnyPath | None = None) -> None:
        """Downloads the face models, or takes them from the folder `model`, and returns when all faces are grouped."""
        from photosearch.model import face_files

        db, folder = self._db, None if model is None else Path(model).expanduser().absolute()
        if folder:
            face_files.take_from(folder)
        else:
            face_files.download_missing(faces.model_folder(db), self._reporter)
        with db.writing():
            if not self.is_enabled:
                faces.set_enabled(db, True)
                stage_runs.reset(db, faces.STAGE)
            if folder:
                db.set("face_folder", os.fsencode(folder))
        self._run_stage(faces.STAGE)

    def disable(self) -> None:
        """Erases all faces and groups. The names that the user put on photos stay, and so do those in files."""
        with self._db.writing():
            faces.set_enabled(self._db, False)
            erasure.erase_faces(self._db)
        erasure.finish_and_tell(self._db, self._reporter)

    # Looking at faces

    def faces(self, who: str | int, limit: int = 20, *, doubtful: bool = False) -> list[Face]:
        """The most typical first. With `doubtful`, the least certain first, of those that nobody has checked."""
        from photosearch.people.browsing import faces_of

        return faces_of(self._db, self._id(who), limit, doubtful)

    def faces_in(self, photo: Photo | AnyPath) -> list[tuple[Face, str | None]]:
        """From left to right, each with its name if it has one."""
        from photosearch.people.browsing import faces_in

        return faces_in(self._db, *self._photos([photo]))

    def picture(self, face: Face) -> Image | None:
        """A small square, which is there for offline photos too."""
        from photosearch.media.thumbnail import open_thumbnail

        return open_thumbnail(stored) if (stored := faces.picture(self._db, face.id)) else None

    def suggest(self, group: int) -> str | None:
        """The named person whom a group resembles, if there is one."""
        from photosearch.people.browsing import likely_name

        return likely_name(self._db, group)

    # Saying who is who

    def name(self, name: str, photos: Iterable[Photo | AnyPath], *, face: int | None = None) -> PeopleUndo:
        """Names the face that these photos share. `face` counts from 1, from the left; 0 is a person with no face."""
        from photosearch.people.choosing import choose_faces

        name, found = checked_person_name(name), self._photos(photos)
        if face != 0 and not self.is_enabled:
            raise PhotosearchError(
                "Faces are off. Run `photosearch people enable`, or add `--face 0` to put the name on these photos."
            )
        return self._name(name, choose_faces(self._db, name, found, face, self._reporter))

    def confirm(self, name: str, face: Face) -> PeopleUndo:
        """This face is that person."""
        with self._db.writing():
            if not faces.picture(self._db, face.id):
                raise PhotosearchError("That face is no longer in the library. Look at the people again.")
            return self._name(checked_person_name(name), [(face.photo_id, face.id)])

    def _name(self, name: str, places: Sequence[tuple[int, int | None]]) -> PeopleUndo:
        db = self._db
        with db.writing():
            self.recognise()
            known = people.find(db, name)
            losing = defaultdict(list)  # by person: the places whose faces had that name until now
            for each in faces.claimants(db, [id for _, id in places if id]):
                if each.person_id != known:
                    losing[each.person_id].append((each.photo_id, each.face_id))
            is_overruling = known and not {id for id, _ in places}.isdisjoint(people.photos_refused(db, known))
            with self._changing([known, *losing], places) as token:
                for other, lost in losing.items():
                    people_words.take_off_faces(db, other, lost)
                people_words.free_name(db, name)
                people_words.say(db, person_id := people.find_or_add(db, name), places, present=True)
                for other, lost in losing.items():
                    self._corrections(other).push_away(face_id for _, face_id in lost)
                if is_overruling:
                    self._corrections(person_id).take_back()
        return token

    def _corrections(self, person_id: int) -> Corrections:
        from photosearch.people.correcting import Corrections

        return Corrections(self._db, person_id)

    def name_groups(self, name: str, groups: Iterable[int]) -> PeopleUndo:
        """Names these groups, and merges any of them that are named people."""
        db, name = self._db, checked_person_name(name)
        with db.writing():
            ids = [self._id(each) for each in dict.fromkeys(groups)]
            places = {id: faces.places(db, id) for id in ids if not people.name_of(db, id)}
            with self._changing([people.find(db, name), *ids], [p for each in places.values() for p in each]) as token:
                people_words.free_name(db, name)
                for id in ids:
                    if people.name_of(db, id) is None:
                        person_id = people.find(db, name) or people_words.add_for_group(db, id, name)
                    else:
                        person_id = people_words.rename(db, id, name)
                    people_words.say(db, person_id, places.get(id, ()), present=True, is_checked=False)
                    if id not in places and id != person_id:
                        self._corrections(person_id).take_back()
        return token

    def remove(self, name: str, photos: Iterable[Photo | AnyPath]) -> PeopleUndo:
        """The person is not in these photos, for good. Faces like the ones that were taken for them go too."""
        return self._remove(name, list(self._photos(photos)))

    def reject(self, name: str, face: Face) -> PeopleUndo:
        """Like `remove`, for the photo that this face is in."""
        return self._remove(name, [face.photo_id])

    def _remove(self, name: str, photo_ids: Sequence[int]) -> PeopleUndo:
        db = self._db
        with db.writing():
            found = faces.taken_for(db, person_id := self._id(name), photo_ids)
            with self._changing([person_id], places := [(id, found.get(id)) for id in photo_ids]) as token:
                people_words.say(db, person_id, places, present=False)
                self._corrections(person_id).push_away(found.values())
        return token

    def rename(self, old: str, new: str) -> PeopleUndo:
        """Onto a name that exists, it merges the two."""
        return self.name_groups(new, [self._id(old)])

    def hide(self, *who: str | int) -> PeopleUndo:
        """Keeps people or groups out of lists and suggestions. A search for them still works."""
        db = self._db
        with db.writing():
            ids = list(dict.fromkeys(map(self._id, who)))
            places = {id: faces.places(db, id) for id in ids if people.name_of(db, id) is None}
            with self._changing(ids, [place for each in places.values() for place in each]) as token:
                for id in ids:
                    if id in places:
                        people_words.add_for_group(db, id, "")
                        people_words.say(db, id, places[id], present=True, is_checked=False)
                    people_words.set_hidden(db, id, True)
        return token

    def unhide(self, *who: str | int) -> PeopleUndo:
        db = self._db
        with db.writing(), self._changing(ids := [self._id(each) for each in who]) as token:
            for id in ids:
                people_words.set_hidden(db, id, False)
                people_words.drop_unnamed(db, id)
        return token

    def undo(self, token: PeopleUndo) -> None:
        """Undo the latest change first."""
        with self._db.writing():
            if not people_words.can_undo(self._db, token):
                raise PhotosearchError("That cannot be undone any more: it has been exported, or changed again since.")
            people_words.undo(self._db, token)
            self.recognise()

    def recognise(self) -> None:
        """Applies the names to all faces. Each change does this by itself."""
        if self.is_enabled and faces.is_recognition_due(self._db):
            from photosearch.people.updating import update_people

            with self._db.writing():
                update_people(self._db)

    @contextmanager
    def _changing(
        self, person_ids: Iterable[int | None], places: Iterable[tuple[int, int | None]] = ()
    ) -> Iterator[PeopleUndo]:
        with people_words.remembering(self._db, filter(None, person_ids)) as token:
            yield token
        versions.remember_places(self._db, photos.stack_members(self._db, [id for id, _ in places]))
        self.recognise()

    def _id(self, who: str | int) -> int:
        db = self._db
        if isinstance(who, int):
            if not people.exists(db, who):
                raise PhotosearchError(f"There is no group {who}. `photosearch people` lists them.")
            return who
        if not (id := people.find(db, who)):
            raise PhotosearchError(f"There is no person {who!r}. `photosearch people` lists them.")
        return id

    def _photos(self, given: Iterable[Photo | AnyPath]) -> dict[int, Path]:
        """The photo that stands for each one's stack, with the path that was given."""
        given = [given] if isinstance(given, str | os.PathLike | Photo) else given
        found = [each if isinstance(each, Photo) else self._info(each) for each in given]
        if not found:
            raise PhotosearchError("No photo was given. Give at least one.")
        if changed := next((photo for photo in found if not photo.online and os.path.isfile(photo.path)), None):
            raise PhotosearchError(f"{changed.path} has changed since the last scan. Run `photosearch index` first.")
        leads = photos.leads(self._db, [photo.id for photo in found])
        if gone := next((photo for photo in found if photo.id not in leads), None):
            raise PhotosearchError(f"{gone.path} is no longer in the library. Its file was deleted or forgotten.")
        return {leads[photo.id]: photo.path for photo in found}


def checked_person_name(name: str) -> str:
    name = checked_name(name, "name")
    if fold(name).isdecimal():
        raise PhotosearchError(f"The name {name!r} would be taken for a group's id. Put a letter in it.")
    return name

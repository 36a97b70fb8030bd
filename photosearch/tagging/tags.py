"""All that the user does with tags. Listing them loads nothing heavy."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from photosearch.catalog import erasure, files, tag_rules, tagged_files, tags, vectors, versions
from photosearch.catalog import photos as catalog_photos
from photosearch.catalog.database import Database
from photosearch.catalog.results import Location
from photosearch.errors import PhotosearchError
from photosearch.records import Count, Exported, Photo, Reporter, Undo
from photosearch.user_text import checked_name, first_and_more, fold

if TYPE_CHECKING:
    from photosearch.tagging.tagger import Tagger

AnyPhoto = Photo | str | os.PathLike[str]


def _no_such_tag(name: str) -> PhotosearchError:
    return PhotosearchError(f"There is no tag {name!r}. `photosearch tags` lists them.")


class Tags:
    """`Library.tags`. Photos are given as paths or as `Photo` records. Names match whatever their case and accents."""

    def __init__(
        self,
        db: Database,
        tagger: Callable[[], Tagger],
        photos_at: Callable[[str | os.PathLike[str]], list[Photo]],
        matches: Callable[[str, set[int]], Iterable[tuple[Photo, list[Location]]]],
        reporter: Reporter,
    ) -> None:
        self._db, self._tagger, self._photos_at = db, tagger, photos_at
        self._matches, self._reporter = matches, reporter

    def counts(self) -> list[Count]:
        """The most common first. Defined and taught tags show even if no photo has them."""
        with self._db.reading():
            counts, own = tags.counts(self._db), {each.tag for each in tag_rules.definitions(self._db)}
        return counts + [Count(name, 0) for name in sorted(own - {each.name for each in counts}, key=fold)]

    def names(self) -> list[str]:
        return tags.names(self._db)

    def count(self, *names: str) -> int:
        """How many photos have any of these tags."""
        return tags.count(self._db, names)

    def said(self, name: str) -> int:
        """How many photos the user put this tag on."""
        return tags.count_said(self._db, tags.find(self._db, name))

    def review(self, name: str) -> tuple[dict[int, float], tuple[int, ...]]:
        """The model's guesses as photo ids with confidences, the least certain first; and the ids that the user tagged.

        A keyword in a file counts as the user's.
        """
        with self._db.reading():
            if self._spelling(name) is None:
                raise _no_such_tag(name)
            rows = tags.by_confidence(self._db, tags.find(self._db, name))
        return {id: sure for id, is_auto, sure in rows if is_auto}, tuple(id for id, is_auto, _ in rows if not is_auto)

    def define(self, *names: str, prompts: Sequence[str] = ()) -> int:
        """Makes or redefines zero-shot tags. `{}` in a prompt stands for the name. Returns how many photos have one."""
        names = tuple(map(checked_name, names or [""]))
        prompts = [
            checked_name(prompt, "prompt", 1000) for prompt in ([prompts] if isinstance(prompts, str) else prompts)
        ]
        if len(names) > 1 and prompts and not any("{}" in prompt for prompt in prompts):
            raise PhotosearchError(
                "With these prompts all the names would mean the same. Define one at a time, put a name of several "
                'words in quotes, or write {} for the name, as in "a drawing of a {}".'
            )
        with self._db.writing():
            for name in names:
                own = [prompt.replace("{}", name) for prompt in prompts]
                tag_rules.define(self._db, tags.find_or_add(self._db, name), name, own)
        self._tagger().apply_rules()
        return self.count(*names)

    def teach(self, name: str, examples: Iterable[AnyPhoto], counter_examples: Iterable[AnyPhoto] = ()) -> int:
        """Learns a tag from these and its earlier examples, whatever its name. Returns how many photos have it."""
        db, name = self._db, checked_name(name)
        yes, no = (self._ids(self._photos(side)) for side in (examples, counter_examples))
        with db.writing():
            if both := set(self._stacks(yes)).intersection(no):
                raise PhotosearchError(
                    f"{len(both):,} of the photos are both example and counter-example. Give each on one side only."
                )
            tag_id = tags.find_or_add(db, name)
            for ids, present in ((yes, True), (no, False)):
                tags.say(db, tag_id, self._stacks(ids), present=present)
                tags.mark_examples(db, tag_id, ids)
                versions.remember_places(db, self._stacks(ids))
            if not tag_rules.examples(db, tag_id, db.get("target_model"), present=True) and not yes:
                raise PhotosearchError(f"{name!r} has no example. Give at least one photo that shows it.")
            tag_rules.define(db, tag_id, None)
        self._tagger().apply_rules()
        return self.count(name)

    def add(self, name: str, photos: Iterable[AnyPhoto], *, files_only: bool = False) -> Undo:
        """The tag holds for each photo's copies, twins and clips too, unless `files_only`."""
        db, name, found = self._db, checked_name(name), self._photos(photos)
        with db.writing():
            token = tags.remember(db, name, self._stacks(self._ids(found)))
            tag_id = tags.find_or_add(db, name)
            if not files_only:
                tags.say(db, tag_id, token.photo_ids, present=True)
                tag_rules.make_due(db, tag_id)
            tagged_files.add(db, tag_id, self._file_ids(found, required=files_only), exclusive=files_only)
            self._remember_places(found)
        named = {photo.path for photo in found}
        if not files_only and (twins := [path for photo in found for path in photo.also if path not in named]):
            self._reporter.note(
                f"A tag is on the photo, so it also holds for {first_and_more(twins)}. "
                "To tag single files, such as copies to delete, use `tags add --files-only`."
            )
        self.apply_to_others()
        return token

    def remove(self, name: str, photos: Iterable[AnyPhoto], *, files_only: bool = False) -> Undo:
        """Also rejects an auto tag or a file's keyword, for good. `files_only` leaves the photos' other files alone."""
        db, found = self._db, self._photos(photos)
        with db.writing():
            tag_id = self._existing(name)
            token, own = tags.remember(db, name, self._stacks(self._ids(found))), tagged_files.alone_with(db, tag_id)
            alone = {file_id for _, file_id in own}
            file_ids = [self._file_ids([photo], required=False) if alone else [] for photo in found]
            whole = [photo for photo, ids in zip(found, file_ids, strict=True) if alone.isdisjoint(ids)]
            having = [photo for photo in whole if photo.also and any(fold(t.name) == fold(name) for t in photo.tags)]
            if files_only and having:
                raise PhotosearchError(
                    f"{name!r} is on the photo in {having[0].path.name}, and so on all its copies. "
                    "Take it off in the search results."
                )
            ids = self._stacks(self._ids(photo for photo in whole if not (files_only and photo.also)))
            tagged_files.remove(db, tag_id, [id for some in file_ids for id in some])
            tagged_files.remove_from_photos(db, tag_id, ids)
            tags.say(db, tag_id, ids, present=False)
            self._remember_places(found)
            tag_rules.make_due(db, tag_id)
        self.apply_to_others()
        return token

    def checkpoint(self, name: str, photos: Iterable[AnyPhoto] = ()) -> Undo:
        """Take it before a `define`, or a `teach` with these photos, to be able to undo that."""
        ids = self._ids(self._photos(photos))
        with self._db.reading():
            return tags.remember(self._db, checked_name(name), self._stacks(ids), with_rule=True)

    def undo(self, token: Undo) -> None:
        """Takes back an `add` or a `remove`, or goes back to a `checkpoint`. A tag that was new leaves no trace."""
        db = self._db
        with db.writing():
            tag_id = tags.find(db, token.name) if token.tag_id is None else token.tag_id
            if tag_id is None or not tags.exists(db, tag_id):
                raise PhotosearchError("That cannot be undone: the tag has since been dropped or merged.")
            if tags.is_exported(db, tag_id, token):
                raise PhotosearchError("That cannot be undone after an export. Remove the tag, and export again.")
            tags.undo(db, tag_id, token)
            tagged_files.relink(db, token.photo_ids)
            tag_rules.make_due(db, tag_id)
        self.apply_to_others()
        with db.writing():
            tags.delete_unused(db)

    def rename(self, old: str, new: str) -> None:
        """Onto a name that exists, it merges the two."""
        new = checked_name(new)
        with self._db.writing():
            tag_rules.make_due(self._db, tags.rename(self._db, self._existing(old), new))
        self.apply_to_others()

    def drop(self, name: str) -> None:
        """Takes a tag off all photos. Neither the vocabulary nor a file's keyword brings it back."""
        db = self._db
        with db.writing():
            tag_id = self._existing(name)
            forgotten = tags.forgotten_with(db, tag_id)
            tags.drop(db, tag_id)
            tag_rules.touch(db)
            if forgotten:
                erasure.erase(db, forgotten, stages=())  # their data went when they were forgotten
        if forgotten:
            erasure.finish(db, patience=1)

    def export_xmp(self, query: str = "", *, auto: bool = False, dry_run: bool = False) -> Exported:
        """Merges the user's tags and names, and with `auto` the models', into the sidecars of the matching photos."""
        from photosearch.tagging.export import Export

        return Export(self._db, auto, dry_run).run(self._matches(query, tags.to_export(self._db, auto=auto)))

    def apply_to_others(self) -> None:
        """Updates other photos' auto tags. If the model cannot load, that waits: the user's change is saved."""
        try:
            if vectors.active_model(self._db):
                self._tagger().apply_rules()
        except (PhotosearchError, OSError) as error:
            self._reporter.note(f"Saved. Other photos' tags will follow at the next `photosearch index`. {error}")

    def _existing(self, name: str) -> int:
        if (spelling := self._spelling(name)) is None:
            raise _no_such_tag(name)
        return tags.find_or_add(self._db, spelling)

    def _spelling(self, name: str) -> str | None:
        """How the library spells this tag, if it has it. A vocabulary label exists even while no photo has it."""
        from photosearch.tagging.judge import recipes

        if tags.find(self._db, name):
            return name
        folded = fold(checked_name(name))
        return next((recipe.tag for recipe in recipes(self._db) if fold(recipe.tag) == folded), None)

    def _photos(self, photos: Iterable[AnyPhoto]) -> list[Photo]:
        given = [photos] if isinstance(photos, str | os.PathLike | Photo) else photos
        return [photo for each in given for photo in ([each] if isinstance(each, Photo) else self._photos_at(each))]

    def _remember_places(self, photos: Sequence[Photo]) -> None:
        """So that the tag can follow a later edit. A file that no scan has read yet is known by its path alone."""
        versions.remember_places(self._db, self._stacks(self._ids(photos)))
        versions.remember_paths(self._db, [(photo.id, photo.path) for photo in photos if not photo.online])

    def _ids(self, photos: Iterable[Photo]) -> list[int]:
        return [photo.id for photo in photos]

    def _file_ids(self, photos: Iterable[Photo], *, required: bool) -> list[int]:
        """The file id for each photo's `path`. Unless `required`, photos that need no file record are skipped."""
        ids = []
        for photo in photos:
            if required or photo.also or any(tag.source == "user" for tag in photo.tags):
                stack = self._stacks([photo.id])
                found = [file.id for file in files.at(self._db, photo.path) if file.photo_id in stack]
                if required and not found:
                    raise PhotosearchError(f"{photo.path} has changed or gone. Run `photosearch index` first.")
                ids += found[:1]
        return ids

    def _stacks(self, ids: list[int]) -> list[int]:
        return sorted({*ids, *catalog_photos.stack_members(self._db, ids)})

"""All that the user does with tags. Listing them loads nothing heavy."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from photosearch.catalog import photos as catalog_photos
from photosearch.catalog import tag_rules, tags, vectors
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError
from photosearch.folding import fold
from photosearch.records import Count, Exported, Photo, Reporter, Undo

if TYPE_CHECKING:
    from photosearch.tagging.tagger import Tagger

MAX_NAME = 200  # characters
AnyPhoto = Photo | str | os.PathLike[str]
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Tags:
    """`Library.tags`. Photos are given as paths or as `Photo` records. Names match whatever their case and accents."""

    def __init__(
        self,
        db: Database,
        tagger: Callable[[], Tagger],
        info: Callable[[str | os.PathLike[str]], Photo],
        matches: Callable[[str], Iterable[Photo]],
        reporter: Reporter,
    ) -> None:
        self._db, self._tagger, self._info, self._matches, self._reporter = db, tagger, info, matches, reporter

    def counts(self) -> list[Count]:
        """The most common first. Defined and taught tags show even if no photo has them."""
        with self._db.reading():
            counts, own = tags.counts(self._db), {each.tag for each in tag_rules.definitions(self._db)}
        return counts + [Count(name, 0) for name in sorted(own - {each.name for each in counts}, key=fold)]

    def names(self) -> list[str]:
        return tags.names(self._db)

    def count(self, *names: str) -> int:
        """How many photos have any of these tags."""
        return tags.count(self._db, filter(None, (tags.find(self._db, name) for name in names)))

    def said(self, name: str) -> int:
        """How many photos the user put this tag on."""
        return tags.count_said(self._db, tags.find(self._db, name))

    def define(self, *names: str, prompts: Sequence[str] = ()) -> int:
        """Makes or redefines zero-shot tags. `{}` in a prompt stands for the name. Returns how many photos have one."""
        names = tuple(map(_checked, names or [""]))
        prompts = [_checked(prompt, "prompt", 1000) for prompt in ([prompts] if isinstance(prompts, str) else prompts)]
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
        db, name, yes, no = self._db, _checked(name), self._ids(examples), self._ids(counter_examples)
        with db.writing():
            if both := set(self._stacks(yes)).intersection(no):
                raise PhotosearchError(
                    f"{len(both):,} of the photos are both example and counter-example. Give each on one side only."
                )
            tag_id = tags.find_or_add(db, name)
            for ids, present in ((yes, True), (no, False)):
                tags.say(db, tag_id, self._stacks(ids), present=present)
                tags.mark_examples(db, tag_id, ids)
            if not tag_rules.examples(db, tag_id, db.get("target_model"), present=True) and not yes:
                raise PhotosearchError(f"{name!r} has no example. Give at least one photo that shows it.")
            tag_rules.define(db, tag_id, None)
        self._tagger().apply_rules()
        return self.count(name)

    def add(self, name: str, photos: Iterable[AnyPhoto]) -> Undo:
        return self._say(_checked(name), self._ids(photos), present=True)

    def remove(self, name: str, photos: Iterable[AnyPhoto]) -> Undo:
        """Also rejects an auto tag or a file's keyword, for good."""
        return self._say(name, self._ids(photos), present=False)

    def undo(self, token: Undo) -> None:
        """Takes back an `add` or a `remove`."""
        with self._db.writing():
            if tags.is_exported(self._db, token):
                raise PhotosearchError("That cannot be undone after an export. Remove the tag, and export again.")
            if not tags.restore(self._db, token):
                raise PhotosearchError("That cannot be undone: the tag has since been dropped or merged.")
            tag_rules.make_due(self._db, token.tag_id)
            tags.delete_unused(self._db)
        self._improve()

    def rename(self, old: str, new: str) -> None:
        """Onto a name that exists, it merges the two."""
        new = _checked(new)
        with self._db.writing():
            tag_rules.make_due(self._db, tags.rename(self._db, self._existing(old), new))
        self._improve()

    def drop(self, name: str) -> None:
        """Takes a tag off all photos. Neither the vocabulary nor a file's keyword brings it back."""
        from photosearch.catalog import erasure, snapshot

        db = self._db
        with db.writing():
            tag_id = self._existing(name)
            forgotten = tags.forgotten_with(db, tag_id)
            tags.drop(db, tag_id)
            tag_rules.touch(db)
            if forgotten:
                erasure.erase(db, forgotten)
        if forgotten:
            erasure.scrub(db)
            snapshot.save_if_stale(db)

    def export_xmp(self, query: str = "", *, auto: bool = False, dry_run: bool = False) -> Exported:
        """Merges the user's tags, and with `auto` the model's, into the sidecars of all photos or of the matches."""
        from photosearch.tagging.export import Export

        return Export(self._db, auto, dry_run).run(self._matches(query))

    def _say(self, name: str, ids: list[int], *, present: bool) -> Undo:
        db = self._db
        with db.writing():
            tag_id, ids = tags.find_or_add(db, name) if present else self._existing(name), self._stacks(ids)
            token = tags.remember(db, tag_id, ids)
            tags.say(db, tag_id, ids, present=present)
            tag_rules.make_due(db, tag_id)
        self._improve()
        return token

    def _improve(self) -> None:
        """The user's word is already kept, so a model that cannot be loaded only delays its effect on other photos."""
        try:
            if vectors.active_model(self._db):
                self._tagger().apply_rules()
        except (PhotosearchError, OSError) as error:
            self._reporter.note(f"Saved. Other photos' tags will follow at the next `photosearch index`. {error}")

    def exists(self, name: str) -> bool:
        return self._spelling(name) is not None

    def _existing(self, name: str) -> int:
        if (spelling := self._spelling(name)) is None:
            raise PhotosearchError(f"There is no tag {name!r}. `photosearch tags` lists them.")
        return tags.find_or_add(self._db, spelling)

    def _spelling(self, name: str) -> str | None:
        """A label of the vocabulary exists even while no photo has it."""
        from photosearch.tagging.recipes import recipes

        if tags.find(self._db, name):
            return name
        folded = fold(_checked(name))
        return next((recipe.tag for recipe in recipes(self._db) if fold(recipe.tag) == folded), None)

    def _ids(self, photos: Iterable[AnyPhoto]) -> list[int]:
        given = [photos] if isinstance(photos, str | os.PathLike | Photo) else photos
        return [(photo if isinstance(photo, Photo) else self._info(photo)).id for photo in given]

    def _stacks(self, ids: list[int]) -> list[int]:
        return sorted({*ids, *catalog_photos.stack_members(self._db, ids)})


def _checked(text: str, what: str = "tag's name", most: int = MAX_NAME) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if _NOT_TEXT.search(text):
        raise PhotosearchError(f"The {what} {text!r} holds a control code or a byte that is not text. Type it again.")
    if not fold(text):
        raise PhotosearchError(f"The {what} is empty. Give a word or a few.")
    if len(text) > most:
        raise PhotosearchError(f"The {what} has {len(text):,} characters. Keep it to {most:,}.")
    return text

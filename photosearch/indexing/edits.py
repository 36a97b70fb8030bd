"""Carries the user's tags and names from a picture to its edited versions, and never to another picture.

An edit has other bytes, so to the catalog it is a new photo. Two things make a tagged photo a suspect for being its
earlier version: the new one lies where the tagged one has lain, or the tagged one is gone and the new one was saved
after it was tagged. Either way the pictures themselves decide. Nothing here depends on the order of scans.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import time
from itertools import product

from photosearch.catalog import people_words, photos, tag_rules, tagged_files, tags, versions
from photosearch.catalog.database import Database
from photosearch.catalog.versions import Version
from photosearch.errors import MediaError
from photosearch.records import Decoder, Photo

# The share of their detail that two pictures must have in common.
_LIKELY = 0.45  # if one took the other's place; it allows for a caption or a drawing on top
_SURE = 0.8  # otherwise
_IDENTICAL = 0.98  # if they may be two shots of one scene
_MOST_SUSPECTS = 8  # for one file or one missing photo
_NO_CHOICE: Mapping[int, int | None] = {}


def follow_places(
    db: Database, file_ids: Iterable[int], new_photos: Collection[int] = (), held: Mapping[int, int | None] = _NO_CHOICE
) -> None:
    """For files whose content has just become known. Call it in that transaction, after `restack`.

    `new_photos` were not in the library before. `held` has the photo that each file held until now.
    """
    file_ids, tried = list(file_ids), Counter[int]()
    follow_assets(db, file_ids)
    for file_id, new_id, old_id, has_its_name in versions.predecessors(db, file_ids):
        is_new, was_here = new_id in new_photos, held.get(file_id) == old_id
        tried[file_id] += 1
        # Inodes are reused, and a photo that was known before has its own inode wherever it goes.
        if not was_here and (tried[file_id] > _MOST_SUSPECTS or not (has_its_name or is_new)):
            continue
        old, new = versions.version(db, old_id), versions.version(db, new_id)
        took_its_place = has_its_name and (was_here or not old.has_files)
        # Renumbering a burst puts one known frame in the place of another, of the same size and second.
        may_be_burst = not is_new and old.shape == new.shape and versions.lay_together(db, old_id, new_id, file_id)
        if _is_same_picture(old, new, took_its_place=took_its_place, is_new=is_new, may_be_burst=may_be_burst):
            _inherit(db, old, new_id, file_id)


def follow_assets(db: Database, file_ids: Iterable[int]) -> None:
    """In a Photos library, the original and its preview take turns. The database says that they are one photo."""
    for file_id, new_id, old_id in versions.of_same_asset(db, file_ids):
        _inherit(db, versions.version(db, old_id), new_id, file_id)


def follow_vanished(db: Database, left: Iterable[int]) -> None:
    """Looks for edited versions that were saved or moved elsewhere. `left` has the photos that just lost a file."""
    suspects, vanished = versions.namesakes(db, left), versions.vanished(db)
    if vanished and (later := versions.saved_since(db, *(min(row[n] for row in vanished) for n in (1, 2)))):
        import numpy as np

        from photosearch.catalog import snapshot

        now, (ids, mtimes, file_ids) = snapshot.refresh(db), np.array(later).T
        for old_id, compared_up_to, said_at in vanished:
            eligible = np.flatnonzero((ids > compared_up_to) & (mtimes > said_at))
            nearest = eligible[now.nearest(old_id, ids[eligible], _MOST_SUSPECTS)]
            suspects += [(old_id, int(ids[row]), int(file_ids[row]), int(mtimes[row])) for row in nearest]
    found = [
        (old, new_id, file_id, saved_at)
        for old_id, new_id, file_id, saved_at in suspects
        if _is_same_picture(old := versions.version(db, old_id), versions.version(db, new_id), took_its_place=False)
    ]
    if found or vanished:
        with db.writing(durable=bool(found)):
            for old, new_id, file_id, saved_at in found:
                if len(photos.contents(db, [old.id, new_id])) == 2:  # neither was forgotten meanwhile
                    _inherit(db, old, new_id, file_id, saved_at)
            versions.note_compared(db, [row[0] for row in vanished])


def versions_on_disk(db: Database, photo: Photo, decode: Decoder) -> list[int]:
    """The photos to tag when the user names a file that has changed since the scan. OSError if it cannot be read.

    One is what the file holds now. The other is what it held before, if that is the same picture.
    """
    from photosearch.media.digest import key_of
    from photosearch.media.thumbnail import LONG_SIDE, make_thumbnail, perceptual_hash

    key, old = key_of(photo.path), versions.version(db, photo.id)
    with db.writing():
        ids = [photos.reserve(db, key)]
    with suppress(MediaError):
        picture = decode(photo.path, LONG_SIDE)
        with db.writing():
            photos.store_hash(db, ids[0], perceptual_hash(picture))
        new = replace(old, frames=[make_thumbnail(picture)], taken=None)
        ids += [old.id] * _is_same_picture(old, new, took_its_place=True)
    return ids


def _inherit(db: Database, old: Version, new_id: int, file_id: int, saved_at: int | None = None) -> None:
    """Copies the old version's tags and names. With `saved_at`, only those given before the edit was saved."""
    stack = {new_id, *photos.stack_members(db, [new_id])}
    for member in stack:
        for tag_id in tags.copy_user_tags(db, [old.id], member, saved_at):
            tag_rules.make_due(db, tag_id)
        people_words.copy(db, old.id, member, saved_at)
    tagged_files.follow_edit(db, old.id, new_id, file_id)
    versions.remember_places(db, stack)
    if not old.has_files:
        photos.mark_replaced(db, old.id, file_id)


def _is_same_picture(
    old: Version, new: Version, *, took_its_place: bool, is_new: bool = False, may_be_burst: bool = False
) -> bool:
    are_dated = old.taken and new.taken
    # An editor keeps the time of capture, however much it changes the pixels. Midnight is what an unset clock gives.
    if old.taken and old.taken == new.taken and old.taken.time() != time() and took_its_place and is_new:
        return True
    is_other_time = (are_dated and old.taken != new.taken) or (old.named and new.named and old.named != new.named)
    are_screenshots = old.is_screenshot and new.is_screenshot  # most of two screenshots of one app is the same
    if not took_its_place and (is_other_time or are_screenshots):
        return False
    may_be_two_shots = is_other_time or (are_dated and may_be_burst)
    least = _IDENTICAL if may_be_two_shots else _LIKELY if took_its_place and not are_screenshots else _SURE
    return _share_detail(old, new, least)


def _share_detail(old: Version, new: Version, least: float) -> bool:
    from photosearch.media.same_picture import matches_hash, shared_detail
    from photosearch.media.thumbnail import open_thumbnail

    ones, others = (list(map(open_thumbnail, each.frames)) for each in (old, new))
    if not ones:
        return bool(old.perceptual_hash) and any(matches_hash(other, old.perceptual_hash or b"") for other in others)
    return old.frames == new.frames or any(shared_detail(*pair) >= least for pair in product(ones, others))

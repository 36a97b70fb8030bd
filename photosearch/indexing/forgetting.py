"""Takes photos out of the library, and out of its files."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from photosearch.catalog import erasure, facts, files, folders, forgotten, photos, snapshot, tags, versions
from photosearch.catalog.database import Database
from photosearch.catalog.files import File
from photosearch.catalog.forgotten import Mark
from photosearch.errors import PhotosearchError
from photosearch.indexing.scan.drives import Drives
from photosearch.indexing.scan.kept_out import KeptOut
from photosearch.indexing.scan.listing import Found
from photosearch.indexing.scan.stacks import restack
from photosearch.indexing.stages import STAGES
from photosearch.media.digest import key_of
from photosearch.records import Reporter

GRACE_DAYS = 30
_MOST_NAMED = 3


def forget(db: Database, paths: Sequence[Path], purge: bool, reporter: Reporter) -> int:
    """Returns how many photos were erased. One that also lies elsewhere in the library stays."""
    drives = Drives(db)
    for path in paths:
        drives.check_down_to(path)
    kept_out, roots = KeptOut(db), folders.roots(db)
    for path in paths:
        if purge and os.path.isdir(path) and not folders.is_known(db, path) and str(path) not in kept_out.paths:
            kept_out.keeps_folder(path, ())  # it may be a forgotten folder that has been renamed
    on_disk = {path: kept_out.contents(path) for path in paths}
    # A part of something that was forgotten before is found by its marks.
    matched = kept_out.matches([each for found in on_disk.values() for each in found if purge])
    marks = [mark.mark for each in matched.values() for _, mark in each]
    unread = {path: versions.unread_at(db, [file for file, _ in on_disk[path]]) for path in paths}
    if purge and any(unread.values()) and not all(folders.is_known(db, root) for root in roots):
        raise PhotosearchError(
            "The library has not been indexed since it was restored, so it cannot tell whether these photos also lie "
            "elsewhere. Forget them without --purge, run `photosearch index`, and then purge them."
        )
    with db.writing():
        dropped = {path: _files_meant(db, path, on_disk[path]) for path in paths}
        for path, held in dropped.items():
            is_covered = any(path.is_relative_to(root) for root in roots) and os.path.exists(path)
            was_forgotten = any(each.path.is_relative_to(path) for each in kept_out.entries.values())
            if not (held or is_covered or was_forgotten or marks or folders.is_known(db, path) or path in roots):
                raise PhotosearchError(f"{path} is not in the library. `photosearch status` lists its folders.")
        held_by = {path: files.delete(db, [file.id for file in held]) + unread[path] for path, held in dropped.items()}
        ids = [id for held in held_by.values() for id in held]
        others = files.holding(db, photos.stack_members(db, ids), _MOST_NAMED + 1)
        keys, taught = photos.keys(db, ids), tags.taught_by(db, ids)
        if purge:
            ids += [id for path in paths for id in forgotten.photos_under(db, path)]
            ids += filter(None, (photos.id_of(db, key) for key in marks))
        restack(db, ids)
        # A missing photo that is alike may be an earlier version, from before the file was renamed.
        namesakes = files.missing_namesakes(db, {file.name for held in dropped.values() for file in held})
        earlier = [file.photo_id for file in namesakes if file.photo_id] + photos.missing_lookalikes(db, ids)
        erased, entries = set(erasure.erase(db, ids, STAGES, purge=purge, also=set(earlier) - set(ids))), {}
        tagged = set(tags.said_of(db, keys))
        for path, held in dropped.items():
            folders.delete(db, path)
            folders.list_again(db, {path.parent, *(file.directory for file in held)})
            is_folder = os.path.isdir(path) or any(path in file.path.parents for file in held)
            entry_id = forgotten.find_or_add(db, path, is_folder)
            contents = _content_marks(path, (file for file in held if file.photo_id in erased), on_disk[path])
            contents += _marks_of_changed(db, held, on_disk[path])
            contents += [Mark("tagged", 0, keys[id]) for id in tagged & {*held_by[path]}]
            forgotten.add_marks(db, entry_id, contents)
            entries[entry_id] = path, on_disk[path]
        kept_out.mark(entries, is_first=True)
    finish(db, reporter)
    if others:
        named = ", ".join(str(file.path) for file in others[:_MOST_NAMED]) + " and more" * (len(others) > _MOST_NAMED)
        reporter.note(f"Copies, twins or clips of it stay in the library until you forget them too: {named}")
    if names := sorted({name for id, name in taught if id in erased}):
        reporter.note(f"These taught tags have lost examples, and learn from the others: {', '.join(names)}.")
    return len(erased)


def _files_meant(db: Database, path: Path, on_disk: Sequence[Found]) -> list[File]:
    """The catalog's files for a path. Drives that take turns share paths, and only the present one is meant."""
    known = files.under_path(db, path)
    inside = {drive.id for drive in folders.displaced_under(db, path)}
    is_here = os.path.lexists(path) or any(not file.displaced for file in known)
    meant = [file for file in known if not is_here or not file.displaced or file.displaced in inside]
    # The path may have been renamed since the last scan, so that the catalog has its files elsewhere.
    stats = {(each.st_ino % 2**63, each.st_size, each.st_mtime_ns) for _, each in on_disk}
    same = [
        file for file in files.with_inodes(db, {s[0] for s in stats} - {0}) if (file.inode, *file.stat[:2]) in stats
    ]
    renamed = [f for f in same if not f.displaced and not f.path.is_relative_to(path) and not os.path.lexists(f.path)]
    return meant + renamed


def _content_marks(path: Path, held: Iterable[File], on_disk: Sequence[Found]) -> list[Mark]:
    """Marks for the erased photos. One that was moved out before the folder was forgotten is still wanted."""
    is_absent = not os.path.lexists(path)
    stats = {(status.st_size, status.st_mtime_ns) for _, status in on_disk}
    return [
        Mark("content", file.stat.size, file.key)
        for file in held
        if file.key and (file.stat[:2] in stats or (not file.missing and (is_absent or file.displaced)))
    ]


def _marks_of_changed(db: Database, held: Iterable[File], on_disk: Sequence[Found]) -> list[Mark]:
    """For the files that were edited since the last scan, unless their new content lies elsewhere in the library."""
    scanned, marks = {file.path: file.stat[:2] for file in held if file.key}, []
    for path, status in on_disk:
        if scanned.get(path) not in (None, (status.st_size, status.st_mtime_ns)):
            with suppress(OSError):
                marks.append(Mark("content", status.st_size, key_of(path)))
    return [mark for mark in marks if not photos.is_decoded(db, mark.mark)]


def forget_offline(db: Database, paths: Sequence[Path], purge: bool, reporter: Reporter) -> int:
    """For drives that will not come back. It keeps nothing out, so what is at these paths now stays as it is."""
    drives = Drives(db)
    for path in paths:
        drives.check_down_to(path)
    with db.writing():
        ids = []
        for path in paths:
            here = folders.directories(db, path if folders.is_known(db, path) else path.parent)
            gone = [f for f in files.under_path(db, path) if f.displaced or here[f.directory].state == "offline"]
            if not gone:
                raise PhotosearchError(f"Nothing in {path} is offline. `photosearch status` lists what is.")
            ids += files.delete(db, [file.id for file in gone])
            folders.list_again(db, {file.directory for file in gone})
            folders.drop_if_emptied(db, path)
        restack(db, ids)
        count = len(erasure.erase(db, ids, STAGES, purge=purge))
    finish(db, reporter)
    return count


def forget_missing(db: Database, purge: bool, reporter: Reporter) -> int:
    with db.writing():
        count = len(erasure.erase(db, photos.missing(db), STAGES, purge=purge))
        files.drop_moved(db)
    finish(db, reporter)
    return count


def erase_withheld(db: Database) -> None:
    """Erases the photos that have become hidden or deleted where they come from. The user's tags stay."""
    if facts.has_withheld_photos(db):
        with db.writing():
            ids = facts.release_withheld(db)
            restack(db, ids)
            erasure.erase(db, ids, STAGES)
        erasure.finish(db, patience=1)


def erase_expired(db: Database) -> None:
    """Erases the photos that have been missing for long, and finishes any erasure that is still due."""
    if expired := photos.expired(db, time.time() - GRACE_DAYS * 86400):
        with db.writing():
            erasure.erase(db, expired, STAGES)
    if db.get("erasure_due"):
        erasure.finish(db, patience=1)


def enforce(db: Database, paths: Sequence[Path] = ()) -> None:
    """Erases what the library holds though it is forgotten: all below these paths, and forgotten content anywhere.

    That happens when a restore brings forgotten paths to a library that has indexed them. The next scan then finds
    those files anew, and recognises them. Call it in a write transaction.
    """
    held, roots = files.by_id(db, forgotten.indexed_files(db)), folders.roots(db)
    for path in paths:
        wanted = [root for root in roots if path in root.parents]  # given to `index` after it was forgotten
        held += [file for file in files.under_path(db, path) if not any(map(file.path.is_relative_to, wanted))]
    ids = files.delete(db, [file.id for file in held])
    for path in paths:
        folders.delete(db, path, keep_inner_roots=True)
    if held:
        folders.list_again(db, {file.directory for file in held})
        restack(db, ids)
        erasure.erase(db, ids, STAGES)


def finish(db: Database, reporter: Reporter) -> None:
    """Removes the traces of what was erased from the library's files."""
    erasure.finish_and_tell(db, reporter)
    snapshot.save_if_stale(db)

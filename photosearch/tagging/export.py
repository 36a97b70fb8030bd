"""Writes tags and names into XMP sidecars: the only writing that photosearch does inside a photo folder."""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from photosearch.catalog import tags
from photosearch.catalog.database import Database
from photosearch.catalog.results import Location
from photosearch.errors import MediaError
from photosearch.media.apple_photos.layout import bundle_of
from photosearch.media.digest import holds
from photosearch.media.formats import kind_of
from photosearch.media.sidecars import MAX_SIDECAR_MB, match_sidecars
from photosearch.media.xmp import PHOTOSEARCH
from photosearch.records import Exported, Photo, Problem
from photosearch.tagging.people_export import export_people
from photosearch.tagging.sidecar import EMPTY, Sidecar
from photosearch.user_text import counted, fold

_MARK = PHOTOSEARCH.encode()
_BUNDLE = "nothing is written inside a library of Photos, iPhoto or Aperture"
_DRAFT = re.compile(r"\.photosearch-[0-9a-f]{12}\.tmp")


class _Directory:
    """How the sidecars in one directory are named."""

    def __init__(self, path: Path) -> None:
        self.path, names = path, os.listdir(path)
        self.drafts = [path / name for name in names if _DRAFT.fullmatch(name)]
        self._by_base = defaultdict(list)
        for name in names:
            for base in _bases(name):
                self._by_base[base].append(name)
        styles = Counter(bool(kind_of(name[:-4])) for name in names if name.lower().endswith(".xmp"))
        # darktable and digiKam write `a.jpg.xmp`, Lightroom `a.xmp`. None if the directory has no preference.
        self._keeps_extension = None if styles[True] == styles[False] else styles[True] > styles[False]

    def existing(self, name: str, stack: set[Path]) -> list[Path]:
        sidecars = match_sidecars(self._namesakes(name)).get(name, ())
        return [self.path / each for each in sidecars if each.lower().endswith(".xmp") and self._is_own(each, stack)]

    def new(self, name: str, stack: set[Path]) -> Path:
        short = f"{Path(name).stem}.xmp"
        keeps = kind_of(name) != "raw" if self._keeps_extension is None else self._keeps_extension
        return self.path / (short if not keeps and self._is_own(short, stack) else f"{name}.xmp")

    def _is_own(self, sidecar: str, stack: set[Path]) -> bool:
        """Whether only this stack reads the sidecar. `a.xmp` applies to `a.jpg` and `a.png`, which may differ."""
        matches = match_sidecars({*self._namesakes(sidecar), sidecar})
        readers = {self.path / name for name, sidecars in matches.items() if sidecar in sidecars}
        return bool(readers) and readers <= stack

    def _namesakes(self, name: str) -> set[str]:
        return {each for base in _bases(name) for each in self._by_base[base]}


def _bases(name: str) -> tuple[str, str]:
    """The name with and without its extension. A file and its XMP sidecar have one of these in common."""
    return fold(name), fold(name.rpartition(".")[0] or name)


class Export:
    def __init__(self, db: Database, auto: bool, dry_run: bool) -> None:
        self._db, self._auto, self._dry_run = db, auto, dry_run
        self._directory = lru_cache(1024)(self._list)
        self._bundle_of = lru_cache(1024)(bundle_of)
        self._last_draft = db.home / "export.draft"  # names the file that is being written, for the case of a kill

    def run(self, matches: Iterable[tuple[Photo, list[Location]]]) -> Exported:
        """Takes each photo with its files that the query asks for. One photo's problem does not stop the others."""
        if self._dry_run:
            return self._export(matches)
        with FileLock(self._db.home / "export.lock"):  # so that no draft that is found belongs to a running export
            with suppress(OSError):
                if _DRAFT.fullmatch((draft := Path(os.fsdecode(self._last_draft.read_bytes()))).name):
                    draft.unlink()
            try:
                return self._export(matches)
            finally:
                self._last_draft.unlink(missing_ok=True)

    def _export(self, matches: Iterable[tuple[Photo, list[Location]]]) -> Exported:
        written, problems, unchanged, offline, changed = [], [], 0, 0, []
        in_bundles = Counter[Path]()
        for photo, files in matches:
            # A sidecar describes the photo, so a tag that is on just one of its files is not exported.
            photo = replace(photo, tags=[tag for tag in photo.tags if tag.name not in files[0].tags])
            sources = {tag.source for tag in photo.tags} | {person.source for person in photo.people}
            has_words = "user" in sources or (self._auto and "auto" in sources)
            outside = [file for file in files if not self._bundle_of(file.path.parent)]
            if not outside and (bundle := self._bundle_of(files[0].path.parent)):
                in_bundles[bundle] += has_words
                continue
            at_hand = [file for file in outside if photo.online and self._holds_it(file)]
            if not at_hand:
                offline += has_words
                continue
            path = at_hand[0].path
            try:
                for number, (path, file) in enumerate(self._sidecars(photo, at_hand)):
                    is_first = number == 0
                    if self._merge(photo, file, path, has_words and is_first):
                        written.append(path)
                        changed.append(photo.id)
                    else:
                        unchanged += has_words and is_first
            except MediaError as error:
                problems.append(Problem(path, f"{error}; mend or remove it"))
            except OSError as error:
                problems.append(Problem(path, f"{error.strerror}; check that it and its folder are writable"))
        for bundle, count in (+in_bundles).items():
            remedy = "export them from Photos to a folder, and index that"
            problems.append(
                Problem(bundle, f"{counted(count, 'photo')} in it got no sidecar, since {_BUNDLE}; {remedy}")
            )
        if changed and not self._dry_run:
            with self._db.writing():
                tags.note_export(self._db, changed)
        return Exported(written, unchanged, offline, problems)

    def _holds_it(self, file: Location) -> bool:
        """Whether the file still holds this photo. Another card may have one of the same name, size and time."""
        with suppress(OSError):
            status = file.path.stat()
            has_own_ctime = os.name != "nt" and status.st_ctime_ns != status.st_mtime_ns
            is_untouched = file.stat == (status.st_size, status.st_mtime_ns, status.st_ctime_ns) and not file.displaced
            return (has_own_ctime and is_untouched) or holds(file.path, file.key, file.stat[0])
        return False

    def _list(self, path: Path) -> _Directory:
        directory = _Directory(path)
        for draft in [] if self._dry_run else directory.drafts:
            with suppress(OSError):
                draft.unlink()
        return directory

    def _sidecars(self, photo: Photo, files: list[Location]) -> list[tuple[Path, Location]]:
        """The sidecar to write to, and then the stack's others, which may hold an earlier export. Each has its file."""
        stack, found = {photo.path, *photo.also}, dict[Path, Location]()
        # The RAW file is the one that photo editors work on.
        files = sorted(files, key=lambda file: kind_of(file.path.name) != "raw")
        for file in files:
            for each in self._directory(file.path.parent).existing(file.path.name, stack):
                found.setdefault(each, file)
        if len(found) > 1:
            return sorted(found.items(), key=lambda each: _MARK not in (_read(each[0]) or b""))
        first = files[0]
        return list(found.items()) or [(self._directory(first.path.parent).new(first.path.name, stack), first)]

    def _merge(self, photo: Photo, file: Location, path: Path, has_words: bool) -> bool:
        before = _read(path)
        if not has_words and _MARK not in (before or b""):
            return False
        sidecar = Sidecar(EMPTY if before is None else before)
        sidecar.set_tags(*self._wanted(photo, sidecar))
        export_people(self._db, photo, file.photo_id, sidecar, self._auto)
        if sidecar.is_changed:
            target = Path(os.path.realpath(path))
            _check_writable(target)
            if not self._dry_run:
                draft = target.with_name(f".photosearch-{os.urandom(6).hex()}.tmp")
                self._last_draft.write_bytes(os.fsencode(draft))
                _replace(target, draft, before, sidecar.to_bytes())
        return sidecar.is_changed

    def _wanted(self, photo: Photo, sidecar: Sidecar) -> tuple[list[str], list[str]]:
        """A user tag that another library exported stays, until the user removes or drops it here."""

        def meant(words: list[str]) -> dict[str, str]:
            return {fold(name): name for word in words if (name := tags.meaning(self._db, photo.id, word))}

        rejected = set(map(fold, tags.rejected(self._db, photo.id)))
        user = {key: name for key, name in meant(sidecar.user_tags).items() if key not in rejected}
        user |= {fold(tag.name): tag.name for tag in photo.tags if tag.source == "user"}
        earlier = meant(sidecar.auto_tags)
        auto = [tag.name for tag in photo.tags if tag.source == "auto" and (self._auto or fold(tag.name) in earlier)]
        return list(user.values()), [name for name in auto if fold(name) not in user]


def _read(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not path.is_file() or path.stat().st_size > MAX_SIDECAR_MB * 1_000_000:
        raise MediaError(f"it is not a file of at most {MAX_SIDECAR_MB} MB")
    return path.read_bytes()


def _check_writable(path: Path) -> None:
    """Refuses a read-only sidecar, although the system would let us replace it."""
    if bundle_of(path):
        raise MediaError(f"it is a link to {path}, and {_BUNDLE}")
    for each in (path.parent, path):
        if each.exists() and not (os.access(each, os.W_OK) and each.stat().st_mode & 0o222):
            raise PermissionError(0, "it is read-only" if each is path else "its folder is read-only")


def _replace(path: Path, draft: Path, before: bytes | None, after: bytes) -> None:
    """Replaces the file in one step, with the old file's permissions and, where we may set it, its owner."""
    try:
        with open(draft, "xb") as out:
            if before is not None:
                with suppress(OSError):  # FAT and some shares have neither
                    shutil.copystat(path, draft)
                    if hasattr(os, "chown"):
                        os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            out.write(after)
            out.flush()
            os.fsync(out.fileno())
        if _read(path) != before:
            raise OSError(0, "another program changed it at that moment, so export again")
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)

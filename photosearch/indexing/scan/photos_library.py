"""A Photos library in a scan: which of its files are listed, and what its database says about each."""

import marshal
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import xxhash

from photosearch.catalog import facts, forgotten
from photosearch.catalog.database import Database
from photosearch.catalog.facts import Link, Linked, Member
from photosearch.catalog.folders import Directory
from photosearch.errors import MachineError, MediaError
from photosearch.indexing.scan.access import refusal
from photosearch.indexing.scan.listing import Chooser
from photosearch.media.apple_photos import layout
from photosearch.media.apple_photos.layout import Spot
from photosearch.records import Metadata
from photosearch.user_text import counted

_FAMILY = b"photos:"
_REFUSED = "nothing new is taken from this Photos library, since it may be hidden"
_WITHHELD = b"withheld"  # the stamp of a file that is hidden or deleted, or may be


def bundle_of_family(family: bytes | None) -> Path | None:
    return Path(os.fsdecode(family.removeprefix(_FAMILY))) if family and family.startswith(_FAMILY) else None


def bundles_among(directories: Iterable[Directory]) -> list[tuple[str, Path]]:
    """The topmost of these directories in each Photos library, with that library."""
    inside = {each.path: bundle_of_family(each.family) for each in directories if each.state != "gone"}
    return [(path, bundle) for path, bundle in inside.items() if bundle and inside.get(os.path.dirname(path)) != bundle]


def _pictured_in(bucket: Spot) -> set[str]:
    with suppress(OSError, ValueError):  # the visit of that directory says what is wrong with it
        return layout.pictured(bucket, os.listdir(bucket.bundle.joinpath(*bucket.parts)))
    return set()


class Bundles:
    """Chooses the files in Photos libraries, for one scan. A preview is chosen by what other directories lack."""

    def __init__(self) -> None:
        self._pictured: dict[Spot, set[str]] = {}
        self._listed: set[Path] = set()
        self._outdated: set[Path] = set()

    def chooser(self, path: str, spot: Spot) -> Chooser:
        self._listed.add(Path(path))
        return partial(self._choose, spot)

    def _choose(self, spot: Spot, names: list[str]) -> Collection[str]:
        if spot.store in (layout.ORIGINALS, layout.EDITS) and spot not in self._pictured:
            self._pictured[spot] = layout.pictured(spot, names)
        return layout.wanted(spot, names, self._assets_in)

    def _assets_in(self, spot: Spot) -> set[str]:
        if spot not in self._pictured:
            self._pictured[spot] = _pictured_in(spot)
        return self._pictured[spot]

    def note_change(self, path: str, spot: Spot) -> bytes:
        """For a directory that has changed or gone. Returns its family."""
        if len(above := Path(path).parents) >= len(spot.parts) > 0:
            self._outdated.update(above[len(spot.parts) - 1] / parts for parts in spot.fallbacks())
        return _FAMILY + os.fsencode(spot.bundle)

    def take_outdated(self) -> list[Path]:
        """The directories of previews that the changes may bear on, and that this scan has not listed."""
        outdated = self._outdated - self._listed
        self._listed |= outdated
        return sorted(outdated)


class BundleSources:
    """One reading of a library's database. A file gets in only if that lists it, as neither hidden nor deleted."""

    def __init__(self, db: Database, bundle: Path, members: list[Member]) -> None:
        from photosearch.media.apple_photos.assets import Assets, read_assets

        self._db, self._bundle = db, bundle
        self._assets: Assets | None = None
        self._problem, self.is_postponed = "", False
        self._seen: set[str] = set()
        self._is_whole = any(os.path.realpath(member.path) == str(bundle) for member in members)
        # Forgetting an original must not let its preview in.
        directories, kept_out = {member.path for member in members}, map(os.path.split, forgotten.paths(db))
        self._forgotten = {layout.asset_of(name) for directory, name in kept_out if directory in directories}
        if all(member.state != "online" for member in members):
            self.is_postponed = True  # it has been moved or deleted, or its drive has left
            return
        try:
            was_refused = any(each.path == bundle and each.reason.startswith(_REFUSED) for each in facts.problems(db))
            self._assets = read_assets(bundle, check_all=was_refused or not facts.is_any_vouched_for(db, members))
        except OSError as error:
            self._problem, self.is_postponed = f"cannot read its database: {refusal(error, bundle)}", True
        except MediaError as error:
            self._problem, self.is_postponed = str(error), isinstance(error, MachineError)

    def changed_links(self, member: Member) -> list[Link]:
        from photosearch.media.apple_photos.assets import metadata_of

        files, assets, links = facts.files_of(self._db, member), self._assets, []
        if assets is None:
            return [_withheld(file) for file in files if self._is_unvouched(file)]
        spot = layout.locate(os.path.realpath(member.path)) or layout.locate(member.path)
        is_edit = bool(spot and spot.store == layout.EDITS)
        for file in files:
            uuid = assets.by_file.get(file.name) or layout.asset_of(file.name)
            if not file.is_missing:
                self._seen.add(uuid)
            if (row := assets.shown.get(uuid)) is None or uuid in self._forgotten:
                links += [_withheld(file)] * (file.stamp != _WITHHELD)
            elif (stamp := xxhash.xxh3_64_digest(marshal.dumps(row, 2))) != file.stamp:
                links.append(Link(file, stamp, (), metadata_of(uuid, row, is_edit=is_edit)))
        return links

    def _is_unvouched(self, file: Linked) -> bool:
        """Whether no database has ever spoken of this file. After a passing fault, one that is indexed stays."""
        return not file.is_stated and not (self.is_postponed and file.photo_id)

    def problems(self) -> dict[str, str]:
        from photosearch.media.apple_photos.assets import is_own

        if not (assets := self._assets):
            return {str(self._bundle): f"{_REFUSED}: {self._problem}"} if self._problem else {}
        notes = []
        unseen = assets.shown.keys() - self._seen - self._forgotten if self._is_whole else ()
        absent = {uuid for uuid in unseen if is_own(assets.shown[uuid])}
        for bucket in {uuid[:1] for uuid in absent}:  # an original that the user keeps out is no problem
            absent -= _pictured_in(Spot(self._bundle, (*layout.ORIGINALS, bucket)))
        if absent:
            notes.append(
                f"no original and no preview was found for {counted(len(absent), 'photo')} in this Photos library; "
                "Photos fetches previews from iCloud while it is open"
            )
        if assets.lacking:
            notes.append(f"its {' and '.join(assets.lacking)} were not found in its database; upgrade photosearch")
        return {str(self._bundle): "; ".join(notes)} if notes else {}


def _withheld(file: Linked) -> Link:
    """The asset's id is kept, so that the user's tags can come back with any of its files."""
    return Link(file, _WITHHELD, (), Metadata(trashed=True, asset=layout.asset_of(file.name)))

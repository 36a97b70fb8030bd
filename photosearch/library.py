"""The one door to a photo library, for the CLI, the TUI, the daemon and Python. Heavy parts load when first used."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, get_args

from photosearch import client
from photosearch.catalog import census, files, folders, forgotten, names, photos, stage_runs, user_copy, vectors
from photosearch.catalog.database import USER_COPY, Database
from photosearch.errors import NothingIndexed, PhotosearchError, QueryError
from photosearch.indexing.scan.paths import AnyPath, absolute, as_on_disk, known_as, resolved
from photosearch.process_settings import one_blas_thread
from photosearch.records import SILENT, Classified, Count, Photo, Problem, Reporter, Request, Sort, StageStatus, Status
from photosearch.search import results
from photosearch.settings import DEFAULT_MODEL, Settings, cache_dir, default_home, load_settings

if TYPE_CHECKING:
    from PIL.Image import Image

    from photosearch.catalog.folders import Directory
    from photosearch.catalog.results import Location
    from photosearch.indexing.indexer import Indexer
    from photosearch.indexing.workers import Workers
    from photosearch.people.people import People
    from photosearch.records import (
        Copied,
        Duplicates,
        Facets,
        Folder,
        FolderCopy,
        IndexReport,
        Ranking,
        Restored,
    )
    from photosearch.relevance.space import Spaces
    from photosearch.tagging.tagger import Tagger
    from photosearch.tagging.tags import Tags

_PAGE = 1000  # results


class Library:
    """Threads may share one. Whatever the user can mend is raised as a `PhotosearchError`."""

    def __init__(self, home: Path, reporter: Reporter) -> None:
        self.home = home
        self.settings: Settings = load_settings(home)
        self._reporter = reporter
        self._db = Database(home)
        try:
            self.finish_interrupted()
        except BaseException:
            self.close()
            raise

    @classmethod
    def open(cls, home: AnyPath | None = None, *, reporter: Reporter = SILENT, repair: bool = False) -> Self:
        """Opens the library in `home`, or the default one, and creates it if need be.

        With `repair`, a damaged database is set aside, and the user's data comes back from the library's copy of it.
        """
        home = absolute(home or default_home())
        if repair:
            from photosearch.indexing.restoring import repair_database

            repair_database(home, lambda: client.tell(home, "stop"), reporter)
        return cls(home, reporter)

    def finish_interrupted(self) -> None:
        """Completes an erasure, or an update of the copy of the user's data, that a kill or a full disk cut short."""
        if not (db := self._db).is_writable():
            return
        if user_copy.is_out_of_step(db):
            from photosearch.indexing.restoring import reconcile_copy

            reconcile_copy(db, self._reporter)
        if db.get("erasure_due"):
            from photosearch.catalog import erasure

            erasure.finish(db, patience=1)
        if unmarked := forgotten.unmarked(db):  # they were forgotten with format 1
            from photosearch.indexing.scan.kept_out import KeptOut

            with suppress(PhotosearchError):
                KeptOut(db).refresh(unmarked)

    def close(self) -> None:
        self._db.close()
        if "_decoders" in vars(self):
            self._decoders.close()
        for warm in ("_spaces", "_tagger", "_decoders", "tags", "people"):
            vars(self).pop(warm, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _spaces(self) -> Spaces:
        from photosearch.relevance.space import Spaces

        return Spaces(self._db, self._reporter)

    @cached_property
    def _tagger(self) -> Tagger:
        from photosearch.tagging.tagger import Tagger

        return Tagger(self._db, self._spaces, self._reporter)

    @cached_property
    def _decoders(self) -> Workers:
        from photosearch.indexing.workers import Workers

        return Workers(2)

    def _decode(self, path: Path, side: int, at: float | None = None) -> Image:
        """In a worker, so that a bad file can neither hang nor crash the caller, whose Pillow also stays as it is."""
        from photosearch.catalog import turns
        from photosearch.indexing.jobs import picture_of

        path = path.absolute()
        turn = turns.at(self._db, path)
        with self._decoders.borrow() as worker:
            return worker.run(self.settings.decode_seconds, picture_of, path, side, self.settings, at, turn)

    # Indexing

    def index(
        self,
        *paths: AnyPath,
        model: AnyPath | None = None,
        device: str | None = None,
        ocr: bool = True,
        jobs: int | None = None,
    ) -> IndexReport:
        """Adds the folders and brings them up to date; with none, all known folders."""
        self.settings = load_settings(self.home)
        with closing(self.indexer(jobs, device, ocr)) as indexer, one_blas_thread():
            found = [known_as(self._db, path) for path in paths]
            return indexer.run(found, None if model is None else os.fspath(model))

    def indexer(self, jobs: int | None = None, device: str | None = None, ocr: bool = True) -> Indexer:
        """The steps of `index`, one by one. Close it when done."""
        from photosearch.indexing.indexer import Indexer

        settings = replace(self.settings, device=device or self.settings.device, ocr=ocr and self.settings.ocr)
        return Indexer(self._db, settings, self._spaces, self._tagger, self._reporter, jobs)

    def forget(self, path: AnyPath, *more: AnyPath, purge: bool = False, offline: bool = False) -> int:
        """Erases folders or files from the library, and keeps scans out of them. Tags and names stay unless `purge`.

        With `offline`, it erases only what lies there on drives that are absent, and keeps nothing out.
        """
        from photosearch.indexing.forgetting import forget, forget_offline

        paths = list(dict.fromkeys(known_as(self._db, each) for each in (path, *more)))
        count = (forget_offline if offline else forget)(self._db, paths, purge, self._reporter)
        self.people.recognise()  # examples may have gone
        return count

    def forget_missing(self, *, purge: bool = False) -> int:
        from photosearch.indexing.forgetting import forget_missing

        count = forget_missing(self._db, purge, self._reporter)
        self.people.recognise()
        return count

    def relocate(self, old: AnyPath, new: AnyPath) -> int:
        """Returns how many files were not found at the new place. They stay at the old one."""
        from photosearch.indexing.scan.drives import relocate

        with closing(self.indexer()) as indexer, indexer.turn():
            left = relocate(self._db, known_as(self._db, old), resolved(new))
            indexer.scan([known_as(self._db, old), resolved(new)])
            indexer.finish()
        return left

    # The user's own data

    def backup(self, file: AnyPath) -> None:
        """Writes all that is the user's own to one small file."""
        from photosearch.catalog.backups import write_backup

        write_backup(self._db, absolute(file))

    @staticmethod
    def check_backup(file: AnyPath) -> None:
        """Raises the error that `restore` would."""
        from photosearch.catalog.backups import read_backup

        read_backup(absolute(file)).close()

    def restore(self, file: AnyPath | None = None) -> Restored:
        """Merges a backup into the library. The library's own copy needs no file: it is merged by `open`."""
        from photosearch.indexing.restoring import restore

        restored = restore(self._db, None if file is None else absolute(file), self._reporter)
        if census.count_photos(self._db):
            self.tags.apply_to_others()
            self.people.recognise()
        return restored

    # Searching

    def search(
        self, query: str, limit: int | None = 20, weak: bool = False, *, literal: bool = False, sort: Sort = "score"
    ) -> list[Photo]:
        """The best matches first. `weak` goes on past the relevance cut-off."""
        return list(self.each_photo(self.rank(query, limit, weak, literal=literal, sort=sort)))

    def rank(
        self, query: str, limit: int | None = 20, weak: bool = False, *, literal: bool = False, sort: Sort = "score"
    ) -> Ranking:
        """Like `search`, but as ids, with counts and with what was understood. An empty query lists all photos."""
        if (limit is not None and limit < 0) or sort not in get_args(Sort):
            raise QueryError("`limit` must be None or at least 0, and `sort` must be 'score', 'date' or 'match'.")
        request = Request(query, limit, weak, literal, sort, date.today(), Path.cwd())
        return client.rank(self.home, request) or self.answer(request)

    def answer(self, request: Request, *, decode: bool = True) -> Ranking:
        """Ranks in this process, whether or not a daemon runs. Unless `decode`, example pictures must be indexed."""
        from photosearch.search.engine import answer

        if vectors.active_model(self._db) is None:
            raise NothingIndexed
        with one_blas_thread():
            return answer(self._db, self._spaces, request, self._decode if decode else None)

    def photos(self, ranking: Ranking, start: int = 0, stop: int | None = None) -> list[Photo]:
        """A slice of a ranking. Photos that have left the library since are left out."""
        return results.photos_of(self._db, ranking, start, stop)

    def each_photo(self, ranking: Ranking) -> Iterator[Photo]:
        """All of a ranking, fetched page by page, so that any number of results needs little memory."""
        for start in range(0, len(ranking.ids), _PAGE):
            yield from self.photos(ranking, start, start + _PAGE)

    def facets(self, photo_ids: Sequence[int]) -> Facets:
        from photosearch.search.facets import count_facets

        return count_facets(self._db, self._spaces.snapshot(), photo_ids)

    def months(self, photo_ids: Sequence[int]) -> list[Count]:
        from photosearch.search.facets import count_months

        return count_months(self._spaces.snapshot(), photo_ids)

    def copy_to(self, photos: Iterable[Photo], folder: AnyPath) -> Copied:
        from photosearch.search.copying import copy_photos

        return copy_photos(photos, absolute(folder), self._reporter)

    def saved(self) -> dict[str, str]:
        return names.saved_searches(self._db)

    def save_search(self, name: str, query: str) -> None:
        from photosearch.query.parser import save_search

        save_search(self._db, name, query)

    def remove_search(self, name: str) -> None:
        with self._db.writing():
            if not names.remove_search(self._db, name):
                raise PhotosearchError(f"There is no saved search {name!r}. `photosearch saved` lists them.")

    # People

    @cached_property
    def people(self) -> People:
        from photosearch.people.people import People

        return People(self._db, self.info, self._run_stage, self._reporter)

    def _run_stage(self, name: str) -> None:
        with closing(self.indexer()) as indexer:
            indexer.run_stage(name)

    # Tags

    @cached_property
    def tags(self) -> Tags:
        from photosearch.tagging.tags import Tags

        return Tags(self._db, lambda: self._tagger, self._photos_at, self._matches_among, self._reporter)

    def _photos_at(self, path: AnyPath) -> list[Photo]:
        """A path means what the file holds now, even if it was edited or its drive was swapped since the last scan."""
        if not (photo := self.info(path)).online:
            from photosearch.indexing.edits import versions_on_disk

            with suppress(OSError):  # it is offline, and so the user means what the library shows
                ids = versions_on_disk(self._db, photo, self._decode)
                self._reporter.note(f"{photo.path} has changed. The tag shows after the next `photosearch index`.")
                return [replace(photo, id=id, also=[], tags=[]) for id in ids]
        return [photo]

    def _matches_among(self, query: str, photo_ids: set[int]) -> Iterator[tuple[Photo, list[Location]]]:
        ranking = self.rank(query, None)
        ranking = ranking.at([at for at, id in enumerate(ranking.ids) if id in photo_ids])
        for start in range(0, len(ranking.ids), _PAGE):
            yield from results.photos_with_files(self._db, ranking, start, start + _PAGE)
            self._reporter.progress("Exporting", min(start + _PAGE, len(ranking.ids)), len(ranking.ids))

    def classify(self, paths: Sequence[AnyPath], labels: Sequence[str]) -> list[Classified]:
        """The probability of each label for each picture. The files need not be indexed."""
        from photosearch.model.encoders import open_text_encoder
        from photosearch.model.store import load_model
        from photosearch.search.examples import embedded, vectors_of
        from photosearch.tagging.classify import distinct_labels, probabilities

        labels, found = distinct_labels(labels), [absolute(path) for path in paths]
        if not found:
            return []
        if vectors.active_model(self._db):
            space = self._spaces.active()
            model, pictures = space.model, vectors_of(self._db, space, found, self._decode)
        else:
            model = load_model(self.settings.model or DEFAULT_MODEL, download=True, reporter=self._reporter)
            pictures = embedded(model, found, self._decode)
        rows = probabilities(open_text_encoder(model, self._reporter), model.logit_scale, pictures, labels).tolist()
        return [Classified(path, dict(zip(labels, row, strict=True))) for path, row in zip(found, rows, strict=True)]

    # One photo

    def info(self, path: AnyPath) -> Photo:
        """If the file has changed since the last scan, this is the photo that it held then, and is not `online`."""
        path = absolute(path)
        known = files.at(self._db, path) or files.at(self._db, as_on_disk(path))
        if not known:
            if not forgotten.paths(self._db).isdisjoint(map(str, (path, *path.parents))):
                raise PhotosearchError(
                    f"{path} is not in the library: it is forgotten. `photosearch status` lists that."
                )
            remedy = "Run `photosearch index` on its folder." if os.path.isfile(path) else "Check the path."
            raise PhotosearchError(f"{path} is not in the library. {remedy}")
        file = results.file_present(known)
        if photos.load_metadata(file.stated).trashed:
            raise PhotosearchError(
                f"{path} is ignored, since it is or may be hidden or deleted in Apple Photos. "
                "`photosearch status --problems` tells of any doubt."
            )
        if file.state == "trashed":
            raise PhotosearchError(
                f"{path} is ignored, since its sidecar says that it lay in the bin. Give its folder to `photosearch "
                "index` or, if you did that for the other photos there, take `trashed` out of the sidecar."
            )
        if file.missing:
            raise PhotosearchError(f"{path} was gone at the last scan. If it is back, run `photosearch index`.")
        if file.state != "failed" and file.photo_id and (photo := results.photo_at(self._db, file.photo_id, file.path)):
            return photo
        waiting = "it is in the cloud; download it, then run" if file.state == "cloud" else "it is pending; run"
        raise PhotosearchError(f"{path} is not indexed: {file.reason or waiting + ' `photosearch index`'}.")

    def photo_in(self, photo_id: int, path: Path) -> Photo | None:
        """The photo as one of its files holds it; None if it has no such file any more."""
        return results.photo_at(self._db, photo_id, path)

    def thumbnail(self, photo: Photo) -> Image | None:
        """The stored one, so it is there for offline photos too. Of a video, the frame at `photo.at`."""
        from photosearch.media.thumbnail import open_thumbnail

        stored = photos.thumbnail(self._db, photo.id, photo.at)
        return None if stored is None else open_thumbnail(stored)

    def picture(self, photo: Photo, side: int) -> Image | None:
        """From the original, upright, with both sides at least `side` if it has that; else the thumbnail."""
        try:
            return self._decode(photo.path, side, photo.at) if photo.online else self.thumbnail(photo)
        except (PhotosearchError, OSError):
            return self.thumbnail(photo)

    # The whole library

    def revision(self) -> int:
        """Grows with each change, whichever process made it."""
        return self._db.revision()

    def folders(self) -> list[Folder]:
        """As the last scan found them."""
        return folders.listed(self._db)

    def absent_folders(self) -> list[Path]:
        """Where drives were that may come back under another path."""
        return [each.path for each in self.folders() if not each.online] + [
            d.path for d in folders.other_drives(self._db)
        ]

    def is_cache_touched(self) -> bool:
        """Whether something else has written to the cached vectors, so that indexing should check them."""
        from photosearch.catalog.snapshot import looks_damaged

        return looks_damaged(self._db)

    def roots(self) -> list[Path]:
        """The folders that were given to `index`."""
        return folders.roots(self._db)

    def directories(self, top: Path) -> list[Directory]:
        """`top` and all below it, as the last scan found them."""
        return list(folders.directories(self._db, top).values())

    def has_postponed(self) -> bool:
        """Whether something could not be read through no fault of its own, and should be tried again."""
        return stage_runs.has_postponed(self._db)

    def pending(self) -> int:
        return files.count_pending(self._db)

    def filter_choices(self, name: str) -> list[str]:
        """The values that this filter can take here, for completion."""
        from photosearch.query.filters import FILTERS
        from photosearch.query.lexicon import Lexicon

        return list(FILTERS[name].choices(Lexicon(self._db, Path.cwd())))

    def duplicates(self, folder: AnyPath | None = None) -> list[Duplicates]:
        """Groups of copies and near-copies, or those with a file in `folder`; the most wasteful first."""
        from photosearch.duplicates.groups import find_duplicates

        inside = self._known_folder(folder)
        groups = find_duplicates(self._db, self._decode, self._reporter)
        return [group for group in groups if not inside or any(inside in path.parents for path in group.paths)]

    def folder_copies(self, groups: Sequence[Duplicates]) -> list[FolderCopy]:
        """The folders that these groups show to be copies of others, as a whole."""
        from photosearch.duplicates.groups import folder_copies

        return folder_copies(self._db, groups)

    def spare_files(self, folder: AnyPath | None = None) -> Iterator[Path]:
        """Files that can be deleted: each has just been compared, byte for byte, with one that is not listed."""
        from photosearch.duplicates.spares import spare_files

        return spare_files(self._db, self._known_folder(folder), self._reporter)

    def _known_folder(self, folder: AnyPath | None) -> Path | None:
        path = None if folder is None else known_as(self._db, folder)
        if path and not folders.is_known(self._db, path):
            raise PhotosearchError(f"{path} is not a folder of the library. `photosearch status` lists those.")
        return path

    def status(self) -> Status:
        from photosearch.indexing.stages import STAGES
        from photosearch.model.devices import choose_device

        try:
            device = choose_device(self.settings.device)
            device_name, device_reason = device.name, device.why
        except PhotosearchError as error:
            device_name, device_reason = self.settings.device, str(error)
        db, is_copy_behind = self._db, user_copy.has_failed(self._db)
        with db.reading():
            active, target = vectors.active_model(db), vectors.target_model(db)
            remedy = "this copy of your tags is out of date; make room on its disk, and check that you may write it"
            unsaved = [Problem(self.home / USER_COPY, remedy)] * is_copy_behind
            return Status(
                **census.counts(db),
                pending=self.pending(),
                stages=[
                    StageStatus(s.name, s.label, s.count_due(db)) for s in STAGES if s.is_enabled(db, self.settings)
                ],
                problems=census.problems(db) + unsaved,
                folders=results.folders_now(self.folders()),
                other_drives=[each for each in folders.other_drives(db) if folders.holds_files(db, each.path, 0)],
                forgotten=sorted({e.path for e in forgotten.entries(db) if not (e.displaced and files.at(db, e.path))}),
                model=active.name if active else self.settings.model or DEFAULT_MODEL,
                next_model=target.name if target and active and target.id != active.id else None,
                device=device_name,
                device_reason=device_reason,
                daemon=client.status(self.home),
                home=self.home,
                config=self.home / "config.toml",
                cache=cache_dir(),
            )

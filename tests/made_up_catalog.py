"""A catalog with names but no pictures, for tests of the query language."""

import os
from datetime import datetime
from pathlib import Path

from photosearch.catalog import files, folders, full_text, photos, tags
from photosearch.catalog.albums import store as store_albums
from photosearch.catalog.database import Database
from photosearch.catalog.people import store_from_files
from photosearch.media.describe import describe
from photosearch.records import Metadata, Place

ROOT = Path("/Pictures").absolute()


class Catalog:
    def __init__(self, home):
        self.db, self._count = Database(home), 0
        with self.db.writing():
            folders.add_root(self.db, ROOT)

    def add(self, path=None, *, place=None, camera=None, people=(), keywords=(), albums=(), title=None, text=""):
        """One photo. `place` is a `Place`, or has the name to show and then any folded others."""
        db, self._count = self.db, self._count + 1
        path = ROOT / (path or f"DCIM/{self._count}.jpg")
        stated = Metadata(datetime(2020, 1, 1), camera=camera, title=title)
        about = describe(stated, Metadata(), path.name, str(path.parent), 0, None, lambda _: None)
        if place and not isinstance(place, Place):
            place = Place(place[-1], place[0], "UTC", tuple((name.lower(), place[0]) for name in place))
        with db.writing(durable=False):
            for directory in [path.parent, *(each for each in path.parent.parents if each.is_relative_to(ROOT))][::-1]:
                directory_id = folders.mark_online(db, str(directory), b"", "/", 0, None, False, 0)
            id = photos.reserve(db, os.urandom(16))
            files.put(db, directory_id, path.name, path.stem, (1, 1, 1), 0, "indexed", id)
            photos.describe(db, id, id, "photo", ["photo"], 1, False, about, place)
            store_from_files(db, id, people)
            store_albums(db, id, albums)
            tags.set_keywords(db, id, keywords)
            for column, value in (("name", path.name), ("title", title), ("text", text)):
                full_text.store(db, id, column, [value or ""])

"""Gives each photo its auto tags, from its stored vectors. It reads no file, so offline photos get them too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from photosearch.indexing.stage import Stage

if TYPE_CHECKING:
    from photosearch.indexing.context import Context


class TagStage(Stage):
    name, version, label = "tags", 1, "Tagging"
    tables = ("auto_tags",)
    is_slow, follows_writes = False, True  # a photo has its tags as soon as it can be found

    def run(self, context: Context) -> None:
        context.tagger.catch_up(self.version)

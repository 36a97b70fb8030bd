"""Gives each photo its auto tags, from its stored vectors. It reads no file, so offline photos get them too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from photosearch.indexing.stage import Stage

if TYPE_CHECKING:
    from photosearch.indexing.context import Context

_FIRST_PHOTOS = 200  # so many are searchable before the words of a new model or vocabulary are learned


class TagStage(Stage):
    name, version, label = "tags", 1, "Tagging"
    tables = ("auto_tags",)
    is_slow = False

    def run(self, context: Context) -> None:
        context.tagger.catch_up(self.version)

    def follow_write(self, context: Context) -> None:
        """A photo has its tags as soon as it can be found, unless indexing would have to stop for words so early."""
        if context.changes.embedded >= _FIRST_PHOTOS or not context.tagger.may_learn_words():
            self.run(context)

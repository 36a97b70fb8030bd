"""What each auto tag is made from: the vocabulary, as changed by the user's `define`, `teach`, `rename` and `drop`."""

from __future__ import annotations

from dataclasses import dataclass

from photosearch.catalog import tag_rules
from photosearch.catalog.database import Database
from photosearch.relevance.vocabulary import Label, load_vocabulary
from photosearch.user_text import fold


@dataclass(frozen=True)
class Recipe:
    """One way to get a tag. After a merge, a tag has several."""

    tag: str
    label: Label | None  # None: from the examples alone


def recipes(db: Database) -> list[Recipe]:
    owners = tag_rules.label_owners(db)
    built_in = [
        Recipe(tag, label) for label in load_vocabulary(db.home) if (tag := owners.get(fold(label.name), label.name))
    ]
    return built_in + [
        Recipe(each.tag, None if each.words is None else Label(each.words, prompts=each.prompts))
        for each in tag_rules.definitions(db)
    ]

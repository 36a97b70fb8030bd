"""Saves a search as its text, so that it stays current."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from photosearch.catalog import names
from photosearch.catalog.database import Database
from photosearch.errors import QueryError
from photosearch.search.lexicon import LibraryLexicon
from photosearch.search.parse import parse, with_absolute_paths
from photosearch.search.words import quote


def save_search(db: Database, name: str, query: str) -> None:
    name, query = " ".join(name.split()), query.strip()
    if not name or not query:
        raise QueryError('A saved search needs a name and a query: `photosearch saved add pets "dog or cat"`.')
    cwd = Path.cwd()
    lexicon = LibraryLexicon(db, cwd)
    query = with_absolute_paths(query, lexicon, today=date.today(), cwd=cwd)
    with db.writing():
        names.save_search(db, name, query)
        # By its name, so that a search that leads back to itself is refused too.
        parse(f"saved:{quote(name)}", lexicon, today=date.today(), cwd=cwd)

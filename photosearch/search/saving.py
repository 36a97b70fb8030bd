"""Saves a search as its text, so that it stays current."""

from __future__ import annotations

import os
from datetime import date
from pathlib import Path

from photosearch.catalog import names
from photosearch.catalog.database import Database
from photosearch.errors import QueryError
from photosearch.search.lexicon import LibraryLexicon
from photosearch.search.parse import parse
from photosearch.search.words import quote


def save_search(db: Database, name: str, query: str) -> None:
    name, query = " ".join(name.split()), query.strip()
    if not name or not query:
        raise QueryError('A saved search needs a name and a query: `photosearch saved add pets "dog or cat"`.')
    cwd = Path.cwd()
    lexicon = LibraryLexicon(db, cwd)
    for part in parse(query, lexicon, today=date.today(), cwd=cwd).parts:
        for path in part.like:
            query = _with_whole_path(query, path, cwd)
    with db.writing():
        names.save_search(db, name, query)
        # By its name, so that a search that leads back to itself is refused too.
        parse(f"saved:{quote(name)}", lexicon, today=date.today(), cwd=cwd)


def _with_whole_path(query: str, example: Path, cwd: Path) -> str:
    """A saved search must mean the same from any directory."""
    if example.anchor == cwd.anchor:
        relative = os.path.relpath(example, cwd)
        for typed in (f'"{relative}"', f'"./{relative}"', relative, f"./{relative}"):
            query = query.replace(f"like:{typed}", f"like:{quote(str(example))}")
    return query

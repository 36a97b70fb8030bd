"""Which names a scan passes over."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

Matcher = Callable[[str], object]


@cache
def _matcher(patterns: tuple[str, ...]) -> Matcher:
    """Each pattern counts as a glob and also as it stands, since `[old]` is a likely name for a folder."""
    either = [form for pattern in patterns for form in (fnmatch.translate(pattern), re.escape(pattern) + r"\Z")]
    match = re.compile("|".join(either) or "(?!)", re.IGNORECASE).match
    return lambda name: match(name if name.isascii() else unicodedata.normalize("NFC", name))


def _spelled(path: str) -> str:
    """With composed accents, forward slashes and none at the end, whatever system it was typed on or comes from."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").rstrip("/")


class IgnoreRules:
    """A pattern is a name (`Private`, `*.tmp`), the end of a path (`Work/Scans`) or a whole one (`~/Pictures/Old`)."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._rules: list[tuple[Matcher | None, str]] = []
        for pattern in patterns:
            parent, _, name = _spelled(os.path.expanduser(pattern.strip())).removeprefix("./").rpartition("/")
            resolved = _spelled(os.path.realpath(f"{parent}/")) if parent and os.path.isabs(f"{parent}/") else parent
            parents = (parent, resolved, f"*/{parent.lstrip('/')}")
            self._rules.append((_matcher(parents) if parent else None, name))

    def inside(self, directory: str) -> Matcher:
        """A test of whether a name in this directory is ignored."""
        path = _spelled(directory)
        return _matcher(tuple(name for parent, name in self._rules if parent is None or parent(path)))

"""Which names a scan passes over."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable, Iterable
from functools import cache

Matcher = Callable[[str], object]


@cache
def _matcher(patterns: tuple[str, ...]) -> Matcher:
    """Each pattern counts as a glob and also as it stands, since `[old]` is a likely name for a folder."""
    either = [form for pattern in patterns for form in (fnmatch.translate(pattern), re.escape(pattern) + r"\Z")]
    return re.compile("|".join(either) or "(?!)", re.IGNORECASE).match


class IgnoreRules:
    """A pattern is a name (`Private`, `*.tmp`), the end of a path (`Work/Scans`) or a whole one (`~/Pictures/Old`)."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._rules: list[tuple[Matcher | None, str]] = []
        for pattern in patterns:
            whole = os.path.expanduser(pattern.strip()).replace("\\", "/").rstrip("/").removeprefix("./")
            parent, _, name = whole.rpartition("/")
            resolved = os.path.realpath(parent).replace("\\", "/") if os.path.isabs(parent) else parent
            parents = (parent, resolved, f"*/{parent.lstrip('/')}")
            self._rules.append((_matcher(parents) if parent else None, name))

    def inside(self, directory: str) -> Matcher:
        """Tells the names to ignore in this directory."""
        path = directory.replace(os.sep, "/")
        return _matcher(tuple(name for parent, name in self._rules if parent is None or parent(path)))

"""Reads `Photo Details.csv`, in which Apple's export of iCloud Photos has a row for each file."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from photosearch.errors import MediaError
from photosearch.media import fields
from photosearch.media.formats import kind_of
from photosearch.media.sidecars import plain_stem
from photosearch.records import Metadata

MAX_DETAILS_MB = 64
_NAME, _DATE, _FAVOURITE, _OUT = "imgname", "originalcreationdate", "favorite", ("hidden", "deleted")
_YES, _NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0", ""}
_NOT_ASCII = re.compile(r"(?:[^\0-\x7f]|\?)+")
_MOST_NAMED = 3


def is_details_file(name: str) -> bool:
    return name[-4:].lower() == ".csv" and bool(re.search(r"photo[-_ ]?details", name, re.IGNORECASE))


@dataclass
class Details:
    """The rows of the files in one directory."""

    _rows: dict[str, list[Metadata]] = field(default_factory=lambda: defaultdict(list))
    _stills: dict[str, list[Metadata]] = field(default_factory=lambda: defaultdict(list))  # by stem

    def of(self, name: str) -> list[Metadata]:
        """The rows for this file name. A spreadsheet may have saved its accents as other bytes, or as `?`."""
        garbled = _NOT_ASCII.sub("?", unicodedata.normalize("NFC", name))
        return self._rows.get(_key(name)) or self._rows.get(_key(garbled), [])

    def of_shot(self, name: str) -> list[Metadata]:
        """For an edit or a Live Photo's clip: the rows of its original."""
        stem, is_edit = plain_stem(name)
        return self._stills.get(stem, []) if is_edit or kind_of(name) == "video" else []

    def __bool__(self) -> bool:
        return bool(self._rows)

    def read(self, path: Path) -> str | None:
        """Adds this file's rows, and says what was wrong with any. A `MediaError` if it has none that can be read."""
        if path.stat().st_size > MAX_DETAILS_MB * 1_000_000:
            raise MediaError(f"it is over the limit of {MAX_DETAILS_MB} MB; split it")
        lines = enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1)
        header, delimiter = _header(line for _, line in lines)
        faults = [f"it has no column {name}" for name in (_DATE, _FAVOURITE, *_OUT) if name not in header]
        for number, line in lines:  # each is parsed alone, so that a stray quote costs one row
            cells = _cells(line, delimiter)
            if (any(cells) and list(map(_label, cells)) != header) or (line.strip() and not cells):
                faults += [
                    f"line {number} {fault}" for fault in self._add(dict(zip(header, cells, strict=False)), header)
                ]
        more = f"; and {len(faults) - _MOST_NAMED:,} more" * (len(faults) > _MOST_NAMED)
        return "; ".join(faults[:_MOST_NAMED]) + more or None

    def _add(self, row: dict[str, str], header: list[str]) -> list[str]:
        if not row.get(_NAME):
            return ["has no file name"]
        flags = {name: row.get(name, "").lower() for name in (_FAVOURITE, *_OUT)}
        faults = [
            f"has {flag[:40]!r} for {name}, not yes or no" for name, flag in flags.items() if flag not in _YES | _NO
        ]
        if any(name in header and name not in row for name in (_DATE, *flags)):
            faults.append("is cut short")
        taken = _time(row.get(_DATE, ""))
        if row.get(_DATE) and not taken:
            faults.append(f"has the date {row[_DATE][:40]!r}, not one like 'Sunday July 15,2018 12:00 PM GMT'")
        key, is_out = _key(row[_NAME]), any(flags[name] in _YES for name in _OUT)
        found = Metadata(fallback=taken, favourite=flags[_FAVOURITE] in _YES, trashed=is_out)
        self._rows[_NOT_ASCII.sub("?", key) if "\ufffd" in key or "?" in key else key].append(found)
        if kind_of(key) != "video":
            self._stills[plain_stem(key)[0]].append(found)
        return faults


def agreed(rows: list[Metadata]) -> Metadata:
    """Two cameras may have used one name. Only what all its rows say counts, but it is hidden if any says so."""
    times = {row.fallback for row in rows}
    return Metadata(
        fallback=times.pop() if len(times) == 1 else None,
        favourite=all(row.favourite for row in rows),
        trashed=any(row.trashed for row in rows),
    )


def _header(lines: Iterable[str]) -> tuple[list[str], str]:
    """It takes the lines up to the header. A spreadsheet may have put others above it, and changed the delimiter."""
    for line in lines:
        for delimiter in ",;\t|" if "name" in line.lower() else "":
            if _NAME in (labels := list(map(_label, _cells(line, delimiter)))):
                return labels, delimiter
    raise MediaError("it has no header with the column imgName; save it as CSV in UTF-8, with its header")


def _cells(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    return []


def _label(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name.casefold()).split())


def _time(text: str) -> datetime | None:
    """In GMT, unless it says otherwise. `01/02/2018 12:00` could be on either of two days, and is refused."""
    date = fields.date(text, "Z")
    return date.start if date and date.precision == "second" else None

"""Which files belong together by name, and what XMP and Google Takeout sidecars say."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from photosearch.errors import MediaError
from photosearch.media import fields
from photosearch.media.formats import is_sidecar, kind_of
from photosearch.records import Metadata, Sidecars

MAX_SIDECAR_MB = 32
_MAX_TAKEOUT_BYTES = 1_000_000

# The file in which Takeout describes an album, in the languages of the account.
_ALBUM_FILES = (
    "metadata", "metadaten", "métadonnées", "metadatos", "metadati", "metadados", "metadane", "metagegevens",
    "метаданные", "метадані", "メタデータ", "元数据", "中繼資料", "메타데이터", "metadades", "metatiedot", "metaadatok",
    "meta veri", "μεταδεδομένα",
)  # fmt: skip
_SUPPLEMENT = "supplemental-metadata"
_TAKEOUT_CUT = 46  # Takeout cuts a name to 51 characters with `.json`, and adds a copy's `(1)` afterwards
# Takeout's word for an edit, in the languages of the account, and those of photo editors.
_EDITED_WORDS = (
    "edit", "adjusted", "retouched", "cropped", "enhanced(?:-nr|-sr|-rd)*", "dxo(?:_deepprime\\w*)?",
    "edited", "effects", "bearbeitet", "modifié", "editado", "editada", "ha editado", "editat", "modificato",
    "bewerkt", "redigerad", "redigeret", "redigert", "muokattu", "edytowane", "upraveno", "upravené", "szerkesztve",
    "düzenlendi", "изменено", "измененный", "змінено", "編集済み", "已修改", "已编辑", "已編輯", "수정됨", "편집됨",
)  # fmt: skip
_EDIT_WORD = f"(?:{'|'.join(_EDITED_WORDS)})"
# `a-edited`, `a_edited-2` and `a (edited)`.
_PLAIN_ENDING = rf"[-_]{_EDIT_WORD}(?:[-_ ]?\d\d?)?| ?\({_EDIT_WORD}\)"
# Endings that other pictures have too: Android's `a~2`, Snapseed's `IMG_1234-01`, `a copy`, `a_v2` and `a edit`.
_LOOSE_WORD = rf"(?:{_EDIT_WORD}|copy|kopie|copie|copia|final|resized|bw|v\d)"
_LOOSE_ENDING = rf"~\d\d?|(?<=_\d{{4}})-0[1-9]|(?<=_\d{{6}})-0[1-9]|(?: - |[-_ .]){_LOOSE_WORD}(?:[-_ ]?\d\d?)?"
_BEFORE_COPY_NUMBER = r"(?=(?:\(\d+\))?$)"
_IPHONE_EDIT = r"(?<=^img_)e(?=\d{4})"
_PLAINLY_EDITED = re.compile(rf"(?<=.)(?:{_PLAIN_ENDING}){{1,4}}{_BEFORE_COPY_NUMBER}|{_IPHONE_EDIT}")
_EDITED = re.compile(rf"(?<=.)(?:{_PLAIN_ENDING}|{_LOOSE_ENDING}){{1,4}}{_BEFORE_COPY_NUMBER}|{_IPHONE_EDIT}")
# Name endings that differ within a pair: Apple's clip, and a Pixel's RAW and JPEG.
_HALF = re.compile(r"(?<=.)(?:_hevc|\.raw-0\d\.(?:mp\.)?(?:cover|original))$")


def stack_stem(name: str) -> tuple[str, bool]:
    """The stem that the files of one shot share, and whether this one is an edited version."""
    stem, edits = _EDITED.subn("", _bare(name))
    return stem, edits > 0


def plain_stem(name: str) -> tuple[str, bool]:
    """Like `stack_stem`, by the endings that leave no doubt. Only such an edit takes its original's facts."""
    stem, edits = _PLAINLY_EDITED.subn("", _bare(name))
    return stem, edits > 0


def is_loose_edit(name: str) -> bool:
    """Whether the name may be an edit's or another picture's, so that only the time of capture can tell."""
    return plain_stem(name) != stack_stem(name)


def _bare(name: str) -> str:
    return _HALF.sub("", _split(_folded(name))[0])


def match_sidecars(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The sidecars of each photo or video in one directory that has any, the most specific first."""
    media: list[str] = []
    xmps: dict[str, list[str]] = defaultdict(list)
    jsons: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in names:
        if kind_of(name):
            media.append(name)
        elif is_sidecar(name):
            base, extension = _split(_folded(name))
            if extension == "xmp":
                xmps[base].append(name)
            else:
                base, copy = _without_copy(base)
                jsons[_without_supplement(base), copy].append(name)
    if not xmps and not jsons:
        return {}
    media.sort()
    found = _match_xmps(media, xmps) if xmps else {}
    if jsons:
        album = [min(jsons[name, ""]) for name in _ALBUM_FILES if (name, "") in jsons]
        for name, sidecar in _match_jsons(media, jsons).items():
            found[name] = tuple(dict.fromkeys((*found.get(name, ()), sidecar, *album)))
    return found


def is_album_file(name: str) -> bool:
    stem, extension = _split(_folded(name))
    return extension == "json" and stem in _ALBUM_FILES


def _match_xmps(media: list[str], xmps: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    still_stems = {_split(_folded(name))[0] for name in media if kind_of(name) != "video"}
    found = {}
    for name in media:
        folded = _folded(name)
        stem = _split(folded)[0]
        # `a.xmp` belongs to the photo. A video of the same stem may be unrelated, and must not take its date.
        bases = (folded,) if kind_of(name) == "video" and stem in still_stems else (folded, stem)
        if sidecars := tuple(_closest(xmps[base], name) for base in bases if base in xmps):
            found[name] = sidecars
    return found


def _match_jsons(media: list[str], jsons: dict[tuple[str, str], list[str]]) -> dict[str, str]:
    def lookup(stem: str, extension: str) -> list[str] | None:
        # `a(1).jpg` may have been uploaded under that name, or be Takeout's second `a.jpg`.
        base, copy = _without_copy(stem)
        uploaded, first = f"{stem}.{extension}", f"{base}.{extension}"
        keys = ((uploaded, ""), (first, copy), (_cut(first), copy), (_cut(uploaded), ""), (base, copy))
        return next((jsons[key] for key in keys if key in jsons), None)

    found: dict[str, str] = {}
    of_original: dict[str, str] = {}
    for name in media:
        if sidecars := lookup(*_split(_folded(name))):
            found[name] = _closest(sidecars, name)
            if kind_of(name) != "video":
                of_original.setdefault(plain_stem(name)[0], found[name])
    for name in media:
        if name not in found:
            stem, edited = plain_stem(name)
            if edited and (sidecars := lookup(stem, _split(_folded(name))[1])):
                found[name] = _closest(sidecars, name)
            elif (edited or kind_of(name) == "video") and stem in of_original:
                found[name] = of_original[stem]
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def _split(name: str) -> tuple[str, str]:
    stem, dot, extension = name.rpartition(".")
    return (stem, extension) if dot else (name, "")


def _without_copy(stem: str) -> tuple[str, str]:
    base, bracket, rest = stem.rpartition("(")
    return (base, bracket + rest) if bracket and rest[-1:] == ")" and rest[:-1].isdigit() else (stem, "")


def _without_supplement(base: str) -> str:
    stem, ending = _split(base)
    return stem if _SUPPLEMENT.startswith(ending) else base


def _cut(name: str) -> str:
    return _without_supplement(name[:_TAKEOUT_CUT])


def _closest(sidecars: list[str], name: str) -> str:
    """Of sidecars whose names are alike but for case, the one spelled like the file."""
    return min(sidecars, key=lambda other: (not other.startswith(name), not other.startswith(_split(name)[0]), other))


def read_sidecars(paths: Sequence[Path], beside: Path | None = None) -> Sidecars:
    """Where they disagree, the first wins. One that cannot be read does not spoil the others.

    A problem gives the whole path of a sidecar that does not lie in the directory `beside`.
    """
    found, problems, is_postponed = [Metadata()], [], False
    for path in paths:
        name = path.name if beside in (None, path.parent) else path
        try:
            found.append(_read_sidecar(path))
        except MediaError as error:
            problems.append(f"its sidecar {name} was not read: {error}; mend or remove it")
        except (OSError, ImportError, MemoryError) as error:
            cause = getattr(error, "strerror", None) or repr(error)
            problems.append(f"its sidecar {name} could not be opened: {cause}; it will be tried again")
            is_postponed = True
    return Sidecars(fields.merge(*found), "; ".join(problems) or None, is_postponed) if paths else Sidecars()


def _read_sidecar(path: Path) -> Metadata:
    size = path.stat().st_size
    if path.suffix.lower() != ".xmp":  # a large JSON file is not Takeout's, so it is skipped
        return _read_takeout(path.read_bytes(), is_album_file(path.name)) if size <= _MAX_TAKEOUT_BYTES else Metadata()
    if size > MAX_SIDECAR_MB * 1_000_000:
        raise MediaError(f"it is over the limit of {MAX_SIDECAR_MB} MB")
    from photosearch.media.xmp import Packet

    packet = Packet(path.read_bytes())
    return fields.merge(packet.metadata(), packet.creation())


def _read_takeout(data: bytes, is_album: bool) -> Metadata:
    try:
        record = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise MediaError(f"it is not valid JSON ({error})") from None
    if not isinstance(record, dict):
        return Metadata()
    if "photoTakenTime" not in record:
        album = record.get("albumData", record)  # older exports nest it
        title = fields.title(album.get("title")) if is_album and isinstance(album, dict) else None
        return Metadata(albums=(title,) if title else ())
    people = record.get("people")
    stated = Metadata(
        instant=_takeout_time(record),
        caption=fields.caption(record.get("description")),
        people=fields.people(each.get("name") for each in people if isinstance(each, dict))
        if isinstance(people, list)
        else (),
        favourite=record.get("favorited") is True,
        trashed=record.get("trashed") is True,
    )
    return fields.merge(stated, _takeout_position(record, "geoData"), _takeout_position(record, "geoDataExif"))


def _takeout_time(record: dict[str, Any]) -> datetime | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        seconds = int(record["photoTakenTime"]["timestamp"])
        return fields.time((datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).isoformat())
    return None


def _takeout_position(record: dict[str, Any], key: str) -> Metadata:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        return fields.position(float(record[key]["latitude"]), float(record[key]["longitude"]))
    return Metadata()

"""The records that the packages pass to each other and to Python users. Imports nothing heavy."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple

Kind = Literal["photo", "video", "raw", "screenshot"]
Media = Literal["photo", "raw", "video"]
DateSource = Literal["exif", "sidecar", "name", "folder", "mtime"]
ZoneSource = Literal["stated", "position", "name", "nearby", "computer"]
PlaceSource = Literal["gps", "text", "nearby"]
Precision = Literal["year", "month", "day", "second"]
TagSource = Literal["auto", "user", "file"]
Sort = Literal["score", "date", "match"]  # the first and the last mean the same
Decoder = Callable[[Path, int], Any]  # a file as a Pillow image, with sides of at least that length
Box = tuple[float, float, float, float]  # left, top, width and height, as shares of a picture
NOWHERE: Box = (0, 0, 0, 0)  # the region of a person who is in the picture, but whose face is not known to be
KINDS: tuple[Kind, ...] = ("photo", "video", "raw", "screenshot")


class Reporter:
    """Hears what a long job is doing. This one stays silent; front ends override it."""

    def note(self, message: str) -> None:
        """One sentence that the user should see."""

    def progress(self, stage: str, done: int, total: int | None, unit: str = "photos") -> None:
        """`done` of `total` units (`bytes` for a download) of a stage such as `Indexing`."""


SILENT = Reporter()


class Region(NamedTuple):
    """Where a file says that a person's face is."""

    name: str
    box: Box


class Claim(IntEnum):
    """What ties a name to a face. A higher one is more certain. The numbers are stored."""

    PUSHED = -2  # it lost the name through a correction of a look-alike, or by getting another name
    REFUSED = -1  # the user said that the person is not in its photo
    GROUP = 1  # the user named its whole group
    FILE = 2
    USER = 3


@dataclass(frozen=True)
class Metadata:
    """What one source, a file's own bytes or its sidecars, says about a picture."""

    clock: datetime | None = None  # the clock time of capture; aware where the source gives the offset
    instant: datetime | None = None  # a time known only in UTC (Takeout, many videos, GPS); aware
    corrected: datetime | None = None  # a clock time that the user set elsewhere, which overrides the file's own
    fallback: datetime | None = None  # an instant that counts only where the file has no time of its own; aware
    created: datetime | None = None  # when the file was made; for a scan or an edit that is long after the capture
    precision: Precision | None = None  # of `clock`; None if it has the time of day
    subsecond: str | None = None  # the first decimals of `clock`, which tell the frames of a burst apart
    lat: float | None = None
    lon: float | None = None
    typed_place: tuple[str, ...] | None = None  # spot, city, region and country, each empty if it is not given
    orientation: int | None = None  # how to turn the stored picture upright, as EXIF numbers that
    camera: str | None = None
    lens: str | None = None
    rating: int | None = None
    caption: str | None = None
    title: str | None = None
    notes: tuple[str, ...] = ()  # further words about it, such as a headline, which are searched but not shown
    keywords: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    regions: tuple[Region, ...] = ()
    albums: tuple[str, ...] = ()
    favourite: bool = False  # marked so in the service that it was exported from
    content_id: str | None = None  # shared by the two halves of a Live Photo
    original_name: str | None = None  # what the file was called before a photo manager renamed it
    asset: str | None = None  # files whose sidecars have the same one are one stack, wherever they lie
    is_edit: bool = False  # it is an edited version of its asset
    screenshot: bool = False
    trashed: bool = False  # it lay in the bin of the service that it was exported from
    exported: bool = False  # the sidecar holds tags or names that photosearch wrote


@dataclass(frozen=True)
class Sidecars:
    """What a file's sidecars say together."""

    metadata: Metadata = Metadata()
    problem: str | None = None  # why one of them was left out
    is_postponed: bool = False  # that was an I/O error, so it is worth another try


@dataclass(frozen=True)
class Taken:
    """When a picture was taken, and how that is known."""

    start: datetime  # the clock time where it was taken, or the start of its period; aware if the offset is known
    precision: Precision
    source: DateSource
    zone_source: ZoneSource | None
    rank: int  # among the files of one photo, the time with the lowest counts

    @property
    def iso(self) -> str:
        return iso_date(self.start, self.precision)


def iso_date(start: datetime, precision: Precision) -> str:
    """ISO 8601, which leaves out what is not known: `1987-07`."""
    return start.isoformat(timespec="seconds")[: {"year": 4, "month": 7, "day": 10}.get(precision)]


@dataclass(frozen=True)
class Description:
    """What is shown of a picture, chosen from its own metadata, its sidecars, its names and its mtime."""

    taken: Taken
    lat: float | None
    lon: float | None
    typed_place: tuple[str, ...] | None
    camera: str | None
    lens: str | None
    rating: int | None
    caption: str | None
    title: str | None
    notes: tuple[str, ...]
    keywords: tuple[str, ...]
    people: tuple[str, ...]
    albums: tuple[str, ...]
    favourite: bool
    screenshot: bool
    regions: tuple[Region, ...] = ()


@dataclass(frozen=True)
class Place:
    key: str  # equal for equal places
    label: str  # `Sydney, Australia`
    timezone: str  # an IANA name
    # Each folded name of the town, nearby city, region and country, with the English name to show for it.
    names: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Tag:
    name: str
    source: TagSource
    confidence: float


@dataclass(frozen=True)
class Person:
    name: str
    source: TagSource


@dataclass(frozen=True)
class Photo:
    """One result. The fields are the keys of `info --json`."""

    id: int
    path: Path
    also: list[Path]
    online: bool
    kind: Kind
    score: float | None
    at: float | None
    width: int
    height: int
    duration: float | None
    size: int
    taken_at: str  # ISO 8601, cut short where only the day, the month or the year is known
    date_source: DateSource
    zone_source: ZoneSource | None
    lat: float | None
    lon: float | None
    place: str | None
    place_source: PlaceSource | None
    camera: str | None
    lens: str | None
    rating: int | None
    favourite: bool
    title: str | None
    caption: str | None
    text: str | None
    albums: list[str]
    people: list[Person]
    tags: list[Tag]


@dataclass(frozen=True)
class Request:
    """A search, with all that its answer depends on, so that the daemon gives the same one."""

    query: str
    limit: int | None
    weak: bool
    literal: bool
    sort: Sort
    today: date
    cwd: Path


@dataclass(frozen=True)
class Ranking:
    """A query's answer as photo ids, cheap at any size. `Library.photos` turns a slice into photos."""

    ids: array[int] = field(default_factory=lambda: array("q"))
    scores: array[float] = field(default_factory=lambda: array("f"))  # cosines; empty for filters alone
    moments: array[float] = field(default_factory=lambda: array("f"))  # seconds into a video or NaN; as `scores`
    good: int = 0  # how many pass the cut-off, whatever the limit; unless sorted by score, they come first
    nearly: int = 0  # how many more nearly pass it; with `weak` they come before the other weak ones
    total: int = 0  # the results without a limit: `good`, or with `weak` all that pass the filters
    filtered: int = 0  # how many pass the filters
    understood: tuple[str, ...] = ()  # ("sunset", "Lisbon", "2026-06-01..2026-08-31")
    filters: tuple[str, ...] = ()  # those of `understood` that are filters, and not words for the model
    notes: tuple[str, ...] = ()  # why the answer is empty or partial
    tags: tuple[str, ...] = ()  # those that the query asks for
    # Which of a result's files to name, as sorted file ids.
    refused_files: array[int] = field(default_factory=lambda: array("q"))  # these do not pass the filters
    last_file: int = 0  # unless 0, files with higher ids came after the filters were applied, and count as refused
    tagged_files: array[int] = field(default_factory=lambda: array("q"))  # the user named these when giving the tag

    def at(self, positions: Sequence[int]) -> Ranking:
        """A ranking of only the results at these positions."""
        scores, moments = (array("f", (of[at] for at in positions if of)) for of in (self.scores, self.moments))
        return replace(self, ids=array("q", (self.ids[at] for at in positions)), scores=scores, moments=moments)


@dataclass(frozen=True)
class Count:
    name: str
    count: int


@dataclass(frozen=True)
class Group:
    """A person, or a group of faces with no name. The fields are the keys of `people --json`."""

    id: int
    name: str | None
    count: int  # photos


class Face(NamedTuple):
    id: int
    photo_id: int
    likeness: float  # its cosine with the centre of its person or group


class PeopleUndo(NamedTuple):
    """The rows that a change took out of each table and put in, for `Library.people.undo`."""

    removed: dict[str, set[tuple]]
    added: dict[str, set[tuple]]
    said_at: int


@dataclass(frozen=True)
class Facets:
    people: list[Count]
    folders: list[Count]  # by path
    tags: list[Count]
    years: list[Count]
    places: list[Count]


@dataclass(frozen=True)
class Problem:
    path: Path
    reason: str


@dataclass(frozen=True)
class Folder:
    path: Path
    online: bool


@dataclass(frozen=True)
class OtherDrive:
    """A drive whose path another one has taken. Its photos are offline until it is back."""

    path: Path
    files: int


@dataclass(frozen=True)
class StageStatus:
    name: str
    label: str
    due: int  # photos; files that are not photos yet count as `pending`


@dataclass(frozen=True)
class IndexReport:
    embedded: int = 0  # photos that went through the model
    moved: int = 0
    missing: int = 0
    failed: int = 0


@dataclass(frozen=True)
class Status:
    """The fields are the keys of `status --json`. Each file is one of photos, stacked, pending, failed or ignored."""

    photos: int
    stacked: int  # files that are part of another file's result
    pending: int
    failed: int
    ignored: int  # files and folders
    offline: int  # of the photos and stacked files
    in_cloud: int
    missing: int
    stages: list[StageStatus]
    problems: list[Problem]
    folders: list[Folder]
    other_drives: list[OtherDrive]
    forgotten: list[Path]  # scans keep out of these
    model: str
    next_model: str | None  # during a change of model
    device: str
    device_reason: str
    daemon: dict[str, Any] | None
    home: Path
    config: Path
    cache: Path


@dataclass(frozen=True)
class Duplicates:
    """Files that hold one picture. The lists are parallel, the best file first."""

    exact: bool  # byte for byte; else resized, recompressed or converted
    paths: list[Path]
    photo_ids: list[int]
    sizes: list[int]
    wasted: int  # the bytes of all but the first


@dataclass(frozen=True)
class FolderCopy:
    """A folder of which each photo is also, byte for byte, in another."""

    path: Path
    of: Path
    files: int
    size: int


@dataclass(frozen=True)
class Undo:
    """What the user had said of one tag, for `Library.tags.undo`."""

    name: str
    tag_id: int | None  # None if there was no such tag yet
    photo_ids: tuple[int, ...]
    before: dict[str, list[Any]]  # the rows of each table


@dataclass(frozen=True)
class Restored:
    """What the library holds after a restore."""

    folders: int
    tagged_photos: int
    saved_searches: int
    named_photos: int = 0


@dataclass(frozen=True)
class Exported:
    written: list[Path]  # the sidecars that changed, or would in a dry run
    unchanged: int
    offline: int
    problems: list[Problem]


@dataclass(frozen=True)
class Classified:
    """The fields are the keys of `classify --json`."""

    path: Path
    labels: dict[str, float]  # probabilities, in the order given


@dataclass(frozen=True)
class Copied:
    paths: list[Path]  # the new files
    already_there: int
    offline: int

"""Groups the files of one shot (RAW twin, edit, Live Photo clip) into a stack, which is shown as one result."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import combinations

from photosearch.catalog import albums, full_text, people, people_words, photos, tagged_files, tags, turns, versions
from photosearch.catalog.database import Database
from photosearch.catalog.photos import Content, Copy
from photosearch.catalog.timeline import Entry
from photosearch.indexing import nearby
from photosearch.media.describe import describe, merged
from photosearch.media.fields import wall
from photosearch.media.sidecars import is_loose_edit, stack_stem
from photosearch.places.lookup import locate, named
from photosearch.records import Description, Kind, Metadata, Place, Region

_SAME_MOMENT = 4  # seconds
_LONGEST_LIVE_CLIP = 8  # seconds


@dataclass(frozen=True)
class _Member:
    id: int
    content: Content
    copies: list[Copy]
    about: Description

    @property
    def kind(self) -> Kind:
        return "screenshot" if self.about.screenshot and self.content.media == "photo" else self.content.media

    @cached_property
    def own_time(self) -> datetime | None:
        """Its time without sidecars, since files of one name share those and users edit their dates."""
        taken = merged([_described(self.content, replace(copy, sidecar=Metadata())) for copy in self.copies]).taken
        if taken.precision != "second" or taken.source == "mtime":
            return None
        return taken.start.astimezone(UTC) if taken.zone_source == "computer" else taken.start

    @property
    def is_edit(self) -> bool:
        return all(copy.sidecar.is_edit or stack_stem(copy.name)[1] for copy in self.copies)

    @property
    def is_loose_edit(self) -> bool:
        return all(is_loose_edit(copy.name) for copy in self.copies)

    @property
    def precedence(self) -> tuple[int, bool, str]:
        """Sort key: the member with the lowest value represents the stack in results."""
        return ("photo", "raw", "video").index(self.content.media), self.is_edit, min(c.name for c in self.copies)


def restack(db: Database, photo_ids: Iterable[int | None]) -> None:
    """Recomputes these photos' stacks, dates, places and names. Call it whenever their files change."""
    copies: dict[int, list[Copy]] = {}
    todo = {photo_id for photo_id in photo_ids if photo_id is not None}
    if not todo:
        return
    while todo:
        photo_id = todo.pop()
        copies[photo_id] = photos.copies(db, photo_id)
        todo |= {other for other in photos.relatives(db, photo_id, copies[photo_id]) if other not in copies}
    photos.hide(db, [id for id in copies if not copies[id]])
    members = [
        _Member(id, _trusted(db, content), copies[id], merged([_described(content, copy) for copy in copies[id]]))
        for id, content in photos.contents(db, copies).items()
        if copies[id]
    ]
    keys = photos.keys(db, copies)
    stacks = (sorted(each, key=lambda member: member.precedence) for each in _stacks(members))
    nearby.update(db, copies, [entry for stack in stacks for entry in _store(db, stack, keys)])
    if tagged := tags.said_of(db, copies):
        people_words.share_in_stacks(db, tagged)
        versions.remember_places(db, tagged)
        tagged_files.relink(db, tagged)


def _trusted(db: Database, content: Content) -> Content:
    content_id = content.metadata.content_id
    if content_id and not photos.is_telling(db, content_id):
        return replace(content, metadata=replace(content.metadata, content_id=None))
    return content


def _described(content: Content, copy: Copy) -> Description:
    duration = (content.duration or 0) if content.media == "video" else None
    return describe(content.metadata, copy.sidecar, copy.name, copy.directory, copy.mtime_ns, duration, _place_of)


def _place_of(about: Metadata | Description) -> Place | None:
    """A position comes before the names that someone typed."""
    return _place_at(about.lat, about.lon, about.typed_place)


@lru_cache(256)
def _place_at(lat: float | None, lon: float | None, typed: tuple[str, ...] | None) -> Place | None:
    if lat is not None and lon is not None:
        return locate(lat, lon)
    return named(*typed) if typed else None


def _stacks(members: list[_Member]) -> Iterable[list[_Member]]:
    alike: dict[object, dict[int, _Member]] = defaultdict(dict)
    for member in members:
        for copy in member.copies:
            alike[copy.sidecar.asset or (copy.directory_id, copy.stem)][member.id] = member
        if member.content.metadata.content_id:
            alike[member.content.metadata.content_id][member.id] = member
    stack_of = {member.id: [member] for member in members}
    for group in alike.values():
        for a, b in combinations(group.values(), 2):
            if stack_of[a.id] is not stack_of[b.id] and _belong_together(a, b):
                joined = stack_of[a.id] + stack_of[b.id]
                stack_of |= {member.id: joined for member in joined}
    return {id(stack): stack for stack in stack_of.values()}.values()


def _belong_together(a: _Member, b: _Member) -> bool:
    """For two photos with the same name or Live Photo id. Cameras reuse names, so their times must agree too."""
    if {copy.sidecar.asset for copy in a.copies} & {copy.sidecar.asset for copy in b.copies} - {None}:
        return True
    videos = [member for member in (a, b) if member.kind == "video"]
    if len(videos) == 1:
        ids = a.content.metadata.content_id, b.content.metadata.content_id
        if all(ids):
            return ids[0] == ids[1]
        return (videos[0].content.duration or 0) <= _LONGEST_LIVE_CLIP and _same_moment(a.own_time, b.own_time) is True
    are_twins = {a.content.media, b.content.media} == {"photo", "raw"}
    if a.is_loose_edit or b.is_loose_edit or (a.is_edit and b.is_edit and not are_twins):
        # Such a name may also be another shot's, which was renamed so as not to overwrite the first.
        is_burst = len({a.content.metadata.subsecond, b.content.metadata.subsecond} - {None}) > 1
        return not is_burst and bool(a.own_time and b.own_time and wall(a.own_time) == wall(b.own_time))
    return (are_twins or a.is_edit != b.is_edit) and _same_moment(a.own_time, b.own_time) is not False


def _same_moment(a: datetime | None, b: datetime | None) -> bool | None:
    """Whether both were taken at the same time; None if either time is unknown."""
    if a is None or b is None:
        return None
    if a.tzinfo and b.tzinfo and abs((a - b).total_seconds()) <= _SAME_MOMENT:
        return True
    apart = abs((wall(a) - wall(b)).total_seconds())
    # A clip's time is often UTC and its photo's local, so they may lie a time zone apart.
    return apart <= 14 * 3600 + _SAME_MOMENT and (apart + _SAME_MOMENT) % 900 <= 2 * _SAME_MOMENT


def _regions_for(lead: _Member, member: _Member) -> tuple[Region, ...]:
    """An edit of another size may be cropped, so that its regions would lie on other faces of the original."""
    is_same_size = (lead.content.width, lead.content.height) == (member.content.width, member.content.height)
    return member.about.regions if is_same_size or not (lead.is_edit or member.is_edit) else ()


def _names(member: _Member) -> set[str]:
    return {name for copy in member.copies for name in (copy.name, copy.sidecar.original_name) if name}


def _turn(member: _Member, stack: list[_Member]) -> int | None:
    """The orientation that its sidecar gives it, if that is not its own."""
    own = member.content.metadata.orientation
    stated = next((copy.sidecar.orientation for copy in member.copies if copy.sidecar.orientation), None)
    # `a.xmp` is about `a.cr2`. An `a.jpg` that is stored another way was exported from that, and is upright.
    raws = [each for each in stack if each.content.media == "raw" and each is not member]
    is_export = any(
        each.content.metadata.orientation != own or _is_stored_tall(each.content) != _is_stored_tall(member.content)
        for each in raws
        if any(copy.sidecar.orientation == stated for copy in each.copies)
    )
    return stated if own and stated != own and not is_export else None


def _is_stored_tall(content: Content) -> bool:
    width, height = _size(content, 1)
    return height > width


def _size(content: Content, turn: int | None) -> tuple[int, int]:
    """With this orientation, or else with its own. Those from 5 on swap the sides."""
    now, then = ((each or content.metadata.orientation or 1) >= 5 for each in (content.turn, turn))
    return (content.width, content.height) if now == then else (content.height, content.width)


def _store(db: Database, stack: list[_Member], keys: dict[int, bytes]) -> Iterator[Entry]:
    """Yields what its members have to do with the photos taken around them."""
    lead = stack[0]
    for member in stack:
        about, kinds, file_count = member.about, [member.kind], len(member.copies)
        if member is lead and len(stack) > 1:
            about, file_count = merged([each.about for each in stack]), sum(len(each.copies) for each in stack)
            about = replace(about, regions=tuple(region for each in stack for region in _regions_for(lead, each)))
            kinds += [each.kind for each in stack if each.kind == "raw"]
            tags.copy_user_tags(db, [each.id for each in stack[1:]], lead.id)
        place = _place_of(about)
        is_live = member is lead and member.kind != "video" and any(each.kind == "video" for each in stack)
        photos.describe(db, member.id, lead.id, member.kind, kinds, file_count, is_live, about, place)
        people.store_from_files(db, member.id, about.people, about.regions)
        albums.store(db, member.id, about.albums)
        tags.set_keywords(db, member.id, about.keywords)
        full_text.store(db, member.id, "name", sorted(_names(member)))
        words = dict.fromkeys([about.title or "", about.caption or "", *about.notes])
        full_text.store(db, member.id, "caption", list(words))
        full_text.store(db, member.id, "title", [about.title or ""])
        if (turn := _turn(member, stack)) != member.content.turn:
            turns.store(db, member.id, turn, _size(member.content, turn))
        if entry := nearby.entry_of(member.id, keys[member.id], member.copies, about, place):
            yield entry

"""Groups the files of one shot (RAW twin, edit, Live Photo clip) into a stack, which is shown as one result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from photosearch.catalog import albums, full_text, people, people_words, photos, tagged_files, tags, versions
from photosearch.catalog.database import Database
from photosearch.catalog.photos import Content, Copy
from photosearch.media.describe import describe
from photosearch.media.fields import LISTS
from photosearch.media.sidecars import stack_stem
from photosearch.places.lookup import locate, zone_at
from photosearch.records import Description, Kind, Metadata, Region

_DATE_SOURCES = ("sidecar", "exif", "name", "mtime")  # the most trusted first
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

    @property
    def own(self) -> Description:
        """Its description without sidecars, since files of one name share those and users edit their dates."""
        return _merged([_described(self.content, replace(copy, sidecar=Metadata())) for copy in self.copies])

    @property
    def is_edit(self) -> bool:
        return all(copy.sidecar.is_edit or stack_stem(copy.name)[1] for copy in self.copies)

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
        _Member(id, _trusted(db, content), copies[id], _merged([_described(content, copy) for copy in copies[id]]))
        for id, content in photos.contents(db, copies).items()
        if copies[id]
    ]
    for stack in _stacks(members):
        _store(db, sorted(stack, key=lambda member: member.precedence))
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
    return describe(content.metadata, copy.sidecar, copy.name, copy.mtime_ns, zone_at)


def _merged(descriptions: Sequence[Description]) -> Description:
    """The one with the most trusted date, with its gaps filled from the others."""
    if len(descriptions) == 1:
        return descriptions[0]
    ranked = sorted(descriptions, key=lambda about: _DATE_SOURCES.index(about.date_source))
    known: dict[str, Any] = {
        name: next((value for about in ranked if (value := getattr(about, name)) is not None), None)
        for name in ("lat", "lon", "camera", "lens", "rating", "caption", "title")
    }
    known |= {name: tuple(dict.fromkeys(each for about in ranked for each in getattr(about, name))) for name in LISTS}
    known |= {flag: any(getattr(about, flag) for about in ranked) for flag in ("favourite", "screenshot")}
    known["regions"] = tuple(dict.fromkeys(each for about in descriptions for each in about.regions))
    return replace(ranked[0], **known)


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
        return (videos[0].content.duration or 0) <= _LONGEST_LIVE_CLIP and _same_moment(a.own, b.own) is True
    paired = a.is_edit != b.is_edit or {a.content.media, b.content.media} == {"photo", "raw"}
    return paired and _same_moment(a.own, b.own) is not False


def _same_moment(a: Description, b: Description) -> bool | None:
    """Whether both were taken at the same time; None if either time is unknown."""
    if "mtime" in (a.date_source, b.date_source):
        return None
    if a.taken_at.tzinfo and b.taken_at.tzinfo and abs((a.taken_at - b.taken_at).total_seconds()) <= _SAME_MOMENT:
        return True
    apart = abs((a.taken_at.replace(tzinfo=None) - b.taken_at.replace(tzinfo=None)).total_seconds())
    # A clip's time is often UTC and its photo's local, so they may lie a time zone apart.
    return apart <= 14 * 3600 + _SAME_MOMENT and (apart + _SAME_MOMENT) % 900 <= 2 * _SAME_MOMENT


def _regions_for(lead: _Member, member: _Member) -> tuple[Region, ...]:
    """An edit of another size may be cropped, so that its regions would lie on other faces of the original."""
    is_same_size = (lead.content.width, lead.content.height) == (member.content.width, member.content.height)
    return member.about.regions if is_same_size or not (lead.is_edit or member.is_edit) else ()


def _names(member: _Member) -> set[str]:
    return {name for copy in member.copies for name in (copy.name, copy.sidecar.original_name) if name}


def _store(db: Database, stack: list[_Member]) -> None:
    lead = stack[0]
    for member in stack:
        about, kinds, file_count = member.about, [member.kind], len(member.copies)
        if member is lead and len(stack) > 1:
            about, file_count = _merged([each.about for each in stack]), sum(len(each.copies) for each in stack)
            about = replace(about, regions=tuple(region for each in stack for region in _regions_for(lead, each)))
            kinds += [each.kind for each in stack if each.kind == "raw"]
            tags.copy_user_tags(db, [each.id for each in stack[1:]], lead.id)
        place = None if about.lat is None or about.lon is None else locate(about.lat, about.lon)
        is_live = member is lead and member.kind != "video" and any(each.kind == "video" for each in stack)
        photos.describe(db, member.id, lead.id, member.kind, kinds, file_count, is_live, about, place)
        people.store_from_files(db, member.id, about.people, about.regions)
        albums.store(db, member.id, about.albums)
        tags.set_keywords(db, member.id, about.keywords)
        full_text.store(db, member.id, "name", sorted(_names(member)))
        full_text.store(db, member.id, "caption", list(dict.fromkeys([about.title or "", about.caption or ""])))
        full_text.store(db, member.id, "title", [about.title or ""])

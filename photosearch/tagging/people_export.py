"""Decides which names an export puts into a sidecar, and where their faces lie in the file that it belongs to."""

from math import isclose

from photosearch.catalog import faces, people, photos
from photosearch.catalog.database import Database
from photosearch.catalog.photos import Content
from photosearch.media.regions import as_stored, clipped
from photosearch.records import NOWHERE, Box, Metadata, Photo, Region
from photosearch.tagging.sidecar import Faces, Sidecar
from photosearch.user_text import fold

_SAME_SIZE = 0.03  # a RAW file may count the sensor's margins, which its JPEG leaves out


def export_people(db: Database, photo: Photo, member_id: int, sidecar: Sidecar, auto: bool) -> None:
    """`member_id` is the photo in the stack whose sidecar this is.

    A name that another library exported stays, until the user removes it here.
    """
    earlier_user, earlier_auto = sidecar.user_people, sidecar.auto_people
    contents = photos.contents(db, [photo.id, member_id]) if photo.people or earlier_user else {}
    if member_id not in contents or photo.id not in contents:
        sidecar.set_people(earlier_user, {}, None, Metadata())
        return

    def meant(name: str) -> str:
        """How this library calls that person by now."""
        person_id = people.meaning(db, photo.id, name)
        return (person_id and people.name_of(db, person_id)) or name

    rejected = {fold(people.name_of(db, id) or "") for id in people.refused_in(db, photo.id)}
    left_out = rejected | {fold(meant(name)) for name in sidecar.other_people}
    boxes, size = _boxes(db, photo.id, member_id, contents)

    def placed(names: list[str], earlier: Faces) -> Faces:
        known = {meant(name): box for name, box in earlier.items() if box} | boxes
        return {name: known.get(name) for name in names if fold(name) not in left_out}

    said = [each.name for each in photo.people if each.source == "user"]
    user = placed([*map(meant, earlier_user), *said], earlier_user)
    recognised = [each.name for each in photo.people if each.source == "auto" and each.name not in user]
    guessed = placed([name for name in recognised if auto or name in map(meant, earlier_auto)], earlier_auto)

    def spelled(name: str) -> str:
        return meant(name) if meant(name) in user or meant(name) in guessed else name

    own = contents[member_id].metadata
    regions = [each for each in own.regions if each.box != NOWHERE]
    embedded = Metadata(
        people=tuple(spelled(name) for name in own.people if fold(meant(name)) not in rejected),
        regions=tuple(Region(spelled(name), box) for name, box in regions if fold(meant(name)) not in rejected),
    )
    sidecar.set_people(user, guessed, size, embedded)


def _boxes(
    db: Database, lead_id: int, member_id: int, contents: dict[int, Content]
) -> tuple[dict[str, Box], tuple[int, int] | None]:
    """The named faces and the size, both in the member's picture as it is stored. Nothing if that is not known."""
    member, turns = contents[member_id], faces.orientations(db, contents)
    turn, found = turns[member_id], people.boxes(db, member_id)
    if member_id != lead_id and _is_cameras_twin(member, contents[lead_id], turns[lead_id]):
        turn, found = turn or turns[lead_id], found | people.boxes(db, lead_id)
    if not turn or member.media == "video":
        return {}, None
    boxes = {name: as_stored(clipped(box), turn) for id, box in found.items() if (name := people.name_of(db, id))}
    return boxes, (member.height, member.width) if turn >= 5 else (member.width, member.height)


def _is_cameras_twin(raw: Content, lead: Content, orientation: int | None) -> bool:
    """Whether a RAW file, which is not searched for faces, has them where its JPEG has, and is stored the same way.

    A JPEG from an editor may be cropped. If it is stored taller than wide, it was turned, since no sensor is.
    """
    sides = (raw.width, lead.width), (raw.height, lead.height)
    was_turned = (orientation or 1) < 5 and lead.height > lead.width
    return raw.media == "raw" and not was_turned and all(isclose(*pair, rel_tol=_SAME_SIZE) for pair in sides)

"""Builds a family's photo folder from public photos, and says what is true of each.

    python benchmarks/family_library.py DATA FOLDER

DATA holds `coco/`, `flickr/` and `individuals/`. The photos go into `FOLDER/Pictures`. The people, places and events
are made up. What a photo shows comes from the captions and boxes of the crowd workers of COCO and Flickr8k, never from
the model. The result depends only on DATA and on today's date.
"""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from pathlib import Path
from xml.sax.saxutils import escape

import av
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

# For each subject: the words that name it in a caption, and further words which mean that it may be there.
SUBJECTS = {
    "airplane": (r"\w*planes?|jets?|airliner", "aircraft|airport"),
    "beach": ("beach", r"sand\w?|ocean|\w*shore|sea|surf\w*|waves?|coast\w*|water"),
    "bicycle": (r"bicycl\w+|cyclists?", r"bik\w+"),
    "bird": ("birds?", r"ducks?|\w*gulls?|geese|pigeons?"),
    "boat": (r"\w*boats?", r"ships?|canoe\w*|kayak\w*|raft\w*|harbor"),
    "bus": ("bus|buses", "trolley|tram"),
    "cake": ("cakes?", "desserts?|pastry|pastries|pie|cupcakes?"),
    "cat": (r"cats?|kitt\w+", ""),
    "cow": ("cows?|cattle", "bulls?|calf"),
    "dog": (r"(?<!hot )dogs?|pupp\w+", ""),
    "elephant": ("elephants?", ""),
    "flowers": ("flowers?|roses?", r"vases?|bouquet|floral|blossom\w*"),
    "giraffe": ("giraffes?", ""),
    "horse": ("horses?", "pony|horseback"),
    "kitchen": ("kitchen", "stove|oven|refrigerator|fridge|microwave"),
    "kite": ("kites?", r"parasail\w*"),
    "laptop": ("laptops?", "computers?"),
    "motorcycle": ("motorcycles?", r"motor ?bikes?|scooters?|mopeds?|dirt ?bikes?"),
    "pizza": ("pizzas?", ""),
    "rose": ("roses?", "flowers?"),
    "sheep": ("sheep", "lambs?|goats?"),
    "skateboard": (r"skate ?board\w*", r"skat\w+"),
    "skiing": ("skis?|skiing|skiers?", r"snow\w*"),
    "snow": ("snow|snowy", r"snow\w+|skis?|skiing|skiers?|ice|sled\w*"),
    "surfing": (r"surf\w*(?<!surface)", "waves?"),
    "teddy bear": ("teddy", "stuffed"),
    "tennis": ("tennis(?! ball)", "rackets?|racquets?"),
    "train": ("trains?", "subway|tram|trolley|locomotive|railroad"),
    "zebra": ("zebras?", ""),
}
AGREEING = 3  # a photo plainly shows a subject if this many of its five captions name it
SMALL = 0.05  # one more caption must name a subject whose box covers less than this share of the frame
SOMEONE = r"\w*m[ae]n|girls?|boys?|child|children|kids?|people|person"
UNFIT = "toilets?|bathroom|restroom|urinals?"
PETS = {"Comet": ("dog2", "dog"), "Miso": ("cat", "cat")}  # the folder in `individuals/`, and the subject

PEOPLE = {
    "Daniel": "Daniel Hartley",
    "Hannah": "Hannah Hartley",
    "Nora": "Nora Hartley",
    "Max": "Max Hartley",
    "Rose": "Rose Whitfield",
    "Pete": "Uncle Pete",
    "Zoe": "Zoë Marchetti",
    "Jose": "José Álvarez",
    "Priya": "Priya Nair",
    "Will": "Will Okafor",
    "June": "June Adeyemi",
    "SamB": "Sam Becker",
    "SamO": "Sam O'Neill",
}
# A position, and the names of all that it lies in.
PLACES = {
    "Amsterdam": (52.373, 4.893, "Netherlands"),
    "Bristol": (51.455, -2.590, "England", "United Kingdom"),
    "Chester": (53.191, -2.892, "England", "United Kingdom"),
    "Edinburgh": (55.952, -3.196, "Scotland", "United Kingdom"),
    "Grand Canyon": (36.054, -112.139, "Arizona", "United States"),
    "Innsbruck": (47.265, 11.394, "Austria"),
    "Lake Tahoe": (38.933, -119.984, "California", "United States"),
    "Lisbon": (38.722, -9.140, "Portugal"),
    "London": (51.508, -0.126, "England", "United Kingdom"),
    "Munich": (48.137, 11.575, "Bavaria", "Germany"),
    "Narok": (-1.081, 35.871, "Kenya"),
    "Newquay": (50.415, -5.073, "England", "United Kingdom"),
    "Nice": (43.702, 7.266, "France"),
    "Porto": (41.149, -8.611, "Portugal"),
    "San Francisco": (37.775, -122.419, "California", "United States"),
    "Seville": (37.386, -5.980, "Andalusia", "Spain"),
    "Weymouth": (50.614, -2.459, "England", "United Kingdom"),
}
# The make, the model and the file's name.
IPHONE = ("Apple", "iPhone XS", "IMG_{number}.JPG")
NIKON = ("NIKON CORPORATION", "NIKON D750", "DSC_{number}.JPG")
PIXEL = ("Google", "Pixel 4a", "PXL_{taken:%Y%m%d_%H%M%S}000.jpg")
NO_CAMERA = ("", "", "img{number}.jpg")


@dataclass(frozen=True)
class Shots:
    """Photos that are alike in all but their picture."""

    count: int
    subjects: str = ""  # joined by `+`, or a pet's name; with none, the photo shows none of `SUBJECTS`
    who: str = ""  # keys of `PEOPLE`
    rating: int = 0
    favorited: bool = False  # in Google Photos
    keyword: str = ""  # in the file
    tag: str = ""  # given in photosearch
    example: bool = False  # the pet's tag is taught from it
    title: str = ""
    name: str = ""  # the file's stem
    gps: bool = True
    form: str = "still"  # or `panorama`, `live` or `video`
    seconds: int = 0


@dataclass(frozen=True)
class Outing:
    """One day's photos in one folder."""

    folder: str
    day: date
    town: str  # a key of `PLACES`; with none, no photo has a position
    camera: tuple[str, str, str]
    shots: tuple[Shots, ...]
    names: str = "mwg"  # how people are named: `mwg`, `microsoft`, `iptc` or `takeout`
    sidecar: bool = False  # whether the XMP lies beside the photo
    album: str = ""  # the title in Takeout's `metadata.json`


@dataclass(frozen=True)
class Source:
    path: str  # within DATA
    shows: frozenset[str]
    may_show: frozenset[str]
    strength: dict[str, float] = field(default_factory=dict, compare=False)  # the higher, the plainer the subject
    has_someone: bool = False
    size: tuple[int, int] = (448, 336)


@dataclass(frozen=True)
class Photo:
    path: str  # within `Pictures`
    taken: datetime
    size: tuple[int, int]
    outing: Outing
    shot: Shots
    source: Source

    @property
    def people(self) -> list[str]:
        return [PEOPLE[key] for key in self.shot.who.split()]

    @property
    def position(self) -> tuple[float, float] | None:
        return PLACES[self.outing.town][:2] if self.outing.town and self.shot.gps else None


def years_before(day: date, years: int) -> date:
    """Give a multiple of four, so that 29 February has its match too."""
    return day.replace(year=day.year - years)


def last_summer(today: date) -> int:
    """The year of the latest summer that is over."""
    return today.year - (today.month < 9)


def outings(today: date) -> list[Outing]:
    found = []

    def add(folder: str, day: str | date, town: str, camera: tuple[str, str, str], *shots: Shots, **how) -> None:
        found.append(Outing(folder, date.fromisoformat(str(day)), town, camera, shots, **how))

    # fmt: off
    s = Shots
    add("Family/Birthdays/Nora's 7th birthday", "2020-03-07", "Bristol", IPHONE,
        s(1, "cake", rating=5), s(1, "cake"), s(2, "pizza"), s(2, "teddy bear"), s(2, "", "Nora Max"),
        s(1, "", "Nora Rose", tag="to print"), s(1, keyword="Theo"), s(1, "", form="video", seconds=11))
    add("Family/Birthdays/Nana Rose 85th", "2022-05-14", "", NIKON,
        s(2, "cake"), s(2, "flowers"), s(2, "", "Rose", rating=4), s(2, "", "Rose Pete"), s(1, "", "June"), s(1),
        names="microsoft")
    add("Family/2012-06-16 Hannah & Daniel wedding", "2012-06-16", "", NIKON,
        s(2, "horse"), s(2, "", "Hannah Daniel", rating=5, tag="to print"), s(2, "", "Hannah"),
        s(1, "", "Pete"), s(1, "", "Rose"), s(2, "", "Zoe Jose"), s(1, title="The best man's speech"), sidecar=True)
    add("Family/Christmas at Pete's", "2019-12-25", "Edinburgh", IPHONE,
        s(2, "cat"), s(2, "dog", "Pete"), s(1, "teddy bear"), s(2, "", "Pete Max"), s(1, "", "Rose", rating=3),
        names="microsoft")
    add("Family/Christmas at Pete's", "2019-12-28", "Edinburgh", IPHONE, s(2, "snow", "Nora"), s(1, "train"))
    add("Scans/grandads_slides", "1974-08-10", "", NO_CAMERA,
        s(2, "motorcycle"), s(1, "train"), s(2, "", "Rose", keyword="heirloom"), s(1, "bus"), names="iptc",
        sidecar=True)

    add("Holidays/2018-08 Portugal trip", "2018-08-04", "Lisbon", NIKON,
        s(2, "train"), s(1, "train", rating=4), s(2, "", "Nora"), s(1, "", "Hannah", rating=5), s(1, "pizza"),
        s(2, "beach", "Nora"), s(1, "cat"), s(2, gps=False))
    add("Holidays/2018-08 Portugal trip", "2018-08-09", "Porto", NIKON,
        s(2, "boat"), s(1, "boat", rating=5, tag="photobook"), s(2, "", "Daniel Max"), s(1, "bird"),
        s(1, "bus", gps=False), s(1, "beach", form="panorama"))
    add("Holidays/2021/Côte d'Azur", "2021-07-19", "Nice", IPHONE,
        s(2, "beach", "Max"), s(1, "beach", rating=4), s(2, "boat"), s(2, "pizza"), s(2, "", "Zoe", tag="photobook"),
        s(1, "", "Zoe Nora"), s(1, gps=False), s(1, "surfing", form="video", seconds=9), names="iptc")
    add("Holidays/2023/ski_week_tirol", "2023-02-14", "Innsbruck", PIXEL,
        s(2, "skiing", "Max"), s(2, "skiing", "Hannah", rating=4), s(1, "skiing"), s(2, "train"), s(2, "", "SamB"),
        s(1, "pizza"), s(1, "snow", form="panorama"), s(1, "skiing", form="video", seconds=200))
    add("Holidays/USA road trip 2016/Week 1", "2016-09-05", "San Francisco", NIKON,
        s(2, "bus"), s(2, "airplane"), s(2, "skateboard"), s(2, "", "Daniel"), s(1, "dog", rating=4))
    add("Holidays/USA road trip 2016/Week 1", "2016-09-09", "Lake Tahoe", NIKON,
        s(1, "boat"), s(1, "bird"), s(2, "", "Hannah"), s(1, "dog"))
    add("Holidays/USA road trip 2016/Week 2", "2016-09-14", "Grand Canyon", NIKON,
        s(1, "horse"), s(2, "motorcycle"), s(1, "", "Hannah Daniel", rating=5), s(1, "sheep", form="panorama"))
    add("Holidays/Honeymoon", "2012-10-08", "Narok", NIKON,
        s(3, "giraffe"), s(3, "zebra"), s(2, "elephant"), s(2, "elephant", rating=5, tag="photobook"),
        s(2, "airplane"), s(2, "", "Hannah"), s(1, "bird", gps=False))

    add("Days out/2019-06-22 zoo with the Beckers", "2019-06-22", "Chester", IPHONE,
        s(2, "giraffe"), s(3, "zebra"), s(2, "elephant"), s(2, "", "SamB Max"), s(2, keyword="Theo"),
        s(1, "elephant", form="video", seconds=8))
    add("Days out", "2021-11-13", "Bristol", NIKON,
        s(2, name="brindlewood_fete"), s(1, "horse", title="Brindlewood fête"), s(1, "", "June"),
        s(1, "boat", title="Harbour lights parade"), s(2, "kite", keyword="Theo"), s(1, "kite"), names="iptc")
    add("Sport/Max_tennis_lessons", "2023-04-22", "Bristol", PIXEL,
        s(3, "tennis", "Max"), s(1, "tennis"), s(1, "tennis", form="video", seconds=260))
    add("Sport/skatepark", "2023-09-16", "Bristol", PIXEL,
        s(2, "skateboard", "Nora"), s(2, "skateboard", keyword="Theo"), s(2, "skateboard", "SamO"),
        s(1, "bicycle", "Nora", title="First wobbly ride"))
    add("House/Kitchen renovation (before + after)", "2020-10-03", "", IPHONE,
        s(2, "kitchen"), s(1, "kitchen", name="worktop quote"), s(1, "", "Daniel"))
    add("Beach", "2019-08-11", "Weymouth", IPHONE,
        s(2, "beach"), s(1, "beach", keyword="Theo"), s(2, "dog+beach"), s(1, "", "Nora"), s(1, "pizza"))
    add("Garden", "2024-05-19", "", NIKON,
        s(1, "rose"), s(1, "flowers"), s(2, "bird"), s(1, "cat"), s(1, "", "Rose"), s(1, name="allotment-plan"))
    add("Summer", "2017-07-08", "", NIKON,
        s(2, "kite"), s(2, "tennis", "Daniel"), s(1, "dog", rating=4), s(2, "", "Jose"), names="iptc", sidecar=True)
    add("Work", "2023-11-07", "London", PIXEL, s(3, "laptop"), s(2, "bus"), s(2, "", "SamO", keyword="conference"))
    add("Misc", "2015-03-21", "", NO_CAMERA,
        s(2, "laptop"), s(4, "kitchen"), s(1, "motorcycle", tag="for sale"), s(1, "bicycle", tag="for sale"),
        s(1, "cat"), s(1, name="passport_photo"))

    phone = "Phone backup/DCIM/100APPLE"
    add(phone, "2022-04-09", "Amsterdam", IPHONE,
        s(2, "bicycle"), s(1, "boat"), s(2, "", "Zoe"), s(1, "cat"), s(1, "", "Hannah", form="live"), names="iptc")
    add(phone, "2022-12-10", "Munich", IPHONE,
        s(2, "train"), s(2, "snow"), s(2, "", "SamB"), s(1, "dog"), s(1, "bus"))
    add(phone, "2024-03-23", "Seville", IPHONE,
        s(2, "horse"), s(2, "", "Jose"), s(1, "", "Jose Nora", rating=4), s(2, "pizza"), s(1, "bus"), names="iptc",
        sidecar=True)
    add(phone, "2023-01-21", "Bristol", IPHONE,
        s(3, "Comet", example=True), s(1, "Comet"), s(2, "dog", "Max"), s(1, "cat", form="live"))
    add(phone, "2024-10-12", "Bristol", IPHONE,
        s(1, "Comet", example=True), s(1, "Comet", rating=5), s(3, "Miso", example=True), s(2, "Miso"),
        s(2, "cat", rating=4), s(1, "dog", form="video", seconds=7))

    roll = "OneDrive/Camera Roll"
    add(roll, years_before(today, 4), "Bristol", PIXEL, s(1, "dog"), s(2, "", "Nora"), s(1, "cat"))
    add(roll, years_before(today, 4) + timedelta(9), "Bristol", PIXEL, s(1, "pizza"), s(1, "", "Max"))
    add(roll, years_before(today, 8), "", IPHONE, s(2, "", "Max"), s(1, "teddy bear"))
    add(roll, years_before(today, 8) - timedelta(2), "", IPHONE, s(1, "cat"), s(1))
    add(roll, date(last_summer(today), 7, 18), "Newquay", PIXEL,
        s(2, "surfing", "Nora"), s(2, "surfing"), s(2, "dog+beach", rating=4), s(1, "", "Hannah"), s(2, "cow"),
        s(2, "", "Max", keyword="camping"))
    add(roll, (today.replace(day=1) - timedelta(1)).replace(day=11), "Bristol", PIXEL,
        s(2, "cat"), s(1, "", "Nora"), s(1, "laptop"))
    add(roll, today - timedelta(1), "Bristol", PIXEL, s(1, "dog"), s(1, "", "Max"), s(1, "kitchen"))

    add("WhatsApp Images", "2020-11-21", "", NO_CAMERA, s(3, "dog"), s(2, "cat"), s(2, "snow"), s(1, "bird"), s(6))

    google = "Takeout/Google Photos"
    add(f"{google}/Photos from 2021", "2021-06-12", "London", PIXEL,
        s(2, "bus"), s(2, "", "Priya", favorited=True), s(2, "", "Will"), s(1, "dog", "Will", favorited=True),
        s(1, "airplane"), s(1, "cat"), names="takeout")
    add(f"{google}/Priya_s graduation", "2022-07-15", "Edinburgh", PIXEL,
        s(2, "", "Priya"), s(1, "", "Priya Will", favorited=True), s(1, "", "Priya Hannah"), s(2, "pizza"), s(1),
        names="takeout", album="Priya's graduation")
    add(f"{google}/Untitled(2)", "2024-04-06", "", PIXEL,
        s(3, "sheep"), s(1, "sheep", favorited=True), s(3, "cow"), s(1, "dog"), s(1, "", "Nora Will"),
        names="takeout", album="Lambing at Hollow Farm")
    # fmt: on
    return found


def _sources(data: Path) -> Iterator[Source]:
    labels = json.loads((data / "coco" / "labels.json").read_text(encoding="utf-8"))
    for collection in ("coco", "flickr"):
        described = json.loads((data / collection / "captions.en.json").read_text(encoding="utf-8"))
        for name, captions in sorted(described.items()):
            path, boxes = f"{collection}/images/{name}", labels.get(name, {})
            with Image.open(data / path) as image:
                size = image.size if collection == "coco" else Source.size  # Flickr's were squashed to a square
            if _naming(UNFIT, captions) or not 1.1 < max(size) / min(size) < 1.9:
                continue  # so that no photo is nearly a square or nearly a panorama
            counts = {subject: _naming(words, captions) for subject, (words, _) in SUBJECTS.items()}
            small = {subject for subject, share in boxes.items() if share < SMALL}
            shows = {subject for subject, count in counts.items() if count >= AGREEING + (subject in small)}
            hinted = {subject for subject, (_, hints) in SUBJECTS.items() if hints and _naming(hints, captions)}
            may_show = hinted | {subject for subject, count in counts.items() if count or subject in boxes}
            strength = {subject: counts[subject] + 10 * min(boxes.get(subject, 0), 0.3) for subject in shows}
            someone = boxes.get("person", 0) >= 0.02 or _naming(SOMEONE, captions) >= AGREEING
            yield Source(path, frozenset(shows), frozenset(may_show), strength, someone, size)


def _naming(words: str, captions: list[str]) -> int:
    return sum(bool(re.search(rf"\b(?:{words})\b", caption, re.IGNORECASE)) for caption in captions)


def _pet_sources(data: Path, pet: str) -> Iterator[Source]:
    folder, subject = PETS[pet]
    for path in sorted((data / "individuals" / folder).glob("*.jpg")):
        with Image.open(path) as image:
            size = image.size
        yield Source(f"individuals/{folder}/{path.name}", frozenset({subject}), frozenset({subject}), size=size)


def _choose(unused: list[Source], shot: Shots) -> Source:
    """Takes the photo that shows the subjects most plainly and little else, with someone in it if people are named."""
    subjects = set(filter(None, shot.subjects.split("+")))
    fitting = [source for source in unused if (subjects <= source.shows if subjects else not source.may_show)]
    if shot.form in ("panorama", "video"):
        fitting = [source for source in fitting if source.size[0] > source.size[1]]
    if not fitting:
        raise SystemExit(f"DATA has too few photos for {shot}")

    def flaws(source: Source) -> tuple[int, bool, bool, float]:
        strength = sum(source.strength[subject] for subject in subjects)
        others = source.shows - subjects - {"snow", "flowers"}
        return len(others), bool(shot.who) and not source.has_someone, source.path.startswith("flickr"), -strength

    best = min(fitting, key=lambda source: (*flaws(source), source.has_someone != bool(shot.who)))
    unused.remove(best)
    return best


def plan(data: Path, today: date) -> list[Photo]:
    """All that is true of each photo. Nothing is written."""
    unused, pets = list(_sources(data)), {pet: _pet_sources(data, pet) for pet in PETS}
    photos: list[Photo] = []
    for outing in outings(today):
        each = [(shot, copy) for shot in outing.shots for copy in range(shot.count)]
        for index, (shot, copy) in enumerate(each):
            source = next(pets[shot.subjects]) if shot.subjects in pets else _choose(unused, shot)
            taken = datetime.combine(outing.day, time(10)) + timedelta(minutes=23 * index)
            name = Path(outing.camera[2].format(number=1001 + len(photos), taken=taken))
            if shot.name:
                name = name.with_stem(f"{shot.name}_{copy + 1:02}" if shot.count > 1 else shot.name)
            if shot.form == "video":
                name = name.with_suffix(".MOV" if outing.camera == IPHONE else ".mp4")
            size = {"panorama": (1600, 400), "video": (448, 336)}.get(shot.form, source.size)
            photos.append(Photo(f"{outing.folder}/{name}", taken, size, outing, shot, source))
    return photos


def _bag(name: str, items: list[str], kind: str = "Bag") -> str:
    return f"<{name}><rdf:{kind}>{''.join(items)}</rdf:{kind}></{name}>" if items else ""


def _people_xmp(photo: Photo) -> str:
    names, (width, height) = [escape(name) for name in photo.people], photo.size
    if not names or photo.outing.names == "takeout":
        return ""
    if photo.outing.names == "iptc":
        return _bag("Iptc4xmpExt:PersonInImage", [f"<rdf:li>{name}</rdf:li>" for name in names])
    if photo.outing.names == "microsoft":
        regions = [
            f'<rdf:li rdf:parseType="Resource"><MPReg:Rectangle>{0.2 + 0.3 * at:.2f}, 0.2, 0.2, 0.2</MPReg:Rectangle>'
            f"<MPReg:PersonDisplayName>{name}</MPReg:PersonDisplayName></rdf:li>"
            for at, name in enumerate(names)
        ]
        return f'<MP:RegionInfo rdf:parseType="Resource">{_bag("MPRI:Regions", regions)}</MP:RegionInfo>'
    regions = [
        f'<rdf:li><rdf:Description mwg-rs:Name="{name}" mwg-rs:Type="Face"><mwg-rs:Area stArea:x="{0.3 + 0.3 * at:.2f}"'
        ' stArea:y="0.3" stArea:w="0.2" stArea:h="0.2" stArea:unit="normalized"/></rdf:Description></rdf:li>'
        for at, name in enumerate(names)
    ]
    return (
        f'<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:AppliedToDimensions stDim:w="{width}" stDim:h="{height}"'
        f' stDim:unit="pixel"/>{_bag("mwg-rs:RegionList", regions)}</mwg-rs:Regions>'
    )


def _xmp(photo: Photo) -> bytes:
    shot, body = photo.shot, _people_xmp(photo)
    if shot.rating:
        body += f"<xmp:Rating>{shot.rating}</xmp:Rating>"
    if shot.keyword:
        body += _bag("dc:subject", [f"<rdf:li>{escape(shot.keyword)}</rdf:li>"])
    if shot.title:
        body += _bag("dc:title", [f'<rdf:li xml:lang="x-default">{escape(shot.title)}</rdf:li>'], "Alt")
    packet = f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
 xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:stArea="http://ns.adobe.com/xmp/sType/Area#" xmlns:stDim="http://ns.adobe.com/xap/1.0/sType/Dimensions#"
 xmlns:MP="http://ns.microsoft.com/photo/1.2/" xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"
 xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#">{body}</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""
    return packet.encode() if body else b""


def _exif(photo: Photo) -> Image.Exif:
    tags, (make, model, _) = Image.Exif(), photo.outing.camera
    if make:
        tags.update({Base.Make: make, Base.Model: model})
    tags[IFD.Exif] = {Base.DateTimeOriginal: f"{photo.taken:%Y:%m:%d %H:%M:%S}"}
    if photo.position and photo.outing.names != "takeout":
        lat, lon = photo.position
        tags[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "N" if lat > 0 else "S",
            GPS.GPSLatitude: (abs(lat), 0.0, 0.0),
            GPS.GPSLongitudeRef: "E" if lon > 0 else "W",
            GPS.GPSLongitude: (abs(lon), 0.0, 0.0),
        }
    return tags


def _write_still(photo: Photo, image: Image.Image, path: Path) -> None:
    tags, packet = _exif(photo), _xmp(photo)
    if photo.outing.camera == IPHONE and image.height > image.width:  # a phone stores its vertical photos lying down
        image, tags[Base.Orientation] = image.transpose(Image.Transpose.ROTATE_90), 6
    image.save(path, "JPEG", quality=92, exif=tags.tobytes(), xmp=b"" if photo.outing.sidecar else packet)
    if packet and photo.outing.sidecar:
        path.with_name(f"{path.name}.xmp").write_bytes(packet)


def _write_video(photo: Photo, image: Image.Image, path: Path, seconds: int) -> None:
    make, model, _ = photo.outing.camera
    tags = {"creationdate": photo.taken.isoformat(), "make": make, "model": model}
    if photo.position:
        tags["location.ISO6709"] = "{:+08.4f}{:+09.4f}/".format(*photo.position)
    frame = av.VideoFrame.from_image(image.resize((image.width // 2 * 2, image.height // 2 * 2)))
    frame = frame.reformat(format="yuv420p")
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"}) as container:
        container.metadata.update({f"com.apple.quicktime.{key}": value for key, value in tags.items()})
        stream = container.add_stream("libx264", 2, options={"g": "60", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, "yuv420p"
        stream.codec_context.thread_count = 1
        for tick in range(2 * seconds):
            frame.pts, frame.time_base = tick, Fraction(1, 2)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _write_takeout(photo: Photo, path: Path) -> None:
    lat, lon = photo.position or (0.0, 0.0)
    when = {"timestamp": str(int(photo.taken.replace(tzinfo=UTC).timestamp()))}
    record = {"title": path.name, "description": "", "photoTakenTime": when}
    record["geoData"] = {"latitude": lat, "longitude": lon, "altitude": 0.0}
    if photo.people:
        record["people"] = [{"name": name} for name in photo.people]
    if photo.shot.favorited:
        record["favorited"] = True
    path.with_name(f"{path.name}.supplemental-metadata.json").write_text(json.dumps(record, indent=2))
    if photo.outing.album:
        album = {"title": photo.outing.album, "description": "", "access": "protected", "date": when}
        path.with_name("metadata.json").write_text(json.dumps(album, indent=2))


def build(data: Path, photos: list[Photo], pictures: Path) -> None:
    for photo in photos:
        path = pictures / photo.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with Image.open(data / photo.source.path) as original:
            image = original.convert("RGB").resize(photo.source.size)
        if photo.shot.form == "panorama":
            top = (image.height - image.width // 4) // 2
            image = image.crop((0, top, image.width, top + image.width // 4))
        image = image.resize(photo.size)
        if photo.shot.form == "video":
            _write_video(photo, image, path, photo.shot.seconds)
        else:
            _write_still(photo, image, path)
        if photo.shot.form == "live":
            _write_video(photo, image, path.with_suffix(".MOV"), 3)
        if photo.outing.names == "takeout":
            _write_takeout(photo, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    root = arguments.folder / "Pictures"
    if root.exists():
        parser.error(f"{root} exists; choose another folder")
    planned = plan(arguments.data, date.today())
    build(arguments.data, planned, root)
    print(f"{len(planned)} photos and videos in {root}")

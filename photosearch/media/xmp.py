"""XMP, from a sidecar or from inside a file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from html import unescape

from lxml import etree

from photosearch.errors import MediaError
from photosearch.media import fields
from photosearch.media.keywords import is_bookkeeping, read_keywords
from photosearch.records import NOWHERE, Box, Metadata, Region

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
DC = "http://purl.org/dc/elements/1.1/"
XMP = "http://ns.adobe.com/xap/1.0/"
EXIF = "http://ns.adobe.com/exif/1.0/"
EXIF_EX = "http://cipa.jp/exif/1.0/"
AUX = "http://ns.adobe.com/exif/1.0/aux/"
TIFF = "http://ns.adobe.com/tiff/1.0/"
PHOTOSHOP = "http://ns.adobe.com/photoshop/1.0/"
LIGHTROOM = "http://ns.adobe.com/lightroom/1.0/"
DIGIKAM = "http://www.digikam.org/ns/1.0/"
IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
IPTC_CORE = "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/"
ACDSEE = "http://ns.acdsee.com/iptc/1.0/"
PDF = "http://ns.adobe.com/pdf/1.3/"
MWG_KEYWORDS = "http://www.metadataworkinggroup.com/schemas/keywords/"
MWG_REGIONS = "http://www.metadataworkinggroup.com/schemas/regions/"
MICROSOFT_REGION = "http://ns.microsoft.com/photo/1.2/t/Region#"
AREA = "http://ns.adobe.com/xmp/sType/Area#"
DIMENSIONS = "http://ns.adobe.com/xap/1.0/sType/Dimensions#"
PHOTOSEARCH = "urn:photosearch:xmp:1/"
# Bags in our own namespace that list the keywords and the people which an export added.
USER_TAGS = "UserTags"
AUTO_TAGS = "AutoTags"
USER_PEOPLE = "UserPeople"
AUTO_PEOPLE = "AutoPeople"

# The properties that hold paths in a tree of keywords, with their separators.
_TREES = (
    (LIGHTROOM, "hierarchicalSubject", "|"),
    (DIGIKAM, "TagsList", "/"),
    ("http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP", "/"),
    ("http://ns.microsoft.com/photo/1.0", "LastKeywordXMP", "/"),
    ("http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets", "|"),
    ("http://ns.microsoft.com/expressionmedia/1.0/", "CatalogSets", "|"),
    (ACDSEE, "keywords", "|"),
)
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:/[1-9]\d*)?")


def parse(data: bytes) -> etree._Element:
    """Parses an XMP document. Comments and CDATA are kept, so that it can be written back."""
    is_wide = b"\0" in data[:4]  # UTF-16, in which a zero byte is half of a character
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False, recover=True)
    with suppress(etree.XMLSyntaxError):  # the parser's log has it too
        root = etree.fromstring(data if is_wide else data.strip(b"\0 \t\r\n") or b" ", parser)
    for error in parser.error_log.filter_from_errors():
        if error.type != etree.ErrorTypes.WAR_NS_URI:  # a sloppy name for a namespace harms nothing
            raise MediaError(f"it is not well-formed XMP ({error.message.strip()}, line {error.line})")
    if root.getroottree().docinfo.doctype:
        raise MediaError("it is XML, but not XMP")
    return root


class Packet:
    """The top-level properties of one packet, whether they are written as attributes or as elements."""

    def __init__(self, data: bytes) -> None:
        end = data.rfind(b"<?xpacket end")  # some writers leave stray bytes after it
        self._root = root = parse(data[:end] if end > 0 else data)
        self._values: dict[str, list[str]] = {}
        for description in (child for rdf in root.iter(f"{{{RDF}}}RDF") for child in rdf.iterfind("*")):
            for name, value in description.attrib.items():
                self._values.setdefault(name, []).append(value)
            for element in description.iterfind("*"):
                self._values.setdefault(element.tag, []).extend(_items(element))

    def all(self, namespace: str, name: str) -> list[str]:
        return self._values.get(f"{{{namespace}}}{name}", [])

    def first(self, namespace: str, name: str) -> str:
        return next(iter(self.all(namespace, name)), "")

    def creation(self) -> Metadata:
        """When the file was made. For a scan or an edit that is later than the capture, so it counts last."""
        return Metadata(created=fields.time(self.first(XMP, "CreateDate") or self.first(EXIF, "DateTimeDigitized")))

    def metadata(self, camera: str | None = None) -> Metadata:
        """`camera` is the one that the file around this packet names."""
        guessed = fields.people(self.all(PHOTOSEARCH, AUTO_PEOPLE))  # they must not come back as facts
        people = fields.people([*names_in_structures(self._root), *self.all(IPTC, "PersonInImage")])
        own_camera = fields.camera(self.first(TIFF, "Make"), self.first(TIFF, "Model"))
        titles, descriptions = [*self.all(DC, "title"), *self.all(PHOTOSHOP, "Headline")], self.all(DC, "description")
        turn = self.first(TIFF, "Orientation").strip()
        # The standard calls it GPSTimeStamp, and exiftool GPSDateTime.
        gps_time = fields.date(self.first(EXIF, "GPSTimeStamp") or self.first(EXIF, "GPSDateTime"), "Z")
        stated = Metadata(
            fallback=gps_time.start.astimezone(UTC) if gps_time and gps_time.start.tzinfo else None,
            typed_place=self._typed_place(),
            orientation=int(turn) if turn in tuple("12345678") else None,
            camera=own_camera,
            lens=fields.lens(self.first(EXIF_EX, "LensModel") or self.first(AUX, "Lens")),
            rating=fields.rating(self.first(XMP, "Rating")),
            caption=fields.caption(*descriptions, *self.all(ACDSEE, "notes"), *self.all(DC, "title")),
            title=fields.title(*titles, *self.all(ACDSEE, "caption")),
            notes=fields.notes(*titles[1:], *descriptions[1:]),
            keywords=fields.keywords(
                [*self._keywords(camera or own_camera), *(name for name, _ in regions_of(self._root, "pet"))]
            ),
            people=tuple(name for name in people if name not in guessed),
            regions=tuple(region for region in self._regions() if region.name not in guessed),
            screenshot=fields.says_screenshot(*self.all(EXIF, "UserComment"), *self.all(DC, "description")),
            exported=any(self.all(PHOTOSEARCH, bag) for bag in (USER_TAGS, AUTO_TAGS, USER_PEOPLE, AUTO_PEOPLE)),
        )
        dates = (fields.dated(self.first(*name)) for name in ((EXIF, "DateTimeOriginal"), (PHOTOSHOP, "DateCreated")))
        return fields.merge(stated, *dates, fields.position(self._degrees("Latitude"), self._degrees("Longitude")))

    def _typed_place(self) -> tuple[str, ...] | None:
        """IPTC's old fields, else its structures for where the camera stood, and for what the picture shows."""
        old = fields.typed_place(
            self.first(IPTC_CORE, "Location"), self.first(PHOTOSHOP, "City"), self.first(PHOTOSHOP, "State"),
            self.first(PHOTOSHOP, "Country") or self.first(IPTC_CORE, "CountryCode"),
        )  # fmt: skip
        found = [old]
        for name in ("LocationCreated", "LocationShown"):
            for element in self._root.iter(f"{{{IPTC}}}{name}"):
                top = next(element.iter(f"{{{RDF}}}li"), element)
                spot, named, city, region, country, code = (
                    next(_nested(top, IPTC, key), "")
                    for key in ("Sublocation", "LocationName", "City", "ProvinceState", "CountryName", "CountryCode")
                )
                found.append(fields.typed_place(spot or named, city, region, country or code))
        return next(filter(None, found), None)

    def _degrees(self, axis: str) -> float:
        """`50,5.375N`, `50,5,22.5N`, or Apple's plain number with the hemisphere apart."""
        value = self.first(EXIF, f"GPS{axis}").strip()
        fractions = (number.partition("/") for number in _NUMBER.findall(value))
        parts = [float(top) / float(bottom or 1) for top, _, bottom in fractions] or [float("nan")]
        return fields.degrees(parts, value[-1] if value[-1:].isalpha() else self.first(EXIF, f"GPS{axis}Ref"))

    def _regions(self) -> Iterator[Region]:
        """MWG gives a face's centre, and Microsoft its corner."""
        for name, region in regions_of(self._root, "face"):
            if area := area_of(region):
                yield from fields.region(name, *area)
        for region in self._root.iterfind(f".//{{*}}Regions/*/{{{RDF}}}li"):
            name, box = (next(_nested(region, MICROSOFT_REGION, key), "") for key in ("PersonDisplayName", "Rectangle"))
            with suppress(ValueError):
                x, y, w, h = map(float, box.split(","))
                yield from fields.region(name, x, y, w, h)
        # An export gives a region to each face that it knows. So the only face in the picture may be someone else's.
        placed = fields.people(name for name, _ in regions_of(self._root, "face"))
        exported = fields.people(self.all(PHOTOSEARCH, USER_PEOPLE))
        yield from (Region(name, NOWHERE) for name in exported if name not in placed)

    def _keywords(self, camera: str | None) -> tuple[str, ...]:
        auto, user = (fields.keywords(self.all(PHOTOSEARCH, bag)) for bag in (AUTO_TAGS, USER_TAGS))
        flat = self.all(DC, "subject") or self.all(PDF, "Keywords")
        listed = set(flat)  # a path that is also in the flat list may be one word, such as `AC/DC`
        paths = [path.split(mark) for *name, mark in _TREES for path in self.all(*name) if path not in listed]
        internal = {level for path in paths if is_bookkeeping(path) for level in path}
        levels = [level for path in paths if not is_bookkeeping(path) for level in reversed(path)]
        levels += map(unescape, re.findall(r"<Category[^<>]*>([^<]+)", self.first(ACDSEE, "categories")))
        levels += _nested(self._root, MWG_KEYWORDS, "Keyword")
        words = read_keywords((word for word in flat if word not in internal), camera, {*auto, *user})
        guessed = {word.casefold() for word in auto} - {word.casefold() for word in user}
        return tuple(word for word in fields.keywords([*words, *levels]) if word.casefold() not in guessed)


def regions_of(root: etree._Element, kind: str) -> list[tuple[str, etree._Element]]:
    """The named MWG regions of this kind. One that states no kind is a face."""
    return [
        (name, region)
        for region in root.iterfind(f".//{{{MWG_REGIONS}}}RegionList/*/{{{RDF}}}li")
        if next(_nested(region, MWG_REGIONS, "Type"), "face").strip().lower() == kind
        for name in _nested(region, MWG_REGIONS, "Name")
    ]


def area_of(region: etree._Element) -> Box | None:
    """Of an MWG region."""
    with suppress(ValueError):
        x, y, w, h = (float(next(_nested(region, AREA, key), "").replace(",", ".")) for key in "xywh")
        return x - w / 2, y - h / 2, w, h
    return None


def names_in_structures(root: etree._Element) -> list[str]:
    """The people in MWG's and Microsoft's regions, and in IPTC's details of a person."""
    others = (*_nested(root, MICROSOFT_REGION, "PersonDisplayName"), *_nested(root, IPTC, "PersonName"))
    return [*(name for name, _ in regions_of(root, "face")), *others]


def _items(element: etree._Element) -> list[str]:
    items = element.findall(f"*/{{{RDF}}}li") or [element]
    return [item.text or "" for item in sorted(items, key=lambda item: item.get(_LANGUAGE) != "x-default")]


def _nested(top: etree._Element, namespace: str, name: str) -> Iterator[str]:
    """The values of a field of the structures in `top`, whether it is written as an attribute or as an element."""
    key = f"{{{namespace}}}{name}"
    for element in top.iter("*"):
        if element.tag == key:
            yield _items(element)[0]
        elif key in element.attrib:
            yield element.attrib[key]

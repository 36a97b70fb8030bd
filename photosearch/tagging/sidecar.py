"""The keywords and the people of one XMP sidecar. What another program wrote there is never changed."""

from collections.abc import Mapping, Sequence

from lxml import etree

from photosearch.media import xmp
from photosearch.media.regions import overlap
from photosearch.media.xmp import AUTO_TAGS, DC, DIGIKAM, LIGHTROOM, MWG_REGIONS, PHOTOSEARCH, RDF, USER_TAGS
from photosearch.records import Box, Metadata
from photosearch.tagging.xmp_document import BAG, DESCRIPTION, ITEM, XmpDocument, append, remove
from photosearch.user_text import fold

EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="photosearch">
 <rdf:RDF xmlns:rdf="{RDF}">
  <rdf:Description rdf:about="" xmlns:dc="{DC}" xmlns:photosearch="{PHOTOSEARCH}"/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()

_SUBJECT = f"{{{DC}}}subject"
_USER, _AUTO = f"{{{PHOTOSEARCH}}}{USER_TAGS}", f"{{{PHOTOSEARCH}}}{AUTO_TAGS}"
# With their separators. Where a sidecar has one of these, darktable and digiKam read it in place of dc:subject.
_TREES = {f"{{{LIGHTROOM}}}hierarchicalSubject": "|", f"{{{DIGIKAM}}}TagsList": "/"}

_PERSON = f"{{{xmp.IPTC}}}PersonInImage"
_USER_PEOPLE, _AUTO_PEOPLE = f"{{{PHOTOSEARCH}}}{xmp.USER_PEOPLE}", f"{{{PHOTOSEARCH}}}{xmp.AUTO_PEOPLE}"
_REGIONS, _LIST, _SIZE = (f"{{{MWG_REGIONS}}}{name}" for name in ("Regions", "RegionList", "AppliedToDimensions"))
_STRUCTURE = {f"{{{RDF}}}parseType": "Resource"}
_SAME_PLACE = 0.5  # a region that overlaps the face this much stays, since the user may have adjusted it elsewhere

Faces = Mapping[str, Box | None]  # names, each with its face in the picture as it is stored, if that is known


class Sidecar(XmpDocument):
    @property
    def user_tags(self) -> list[str]:
        """The user's tags that an export added and that are still among the sidecar's keywords."""
        return [word for word in self._words(_USER) if word in self._words(_SUBJECT)]

    @property
    def auto_tags(self) -> list[str]:
        return self._words(_AUTO)

    def set_tags(self, user: Sequence[str], auto: Sequence[str]) -> None:
        """Replaces what earlier exports added. A keyword that another program wrote is never marked as ours."""
        ours = {*self._words(_USER), *self._words(_AUTO)}
        leaves = [path.rpartition(mark)[2] for tree, mark in _TREES.items() for path in {*self._words(tree)} - ours]
        theirs = set(map(fold, {*self._words(_SUBJECT), *leaves} - ours))
        user, auto = ([name for name in names if fold(name) not in theirs] for names in (user, auto))
        self._edit(_SUBJECT, ours, [*user, *auto])
        for tree, mark in _TREES.items():
            if paths := self._words(tree):
                filed = {path.rpartition(mark)[2] for path in paths if mark in path}
                self._edit(tree, ours, [name for name in [*user, *auto] if mark not in name and name not in filed])
        self._edit(_USER, ours, user)
        self._edit(_AUTO, ours, auto)

    @property
    def user_people(self) -> Faces:
        """The user's names that an export added and that the sidecar still has."""
        return self._faces(_USER_PEOPLE)

    @property
    def auto_people(self) -> Faces:
        return self._faces(_AUTO_PEOPLE)

    @property
    def other_people(self) -> set[str]:
        """Those whom another program names."""
        return {name.strip() for name in (*xmp.names_in_structures(self._rdf), *self._words(_PERSON))} - self._ours()

    def set_people(self, user: Faces, auto: Faces, size: tuple[int, int] | None, embedded: Metadata) -> None:
        """Replaces what earlier exports added. The names must not be among `other_people`.

        `size` is that of the picture as it is stored. Programs let a list in the sidecar hide the one in the picture,
        so a new list starts with the `embedded` names or regions. From then on they count as another program's.
        """
        ours, wanted = self._ours(), {**user, **auto}
        carried = [name for name in embedded.people if name not in ours and wanted and not self._words(_PERSON)]
        if any(wanted.values()) and not self._properties(_REGIONS):
            for name, box in embedded.regions:
                wanted[name] = wanted.get(name) or box
        self._edit_regions(ours, wanted, size)
        self._edit(_PERSON, ours, list(dict.fromkeys([*carried, *user, *auto])))
        self._edit(_USER_PEOPLE, ours, list(user))
        self._edit(_AUTO_PEOPLE, ours, list(auto))

    def _ours(self) -> set[str]:
        return {*self._words(_USER_PEOPLE), *self._words(_AUTO_PEOPLE)}

    def _regions(self) -> list[tuple[str, etree._Element]]:
        return [(name.strip(), region) for name, region in xmp.regions_of(self._rdf, "face")]

    def _faces(self, bag: str) -> Faces:
        named = dict.fromkeys(self._words(_PERSON)) | {name: xmp.area_of(region) for name, region in self._regions()}
        return {name: named[name] for name in self._words(bag) if name in named}

    def _edit_regions(self, ours: set[str], wanted: Faces, size: tuple[int, int] | None) -> None:
        def is_in_place(name: str, region: etree._Element) -> bool:
            box, area = wanted.get(name), xmp.area_of(region)
            return name in wanted and (not box or bool(area and overlap(box, area) >= _SAME_PLACE))

        earlier = [(name, region) for name, region in self._regions() if name in ours]
        kept = {name for name, region in earlier if is_in_place(name, region)}
        gone = [region for name, region in earlier if name not in kept]
        new = {name: box for name, box in wanted.items() if box and name not in kept}
        if not gone and not new:
            return
        self.is_changed = True
        bag = self._region_list()
        for region in gone:
            remove(region)
        if size and not len(bag):
            _set_size(bag.getparent().getparent(), size)
        for name, box in new.items():
            _append_region(bag, name, box)
        if not len(bag):
            remove(self._property(_REGIONS))

    def _region_list(self) -> etree._Element:
        regions = self._property(_REGIONS)
        structure = next(regions.iterfind(DESCRIPTION), regions)
        if structure is regions:
            regions.attrib.update(_STRUCTURE)
        if structure.find(_LIST) is None:
            append(structure, _LIST)
        bag = structure.find(f"{_LIST}/*")
        return append(structure.find(_LIST), BAG) if bag is None else bag


def _set_size(regions: etree._Element, size: tuple[int, int]) -> None:
    for old in regions.findall(_SIZE):
        remove(old)
    values = {"w": str(size[0]), "h": str(size[1]), "unit": "pixel"}
    append(regions, _SIZE, {f"{{{xmp.DIMENSIONS}}}{key}": value for key, value in values.items()})


def _append_region(bag: etree._Element, name: str, box: Box) -> None:
    region, (x, y, w, h) = append(bag, ITEM, _STRUCTURE), box
    append(region, f"{{{MWG_REGIONS}}}Name").text = name
    append(region, f"{{{MWG_REGIONS}}}Type").text = "Face"
    area = {key: f"{value:.5f}" for key, value in zip("xywh", (x + w / 2, y + h / 2, w, h), strict=True)}
    area["unit"] = "normalized"
    append(region, f"{{{MWG_REGIONS}}}Area", {f"{{{xmp.AREA}}}{key}": value for key, value in area.items()})

"""An XMP document, edited so that all else in it stays: its other properties, its comments and its layout."""

from collections.abc import Mapping, Sequence

from lxml import etree

from photosearch.errors import MediaError
from photosearch.media import xmp
from photosearch.media.xmp import RDF

DESCRIPTION, BAG, ITEM = (f"{{{RDF}}}{name}" for name in ("Description", "Bag", "li"))
_PREFIXES = {
    xmp.DC: "dc", xmp.LIGHTROOM: "lr", xmp.DIGIKAM: "digiKam", xmp.PHOTOSEARCH: "photosearch", xmp.IPTC: "Iptc4xmpExt",
    xmp.MWG_REGIONS: "mwg-rs", xmp.AREA: "stArea", xmp.DIMENSIONS: "stDim", RDF: "rdf",
}  # fmt: skip


class XmpDocument:
    """A property's name is given as `{namespace}name`."""

    def __init__(self, data: bytes) -> None:
        root = xmp.parse(data)
        self._tree = root.getroottree()
        rdf = next(root.iter(f"{{{RDF}}}RDF"), None)
        if rdf is None:
            raise MediaError("it is XML, but not XMP")
        self._rdf: etree._Element = rdf
        self._is_declared = data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<?xml ")
        self.is_changed = False

    def to_bytes(self) -> bytes:
        root = self._tree.getroot()
        nodes = [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]
        head = [b'<?xml version="1.0" encoding="UTF-8"?>'] if self._is_declared else []
        return b"\n".join([*head, *(etree.tostring(node, encoding="utf-8") for node in nodes), b""])

    def _properties(self, name: str) -> list[etree._Element]:
        return self._rdf.findall(f"*/{name}")

    def _property(self, name: str) -> etree._Element:
        """It is added if the document lacks it."""
        if found := self._properties(name):
            return found[0]
        descriptions = self._rdf.findall(DESCRIPTION) or [append(self._rdf, DESCRIPTION, {f"{{{RDF}}}about": ""})]
        namespace = etree.QName(name).namespace
        return append(next((each for each in descriptions if namespace in each.nsmap.values()), descriptions[0]), name)

    def _words(self, name: str) -> list[str]:
        items = [item for each in self._properties(name) for item in each.findall(f"*/{ITEM}") or [each]]
        values = [item.text for item in items] + [each.get(name) for each in self._rdf.iterfind("*")]
        return [word for value in values if (word := (value or "").strip())]

    def _edit(self, name: str, ours: set[str], wanted: Sequence[str]) -> None:
        """Adds the wanted words to a list, and removes those of `ours` that are not wanted."""
        words = self._words(name)
        gone, new = ours.intersection(words).difference(wanted), [word for word in wanted if word not in words]
        if not gone and not new:
            return
        self.is_changed = True
        bag = self._bag(name)
        for word in new:
            append(bag, ITEM).text = word
        for item in self._rdf.findall(f"*/{name}/*/{ITEM}"):
            if (item.text or "").strip() in gone:
                remove(item)
        if not len(bag):
            remove(bag.getparent())

    def _bag(self, name: str) -> etree._Element:
        """The property's list. Some programs write a single keyword as plain text or as an attribute."""
        plain = [each.attrib.pop(name, None) for each in self._rdf.findall(DESCRIPTION)]
        element = self._property(name)
        bag = element.find("*")
        if bag is None:
            plain.append(element.text)
            element.text = None
            bag = append(element, BAG)
        for word in plain:
            if word and word.strip():
                append(bag, ITEM).text = word
        return bag


def append(parent: etree._Element, tag: str, attributes: Mapping[str, str] = {}) -> etree._Element:
    """Appends an element on a line of its own, indented like its neighbours, and declares the namespaces it needs."""
    last, outer = parent[-1] if len(parent) else None, _indent(parent)
    needed = {etree.QName(name).namespace for name in (tag, *attributes)}.difference(parent.nsmap.values())
    child = etree.SubElement(parent, tag, dict(attributes), {_PREFIXES[each]: each for each in sorted(needed)})
    if last is None:
        parent.text, child.tail = outer + " ", outer
    else:
        last.tail, child.tail = _indent(last), last.tail
    return child


def remove(element: etree._Element) -> None:
    parent, previous = element.getparent(), element.getprevious()
    if previous is not None:
        previous.tail = element.tail
    else:
        parent.text = element.tail
    parent.remove(element)


def _indent(element: etree._Element) -> str:
    parent, previous = element.getparent(), element.getprevious()
    before = previous.tail if previous is not None else parent is not None and parent.text
    return before if before and before.isspace() else "\n"

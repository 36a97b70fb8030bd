"""The keywords of one XMP sidecar, edited so that all else in it stays."""

from collections.abc import Sequence

from lxml import etree

from photosearch.errors import MediaError
from photosearch.media.xmp import AUTO_TAGS, DC, DIGIKAM, LIGHTROOM, PHOTOSEARCH, RDF, USER_TAGS, parse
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
_PREFIXES = {DC: "dc", LIGHTROOM: "lr", DIGIKAM: "digiKam", PHOTOSEARCH: "photosearch"}
_DESCRIPTION, _BAG, _ITEM = (f"{{{RDF}}}{name}" for name in ("Description", "Bag", "li"))


class Sidecar:
    def __init__(self, data: bytes) -> None:
        root = parse(data)
        self._tree = root.getroottree()
        rdf = next(root.iter(f"{{{RDF}}}RDF"), None)
        if rdf is None:
            raise MediaError("it is XML, but not XMP")
        self._rdf: etree._Element = rdf
        self._is_declared = data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<?xml ")
        self.is_changed = False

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

    def to_bytes(self) -> bytes:
        root = self._tree.getroot()
        nodes = [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]
        head = [b'<?xml version="1.0" encoding="UTF-8"?>'] if self._is_declared else []
        return b"\n".join([*head, *(etree.tostring(node, encoding="utf-8") for node in nodes), b""])

    def _properties(self, name: str) -> list[etree._Element]:
        return self._rdf.findall(f"*/{name}")

    def _words(self, name: str) -> list[str]:
        items = [item for each in self._properties(name) for item in each.findall(f"*/{_ITEM}") or [each]]
        values = [item.text for item in items] + [each.get(name) for each in self._rdf.iterfind("*")]
        return [word for value in values if (word := (value or "").strip())]

    def _edit(self, name: str, ours: set[str], wanted: Sequence[str]) -> None:
        words = self._words(name)
        gone, new = ours.intersection(words).difference(wanted), [word for word in wanted if word not in words]
        if not gone and not new:
            return
        self.is_changed = True
        bag = self._bag(name)
        for word in new:
            _append(bag, _ITEM).text = word
        for item in self._rdf.findall(f"*/{name}/*/{_ITEM}"):
            if (item.text or "").strip() in gone:
                _remove(item)
        if not len(bag):
            _remove(bag.getparent())

    def _bag(self, name: str) -> etree._Element:
        """The property's list. Some programs write a single keyword as plain text or as an attribute."""
        descriptions = self._rdf.findall(_DESCRIPTION) or [_append(self._rdf, _DESCRIPTION, {f"{{{RDF}}}about": ""})]
        plain = [each.attrib.pop(name, None) for each in descriptions]
        element = next(iter(self._properties(name)), None)
        if element is None:
            namespace = etree.QName(name).namespace
            holder = next((each for each in descriptions if namespace in each.nsmap.values()), descriptions[0])
            prefix = {} if namespace in holder.nsmap.values() else {_PREFIXES[namespace]: namespace}
            element = _append(holder, name, prefixes=prefix)
        bag = element.find("*")
        if bag is None:
            plain.append(element.text)
            element.text = None
            bag = _append(element, _BAG)
        for word in plain:
            if word and word.strip():
                _append(bag, _ITEM).text = word
        return bag


def _append(
    parent: etree._Element, tag: str, attributes: dict[str, str] | None = None, prefixes: dict[str, str] | None = None
) -> etree._Element:
    """Appends an element on a line of its own, indented like its neighbours."""
    last, outer = parent[-1] if len(parent) else None, _indent(parent)
    child = etree.SubElement(parent, tag, attributes, prefixes)
    if last is None:
        parent.text, child.tail = outer + " ", outer
    else:
        last.tail, child.tail = _indent(last), last.tail
    return child


def _remove(element: etree._Element) -> None:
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

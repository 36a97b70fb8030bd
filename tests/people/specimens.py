"""Files that name people as other programs do, and ways to see what a library makes of them."""

from media.specimens import bag, xmp

_NAMESPACES = """xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:a="http://ns.adobe.com/xmp/sType/Area#" xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
 xmlns:MP="http://ns.microsoft.com/photo/1.2/" xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"
 xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#" """


def mwg(**boxes):
    items = "".join(
        f"""<rdf:li><rdf:Description m:Name="{name}" m:Type="Face">
        <m:Area a:x="{x + w / 2}" a:y="{y + h / 2}" a:w="{w}" a:h="{h}" a:unit="normalized"/>
        </rdf:Description></rdf:li>"""
        for name, (x, y, w, h) in boxes.items()
    )
    regions = f"<m:RegionList><rdf:Bag>{items}</rdf:Bag></m:RegionList>"
    return xmp(f'<m:Regions rdf:parseType="Resource">{regions}</m:Regions>', _NAMESPACES)


def microsoft(**boxes):
    items = "".join(
        f'<rdf:li MPReg:PersonDisplayName="{name}" MPReg:Rectangle="{", ".join(map(str, box))}"/>'
        for name, box in boxes.items()
    )
    regions = f"<MPRI:Regions><rdf:Bag>{items}</rdf:Bag></MPRI:Regions>"
    return xmp(f'<MP:RegionInfo rdf:parseType="Resource">{regions}</MP:RegionInfo>', _NAMESPACES)


def in_image(*names):
    return xmp(bag("i:PersonInImage", *names), _NAMESPACES)


def sidecar_of(path):
    return path.with_name(f"{path.name}.xmp")


def who(library, path):
    return {person.name: person.source for person in library.info(path).people}


def everyone(library):
    """All that the library says of people, without the ids that differ from library to library."""
    photos = {match.path.name: match.people for match in library.search("", None)}
    return photos, *([(each.name, each.count) for each in library.people(hidden=hidden)] for hidden in (False, True))


def examples(library):
    """For each photo with a named face: the names, each with the position of its face from the left."""
    found = {}
    for photo_id, name, position in library._db.rows(
        """select photo_id, name, (select count(*) from faces o where o.photo_id = f.photo_id and o.id < f.id)
        from face_claims c join faces f on f.id = face_id join people p on p.id = c.person_id where kind > 0"""
    ):
        found.setdefault(photo_id, {})[name] = position
    return {match.path.stem: found[match.id] for match in library.search("", None) if match.id in found}

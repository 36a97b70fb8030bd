"""Checks each photo and video in a data folder against its `expected.json`, and draws their thumbnails.

    python benchmarks/formats.py DATA/formats --sheet sheet.jpg

The folder holds `files/` and `expected.json`, which has what exiftool reads in each file.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from photosearch.errors import MediaError
from photosearch.media.decode import Decoded, decode
from photosearch.media.formats import kind_of
from photosearch.media.thumbnail import make_thumbnail, open_thumbnail
from photosearch.settings import Settings

CELL, COLUMNS = 160, 12


def expected_date(expected: dict[str, Any]) -> str:
    return expected.get("datetime_original") or expected.get("creation_date") or expected.get("create_date") or ""


def differences(decoded: Decoded, expected: dict[str, Any]) -> Iterator[str]:
    found = decoded.metadata
    size = expected["decoded_size"] if expected.get("size_disagrees") else [expected["width"], expected["height"]]
    if [decoded.width, decoded.height] != size:
        yield f"size {decoded.width} x {decoded.height}, not {size}"

    date = expected_date(expected)
    taken = found.clock or found.instant or found.created
    if date and not (taken and taken.strftime("%Y:%m:%d %H:%M:%S") == date[:19]):
        yield f"date {taken}, not {date}"
    offset = expected.get("offset") or "".join(re.findall(r"[-+]\d\d:\d\d$", date))
    if offset and not (taken and taken.isoformat().endswith(offset)):
        yield f"offset of {taken}, not {offset}"

    gps = expected["gps"] if any(expected.get("gps") or ()) else None
    place = None if found.lat is None else [found.lat, found.lon]
    if bool(gps) != bool(place) or any(abs(a - b) > 1e-4 for a, b in zip(gps or (), place or (), strict=True)):
        yield f"position {place}, not {gps}"

    if (expected.get("model") or "") not in (found.camera or ""):
        yield f"camera {found.camera}, not {expected['model']}"
    if expected.get("rating") != found.rating:
        yield f"rating {found.rating}, not {expected['rating']}"
    if expected.get("live_photo_id", found.content_id) != found.content_id:
        yield f"content id {found.content_id}"
    # exiftool reads undeclared UTF-8 in IPTC as Latin-1, and lists that spelling too.
    garbled = {word.encode().decode("latin-1") for word in found.keywords}
    if missing := set(expected["keywords"]) - set(found.keywords) - garbled:
        yield f"keywords lack {sorted(missing)}"


def contact_sheet(thumbnails: dict[str, bytes]) -> Image.Image:
    sheet = Image.new("RGB", (COLUMNS * CELL, -(-len(thumbnails) // COLUMNS) * CELL), "#404040")
    for index, (name, data) in enumerate(thumbnails.items()):
        left, top = index % COLUMNS * CELL, index // COLUMNS * CELL
        image = open_thumbnail(data)
        image.thumbnail((CELL - 4, CELL - 16))
        sheet.paste(image, (left, top + 13))
        ImageDraw.Draw(sheet).text((left, top), Path(name).name[-27:], fill="white")
    return sheet


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", type=Path, help="where to write the contact sheet")
    arguments = parser.parse_args()
    expectations = json.loads((arguments.folder / "expected.json").read_bytes())
    thumbnails, wrong, refused = {}, 0, 0
    started = time.process_time()
    for name, expected in expectations.items():
        if not kind_of(name):
            continue
        try:
            decoded = decode(arguments.folder / "files" / name, 224, Settings())
        except MediaError as error:
            print(f"{name}: refused: {error}")
            refused += 1
            wrong += expected["opens"]
            continue
        thumbnails[name] = make_thumbnail(decoded.frames[0].image)
        faults = [*differences(decoded, expected), *filter(None, [decoded.warning])]
        wrong += bool(faults)
        if not expected_date(expected) and (
            taken := decoded.metadata.clock or decoded.metadata.instant or decoded.metadata.created
        ):
            print(f"{name}: note: dated {taken} by a tag that expected.json does not list")
        for fault in faults:
            print(f"{name}: {fault}")
    print(f"{len(thumbnails)} decoded, {refused} refused, {wrong} wrong; {time.process_time() - started:.1f} s of CPU")
    if arguments.sheet:
        contact_sheet(thumbnails).save(arguments.sheet, quality=90)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())

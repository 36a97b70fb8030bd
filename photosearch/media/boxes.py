"""The nested boxes in which HEIF, AVIF, CR3, JPEG XL and MP4 files are laid out."""

from __future__ import annotations

from collections.abc import Iterator

Bytes = bytes | memoryview


def _spans(data: Bytes) -> Iterator[tuple[bytes, int, int]]:
    """The type of each box, and where it says that its body starts and ends."""
    start = 0
    while start + 8 <= len(data):
        size, name, header = int.from_bytes(data[start : start + 4]), bytes(data[start + 4 : start + 8]), 8
        if size == 1:
            size, header = int.from_bytes(data[start + 8 : start + 16]), 16
        elif size == 0:
            size = len(data) - start
        if size < header:
            return
        yield name, start + header, start + size
        start += size


def boxes(data: Bytes) -> Iterator[tuple[bytes, memoryview]]:
    view = memoryview(data)
    return ((name, view[start:end]) for name, start, end in _spans(data))


def find(data: Bytes, *path: bytes) -> memoryview:
    """The body of the first box at a path of types; empty if there is none."""
    body = memoryview(data)
    for wanted in path:
        body = next((inner for name, inner in boxes(body) if name == wanted), memoryview(b""))
        if wanted == b"meta":
            body = body[4:]  # its version and flags
    return body


def is_cut_off(data: Bytes) -> bool:
    """Only boxes with picture data count, since phones append trailers that are no boxes."""
    return any(name in (b"mdat", b"meta", b"moov") and end > len(data) for name, _, end in _spans(data))


def item_properties(data: Bytes, item: int | None = None) -> list[tuple[bytes, memoryview]]:
    """The properties of an item in a HEIF or AVIF file, in order; by default of its primary picture."""
    meta = find(data, b"meta")
    item = int.from_bytes(find(meta, b"pitm")[4:]) if item is None else item
    properties = list(boxes(find(meta, b"iprp", b"ipco")))
    table = find(meta, b"iprp", b"ipma")
    at = 8
    while at + 2 < len(table):
        id_bytes, index_bytes = (4 if table[0] else 2), (2 if table[3] & 1 else 1)
        first = at + id_bytes + 1
        end = first + table[first - 1] * index_bytes
        if int.from_bytes(table[at : at + id_bytes]) == item:
            mask = (1 << 8 * index_bytes - 1) - 1  # the top bit marks a property as essential
            indices = (int.from_bytes(table[i : i + index_bytes]) & mask for i in range(first, end, index_bytes))
            return [properties[index - 1] for index in indices if 0 < index <= len(properties)]
        at = end
    return []

"""The nested boxes in which HEIF, AVIF, CR3, JPEG XL and MP4 files are laid out."""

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
    """Whether the file ends inside its picture data. Other boxes do not count, since phones append odd trailers."""
    return any(name in (b"mdat", b"meta", b"moov") and end > len(data) for name, _, end in _spans(data))

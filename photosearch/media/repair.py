"""JPEG and PNG bytes without their metadata, for a file whose metadata stops Pillow from opening it."""

from __future__ import annotations

import zlib

_START_OF_SCAN = 0xDA
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


def bare_jpeg(data: bytes) -> bytes:
    """Keeps the first EXIF segment, which has the orientation, and Adobe's, which says how colour is coded."""
    kept, at, has_exif = [data[:2]], 2, False
    while data[at : at + 1] == b"\xff" and at + 4 <= len(data) and data[at + 1] != _START_OF_SCAN:
        marker, end = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        is_exif = not has_exif and data.startswith(b"Exif\0\0", at + 4)
        if marker < 0xE0 or is_exif or (data.startswith(b"Adobe", at + 4) and end - at >= 16):
            kept.append(data[at:end])
        has_exif, at = has_exif or is_exif, end
    return b"".join([*kept, data[at:]])


def bare_png(data: bytes) -> bytes:
    """Keeps EXIF if its checksum holds."""
    kept, at = [data[:8]], 8
    while at + 8 <= len(data):
        name, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        is_exif = name == b"eXIf" and zlib.crc32(data[at + 4 : end - 4]).to_bytes(4) == data[end - 4 : end]
        if name in _PIXEL_CHUNKS or is_exif:
            kept.append(data[at:end])
        at = end
    return b"".join(kept)

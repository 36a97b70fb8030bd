"""The flattened picture in a Photoshop file (PSD or PSB). Pillow reads neither 16-bit files nor their metadata."""

import struct
from collections.abc import Iterator

import numpy as np
from PIL import Image

from photosearch.errors import MediaError
from photosearch.media.limits import check_size, reserve_memory
from photosearch.media.pixels import CUT_OFF
from photosearch.media.samples import merged, to_bytes
from photosearch.settings import Settings

_MODES = {0: "L", 1: "L", 2: "L", 3: "RGB", 4: "CMYK", 7: "L", 8: "L", 9: "LAB"}
_INDEXED = 2
_MOST_CHANNELS = 56
_SAMPLES = {8: "u1", 16: ">u2", 32: ">f4"}
_RESOURCES = {1039: "icc_profile", 1058: "exif", 1060: "xmp"}
_VERSION_INFO = 1057
_HEADER = struct.Struct(">4xH6xHIIHH")


def open_psd(data: bytes, settings: Settings) -> tuple[Image.Image, float]:
    """The picture, and the share of it that the file lacks."""
    version, channels, height, width, bits, colours = _HEADER.unpack_from(data)
    if not (colours in _MODES and bits in (1, *_SAMPLES) and channels <= _MOST_CHANNELS and width and height):
        raise MediaError("its PSD header is damaged")
    check_size((width, height), settings)
    reserve_memory(2 * len(data) + 24 * width * height)
    palette, rest = _section(memoryview(data)[_HEADER.size :], 4)
    listed, rest = _section(rest, 4)
    _, picture = _section(rest, 4 * version)  # the layers; version 2, which is PSB, has wider lengths
    resources, mode = dict(_resources(listed)), _MODES[colours]
    if resources.get(_VERSION_INFO, b"")[4:5] == b"\0":
        raise MediaError("it has only layers; save it in Photoshop with Maximize Compatibility on")
    if len(picture) <= 2:
        raise MediaError(CUT_OFF)
    planes, rows_read = [], 0
    for stored in _channels(data, picture, Image.getmodebands(mode)):
        rows_read += len(stored)
        plane = np.full((height, width), 128, np.uint8)
        plane[: len(stored)] = _levels(stored, bits)[:, :width]
        planes.append(255 - plane if mode == "CMYK" or bits == 1 else plane)
    image = merged(mode, planes)
    if colours == _INDEXED:
        image.putpalette(bytes(palette), "RGB;L")
    image.info = {name: resources[number] for number, name in _RESOURCES.items() if number in resources}
    if bits == 32:  # its profile is for linear light, which `_levels` has left
        image.info.pop("icc_profile", None)
    return image, 1 - rows_read / (height * len(planes))


def _section(data: memoryview, width: int) -> tuple[memoryview, memoryview]:
    """A block that starts with its length, and what follows it."""
    end = width + int.from_bytes(data[:width])
    return data[width:end], data[end:]


def _resources(listed: memoryview) -> Iterator[tuple[int, bytes]]:
    while len(listed) >= 12:
        body, rest = _section(listed[6 + (listed[6] + 2) // 2 * 2 :], 4)  # a name and a body are padded to be even
        yield int.from_bytes(listed[4:6]), bytes(body)
        listed = rest[len(body) % 2 :]


def _channels(data: bytes, picture: memoryview, wanted: int) -> Iterator[np.ndarray]:
    """The whole rows of bytes that each of the first channels has. Further channels are masks."""
    version, channels, height, width, bits, _ = _HEADER.unpack_from(data)
    row_bytes, compression, body = (width * bits + 7) // 8, int.from_bytes(picture[:2]), picture[2:]
    if compression > 1 or channels < wanted:
        raise MediaError("its flattened picture is of a kind that cannot be read; save it again in Photoshop")
    lengths = np.full(channels * height, row_bytes)
    if compression:  # PackBits, after the length of each row
        table = 2 * version * len(lengths)
        if table > len(body):
            raise MediaError(CUT_OFF)
        lengths, body = np.frombuffer(body[:table], f">u{2 * version}").astype(int), body[table:]
    starts = np.concatenate([[0], lengths.cumsum()])
    for first in range(0, wanted * height, height):
        rows = int((starts[first + 1 : first + height + 1] <= len(body)).sum())
        stored = bytes(body[starts[first] : starts[first + rows]])
        if compression and rows:
            stored = Image.frombytes("L", (row_bytes, rows), stored, "packbits", "L").tobytes()
        yield np.frombuffer(stored, np.uint8).reshape(rows, row_bytes)


def _levels(stored: np.ndarray, bits: int) -> np.ndarray:
    if bits == 1:
        return np.unpackbits(stored, axis=1) * 255
    samples = stored.view(_SAMPLES[bits])
    return to_bytes(samples.clip(0, 1) ** (1 / 2.2), 1) if bits == 32 else to_bytes(samples, 2**bits - 1)

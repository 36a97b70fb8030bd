"""TIFFs that Pillow cannot read or gets wrong: floats, signed or wide integers, planes, extra channels, lost ends.

Pillow still parses the tags and undoes the compression, for which each strip passes as a picture of plain bytes.
"""

from io import BytesIO
from math import ceil

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import OPEN_INFO, ImageFileDirectory_v2

from photosearch.errors import MediaError
from photosearch.media.limits import check_size, reserve_memory
from photosearch.media.samples import merged, to_bytes, white_level
from photosearch.settings import Settings

_BYTE_COMPRESSIONS = (1, 5, 8, 32773, 32946, 34925, 50000)  # none, LZW, Deflate, PackBits, Deflate, LZMA, Zstandard
_MODES = {0: "L", 1: "L", 2: "RGB", 5: "CMYK", 8: "LAB"}  # by photometric interpretation; with 0, zero is white
_KINDS = {1: "u", 2: "i", 3: "f"}  # NumPy's letter for each sample format
_MOST_CHANNELS = 64
_PLANAR, _DIFFERENCES, _FLOAT_DIFFERENCES = 2, 2, 3


def _tags_of(data: bytes) -> ImageFileDirectory_v2:
    """Those of the first picture."""
    tags, file = ImageFileDirectory_v2(data[: 16 if b"+" in data[2:4] else 8]), BytesIO(data)
    file.seek(tags.next)
    tags.load(file)
    return tags


def _first(tags: ImageFileDirectory_v2, tag: int, default: int) -> int:
    value = tags.get(tag, default)
    return int(value[0] if isinstance(value, tuple) else value)


def _pieces(tags: ImageFileDirectory_v2) -> list[tuple[int, int]]:
    """The offset and length of each strip or tile."""
    offsets = tags.get(Base.TileOffsets) or tags.get(Base.StripOffsets, ())
    return list(zip(offsets, tags.get(Base.TileByteCounts) or tags.get(Base.StripByteCounts, ()), strict=False))


def is_beyond_pillow(data: bytes) -> bool:
    """Whether this module should read the picture."""
    tags = _tags_of(data)
    bits, count = _first(tags, Base.BitsPerSample, 1), _first(tags, Base.SamplesPerPixel, 1)
    colours, form = _first(tags, Base.PhotometricInterpretation, 1), _first(tags, Base.SampleFormat, 1)
    if bits not in (8, 16, 32, 64) or colours not in _MODES or form not in _KINDS or count > _MOST_CHANNELS:
        return False
    layout = tags.prefix, colours, (form,), 1, (bits,) * count, tags.get(Base.ExtraSamples, ())
    is_planar = count > 1 and tags.get(Base.PlanarConfiguration) == _PLANAR
    is_misread = form != 1 or bits > 16 or is_planar or (bits > 8 and colours == 0)
    is_cut_off = any(offset + length > len(data) for offset, length in _pieces(tags))
    is_needed = is_misread or is_cut_off or layout not in OPEN_INFO
    return is_needed and _first(tags, Base.Compression, 1) in _BYTE_COMPRESSIONS


def open_tiff(data: bytes, settings: Settings) -> tuple[Image.Image, float]:
    """The picture as it is stored, not yet upright, and the share of it that the file lacks, which stays black."""
    tags = _tags_of(data)
    (samples, missing), colours = _samples(data, tags, settings), _first(tags, Base.PhotometricInterpretation, 1)
    mode = _MODES[colours]
    if samples.shape[2] < Image.getmodebands(mode):
        raise MediaError("its TIFF header is damaged: it names too few channels")
    bands = samples[..., : Image.getmodebands(mode)]
    is_full_range = samples.dtype.itemsize == 1 or (mode != "L" and samples.dtype == np.uint16)
    white = np.iinfo(samples.dtype).max if is_full_range else white_level(bands)
    planes = [to_bytes(bands[..., band], white) for band in range(bands.shape[2])]
    if mode == "LAB":  # a and b are signed
        planes[1:] = [plane ^ 128 for plane in planes[1:]]
    image = merged(mode, [255 - planes[0]] if colours == 0 else planes)
    if mode in ("L", "RGB") and samples.shape[2] > len(planes) and _first(tags, Base.ExtraSamples, 0):
        alpha = samples[..., len(planes)]
        image.putalpha(Image.fromarray(to_bytes(alpha, white_level(alpha))))
    image.info["icc_profile"] = tags.get(Base.InterColorProfile)
    exif = image.getexif()
    exif.bigtiff, exif.endian = b"+" in data[2:4], "<" if tags.prefix == b"II" else ">"
    exif.load_from_fp(BytesIO(data), tags.offset)
    return image, missing


def _samples(data: bytes, tags: ImageFileDirectory_v2, settings: Settings) -> tuple[np.ndarray, float]:
    """By row, column and channel, with the share of them that is missing."""
    width, height = _first(tags, Base.ImageWidth, 0), _first(tags, Base.ImageLength, 0)
    columns = _first(tags, Base.TileWidth, width)
    rows = _first(tags, Base.TileLength, min(height, _first(tags, Base.RowsPerStrip, height)))
    count = _first(tags, Base.SamplesPerPixel, 1)
    kind = np.dtype(f"{_KINDS[_first(tags, Base.SampleFormat, 1)]}{_first(tags, Base.BitsPerSample, 8) // 8}")
    check_size((max(width, columns), max(height, rows)), settings)
    reserve_memory(len(data) + count * kind.itemsize * (width * height + 3 * columns * rows) + 16 * width * height)
    samples, found = np.zeros((height, width, count), kind), 0
    together = 1 if tags.get(Base.PlanarConfiguration) == _PLANAR else count
    across, down = ceil(width / columns), ceil(height / rows)
    for number, (offset, length) in enumerate(_pieces(tags)[: across * down * count // together]):
        plane, place = divmod(number, across * down)
        top, left = place // across * rows, place % across * columns
        row_bytes, compression = columns * together * kind.itemsize, _first(tags, Base.Compression, 1)
        if compression == 1:
            stored = np.frombuffer(data[offset : offset + length], np.uint8)
            stored = stored[: len(stored) // row_bytes * row_bytes].reshape(-1, row_bytes)
        elif length and offset + length <= len(data):
            stored = _expanded(data[offset : offset + length], compression, row_bytes, min(rows, height - top))
        else:
            continue
        piece = _values(stored, kind, columns, together, tags)[: min(rows, height - top), : width - left]
        samples[top : top + len(piece), left : left + columns, plane : plane + together] = piece
        found += piece.size
    return samples, 1 - found / samples.size


def _expanded(strip: bytes, compression: int, row_bytes: int, rows: int) -> np.ndarray:
    grey = ImageFileDirectory_v2()
    grey.update({
        Base.ImageWidth: row_bytes, Base.ImageLength: rows, Base.BitsPerSample: 8, Base.Compression: compression,
        Base.PhotometricInterpretation: 1, Base.StripOffsets: 0, Base.StripByteCounts: len(strip),
    })  # fmt: skip
    file = BytesIO()
    grey.save(file)  # it makes the strip's offset point to what follows
    file.write(strip)
    return np.asarray(Image.open(file, formats=["TIFF"]))


def _values(stored: np.ndarray, kind: np.dtype, columns: int, channels: int, tags: ImageFileDirectory_v2) -> np.ndarray:
    """Rows of bytes as numbers. With a predictor, each is stored as its difference from the pixel to its left."""
    rows, size, predictor = len(stored), kind.itemsize, tags.get(Base.Predictor)
    if predictor == _FLOAT_DIFFERENCES:  # a row has the highest byte of all its numbers first, then the next
        summed = stored.reshape(rows, columns * size, channels).cumsum(1, np.uint8)
        in_order = np.ascontiguousarray(summed.reshape(rows, size, columns * channels).transpose(0, 2, 1))
        return in_order.view(kind.newbyteorder(">")).reshape(rows, columns, channels)
    unsigned = np.dtype(f"u{size}")
    values = stored.view(unsigned.newbyteorder("<" if tags.prefix == b"II" else ">")).reshape(rows, columns, channels)
    return (values.cumsum(1, unsigned) if predictor == _DIFFERENCES else values.astype(unsigned)).view(kind)

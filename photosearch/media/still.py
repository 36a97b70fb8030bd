"""Photos in the formats that Pillow and its plugins read."""

import zlib
from contextlib import suppress
from dataclasses import replace
from io import BufferedReader, BytesIO

from PIL import Image

from photosearch.errors import MediaError
from photosearch.media import boxes
from photosearch.media.cut_off import END_OF_JPEG, SOME, after_metadata, closed_jpeg, load_partly, warning_for
from photosearch.media.embedded import orientation_of, read_embedded
from photosearch.media.heif import Items, decode_grid
from photosearch.media.limits import check_size, reserve_memory
from photosearch.media.pixels import CUT_OFF, Decoded, Frame, finish, same_shape, turned
from photosearch.media.psd import open_psd
from photosearch.media.screenshots import is_screen_size
from photosearch.media.tiff import is_beyond_pillow, open_tiff
from photosearch.settings import Settings

# What decoding needs for each pixel, in bytes. These decoders fill buffers of their own before Pillow gets the picture.
_BYTES_A_PIXEL = {"HEIF": 10, "AVIF": 10, "WEBP": 16, "TIFF": 8}
_MP_ENTRIES = 0xB002


def decode_still(data: bytes, form: str, side: int, settings: Settings) -> Decoded:
    """A JPEG or PNG whose metadata stops Pillow from reading it is tried again without that.

    A file that still fails may only end early, and then gives the part of its picture that is there.
    """
    try:
        return _decode(data, form, side, settings)
    except (OSError, ValueError, SyntaxError) as error:
        failure = error
    bare = _bare_jpeg(data) if form == "JPEG" else _bare_png(data) if form == "PNG" else data
    attempts = [(bare, False)] if len(bare) < len(data) else []
    if _ends_early(data, form, failure):
        attempts += [(data, True), (bare, True)]
    for content, partly in attempts:
        with suppress(OSError, ValueError, SyntaxError):
            return _decode(content, form, side, settings, partly=partly)
    raise failure


def _ends_early(data: bytes, form: str, failure: Exception) -> bool:
    """Whether a picture that failed to load has lost its end. Other damage is never passed off as that."""
    if form == "PNG":
        return b"IEND" not in data
    return form in ("GIF", "BMP") and "truncated" in str(failure)


def _decode(data: bytes, form: str, side: int, settings: Settings, *, partly: bool = False) -> Decoded:
    image, missing = _open(data, form, settings)
    size = image.size
    check_size(size, settings)
    if not side and form != "PNG":  # a PNG's metadata may follow its pixels
        stored = image.info.get("original_orientation") or orientation_of(image) or 1
        return Decoded((), "photo", *turned(size, orientation_of(image)), None, read_embedded(image), None, stored)
    side = side or 1
    turned_by_decoder = orientation_of(image) if form == "TIFF" else image.info.get("original_orientation")
    items = Items(data) if form in ("HEIF", "AVIF") else None
    pixels: Image.Image | None = None
    if form == "JPEG":
        if not data.endswith(END_OF_JPEG) and data.find(END_OF_JPEG, after_metadata(image)) < 0:
            data, missing = closed_jpeg(data)
            image, _ = _open(data, form, settings)
        pixels = _camera_preview(image, data, side)
    # A HEIF's draft is its embedded thumbnail, if that is large enough and a scaled copy.
    if not image.draft(None, (side, side)) and items and form == "HEIF" and image.mode == "RGB":
        pixels = decode_grid(items, size, side)
    if pixels is None:
        # A progressive JPEG is held at full size, however small it is decoded.
        coefficients = 2 * len(image.getbands()) * size[0] * size[1] if image.info.get("progressive") else 0
        depth = _BYTES_A_PIXEL.get(form, 1 if image.mode in ("1", "L", "P") else 4)
        reserve_memory(len(data) + coefficients + depth * image.width * image.height)
        if partly:
            missing = load_partly(image)
        image.load()
        pixels = image
    else:
        pixels.info["icc_profile"] = image.info.get("icc_profile")
    metadata = read_embedded(image)
    # After loading: Pillow has by then turned a TIFF, as libheif has a HEIF, and cleared the tag.
    orientation = orientation_of(image)
    width, height = turned(size, orientation)
    if form == "PNG" and not metadata.camera and is_screen_size(width, height):
        metadata = replace(metadata, screenshot=True)
    picture = finish(pixels, side, orientation, items.code_points() if items else None)
    warning, orientation = warning_for(missing), turned_by_decoder or orientation or 1
    return Decoded((Frame(picture),), "photo", width, height, None, metadata, warning, orientation)


def _open(data: bytes, form: str, settings: Settings) -> tuple[Image.Image, float]:
    """The picture, and the share of it that the file is known to lack before its pixels are loaded."""
    missing = _missing_tiles(data) if form in ("HEIF", "AVIF") and boxes.is_cut_off(data) else 0
    if form == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener(decode_threads=1, depth_images=False, aux_images=False)
    elif form == "AVIF":
        from PIL import AvifImagePlugin

        AvifImagePlugin.DEFAULT_MAX_THREADS = 1
    elif form == "JXL":
        from photosearch.media.jxl import open_jxl

        return open_jxl(data, settings), 0
    elif form == "PSD":
        return open_psd(data, settings)
    elif form == "TIFF" and is_beyond_pillow(data):
        return open_tiff(data, settings)
    # To learn the length of a bare BytesIO, Pillow would make it copy all of its bytes.
    image = Image.open(BufferedReader(BytesIO(data)), formats=[form])
    if form == "JPEG":
        image.decodermaxblock = len(data)  # libjpeg is slower near the end of each block that it is fed
    return image, missing


def _missing_tiles(data: bytes) -> float:
    """Of a HEIF that is cut off. A picture that is not made of tiles is all or nothing."""
    with suppress(ValueError, KeyError, IndexError):
        items = Items(data)
        if tiles := items.tiles():
            contents = items.contents()
            missing = max(SOME, sum(not all(contents[tile]) for tile in tiles) / len(tiles))
            warning_for(missing)
            return missing
    raise MediaError(CUT_OFF)


def _camera_preview(jpeg: Image.Image, data: bytes, side: int) -> Image.Image | None:
    """The screen-sized copy that many cameras append, and that an editor drops when it saves.

    EXIF's thumbnail is never used: editors carry it over unchanged, so it may show what the photo was before.
    """
    with suppress(Exception):
        for entry in getattr(jpeg, "mpinfo", {}).get(_MP_ENTRIES, ())[1:]:
            if entry["Attribute"]["MPType"].startswith("Large Thumbnail"):
                # Offsets count from the end of the index's own label.
                start = data.index(b"MPF\0") + 4 + entry["DataOffset"]
                preview = Image.open(BytesIO(data[start : start + entry["Size"]]), formats=["JPEG"])
                if side <= min(preview.size) < min(jpeg.size) and same_shape(preview.size, jpeg.size, 0.01):
                    preview.draft(None, (side, side))
                    preview.load()
                    return preview
    return None


_START_OF_SCAN = 0xDA
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


def _bare_jpeg(data: bytes) -> bytes:
    """The JPEG without metadata, except the first EXIF segment (orientation) and Adobe's (colour coding)."""
    kept, at, has_exif = [data[:2]], 2, False
    while data[at : at + 1] == b"\xff" and at + 4 <= len(data) and data[at + 1] != _START_OF_SCAN:
        marker, end = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        is_exif = not has_exif and data.startswith(b"Exif\0\0", at + 4)
        if marker < 0xE0 or is_exif or (data.startswith(b"Adobe", at + 4) and end - at >= 16):
            kept.append(data[at:end])
        has_exif, at = has_exif or is_exif, end
    return b"".join([*kept, data[at:]])


def _bare_png(data: bytes) -> bytes:
    """The PNG without metadata, except EXIF whose checksum is right."""
    kept, at = [data[:8]], 8
    while at + 8 <= len(data):
        name, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        is_exif = name == b"eXIf" and zlib.crc32(data[at + 4 : end - 4]).to_bytes(4) == data[end - 4 : end]
        if name in _PIXEL_CHUNKS or is_exif:
            kept.append(data[at:end])
        at = end
    return b"".join(kept)

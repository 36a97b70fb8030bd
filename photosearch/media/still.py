"""Photos in the formats that Pillow and its plugins read."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from io import BytesIO

from PIL import Image, ImageFile, PngImagePlugin

from photosearch.errors import MediaError
from photosearch.media import boxes
from photosearch.media.embedded import orientation_of, read_embedded
from photosearch.media.heif import Items, decode_grid
from photosearch.media.pixels import CUT_OFF, Decoded, Frame, check_size, finish, same_shape, turned
from photosearch.media.repair import bare_jpeg, bare_png
from photosearch.media.screenshots import is_screen_size
from photosearch.settings import Settings

# Pillow's own limit refuses a 200 MP phone photo before it can be decoded small. Settings has ours.
Image.MAX_IMAGE_PIXELS = None
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Photoshop writes XMP of many megabytes

_REPAIRS = {"JPEG": bare_jpeg, "PNG": bare_png}
_MP_ENTRIES = 0xB002
_END_OF_JPEG = b"\xff\xd9"


def decode_still(data: bytes, form: str, side: int, settings: Settings) -> Decoded:
    try:
        return _decode(data, form, side, settings)
    except (OSError, ValueError, SyntaxError):
        if form not in _REPAIRS or len(bare := _REPAIRS[form](data)) == len(data):
            raise
        return _decode(bare, form, side, settings)


def _decode(data: bytes, form: str, side: int, settings: Settings) -> Decoded:
    image = _open(data, form, settings)
    size = image.size
    check_size(size, settings)
    items = Items(data) if form in ("HEIF", "AVIF") else None
    pixels: Image.Image | None = None
    if form == "JPEG":
        # A download or copy that stopped in a preallocated file. libjpeg would take the zeros for picture data.
        if data.endswith(bytes(64)) and data.find(_END_OF_JPEG, _scan_start(image)) < 0:
            raise MediaError(CUT_OFF)
        pixels = _camera_preview(image, data, side)
    # A HEIF's draft is its embedded thumbnail, if that is large enough and a scaled copy.
    if not image.draft(None, (side, side)) and items and form == "HEIF" and image.mode == "RGB":
        pixels = decode_grid(items, size, side)
    if pixels is None:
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
    return Decoded((Frame(picture),), "photo", width, height, None, metadata)


def _open(data: bytes, form: str, settings: Settings) -> ImageFile.ImageFile:
    if form in ("HEIF", "AVIF") and boxes.is_cut_off(data):  # libheif would paint the missing tiles green
        raise MediaError(CUT_OFF)
    if form == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener(decode_threads=1, depth_images=False, aux_images=False)
    elif form == "AVIF":
        from PIL import AvifImagePlugin

        AvifImagePlugin.DEFAULT_MAX_THREADS = 1
    elif form == "JXL":
        from photosearch.media.jxl import open_jxl

        return open_jxl(data, settings)
    return Image.open(BytesIO(data), formats=[form])


def _scan_start(jpeg: ImageFile.ImageFile) -> int:
    """Past the metadata, whose thumbnail is a whole JPEG of its own."""
    return sum(len(body) + 4 for _, body in getattr(jpeg, "applist", ()))


def _camera_preview(jpeg: ImageFile.ImageFile, data: bytes, side: int) -> Image.Image | None:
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

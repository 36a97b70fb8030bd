"""Photos in the formats that Pillow and its plugins read."""

from __future__ import annotations

from dataclasses import replace
from io import BytesIO

from PIL import Image, ImageFile, PngImagePlugin

from photosearch.errors import MediaError
from photosearch.media import boxes
from photosearch.media.colour import CodePoints
from photosearch.media.embedded import orientation_of, read_embedded
from photosearch.media.pixels import CUT_OFF, Decoded, Frame, check_size, finish, turned
from photosearch.media.screenshots import is_screen_size
from photosearch.settings import Settings

# Pillow's own limit refuses a 200 MP phone photo before it can be decoded small. Settings has ours.
Image.MAX_IMAGE_PIXELS = None
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Photoshop writes XMP of many megabytes


def decode_still(data: bytes, form: str, side: int, settings: Settings) -> Decoded:
    image = _open(data, form, settings)
    size = image.size
    check_size(size, settings)
    codes = _code_points(data) if form in ("HEIF", "AVIF") else None
    image.draft(None, (side, side))
    image.load()
    metadata = read_embedded(image)
    # After loading: Pillow has by then turned a TIFF, as libheif has a HEIF, and cleared the tag.
    orientation = orientation_of(image)
    width, height = turned(size, orientation)
    if form == "PNG" and not metadata.camera and is_screen_size(width, height):
        metadata = replace(metadata, screenshot=True)
    return Decoded((Frame(finish(image, side, orientation, codes)),), "photo", width, height, None, metadata)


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


def _code_points(data: bytes) -> CodePoints | None:
    for name, body in boxes.item_properties(data):
        if name == b"colr" and body[:4] == b"nclx":
            return CodePoints(int.from_bytes(body[4:6]), int.from_bytes(body[6:8]))
    return None

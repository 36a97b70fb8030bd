"""Camera RAW: from the embedded preview where that will do, else developed by LibRaw at half size."""

from contextlib import suppress
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from photosearch.errors import MediaError
from photosearch.media import boxes, fields
from photosearch.media.embedded import directory, orientation_of, read_embedded, read_tags, tag_value, tiff_tags
from photosearch.media.limits import check_size, reserve_memory
from photosearch.media.pixels import CUT_OFF, Decoded, Frame, Size, finish, same_shape, turned
from photosearch.records import Metadata
from photosearch.settings import Settings

_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips
_SHAPE_TOLERANCE = 0.03  # a preview leaves out the sensor's margins
_CANON_METADATA = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def is_raw_tiff(data: bytes, named_raw: bool) -> bool:
    """Whether a file with TIFF's signature holds sensor data. Pillow would show only its tiny preview."""
    if b"+" in data[2:4]:  # BigTIFF, which no camera writes
        return False
    tags = tiff_tags(data)
    starts_with_preview = Base.SubIFDs in tags and tag_value(tags, Base.NewSubfileType) == 1
    return Base.DNGVersion in tags or (Base.Make in tags and (named_raw or starts_with_preview))


def decode_raw(data: bytes, side: int, settings: Settings) -> Decoded:
    import rawpy

    if data[4:8] == b"ftyp" and boxes.is_cut_off(data):
        raise MediaError(CUT_OFF)
    try:
        with rawpy.imread(BytesIO(data)) as raw:
            return _decode(raw, data, side, settings)
    except rawpy.LibRawFileUnsupportedError:
        raise MediaError("it is damaged, or in a RAW format that LibRaw does not read") from None
    except (rawpy.LibRawIOError, rawpy.LibRawDataError):
        raise MediaError("its sensor data is cut off or damaged; copy it again from its source") from None


def _decode(raw: Any, data: bytes, side: int, settings: Settings) -> Decoded:
    import rawpy

    sizes = raw.sizes
    check_size((sizes.width, sizes.height), settings)
    flip = _ORIENTATIONS[sizes.flip & 7]
    size = turned(_visible_size(sizes), flip)
    preview, previewed = _preview(raw, side or 1, settings)
    metadata = fields.merge(read_raw_metadata(data), previewed)
    if not metadata.clock:  # last, because rawpy unpacks the whole sensor to answer
        metadata = fields.merge(metadata, _libraw_metadata(raw))
    if not side:
        return Decoded((), "raw", *size, None, metadata, None, flip or 1)
    image = warning = None
    if preview and min(preview.size) >= min(side, min(size) // 2):
        # Apply the preview's orientation or the RAW's, never both. Some converters store the preview upright.
        for orientation in (orientation_of(preview) or flip, flip, 1):
            if same_shape(turned(preview.size, orientation), size, _SHAPE_TOLERANCE):
                image = finish(preview, side, orientation)
                break
    if image is None:
        reserve_memory(len(data) + 8 * size[0] * size[1])
        try:
            developed = raw.postprocess(half_size=min(size) >= 2 * side, use_camera_wb=True)  # comes upright
            image = finish(Image.fromarray(developed.squeeze()), side, None)
        except rawpy.LibRawError:
            if not preview:
                raise
            image = finish(preview, side, orientation_of(preview) or flip)
            warning = "its sensor data cannot be read, so only its preview was used"
    return Decoded((Frame(image),), "raw", *size, None, metadata, warning, flip or 1)


def _visible_size(sizes: Any) -> Size:
    if 0 < sizes.crop_width <= sizes.width and 0 < sizes.crop_height <= sizes.height:
        return sizes.crop_width, sizes.crop_height
    return sizes.width, sizes.height


def _preview(raw: Any, side: int, settings: Settings) -> tuple[Image.Image | None, Metadata]:
    with suppress(Exception):  # without a usable preview, the sensor data is developed
        pixels = raw.extract_thumb().data
        if not isinstance(pixels, bytes):
            return Image.fromarray(pixels.squeeze()), Metadata()
        image = Image.open(BytesIO(pixels), formats=["JPEG"])
        check_size(image.size, settings)
        image.draft(None, (side, side))
        image.load()
        # To a preview without EXIF, LibRaw adds some of its own, with a time that is not the camera's.
        return image, read_embedded(image) if directory(image.getexif(), IFD.Exif) else Metadata()
    return None, Metadata()


def read_raw_metadata(data: bytes) -> Metadata:
    """From the directories of a TIFF-based RAW, or the boxes in which a CR3 keeps the same directories."""
    if data[4:8] != b"ftyp":
        main = tiff_tags(data)
        xmp = tag_value(main, Base.XMLPacket)
        return read_tags(main, directory(main, IFD.Exif), directory(main, IFD.GPSInfo), xmp)
    canon = _extension(boxes.find(data, b"moov"), _CANON_METADATA)
    main, photo, gps = (tiff_tags(bytes(boxes.find(canon, name))) for name in (b"CMT1", b"CMT2", b"CMT4"))
    return read_tags(main, photo, gps, _extension(data, _XMP))


def _extension(data: boxes.Bytes, uuid: bytes) -> bytes:
    return next((bytes(body[16:]) for name, body in boxes.boxes(data) if name == b"uuid" and body[:16] == uuid), b"")


def _libraw_metadata(raw: Any) -> Metadata:
    with suppress(Exception):
        clock = raw.other.timestamp
        return Metadata(clock=clock if clock.year > 1970 else None, lens=fields.lens(raw.lens.model))
    return Metadata()

"""JPEG XL. The decoder gives nothing before it has decoded all, so the size is read from the header first.

It is called directly, since Pillow 13.1 cannot load what its plugin opens.
"""

from io import BytesIO

from PIL import Image
from PIL.ExifTags import Base
from pillow_jxl import Decoder

from photosearch.errors import MediaError
from photosearch.media import boxes
from photosearch.media.embedded import exif_of
from photosearch.media.limits import check_size, reserve_memory
from photosearch.media.pixels import Size
from photosearch.settings import Settings

_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}


def open_jxl(data: bytes, settings: Settings) -> Image.Image:
    bare = data.startswith(b"\xff\x0a")
    size, oriented = _header(data if bare else boxes.find(data, b"jxlc") or boxes.find(data, b"jxlp")[4:])
    check_size(size, settings)
    reserve_memory(24 * size[0] * size[1])  # libjxl works in floats
    try:
        is_jpeg, info, decoded, profile, other_boxes = Decoder(num_threads=0)(data)
    except RuntimeError:  # its message is for developers
        raise MediaError("its JXL data is damaged or cut off; copy it again from its source") from None
    if is_jpeg:  # a JPEG that was packed, and has been rebuilt with its metadata
        image: Image.Image = Image.open(BytesIO(decoded), formats=["JPEG"])
    else:
        image = Image.frombytes(info.mode.replace("F;16", "F"), (info.width, info.height), decoded)
        for box in other_boxes:
            if box.box_type == b"Exif":  # it starts with the offset of the data, which some writers leave out
                image.info.setdefault("exif", box.data if box.data[:2] in (b"II", b"MM", b"Ex") else box.data[4:])
    if profile:
        image.info.setdefault("icc_profile", bytes(profile))
    if not bare and (xmp := boxes.find(data, b"xml ")):
        image.info["xmp"] = bytes(xmp)
    if oriented and not is_jpeg:  # libjxl has turned it
        exif_of(image)[Base.Orientation] = 1
    return image


def _header(codestream: boxes.Bytes) -> tuple[Size, bool]:
    """The size, and whether the codestream has an orientation of its own (ISO/IEC 18181-1, annex D)."""
    bits = int.from_bytes(codestream[2:16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def length() -> int:
        return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

    small = take(1)
    height = length()
    ratio = _RATIOS.get(take(3))
    width = height * ratio[0] // ratio[1] if ratio else length()
    all_default, extra_fields, orientation = take(1), take(1), take(3)
    return (width, height), bool(not all_default and extra_fields and orientation)

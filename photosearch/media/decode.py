"""A file to upright sRGB pictures and its metadata, by its content and whatever its name."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from PIL import Image, PngImagePlugin, UnidentifiedImageError

from photosearch.errors import MediaError
from photosearch.media.formats import HEAD_BYTES, kind_of, sniff
from photosearch.media.limits import check_file_size
from photosearch.media.pixels import CUT_OFF, Decoded, Frame, finish, turned
from photosearch.media.raw import decode_raw, is_raw_tiff
from photosearch.media.regions import inverse
from photosearch.media.still import decode_still
from photosearch.records import Media
from photosearch.settings import Settings

# These hold for the whole process, which is why only workers import this module.
Image.MAX_IMAGE_PIXELS = None  # it refuses a 200 MP phone photo before that can be decoded small; `Settings` has ours
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Photoshop writes XMP of many megabytes
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.|pillow_jxl\.")  # warnings about odd tags


def decode(path: Path, side: int, settings: Settings, data: bytes | None = None, turn: int | None = None) -> Decoded:
    """Each picture is as small as is cheap while both of its sides are at least `side`. With a `side` of 0,
    only the metadata is wanted, and there may be no picture.

    `data` is the file's whole content, if that has been read already. `turn` is an orientation to use in place of a
    still's own. An OSError means that the file cannot be read now; a MediaError, that its content cannot be used.
    """
    kind, form = _identify(path, data)
    with _explained(form if kind != "video" else "video"):
        if kind == "video":
            from photosearch.media.video import decode_video

            return decode_video(path, form, side, settings)
        check_file_size(path.stat().st_size if data is None else len(data), settings)
        data = path.read_bytes() if data is None else data
        if kind == "raw" or (form == "TIFF" and is_raw_tiff(data, kind_of(path.name) == "raw")):
            return _turned(decode_raw(data, side, settings), turn)
        return _turned(decode_still(data, form, side, settings), turn)


def _turned(still: Decoded, turn: int | None) -> Decoded:
    """Its metadata keeps the file's own orientation, which is undone before the other one is applied."""
    still = replace(still, metadata=replace(still.metadata, orientation=still.orientation))
    if not turn or turn == still.orientation:
        return still
    back = inverse(still.orientation)
    frames = tuple(Frame(_transposed(_transposed(frame.image, back), turn)) for frame in still.frames)
    width, height = turned(turned((still.width, still.height), back), turn)
    return replace(still, frames=frames, width=width, height=height, orientation=turn)


def _transposed(image: Image.Image, orientation: int) -> Image.Image:
    return finish(image, min(image.size), orientation)


def decode_frame(
    path: Path, side: int, settings: Settings, at: float | None = None, turn: int | None = None
) -> Image.Image:
    """One picture. Of a video, the frame at `at` seconds, or else the most representative one."""
    if at is not None:
        kind, form = _identify(path, None)
        if kind == "video":
            from photosearch.media.video import frame_at

            with _explained("video"):
                return frame_at(path, form, side, settings, at)
    return decode(path, side, settings, turn=turn).frames[0].image


def _identify(path: Path, data: bytes | None) -> tuple[Media, str]:
    if data is None:
        with path.open("rb") as file:
            data = file.read(HEAD_BYTES)
    if not data:
        raise MediaError("the file is empty")
    if found := sniff(data[:HEAD_BYTES]):
        return found
    if kind_of(path.name) == "raw":  # LibRaw knows some old formats by their size alone
        return "raw", "RAW"
    raise MediaError("its content is not a photo or video in a known format")


@contextmanager
def _explained(form: str) -> Iterator[None]:
    """Decoders raise nearly any exception on bad bytes. The worker looks at the cause for faults of the machine."""
    try:
        yield
    except MediaError:
        raise
    except UnidentifiedImageError:
        raise MediaError(f"its {form} header is damaged or cut off, or of a kind that cannot be read") from None
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # from the disk, not from a decoder
            raise
        detail = " ".join(str(error).split()) or type(error).__name__
        raise MediaError(
            CUT_OFF if "truncated" in detail.lower() else f"its {form} data is damaged ({detail})"
        ) from None

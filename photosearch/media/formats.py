"""Which files are pictures: by name for the walk, by their first bytes for decoding."""

import re
from pathlib import Path

from photosearch.records import Media

_EXTENSIONS: dict[Media, str] = {
    "photo": "jpg jpeg jpe jfif jif jps mpo insp png apng webp gif bmp tif tiff heic heif hif avif jxl psd psb",
    "raw": "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw",
    "video": "mp4 mov m4v qt insv osv 360 avi mkv webm mts m2ts m2t tod 3gp 3g2 mpg mpeg mpe vob wmv asf flv f4v",
}
_KINDS = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}

DECODING_VERSION = 2  # raise it when files that used to fail can be read: libraries then try theirs again
HEAD_BYTES = 1024
# The first match wins. A still has Pillow's name for its format, and a video that of its FFmpeg demuxer.
_SIGNATURES: tuple[tuple[Media, str, bytes], ...] = (
    ("photo", "JPEG", rb"\xff\xd8\xff"),
    ("photo", "PNG", rb"\x89PNG"),
    ("photo", "GIF", rb"GIF8[79]a"),
    ("photo", "WEBP", rb"RIFF....WEBP"),
    ("photo", "BMP", rb"BM.{13}\0\0\0"),
    ("photo", "JXL", rb"\xff\x0a|\0\0\0\x0cJXL "),
    ("photo", "PSD", rb"8BPS\0[\x01\x02]"),
    ("raw", "RAW", rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILM|\0MRM|II....HEAPCCDR|....ftypcrx "),
    ("photo", "TIFF", rb"II[*+]\0|MM\0[*+]"),
    ("photo", "AVIF", rb"....ftyp(?:avi[fs]|m[is]f1(?:....){1,5}avi[fs])"),
    ("photo", "HEIF", rb"....ftyp(?:he[iv][cxms]|m[is]f1)"),
    ("video", "mov", rb"....(?:ftyp|moov|mdat)|\0...(?:wide|free|skip|pnot)"),
    ("video", "matroska", rb"\x1a\x45\xdf\xa3"),
    ("video", "avi", rb"RIFF....AVI "),
    ("video", "mpegts", rb"(?:G.{187}){4}|(?:....G.{187}){4}"),
    ("video", "mpeg", rb"\0\0\x01\xba"),
    ("video", "mpegvideo", rb"\0\0\x01\xb3"),
    ("video", "asf", rb"\x30\x26\xb2\x75"),
    ("video", "flv", rb"FLV\x01"),
)


# For each kind or format, something that is there only if its decoder is installed properly.
_DECODERS = {
    "video": "av:open", "raw": "rawpy:RawPy", "TIFF": "rawpy:RawPy", "HEIF": "pillow_heif:register_heif_opener",
    "JXL": "pillow_jxl:Decoder",
}  # fmt: skip


def kind_of(name: str) -> Media | None:
    stem, _, extension = name.rpartition(".")
    return _KINDS.get(extension.lower()) if stem else None


def is_sidecar(name: str) -> bool:
    return name[-5:].lower().endswith((".xmp", ".json"))


def sniff(head: bytes) -> tuple[Media, str] | None:
    """The kind and format of a file that starts with these `HEAD_BYTES` bytes. Many RAW formats pass for TIFF."""
    return next(((kind, name) for kind, name, pattern in _SIGNATURES if re.match(pattern, head, re.DOTALL)), None)


def check_decoder(path: Path) -> None:
    """Raises an error, or crashes, if the package that reads this kind of file is broken."""
    from pkgutil import resolve_name

    from PIL import features

    with path.open("rb") as file:
        kind, form = sniff(file.read(HEAD_BYTES)) or ("", "")
    resolve_name(_DECODERS.get(kind) or _DECODERS.get(form, "PIL.Image:open"))
    if form in ("WEBP", "AVIF") and not features.check(form.lower()):
        raise ImportError(f"Pillow was built without {form}")

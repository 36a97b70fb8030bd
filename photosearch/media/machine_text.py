"""The strings that cameras and programs put into the fields that are meant for a person's words."""

import re

_VERSION = r"v\d+(?:\.\d+)+\w?|(?!(?:1[89]|20)\d\d\.\d\d?\.\d\d?$|\d\d?\.\d\d?\.(?:\d\d){1,2}$)\d+(?:\.\d+){2,}"
_SETTING = r"[\w.-]{1,40} ?= ?[^,;=]{0,40}"
_CAPTION = re.compile(
    r"(?-i:[A-Z ]+ DIGITAL (?:STILL )?CAMERA(?: [A-Z\d][\w-]*){0,3})|(?:\w+ )?digital (?:still ?)camera|digital camera"
    r"|(?:sony|minolta|konica minolta|samsung|sanyo) dsc|default|camera|samsung(?: csc| camera pictures)?"
    r"|exif_jpeg\w*|dcim[\\/].*|<.*(?:samsung|digimax|kenox).*>|created with (?:the )?gimp.*|screenshot"
    r"|untitled|my beautiful picture|binary comment|applemark|lead technologies inc.*|file written by adobe.*"
    r"|processed with (?:vsco|snapseed|moldiv|darkroom|rni|focos|halide).*|optimi[sz]ed by jpegmini.*|[\W_]*"
    r"|creator: gd-jpeg.*|intel\(r\) jpeg library.*|acd systems digital imaging|autosave-file vom d-lab.*|jpeg"
    r"|mediatek camera application|(?:back|front) camera|oplus_\d+|samsung techwin.*|vluu .*samsung.*"
    # The modes of Huawei's cameras.
    r"|(?-i:_?(?:cof|dav|sdr|mde|ptr|[jr]?hdr|hdrpl|nor|fbt|oz(?:nor|edf)\w*|edf|bty|btr|bsh|rpt|qrf|cuva|smacap))"
    r"(?:_\w+)?"
    r"|(?:_?dsc[fn]?|img|mvi|dji|gopr|pict|dc|sam|p|pxl|vid)_?\d{4,}(?:_\d+)*\w?(?:\.\w{3,4})?"  # the file's name
    rf"|(?:{_VERSION})(?:[,; ]+(?:{_VERSION}))*|(?=[a-f]*\d)[0-9a-f-]{{24,}}|\{{\s*\".*\}}"
    r"|(?:type|mode|de|scene|filter|hdr|iso|ev)=[\w.-]+[,;]?",  # a single setting, such as `Type=N`
    re.IGNORECASE,
)
_KEYWORD = re.compile(rf"(?:(?:fw|firmware|ver|version)[ .:]*)?(?:{_VERSION})", re.IGNORECASE)
# What drones write beside their version numbers.
_MODES = {"n", "single", "pano", "hdr", "aeb", "burst", "interval", "timelapse", "hyperlapse", "normal", "null", "none"}
_DRONE = re.compile(r"dji|hasselblad l\d|autel|fimi|yuneec", re.IGNORECASE)


def is_machine_caption(text: str) -> bool:
    return bool(_CAPTION.fullmatch(text)) or _is_settings(text)


def _is_settings(text: str) -> bool:
    """`Type=N, Mode=P` or `filter: 0; hdr: 1; scene: auto`. People write colons too, so it takes more of those."""
    parts = [part for part in map(str.strip, re.split("[,;]", text)) if part]
    with_equals = sum(bool(re.fullmatch(_SETTING, part)) for part in parts)
    with_colons = sum(bool(re.fullmatch(r"[\w-]+: ?(?:[^\sA-Z]*|\w|\w*\d\w*)", part)) for part in parts)
    return with_equals >= max(2, 0.7 * len(parts)) or with_colons >= max(3, 0.7 * len(parts))


def is_machine_keyword(word: str, camera: str | None) -> bool:
    is_mode = word.lower() in _MODES or re.fullmatch(_SETTING, word)
    return bool(_KEYWORD.fullmatch(word) or _is_settings(word) or (is_mode and _DRONE.match(camera or "")))

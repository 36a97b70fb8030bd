"""What a maker's or a model's name tells about the times that the device writes."""

import re

# Their videos have the camera's clock in the field that is meant for UTC. The last three make others' chips.
_LOCAL_CLOCK = (
    "GoPro", "DJI", "Insta360", "Arashi Vision", "Garmin", "AKASO", "SJCAM", "Xiaoyi", "Apeman", "Campark", "RunCam",
    "Contour", "Autel", "Yuneec", "Hubsan", "FIMI", "VIOFO", "Nextbase", "BlackVue", "Pittasoft", "Thinkware", "70mai",
    "Vantrue", "MiVue", "Transcend", "DDPAI", "Rexing", "Nikon", "FUJIFILM", "OLYMPUS", "OM Digital", "PENTAX", "RICOH",
    "KODAK", "CASIO", "Ambarella", "Novatek", "iCatch",
)  # fmt: skip
_OTHER_CAMERAS = ("Canon", "Panasonic", "Sony", "Leica", "Hasselblad", "SIGMA", "Minolta", "Parrot")
_PHONES = (
    "Apple", "iPhone", "iPad", "Samsung", "Google", "Pixel", "Huawei", "Honor", "Xiaomi", "Redmi", "OnePlus", "OPPO",
    "vivo", "realme", "Motorola", "Nokia", "LGE", "HTC",
)  # fmt: skip
_MAKERS = {name.lower(): name for name in (*_LOCAL_CLOCK, *_OTHER_CAMERAS)} | {"nvt-im": "Novatek", "cardv": "Novatek"}
_SCANNER = re.compile(
    r"scan|perfection|fastfoto|silverfast|noritsu|pakon|plustek|opticfilm|reflecta|microtek|mustek|imacon|flextight"
    r"|frontier|officejet|deskjet|laserjet|\bhp envy|photosmart [cb]\d{4}|pixma|workforce|ecotank|brother|xerox|lexmark"
    r"|\b(?:sp-?[1-3][05]00\b|ls-\d+|ff-\d+w?|gt-[fx]\d+|lide)"
    r"|picture saver|aficio|bizhub|imagerunner|imageclass|maxify"
    r"|\b(?:canon|ricoh) (?:m[fgpx]|t[rs]|im|ir)[- ]?(?:adv|c?\d)"
    r"|\bepson\b(?!.*(?:r-d1|photopc))|\d series$",
    re.IGNORECASE,
)


def _find(names: tuple[str, ...], text: str | None) -> str | None:
    found = re.search(rf"(?<![a-z])(?:{'|'.join(names)})", text or "", re.IGNORECASE)
    return found[0] if found else None


def maker_in(text: str) -> str | None:
    """The maker of cameras that a video's technical tags name."""
    return _MAKERS.get((_find(tuple(_MAKERS), text) or "").lower())


def keeps_local_time(camera: str | None) -> bool:
    return bool(_find(_LOCAL_CLOCK, camera))


def is_phone(camera: str | None) -> bool:
    return bool(_find(_PHONES, camera))


def is_camera(camera: str | None) -> bool:
    return bool(_find((*_LOCAL_CLOCK, *_OTHER_CAMERAS, *_PHONES), camera)) and not is_scanner(camera)


def is_scanner(*names: str | None) -> bool:
    """From the name of a device, or of the program that made a file."""
    return any(_SCANNER.search(name) for name in names if name)

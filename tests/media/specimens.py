"""Builds the files that the media tests read."""

import struct
from fractions import Fraction
from functools import cache
from io import BytesIO
from pathlib import Path

import av
import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401  (registers the format)
import skimage.data
from PIL import Image
from PIL.ExifTags import IFD

from photosearch.media.decode import decode
from photosearch.settings import Settings

pillow_heif.register_heif_opener()

# What a camera stores, so that each orientation tag shows the picture upright.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@cache
def _cat():
    return Image.fromarray(skimage.data.chelsea())


def photo(size=(192, 128)):
    return _cat().resize(size)


def scene(seed, size=(160, 96)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)).resize(size)


def stored(image, orientation):
    return image.transpose(STORED[orientation]) if orientation in STORED else image


def encoded(image, form="JPEG", **options):
    if form == "HEIF":
        options = {"quality": 70, "enc_params": {"preset": "ultrafast"}, **options}
    buffer = BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()


def exif(main=(), shot=(), gps=()):
    tags = Image.Exif()
    tags.update(main)
    if shot:
        tags[IFD.Exif] = dict(shot)
    if gps:
        tags[IFD.GPSInfo] = dict(gps)
    return tags.tobytes()


def read(data, side=64, name="a.jpg", **settings):
    return decode(Path(name), side, Settings(**settings), data)


def shown(data, side=64, name="a.jpg"):
    return read(data, side, name).frames[0].image


def distance(one, other):
    """The mean difference in levels of 255, whatever the sizes."""
    small = [
        np.asarray(image.convert("RGB").resize((24, 24), Image.Resampling.BILINEAR), float) for image in (one, other)
    ]
    return np.abs(small[0] - small[1]).mean()


def xmp(body="", attributes=""):
    return f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
 xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
 xmlns:photosearch="urn:photosearch:xmp:1/" {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>""".encode()


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def segment(jpeg, marker, body):
    return jpeg[:2] + bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body + jpeg[2:]


def box(name, body):
    return struct.pack(">I", len(body) + 8) + name + body


def dng(image, orientation=1, preview=None):
    """A DNG whose sensor saw `image`. Like a camera's, its first directory has the JPEG `preview` and the EXIF."""
    light = (np.asarray(image, float) / 255) ** 2.2 * 65535
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    file = bytearray(b"II*\0\0\0\0\0")

    def put(data):
        file.extend(bytes(len(file) % 2) + data)
        return len(file) - len(data)

    def directory(tags):
        entries = b""
        for number, (code, *values) in sorted(tags.items()):
            kind = {"B": 1, "s": 2, "H": 3, "I": 4, "R": 5, "S": 10}[code]
            if code == "s":
                data, count = values[0].encode() + b"\0", len(values[0]) + 1
            elif code in "RS":
                data, count = b"".join(struct.pack("<ii", round(v * 10000), 10000) for v in values), len(values)
            else:
                data, count = struct.pack(f"<{len(values)}{code}", *values), len(values)
            entries += struct.pack(
                "<HHI4s", number, kind, count, data if len(data) <= 4 else struct.pack("<I", put(data))
            )
        return put(struct.pack("<H", len(tags)) + entries + bytes(4))

    def strip(size, data):
        return {
            256: ("I", size[0]),
            257: ("I", size[1]),
            273: ("I", put(data)),
            278: ("I", size[1]),
            279: ("I", len(data)),
        }

    main = strip(image.size, mosaic.astype("<u2").tobytes()) | {
        254: ("I", 0), 258: ("H", 16), 259: ("H", 1), 262: ("H", 32803), 277: ("H", 1),
        33421: ("H", 2, 2), 33422: ("B", 0, 1, 1, 2), 50717: ("H", 65535),
    }  # fmt: skip
    if preview:
        sensor = directory(main)
        main = strip(Image.open(BytesIO(preview)).size, preview) | {
            254: ("I", 1), 258: ("H", 8, 8, 8), 259: ("H", 7), 262: ("H", 6), 277: ("H", 3), 330: ("I", sensor),
        }  # fmt: skip
    main |= {
        271: ("s", "Acme"), 272: ("s", "R1"), 274: ("H", orientation), 50706: ("B", 1, 4, 0, 0), 50728: ("R", 1, 1, 1),
        50721: ("S", 3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.204, 1.057), 50778: ("H", 21),
        34665: ("I", directory({36867: ("s", "2019:03:04 10:11:12"), 36881: ("s", "+09:00")})),
        34853: ("I", directory({1: ("s", "S"), 2: ("R", 33, 30, 0), 3: ("s", "W"), 4: ("R", 70, 45, 0)})),
    }  # fmt: skip
    file[4:8] = struct.pack("<I", directory(main))
    return bytes(file)


def video(path, images, seconds=1.0, fps=10, codec="libx264", gop=250, tags=(), options=(), prepare=None):
    """Shows each image for `seconds`, with no key frame at the cuts."""
    with av.open(str(path), "w", options=dict(options)) as container:
        container.metadata.update(tags)
        tuning = {
            "libx264": {"preset": "veryfast", "sc_threshold": "0"},
            "libvpx": {"deadline": "realtime"},
        }.get(codec, {"sc_threshold": "1000000000"})
        stream = container.add_stream(codec, fps, options={"g": str(gop), **tuning})
        stream.width, stream.height = images[0].size
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.thread_count = 1
        if prepare:
            prepare(stream)
        each = round(seconds * fps)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_image(image).reformat(format=stream.pix_fmt)
            for tick in range(each):
                frame.pts, frame.time_base = index * each + tick, Fraction(1, fps)
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path

"""Pictures for the tiny model, and the real program."""

import subprocess
import sys

import numpy as np
from PIL import ExifTags, Image, ImageDraw

COLOURS = {
    "red": (220, 30, 30), "green": (30, 180, 40), "blue": (30, 50, 220), "yellow": (235, 225, 40),
    "black": (15, 15, 15), "white": (240, 240, 240),
}  # fmt: skip


def picture(colour="red", seed=0, size=(96, 64)):
    """Mostly of one colour; each seed gives another pattern."""
    noise = np.random.default_rng(seed).integers(-25, 25, (8, 8, 3))
    return Image.fromarray((noise + COLOURS[colour]).clip(0, 255).astype("uint8")).resize(size)


def scene(seed=0, size=(240, 180)):
    """Random shapes, with detail enough to tell an edit of it from another picture."""
    random, image = np.random.default_rng(seed), Image.new("RGB", size, "grey")
    for number in range(150):
        corner = random.integers(-10, size)
        box = [*corner.tolist(), *(corner + random.integers(5, 40, 2)).tolist()]
        draw = ImageDraw.Draw(image)
        (draw.ellipse if number % 2 else draw.rectangle)(box, tuple(random.integers(0, 256, 3).tolist()))
    return image


def saved(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def user_tags(library, path):
    return sorted(tag.name for tag in library.info(path).tags if tag.source == "user")


def everything_in(home):
    """All bytes of a library's files. A process of its own reads them, or SQLite would lose its locks."""
    paths = [path for path in home.rglob("*") if path.is_file()]
    script = "import sys, pathlib\nfor name in sys.argv[1:]: sys.stdout.buffer.write(pathlib.Path(name).read_bytes())"
    return subprocess.check_output([sys.executable, "-S", "-c", script, *paths])


def photo(path, colour="red", seed=0, *, taken=None, offset=None, gps=None, camera=None, size=(96, 64)):
    """Saves a picture. `taken` is like `2019:03:04 10:11:12`, `gps` is (lat, lon)."""
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    if offset:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.OffsetTimeOriginal] = offset
    if gps:
        lat, lon = gps
        position = {1: "NS"[lat < 0], 2: (abs(lat), 0.0, 0.0), 3: "EW"[lon < 0], 4: (abs(lon), 0.0, 0.0)}
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(position)
    if camera:
        exif[ExifTags.Base.Model] = camera
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(colour, seed, size).save(path, exif=exif)
    return path


PROGRAM = [sys.executable, "-m", "photosearch"]


def run(*arguments, expect=0, text=True, under=(), **options):
    """Runs `photosearch` as a process, and checks its exit status."""
    command = [*under, *PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=text, timeout=1800, **options)
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in str(done.stderr)
    return done

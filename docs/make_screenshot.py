"""Makes docs/screenshot.png: the real program and the default model, with Sixel in xterm.

Usage: xvfb-run -s "-screen 0 1920x1200x24" python docs/make_screenshot.py   (needs xterm and xdotool)

The photos ship with scikit-image, whose documentation credits each; none has a known copyright restriction.
Their dates and places are made up, and some appear twice in different crops.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import ExifTags, Image, ImageChops, ImageGrab
from skimage import data

from photosearch import Library
from photosearch.settings import cache_dir

QUERY = "spaceflight since 2019"
FLORIDA, LISBON, CAPE_TOWN, BERLIN = (28.4, -80.6), (38.72, -9.14), (-33.92, 18.42), (52.52, 13.4)
PHOTOS = [  # the picture, its crop, the year, the place
    ("rocket", None, 2024, FLORIDA),
    ("rocket", (180, 100, 460, 427), 2024, FLORIDA),
    ("astronaut", None, 2024, FLORIDA),
    ("astronaut", (0, 0, 512, 340), 2022, FLORIDA),
    ("hubble_deep_field", (0, 0, 800, 600), 2023, None),
    ("chelsea", None, 2025, CAPE_TOWN),
    ("chelsea", (110, 40, 380, 300), 2022, CAPE_TOWN),
    ("coffee", None, 2023, LISBON),
    ("camera", None, 2021, BERLIN),
    ("coins", None, 2021, BERLIN),
    ("brick", None, 2020, LISBON),
    ("coffee", (150, 20, 450, 245), 2020, LISBON),
]
XTERM = [
    "xterm", "-u8", "-ti", "vt340", "-xrm", "XTerm*numColorRegisters: 256", "-fa", "DejaVu Sans Mono", "-fs", "12",
    "-bg", "#121212", "-b", "12", "-bw", "0", "-geometry", "124x40+0+0",
]  # fmt: skip


def save_photos(folder: Path) -> None:
    folder.mkdir()
    for number, (name, crop, year, place) in enumerate(PHOTOS):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{year}:06:{number + 1:02} 12:00:00"
        if place:
            lat, lon = place
            position = {1: "NS"[lat < 0], 2: (abs(lat), 0.0, 0.0), 3: "EW"[lon < 0], 4: (abs(lon), 0.0, 0.0)}
            exif.get_ifd(ExifTags.IFD.GPSInfo).update(position)
        image = Image.fromarray(getattr(data, name)()).crop(crop)
        image.save(folder / f"IMG_{2041 + 37 * number}.jpg", exif=exif, quality=92)


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        home, folder = Path(work, "library"), Path(work, "Pictures")
        save_photos(folder)
        with Library.open(home) as library:
            library.index(folder, ocr=False)
            library.save_search("Florida", "place:Florida")
        places = {"HOME": work, "PHOTOSEARCH_HOME": str(home), "PHOTOSEARCH_CACHE": str(cache_dir())}
        command = [*XTERM, "-e", sys.executable, "-m", "photosearch", "tui"]
        with subprocess.Popen(command, env=os.environ | places | {"LANG": "C.UTF-8"}) as xterm:
            time.sleep(8)
            subprocess.run(["xdotool", "mousemove", "900", "4", "type", "--delay", "200", QUERY + "\r"], check=True)
            time.sleep(4)
            screen = ImageGrab.grab().convert("RGB")
            xterm.terminate()
    desktop = Image.new("RGB", screen.size, screen.getpixel((screen.width - 1, screen.height - 1)))
    window = screen.crop(ImageChops.difference(screen, desktop).getbbox())
    window.save(Path(__file__).with_name("screenshot.png"), optimize=True)


if __name__ == "__main__":
    main()

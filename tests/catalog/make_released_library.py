"""Makes the library and the backup that test_released_libraries.py keeps for a format. Run it once for each.

Its argument is a folder with the face models.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import skimage.data
from PIL import ExifTags, Image, ImageDraw, ImageFont, ImageOps

from photosearch import Library
from photosearch.catalog.backups import write_backup
from photosearch.catalog.database import SCHEMA_VERSION, Database

with tempfile.TemporaryDirectory() as scratch:
    photos, home = Path(scratch, "photos").resolve(), Path(scratch, "home")
    photos.mkdir()
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:03:04 10:11:12"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (38.72, 0.0, 0.0), 3: "W", 4: (9.14, 0.0, 0.0)})
    for name in ("chelsea", "coffee", "rocket", "astronaut", "brick"):
        image = Image.fromarray(getattr(skimage.data, name)())
        image.save(photos / f"{name}.jpg", exif=exif if name == "coffee" else b"")
    cat = Image.fromarray(skimage.data.chelsea())
    ImageOps.mirror(cat).save(photos / "mirrored.jpg")
    cat.crop((60, 0, 400, 300)).save(photos / "cropped.jpg")
    note = Image.new("RGB", (900, 500), "white")
    ImageDraw.Draw(note).text((40, 60), "Guest wifi password\nsunflower2041", "black", ImageFont.load_default(64))
    note.save(photos / "note.png")

    with Library.open(home) as library:
        library.index(photos)
        library.tags.add("to print", [photos / "coffee.jpg", photos / "brick.jpg"])
        library.tags.remove("cat", [photos / "mirrored.jpg"])
        library.tags.define("lift-off", prompts=["a rocket on a launch pad"])
        library.tags.teach("Mochi", [photos / "chelsea.jpg", photos / "mirrored.jpg"], [photos / "coffee.jpg"])
        library.people.enable(sys.argv[1])
        library.people.name("Eileen", [photos / "astronaut.jpg"])
        library.people.rename("Eileen", "Eileen Collins")
        library.save_search("trip", "in Lisbon 2019")
        library.forget(photos / "brick.jpg")
    db = Database(home)
    with db.writing():  # no path of the computer that made it
        for table in ("folders", "forgotten", "directories"):
            moved = "cast('/photos' || substr(cast(path as text), ?) as blob)"
            db.run(f"update {table} set path = {moved}", [len(str(photos)) + 1])
        db.set("face_folder", None)
    db.run("vacuum")
    write_backup(db, Path(__file__).with_name(f"format-{SCHEMA_VERSION}.backup"))
    db.close()
    shutil.copyfile(db.path, Path(__file__).with_name(f"format-{SCHEMA_VERSION}.db"))

"""A program that uses photosearch finds its other libraries as they were."""

import subprocess
import sys

from samples import photo

SCRIPT = """
import sys, warnings
from PIL import Image, ImageFile, PngImagePlugin
import numpy
from threadpoolctl import threadpool_info
from photosearch import Library

def state():
    Image.init()
    return (
        Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, PngImagePlugin.MAX_TEXT_CHUNK, sorted(Image.OPEN),
        [name for name, module in sys.modules.items() if module is None and "telemetry" not in name],
        [each for each in warnings.filters if "PIL" in str(each)], threadpool_info()[0]["num_threads"],
    )

before = state()
with Library.open() as library:
    library.index(sys.argv[1])
    (found,) = library.search(f"like:'{sys.argv[2]}'", 1)
    assert library.picture(found, 64).width == 96
    library.classify([sys.argv[2]], ["red", "blue"])
    assert library.duplicates()
assert state() == before, (before, state())
import openvino, requests
assert openvino.convert_model and requests.Session
"""


def test_pillow_blas_and_the_imported_modules_are_unchanged(library, pictures, tmp_path):
    for name in ("a.png", "b.tif"):
        photo(pictures / name)
    subprocess.run([sys.executable, "-c", SCRIPT, pictures, photo(tmp_path / "outside.jpg", seed=1)], check=True)

"""Checks that an installed wheel holds every file of the package, and that it indexes and searches."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import skimage.data

import photosearch

assert not Path(photosearch.__file__).is_relative_to(Path.cwd()), "the checkout is installed, not the wheel"
tracked = subprocess.check_output(["git", "ls-files", "photosearch", "migrations"], text=True).splitlines()
wanted = {name if name.startswith("photosearch/") else f"photosearch/{name}" for name in tracked}
missing = wanted - set(zipfile.ZipFile(sys.argv[1]).namelist())
assert not missing, f"not in the wheel: {sorted(missing)}"

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["PHOTOSEARCH_HOME"] = os.path.join(folder, "library")
    os.environ["PHOTOSEARCH_CACHE"] = os.path.join(os.environ["PHOTOSEARCH_TEST_CACHE"], "cache")
    os.mkdir("photos")
    for name in ("chelsea.png", "coffee.png"):
        shutil.copy(Path(skimage.data.data_dir, name), "photos")
    subprocess.run(["photosearch", "index", "photos"], check=True)
    found = subprocess.check_output(["photosearch", "search", "cat", "--paths"], text=True)
    assert [Path(line).name for line in found.splitlines()] == ["chelsea.png"], found
    os.chdir(Path(folder).parent)
print("The wheel indexes and searches.")

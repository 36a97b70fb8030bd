import shutil

import numpy as np
import pytest
from PIL import Image

from photosearch.model.store import load_model
from photosearch.records import Reporter


class Listener(Reporter):
    def __init__(self):
        self.notes, self.steps = [], []

    def note(self, message):
        self.notes.append(message)

    def progress(self, stage, done, total, unit="photos"):
        self.steps.append((done, total, unit))


@pytest.fixture
def listener():
    return Listener()


@pytest.fixture(scope="session")
def photos():
    from skimage import data

    return [Image.fromarray(photo()) for photo in (data.astronaut, data.chelsea, data.coffee, data.rocket, data.logo)]


@pytest.fixture(scope="session")
def shared_model(tiny_model):
    return load_model(str(tiny_model))


@pytest.fixture
def model(shared_model, tmp_path, monkeypatch):
    """The tiny model, with a checkpoint and a cache that the test may damage."""
    shutil.copytree(shared_model.name, tmp_path / "checkpoint")
    converted = tmp_path / "cache/models" / shared_model.fingerprint
    shutil.copytree(shared_model.folder, converted, ignore=shutil.ignore_patterns("*.blob"))
    monkeypatch.setenv("PHOTOSEARCH_CACHE", str(tmp_path / "cache"))
    return load_model(str(tmp_path / "checkpoint"))


@pytest.fixture
def pixels(shared_model, photos):
    flipped = [photo.transpose(Image.Transpose.ROTATE_180) for photo in photos]
    return np.stack([shared_model.preprocess.fit(photo.convert("RGB")) for photo in photos + flipped])


@pytest.fixture
def convert_here(monkeypatch):
    """Converts in this process, which has imported torch already and can be patched."""
    from photosearch.model import store
    from photosearch.model.converter import convert

    def run(checkpoint, target, reporter):
        convert(checkpoint, target)
        return store.read_conversion(target)

    monkeypatch.setattr(store, "_convert", run)

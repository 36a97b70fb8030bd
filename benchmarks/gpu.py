"""Checks and times a GPU, with no download and no data set.

Usage: python benchmarks/gpu.py [DEVICE] [COUNT]
The model has the default one's image tower, with seeded random weights. The photos are synthetic 12 MP JPEGs.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from photosearch import Library  # isort: skip # first, to switch telemetry off

import numpy as np
import torch
import transformers
from PIL import Image

from photosearch.model.encoders import open_image_encoder
from photosearch.model.store import load_model
from photosearch.model.torch_encoders import TorchImages
from photosearch.records import SILENT

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from samples import scene
from tiny_model import _tokenizer


def random_model(folder: Path) -> None:
    torch.manual_seed(0)
    tokenizer = _tokenizer()
    text = {"vocab_size": len(tokenizer), "num_hidden_layers": 2, "bos_token_id": 3, "eos_token_id": 4}
    model = transformers.SiglipModel(transformers.SiglipConfig(text_config=text))
    for part in (model, tokenizer, transformers.SiglipImageProcessorPil(resample=2)):
        part.save_pretrained(folder)


def camera_jpegs(folder: Path, count: int) -> None:
    """Ten pictures with grain, so that they weigh as much as a camera's. Each copy has other bytes."""
    folder.mkdir()
    for seed in range(10):
        grain = np.random.default_rng(seed).normal(0, 5, (3000, 4000, 1))
        pixels = np.asarray(scene(seed, (400, 300)).resize((4000, 3000))) + grain
        Image.fromarray(pixels.clip(0, 255).astype("uint8")).save(folder / f"{seed}.jpg", quality=90)
    for number in range(10, count):
        data = (folder / f"{number % 10}.jpg").read_bytes()
        (folder / f"{number}.jpg").write_bytes(data[:2] + b"\xff\xfe\x00\x0a" + b"%08d" % number + data[2:])


def model_alone(folder: Path, device: str) -> None:
    model = load_model(str(folder), reporter=SILENT)
    pixels = np.stack([model.preprocess.fit(scene(seed)) for seed in range(63)])
    encoder = open_image_encoder(model, device, SILENT)
    cosines = (encoder.encode(pixels) * TorchImages(model, "cpu", SILENT).encode(pixels)).sum(axis=1)
    with ThreadPoolExecutor(encoder.lanes) as pool:
        started, rounds = time.perf_counter(), 2 if device == "cpu" else 200
        list(pool.map(encoder.encode, [pixels] * rounds))
    print(f"| the model alone, on {encoder.device} | {rounds * 63 / (time.perf_counter() - started):,.0f} photos/s |")
    print(f"| the lowest cosine of its vectors with fp32 on the CPU | {cosines.min():.5f} |", flush=True)


def index(photos: Path, model: Path, device: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        script = "import sys, photosearch as p; p.Library.open(sys.argv[1]).index(sys.argv[2], ocr=False, **%r)"
        started = time.perf_counter()
        options = {"model": str(model), "device": device}
        subprocess.run([sys.executable, "-c", script % options, home, photos], check=True)
        seconds = time.perf_counter() - started
        with Library.open(home) as library:
            assert library.status().photos == count, library.status()
    print(f"| index {count:,} JPEGs on {device} | {seconds:.1f} s, {count / seconds:.0f} photos/s |", flush=True)


def main(device: str = "cuda", count: str = "3000") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model, few, photos = (Path(scratch, name) for name in ("model", "few", "photos"))
        random_model(model)
        camera_jpegs(few, 10)
        camera_jpegs(photos, int(count))
        print(f"| work, on files of {(few / '0.jpg').stat().st_size / 1e6:.1f} MB | figure |\n| --- | ---: |")
        for each in dict.fromkeys((device, "cpu")):
            for _ in range(2):  # the first time includes what is done once on a computer
                index(few, model, each, 10)
            index(photos, model, each, int(count))
        model_alone(model, device)


if __name__ == "__main__":
    main(*sys.argv[1:])

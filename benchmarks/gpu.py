"""Checks and times a GPU beside a DataLoader loop, as whole processes, with no download and no data set.

Usage: python benchmarks/gpu.py [DEVICE] [COUNT...]
The model has the default one's image tower, with seeded random weights. The photos are synthetic 12 MP JPEGs.
"""

import shutil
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


def seconds_of(*arguments) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True)
    return time.perf_counter() - started


def index(photos: Path, model: Path, device: str) -> float:
    with tempfile.TemporaryDirectory() as home:
        script = "import sys, photosearch as p; p.Library.open(sys.argv[1]).index(sys.argv[2], ocr=False, **%r)"
        seconds = seconds_of("-c", script % {"model": str(model), "device": device}, home, photos)
        with Library.open(home) as library:
            assert library.status().photos == len([*photos.iterdir()]), library.status()
    return seconds


def main(device: str = "cuda", *counts: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model, few = Path(scratch, "model"), Path(scratch, "few")
        random_model(model)
        camera_jpegs(few, 10)
        index(few, model, device)  # what is done once on a computer
        print(f"| work, on files of {(few / '0.jpg').stat().st_size / 1e6:.1f} MB | figure |\n| --- | ---: |")
        for count in map(int, counts or (1000, 10_000)):
            camera_jpegs(photos := Path(scratch, str(count)), count)
            ours = index(photos, model, device)
            loop = seconds_of(Path(__file__).with_name("dataloader_loop.py"), photos, model, device)
            figure = f"{ours:.1f} s, {count / ours:.0f} photos/s; {loop / ours:.2f}x the DataLoader loop ({loop:.1f} s)"
            print(f"| index {count:,} JPEGs on {device} | {figure} |", flush=True)
            shutil.rmtree(photos)
        model_alone(model, device)


if __name__ == "__main__":
    main(*sys.argv[1:])

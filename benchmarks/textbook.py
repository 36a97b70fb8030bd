"""The loop from the model's card: transformers in fp32, its own processor, and a full decode.

Usage: python benchmarks/textbook.py FOLDER COUNT [RESULT_FILE]
The file gets the photos a second of the loop alone, so that start-up and a short run do not count against it.
"""

import sys
import time
from pathlib import Path

from photosearch.settings import DEFAULT_MODEL  # isort: skip # first, to switch telemetry off

import pillow_heif
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

pillow_heif.register_heif_opener()
model = AutoModel.from_pretrained(DEFAULT_MODEL, local_files_only=True).eval()
processor = AutoProcessor.from_pretrained(DEFAULT_MODEL, local_files_only=True)
paths = sorted(Path(sys.argv[1]).iterdir(), key=lambda path: int(path.stem.partition("_")[2]))[: int(sys.argv[2])]


def embed(batch: list[Path]) -> None:
    with torch.inference_mode():
        images = [Image.open(path).convert("RGB") for path in batch]
        model.get_image_features(**processor(images=images, return_tensors="pt"))


if sys.argv[3:]:
    embed(paths[:2])
started = time.perf_counter()
for start in range(0, len(paths), 8):
    embed(paths[start : start + 8])
for result in sys.argv[3:]:
    Path(result).write_text(str(len(paths) / (time.perf_counter() - started)))

"""The usual way to embed photos on a GPU: a DataLoader with a worker for each core, and transformers in fp16.

Usage: python benchmarks/dataloader_loop.py FOLDER MODEL DEVICE
It only keeps the vectors in memory. It makes no thumbnails, reads no metadata and writes no database.
"""

import sys
from pathlib import Path

from photosearch.settings import usable_cores  # isort: skip # first, to switch telemetry off

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from transformers import AutoImageProcessor, AutoModel


class Photos(Dataset):
    def __init__(self, folder: str, model: str) -> None:
        self.paths, self.processor = sorted(Path(folder).iterdir()), AutoImageProcessor.from_pretrained(model)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        return self.processor(Image.open(self.paths[index]).convert("RGB"), return_tensors="pt")["pixel_values"][0]


def main(folder: str, model: str, device: str) -> None:
    photos = Photos(folder, model)
    batches = iter(DataLoader(photos, batch_size=32, num_workers=usable_cores(), pin_memory=device == "cuda"))
    network = AutoModel.from_pretrained(model, dtype=torch.float16).to(device).eval()
    with torch.inference_mode():
        vectors = [
            network.get_image_features(batch.to(device, torch.float16, non_blocking=True)).pooler_output
            for batch in batches
        ]
    assert len(torch.cat(vectors).cpu()) == len(photos)


if __name__ == "__main__":
    main(*sys.argv[1:])

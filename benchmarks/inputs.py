"""Folders to index, made once from the data folder, and words to search for."""

import shutil
from collections.abc import Callable, Iterator
from itertools import cycle, product
from pathlib import Path

import numpy as np
from PIL import Image
from screenshots import render_screenshot
from synthetic import WORK

COUNT = 420
ADJECTIVES = "big small red black white brown grey blue green yellow wet dirty tall dark bright shiny tiny huge pale"


def new_queries(subjects: list[str]) -> Iterator[str]:
    """No text comes twice, since a process that has just embedded one remembers it."""
    return (f"{adjective} {subject}" for adjective, subject in product(ADJECTIVES.split(), subjects))


def made(name: str, make: Callable[[Path], None]) -> Path:
    folder, draft = WORK / name, WORK / f"{name}.draft"
    if not folder.exists():
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(folder)
    return folder


def distinct_copies(sources: list[Path], count: int, folder: Path) -> None:
    """Each copy has other bytes, in a comment or a padding box, so each is read and embedded."""
    for number, source in zip(range(count), cycle(sorted(sources))):
        data, mark = source.read_bytes(), f"{number:08}".encode()
        if data.startswith(b"\xff\xd8"):
            data = data[:2] + b"\xff\xfe\x00\x0a" + mark + data[2:]
        else:
            data += (16).to_bytes(4) + b"free" + mark
        (folder / f"{source.suffix[1:]}_{number}{source.suffix}").write_bytes(data)


def jpegs(data: Path) -> Path:
    return made("jpegs", lambda folder: distinct_copies([*(data / "camera/jpeg").iterdir()], COUNT, folder))


def heics(data: Path) -> Path:
    return made("heics", lambda folder: distinct_copies([*(data / "camera/heic").iterdir()], COUNT, folder))


def mixed(data: Path) -> Path:
    """Like a phone's library: 48% HEIC, 40% JPEG, 10% screenshots and 2% short videos."""

    def make(folder: Path) -> None:
        distinct_copies([*(data / "camera/heic").iterdir()], 202, folder)
        distinct_copies([*(data / "camera/jpeg").iterdir()], 168, folder)
        distinct_copies([*(data / "formats/files/video").iterdir()], 8, folder)
        for seed in range(42):
            render_screenshot(1000 + seed).save(folder / f"Screenshot {seed}.png")

    return made("mixed", make)


def small_files(count: int) -> Path:
    """Tiny distinct pictures, 200 a directory, for costs that grow with the number of files."""

    def make(folder: Path) -> None:
        random = np.random.default_rng(0)
        for number in range(count):
            directory = folder / f"{number // 10_000}" / f"{number // 200}"
            directory.mkdir(parents=True, exist_ok=True)
            Image.fromarray(random.integers(256, size=(16, 16, 3), dtype="uint8")).save(directory / f"IMG_{number}.jpg")

    return made(f"small-{count}", make)


def patch32_model(default: str) -> Path:
    """The architecture of google/siglip2-base-patch32-256, with seeded random weights in its image tower."""

    def make(folder: Path) -> None:
        import torch
        import transformers

        torch.manual_seed(0)
        config = transformers.AutoConfig.from_pretrained(default, local_files_only=True)
        config.vision_config.image_size, config.vision_config.patch_size = 256, 32
        model = transformers.AutoModel.from_config(config)
        trained = transformers.AutoModel.from_pretrained(default, local_files_only=True).state_dict()
        model.load_state_dict({key: value for key, value in trained.items() if "vision" not in key}, strict=False)
        model.save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(default, local_files_only=True).save_pretrained(folder)
        transformers.SiglipImageProcessorPil(size={"height": 256, "width": 256}, resample=2).save_pretrained(folder)

    return made("patch32-model", make)

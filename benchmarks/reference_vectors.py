"""The default model's vectors in fp32, which are the same on every CPU. They are cached in the benchmarks' folder."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from synthetic import WORK

from photosearch.model.store import load_model
from photosearch.model.vectors import unit
from photosearch.records import SILENT
from photosearch.settings import DEFAULT_MODEL

_BATCH = 200  # an interrupted run loses no more than these


class Reference:
    def __init__(self) -> None:
        self.model = load_model(DEFAULT_MODEL)
        self._known: dict[str, dict[str, np.ndarray]] = {}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        def embed(new: list[str]) -> np.ndarray:
            import torch

            ids = torch.tensor([self._tokenizer.ids(text) for text in new])
            return unit(
                torch.cat([self._network.get_text_features(some).pooler_output for some in ids.split(12)]).numpy()
            )

        return self._cached("texts", list(texts), embed)

    def pictures(self, paths: Sequence[Path]) -> np.ndarray:
        def embed(new: list[str]) -> np.ndarray:
            upright = (ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in new)
            return self._image_encoder.encode(np.stack([*map(self.model.preprocess.fit, upright)]))

        return self._cached("pictures", [str(path.resolve()) for path in paths], embed)

    @cached_property
    def _network(self):
        from photosearch.model.torch_encoders import load_network

        return load_network(self.model.checkpoint())

    @cached_property
    def _tokenizer(self):
        from photosearch.model.torch_encoders import TorchText

        return TorchText(self.model.checkpoint(), self._network)

    @cached_property
    def _image_encoder(self):
        from photosearch.model.torch_encoders import TorchImages

        return TorchImages(self.model, "cpu", SILENT)

    def _cached(self, kind: str, items: list[str], embed: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        file = WORK / f"{kind}-{self.model.fingerprint}.npz"
        if kind not in self._known and file.exists():
            with np.load(file) as stored:
                self._known[kind] = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
        known = self._known.setdefault(kind, {})
        while new := [item for item in dict.fromkeys(items) if item not in known][:_BATCH]:
            known |= zip(new, embed(new), strict=True)
            WORK.mkdir(exist_ok=True)
            np.savez(file, keys=list(known), vectors=np.stack([*known.values()]))
        return np.stack([known[item] for item in items])

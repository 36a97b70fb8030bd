"""Makes the default model's vectors for the background words, which ship so that a first `index` need not wait.

Usage: python scripts/make_word_vectors.py (it needs the default model, which any `photosearch index` downloads)
Run it after a change to the default model, `vocabulary.toml` or `background.txt`. It uses transformers in fp32, so
that the result depends on no CPU's int8 kernels, and takes a few minutes.
"""

import numpy as np

from photosearch.model.store import load_model
from photosearch.model.torch_encoders import TorchText, load_network
from photosearch.relevance.background import embed_words, shipped_file
from photosearch.settings import DEFAULT_MODEL

if __name__ == "__main__":
    model = load_model(DEFAULT_MODEL)
    checkpoint, path = model.checkpoint(), shipped_file(model)
    rows = embed_words(TorchText(checkpoint, load_network(checkpoint)).encode)
    for outdated in path.parent.glob("words-*.npy"):
        outdated.unlink()
    np.save(path, rows.astype(np.float16))
    print(f"Wrote {path}.")

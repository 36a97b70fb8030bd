"""The tiny model with its calibration and a matrix of coloured pictures, for tests that need no library."""

from functools import cache

import numpy as np
from samples import COLOURS, picture

from photosearch.catalog.matrix import Matrix
from photosearch.model.encoders import open_image_encoder, open_text_encoder
from photosearch.model.store import load_model
from photosearch.relevance.calibration import Calibration

EACH = 8  # pictures of each colour


class World:
    def __init__(self, folder):
        self.model = load_model(str(folder))
        self.text, self._images = open_text_encoder(self.model), open_image_encoder(self.model, "cpu")
        self.calibration = Calibration(self.model, lambda: self.text)
        self.colours = np.repeat(list(COLOURS), EACH)
        self.vectors = self.embed([picture(colour, seed) for colour in COLOURS for seed in range(EACH)])
        self.matrix = self.matrix_of(self.vectors)
        self.rows = np.arange(len(self.vectors))

    def embed(self, pictures):
        return self._images.encode(np.stack([self.model.preprocess.fit(one) for one in pictures]))

    def matrix_of(self, vectors):
        return Matrix.of(vectors, self.calibration.background(vectors))

    def of(self, *colours):
        return np.flatnonzero(np.isin(self.colours, colours)).tolist()


world_of = cache(World)

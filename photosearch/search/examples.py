"""The vector of an example picture, indexed or not."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from photosearch.catalog import files, vectors
from photosearch.catalog.database import Database
from photosearch.errors import MediaError, QueryError
from photosearch.model.encoders import open_image_encoder
from photosearch.model.store import Model
from photosearch.records import Decoder
from photosearch.relevance.space import Space
from photosearch.search.results import file_present


def vectors_of(db: Database, space: Space, paths: Sequence[Path], decode: Decoder | None) -> np.ndarray:
    """One row a file: its stored vector where that is current, else a fresh one. Without `decode`, that is an error."""
    found = {path: _stored(db, space, path) for path in paths}
    if unknown := [path for path, vector in found.items() if vector is None]:
        if not decode:
            raise QueryError(f"{unknown[0]} is not indexed. Run `photosearch index` on its folder.")
        found |= zip(unknown, embedded(space.model, unknown, decode), strict=True)
    return np.array([found[path] for path in paths])


def _stored(db: Database, space: Space, path: Path) -> np.ndarray | None:
    file = file_present(known) if (known := files.at(db, path)) else None
    if not file or not file.photo_id:
        return None
    try:
        status = path.stat()
        if file.state not in ("indexed", "cloud") or file.stat[:2] != (status.st_size, status.st_mtime_ns):
            return None
    except OSError:
        pass  # it is offline
    return vectors.of_photo(db, file.photo_id, space.id)


def embedded(model: Model, paths: list[Path], decode: Decoder) -> np.ndarray:
    def pixels(path: Path) -> np.ndarray:
        try:
            return model.preprocess.fit(decode(path, model.preprocess.side))
        except (MediaError, OSError) as error:
            reason = getattr(error, "strerror", None) or error
            raise QueryError(f"Cannot use {path} as a picture: {reason}. Choose another file.") from None

    encoder = open_image_encoder(model, "cpu")  # for a few pictures, starting a GPU costs more than it saves
    batches = (paths[start : start + encoder.batch_size] for start in range(0, len(paths), encoder.batch_size))
    return np.concatenate([encoder.encode(np.stack([pixels(path) for path in batch])) for batch in batches])

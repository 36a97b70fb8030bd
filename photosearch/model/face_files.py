"""The files of the two face models: where they are, and whether they are the right ones. Light to import."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from photosearch.errors import ModelError
from photosearch.model.checkpoint import in_hub_cache, sha256
from photosearch.records import Reporter
from photosearch.settings import cache_dir


class FaceFile(NamedTuple):
    repository: str  # on Hugging Face
    revision: str
    name: str
    size: int
    sha256: str

    def is_at(self, path: Path) -> bool:
        with suppress(OSError):
            return path.stat().st_size == self.size and sha256(path) == self.sha256
        return False


FILES = (
    FaceFile(
        "opencv/face_detection_yunet", "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
        "face_detection_yunet_2023mar_int8bq.onnx", 122_489,
        "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    ),
    FaceFile(
        "opencv/face_recognition_sface", "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
        "face_recognition_sface_2021dec_int8bq.onnx", 10_667_852,
        "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    ),
)  # fmt: skip


def find(folder: Path | None) -> list[Path | None]:
    """The detector and the embedder, where a sound copy is on this computer. `folder` was once given to `enable`."""
    found = []
    for file in FILES:
        downloaded = in_hub_cache(file.repository) / "snapshots" / file.revision / file.name
        places = [_copy_of(file), downloaded, *(_named(file, folder) if folder else ())]
        found.append(next(filter(file.is_at, places), None))
    return found


def take_from(folder: Path) -> None:
    """Checks the files in a folder and copies them to the cache, so that the folder may go."""
    if not folder.is_dir():
        raise ModelError(
            f"{folder} is not a folder. Give --model the one that holds {FILES[0].name} and {FILES[1].name}."
        )
    for file in FILES:
        remedy = (
            f"Get it from the Hugging Face repository {file.repository}, or leave --model out to have it downloaded."
        )
        if not (paths := _named(file, folder)):
            raise ModelError(f"{folder} lacks {file.name}. {remedy}")
        if not (source := next(filter(file.is_at, paths), None)):
            raise ModelError(f"{paths[0]} is damaged, or is another model: its checksum is wrong. {remedy}")
        if not file.is_at(target := _copy_of(file)):
            with suppress(OSError):  # then the folder serves
                target.parent.mkdir(parents=True, exist_ok=True)
                (draft := target.with_suffix(f".{os.getpid()}")).write_bytes(source.read_bytes())
                draft.replace(target)


def download_missing(folder: Path | None, reporter: Reporter) -> None:
    if missing := [file for file, path in zip(FILES, find(folder), strict=True) if not path]:
        from photosearch.model.download import download_face_files

        download_face_files(missing, reporter)


def _named(file: FaceFile, folder: Path) -> list[Path]:
    """It may lie one folder down, as it does in clones of the two repositories."""
    return [*folder.glob(file.name), *folder.glob(f"*/{file.name}")]


def _copy_of(file: FaceFile) -> Path:
    return cache_dir().absolute() / "faces" / file.name

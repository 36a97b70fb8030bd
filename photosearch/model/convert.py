"""The program that converts a checkpoint: `python -m photosearch.model.convert NAME REVISION SOURCE TARGET`."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from filelock import FileLock

from photosearch.errors import ModelError
from photosearch.model.checkpoint import Checkpoint
from photosearch.model.conversion import read_conversion


def convert(checkpoint: Checkpoint, target: Path) -> None:
    """Makes `target` whole or not at all."""
    draft = target.with_name("converting")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # This process holds the lock, not its parent, which may be killed while it goes on.
        with FileLock(target.with_name("convert.lock")):
            if read_conversion(target):
                return
            from photosearch.model.export import export

            for stale in (draft, *target.parent.glob("converted-*")):
                shutil.rmtree(stale, ignore_errors=True)
            draft.mkdir()
            try:
                export(checkpoint, draft).seal(draft)
                draft.rename(target)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"Cannot write the prepared model to {target.parent}: {error.strerror or error}. "
            "Free some space there, or set PHOTOSEARCH_CACHE to another folder."
        ) from error


if __name__ == "__main__":
    name, revision, source, target = sys.argv[1:]
    try:
        convert(Checkpoint(name, revision or None, Path(source)), Path(target))
    except ModelError as error:
        sys.stdout.write(f"{error}\n")  # the parent raises it again

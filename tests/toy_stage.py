"""A stage as a contributor would add it: one class. `install` does what a line in the list of stages would."""

import os
import signal
from pathlib import Path

from photosearch.indexing.stage import Stage
from photosearch.indexing.stages import STAGES

TABLE = "create table redness (photo_id integer primary key references photos, note text)"


class RednessStage(Stage):
    name, version, label = "redness", int(os.environ.get("TOY_VERSION", "1")), "Measuring redness"
    tables = ("redness",)

    @staticmethod
    def work(source):
        return source.picture(32).resize((1, 1)).getpixel((0, 0))[0]

    def store(self, db, photo_id, result):
        if str(db.value("select count(*) from redness")) == os.environ.get("TOY_KILLED_AT"):
            os.kill(os.getpid(), signal.SIGKILL)
        db.run(
            "insert or replace into redness values (?, ?)", [photo_id, f"{'REDDISH' * (result > 128)} {os.getpid()}"]
        )


def install(library, folder, monkeypatch):
    """For the processes that the test starts."""
    library._db.run(TABLE)
    folder.mkdir()
    (folder / "sitecustomize.py").write_text("import toy_stage\ntoy_stage.STAGES.append(toy_stage.RednessStage())")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(Path(__file__).parent)]), os.pathsep)


__all__ = ["STAGES", "RednessStage", "install"]

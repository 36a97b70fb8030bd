"""Which model a run embeds with."""

import os

from photosearch.catalog import files, vectors
from photosearch.catalog.database import Database
from photosearch.model.checkpoint import find
from photosearch.model.store import Model, load_model
from photosearch.records import Reporter
from photosearch.settings import DEFAULT_MODEL, Settings


def choose_model(db: Database, settings: Settings, asked: str | None, download: bool, reporter: Reporter) -> None:
    """The one asked for, else the one newly set in config.toml, else the remembered one, else the default."""
    known = vectors.target_model(db)
    is_newly_set = settings.model != (db.get("configured_model") or "")
    name = asked or (is_newly_set and settings.model) or (known and known.name) or settings.model or DEFAULT_MODEL
    if known and name == known.name:
        model = _remembered(known, download, reporter)
    else:
        model = load_model(name, download=download, reporter=reporter)
    if known and (known.fingerprint, known.name) == (model.fingerprint, model.name) and not is_newly_set:
        return
    with db.writing():
        db.set("configured_model", settings.model)
        model_id = vectors.set_target_model(db, model.fingerprint, model.name, model.revision, model.dim)
        if known is None or (known.id != model_id and not vectors.are_any(db)):
            vectors.activate(db, model_id)
        elif known.id != model_id:
            files.read_all_again(db)
            reporter.note(f"Changing the model to {model.name}. The old one answers until all photos are embedded.")


def _remembered(known: vectors.ModelRecord, download: bool, reporter: Reporter) -> Model:
    """Loads the library's model. Its files are checked if they exist; otherwise its cached conversion is used."""
    is_there = find(known.name, known.revision) if known.revision else os.path.isdir(known.name)
    fingerprint = None if is_there else known.fingerprint
    return load_model(
        known.name, revision=known.revision, fingerprint=fingerprint, download=download, reporter=reporter
    )

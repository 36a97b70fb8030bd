"""Keeps the auto tags in step with the vectors, the vocabulary and the user's corrections.

The catalog says what is due, so a killed run resumes. Scoring happens outside any transaction; a write first
checks that nothing it was scored from has changed, so several processes may tag at once.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from photosearch.catalog import auto_tags, snapshot, stage_runs, tag_rules, vectors
from photosearch.catalog.auto_tags import Frames
from photosearch.catalog.database import Database
from photosearch.catalog.snapshot import Snapshot
from photosearch.catalog.tag_rules import Due, Learned
from photosearch.catalog.vectors import ModelRecord
from photosearch.records import Reporter
from photosearch.relevance.background import signature
from photosearch.relevance.examples import MAX_SAMPLE
from photosearch.relevance.space import Space, Spaces
from photosearch.tagging.judge import Judge, Recipe, learned_from, recipes
from photosearch.user_text import fold

_PAGE = 1024  # photos in one transaction

_Basis = tuple[int, ModelRecord | None]  # all that a score depends on, besides the photo


class Tagger:
    def __init__(self, db: Database, spaces: Spaces, reporter: Reporter) -> None:
        self._db, self._spaces, self._reporter = db, spaces, reporter
        self._warm: tuple[_Basis, Judge] | None = None
        self._has_run = False

    def catch_up(self, version: int) -> None:
        """Tags the photos that are due for this version of the stage. With none, it loads no model."""
        db, done, shown, self._has_run = self._db, 0, False, True
        # During a change of model only the new one gains vectors, and all photos are due when it takes over.
        while (model := vectors.active_model(db)) and model == vectors.target_model(db):
            if model.is_rough:
                self._spaces.active().learn_words()
                continue
            self._notice_changes(model, version)
            self.apply_rules()
            left = stage_runs.count_due(db, "tags", version, with_missing=True)
            if shown := shown or left > _PAGE:
                self._reporter.progress("Tagging", done, done + left)
            if not left:
                return
            done += self._tag_page(version)

    def may_learn_words(self) -> bool:
        """Whether `catch_up` may first have to embed many prompts."""
        model, own = vectors.active_model(self._db), self._db.home / "vocabulary.toml"
        return bool(model and model.is_rough) or (not self._has_run and own.exists())

    def apply_rules(self) -> None:
        """Applies the tags that were defined, taught or corrected to the whole library."""
        while (model := vectors.active_model(self._db)) and tag_rules.due(self._db):
            if model.is_rough:
                self._reporter.note("Other photos get the tag once `photosearch index` has learned the model's words.")
                return
            self._apply_due()

    def _basis(self) -> _Basis:
        return tag_rules.revision(self._db), vectors.active_model(self._db)

    def _notice_changes(self, model: ModelRecord, version: int) -> None:
        db, path = self._db, self._db.home / "vocabulary.toml"
        own = hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""
        stamp = f"{version} {model.id} {model.calibration} {signature()} {own}"
        if db.get("tagged_with") != stamp:
            recipes(db)  # a mistake in the file is refused before it makes anything due
            with db.writing(durable=False):
                tag_rules.start_over(db, stamp)
        elif tag_rules.is_outgrown(db):
            with db.writing(durable=False):
                tag_rules.unlearn(db)

    def _tag_page(self, version: int) -> int:
        db, space = self._db, self._spaces.active()
        with db.reading():
            basis, revision, ids = self._basis(), db.revision(), stage_runs.due(db, "tags", version, _PAGE)
            if db.get("active_model") != space.id or tag_rules.due(db) or space.calibration.is_rough:
                return 0
            frames = auto_tags.frames(db, ids, space.id)
            if self._warm is None or self._warm[0] != basis:
                self._warm = basis, Judge(space.calibration, recipes(db), tag_rules.learned(db))
                space.release_text_encoder()  # indexing needs the memory, and no more words
            judge = self._warm[1]
        verdicts = judge.verdicts(frames)
        with db.writing(durable=False):
            same = set(ids) - auto_tags.changed_since(db, revision) if self._basis() == basis else set()
            auto_tags.replace_of_photos(db, same, [each for each in verdicts if each[0] in same])
            stage_runs.mark_done(db, "tags", version, same)
        return len(same)

    def _apply_due(self) -> None:
        db = self._db
        with db.reading():
            due, by_name = tag_rules.due(db), defaultdict(list)
            for recipe in recipes(db):
                by_name[fold(recipe.tag)].append(recipe.label)
        wanted = {tag: [Recipe(tag.name, label) for label in by_name[fold(tag.name)]] for tag in due}
        if personal := [tag for tag in due if not wanted[tag]]:
            with db.writing(durable=False):
                personal = [tag for tag in tag_rules.due(db) if tag in personal]
                auto_tags.replace_of_tags(db, [tag.id for tag in personal], [])
                tag_rules.mark_applied(db, personal, [])
        if wanted := {tag: made_by for tag, made_by in wanted.items() if made_by}:
            self._apply(wanted)

    def _apply(self, wanted: dict[Due, list[Recipe]]) -> None:
        db, space = self._db, self._spaces.active()
        with db.reading():
            model, now = vectors.active_model(db), snapshot.refresh(db)
            if now.model_id != space.id or space.calibration.is_rough:
                return
            learned = [each for tag, made_by in wanted.items() for each in self._learn(space, now, tag, made_by)]
        judge = Judge(space.calibration, [recipe for made_by in wanted.values() for recipe in made_by], learned)
        verdicts = judge.verdicts(Frames.of(now))
        with db.writing(durable=False):
            is_same = model == vectors.active_model(db) and now.epoch == db.get("epoch")
            if is_same and wanted.keys() <= set(tag_rules.due(db)):
                changed = auto_tags.changed_since(db, now.revision)
                verdicts = [each for each in verdicts if each[0] not in changed]
                verdicts += judge.verdicts(auto_tags.frames(db, changed, space.id))
                auto_tags.replace_of_tags(db, [tag.id for tag in wanted], verdicts)
                tag_rules.mark_applied(db, list(wanted), learned)

    def _learn(self, space: Space, now: Snapshot, tag: Due, made_by: Sequence[Recipe]) -> Iterator[Learned]:
        said = [tag_rules.examples(self._db, tag.id, space.id, present=present) for present in (True, False)]
        if not any(said):
            return
        yes, no = (vectors.unpack(blobs) if blobs else np.zeros((0, space.model.dim), np.float32) for blobs in said)
        rows = np.flatnonzero(now.searchable)
        sample = now.matrix.vectors(rows[:: len(rows) // MAX_SAMPLE + 1])
        for recipe in made_by:
            if recipe.label or len(yes):
                yield learned_from(space.calibration, recipe, yes, no, sample)

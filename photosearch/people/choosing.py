"""Picks the faces for `people name`, or explains why it cannot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from photosearch.catalog import faces, people, stage_runs
from photosearch.catalog.database import Database
from photosearch.catalog.faces import StoredFace
from photosearch.errors import PhotosearchError, UnclearFace
from photosearch.people.grouping import SOLID
from photosearch.people.recognition import MOST_EXAMPLES
from photosearch.people.shared_face import Candidates, are_alike, shared_faces
from photosearch.records import Reporter
from photosearch.user_text import counted, first_and_more

_MOST_DESCRIBED = 12


def choose_faces(
    db: Database, name: str, paths: Mapping[int, Path], number: int | None, reporter: Reporter
) -> list[tuple[int, int | None]]:
    """Each photo with the face to name. `number` is the user's own choice, which counts from 1."""
    if number == 0:
        return [(id, None) for id in paths]
    found, person_id = faces.of_photos(db, paths), people.find(db, name) or 0
    for id, path in paths.items():
        if not found[id] and not stage_runs.has_run(db, faces.STAGE, id):
            raise PhotosearchError(
                f"{path} has not been searched for faces yet. "
                "With its drive connected, run `photosearch people enable`."
            )
        if not found[id]:
            raise UnclearFace(
                f"No face was found in {path}.", "Leave it out, or add `--face 0` to put the name on the photo itself."
            )
        if number is not None and not 0 < number <= len(found[id]):
            raise PhotosearchError(f"{path} has {_described(db, found[id])}. Give --face one of those numbers.")
    if number:
        return [(id, found[id][number - 1].id) for id in paths]
    candidates = [
        Candidates(
            faces.unpack(face.vector for face in found[id]),
            np.array([face.person_id not in (None, person_id) for face in found[id]]),
        )
        for id in paths
    ]
    known = faces.examples(db, person_id, MOST_EXAMPLES)
    chosen = []
    for id, at in zip(paths, shared_faces(candidates, known), strict=True):
        if at is None:
            raise UnclearFace(
                f"{paths[id]} has {_described(db, found[id])}.",
                f"To say which is {name}, give it alone with `--face N`, or add a photo of them without the others.",
            )
        chosen.append(found[id][at])
    if len(chosen) > 1:
        fits = are_alike(faces.unpack(face.vector for face in chosen), known)
        odd = [face for face, fit in zip(chosen, fits, strict=True) if not fit]
        # Naming a face names its whole group, so one wrong file could join two people.
        groups = faces.groups_of(db, [face.id for face in chosen], SOLID)
        if len(set(groups.values())) > 1 and (apart := [face for face in odd if face.id in groups]):
            raise UnclearFace(
                f"The face in {paths[apart[-1].photo_id]} is unlike the others, and seems to be another person's.",
                f"Leave it out or, if it is {name}, name it in a command of its own.",
            )
        if odd:
            which = first_and_more([paths[face.photo_id] for face in odd])
            reporter.note(f"The face in {which} is unlike the others. Check that it is {name}.")
    return [(face.photo_id, face.id) for face in chosen]


def _described(db: Database, found: Sequence[StoredFace]) -> str:
    def describe(number: int, face: StoredFace) -> str:
        x, y, w, h = face.box
        place = f"{x + w / 2:.0%} from the left, {y + h / 2:.0%} from the top"
        time = "" if face.at is None else f", at {face.at:.0f} s"
        name = face.person_id and people.name_of(db, face.person_id)
        return f"{number} ({f'{name}, ' if name else ''}{place}{time})"

    listed = ", ".join(describe(*each) for each in enumerate(found[:_MOST_DESCRIBED], 1))
    return f"{counted(len(found), 'face')}: {listed}" + " and so on, from left to right" * (
        len(found) > _MOST_DESCRIBED
    )

"""Brings groups and names up to date in the catalog, after faces or names have changed."""

from dataclasses import replace

import numpy as np

from photosearch.catalog import faces, people
from photosearch.catalog.database import Database
from photosearch.catalog.faces import FaceTable
from photosearch.people.claims import update_claims
from photosearch.people.grouping import Grouping, members_of
from photosearch.people.recognition import recognise
from photosearch.records import Reporter


def update_groups(db: Database, reporter: Reporter) -> None:
    """Groups the new faces, and then recognises people. Only the process that is indexing may call it."""
    with db.reading():
        revision, table = db.revision(), faces.table(db)
    # This can take minutes, so other programs may write meanwhile.
    clusters, groups = Grouping(table).run(lambda done, total: reporter.progress("Grouping", done, total, "faces"))
    with db.writing(durable=False):
        first = people.new_ids(db, -int(clusters.min(initial=0))).start
        clusters, groups = (np.where(ids < 0, first - 1 - ids, ids) for ids in (clusters, groups))
        # If another program has written, it may have given a group a new id. That is taken back, and done again below.
        is_current = db.revision() == revision + 1
        stored = table if is_current else faces.table(db)
        _, ours, theirs = np.intersect1d(table.ids, stored.ids, assume_unique=True, return_indices=True)
        changed = ours[(clusters[ours] != stored.clusters[theirs]) | (groups[ours] != stored.groups[theirs])]
        faces.store_groups(db, np.column_stack([clusters[changed], groups[changed], table.ids[changed]]).tolist())
        update_people(db, replace(table, clusters=clusters, groups=groups) if is_current else None)


def update_people(db: Database, table: FaceTable | None = None) -> None:
    """Call it in a write transaction. `table` spares reading the faces again."""
    update_claims(db)
    table = table or faces.table(db)
    found = recognise(table, faces.claims(db), people.refusals(db))
    is_changed = found != table.people
    faces.store_people(db, 0, table.ids[is_changed & (found == 0)].tolist())
    for person_id, rows in members_of(found * is_changed):
        faces.store_people(db, person_id, table.ids[rows].tolist())
    for id in faces.groups_with_a_persons_id(db):
        faces.renumber(db, id, people.new_ids(db, 1).start)
    db.set("recognition_due", None)

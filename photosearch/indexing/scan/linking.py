"""Links files to their sources of facts, for each family of directories in which a scan has seen a change.

A source is read through the file's *stamp*: a hash of all that the file is linked to. Only a file whose stamp has
changed is written to, and `sidecars.py` then reads its facts. No picture is opened for that.
"""

from photosearch.catalog import facts, versions
from photosearch.catalog.database import Database
from photosearch.indexing.scan.export_parts import Lister, PartSources
from photosearch.indexing.scan.photos_library import BundleSources, bundle_of_family


def link_facts(db: Database, list_directory: Lister) -> None:
    for family, directory_id in facts.due(db):
        bundle = bundle_of_family(family)
        members = facts.members(db, family, directory_id, bundle)
        sources = BundleSources(db, bundle, members) if bundle else PartSources(db, members, list_directory)
        for member in members:
            if links := sources.changed_links(member):
                with db.writing(durable=False):
                    facts.store(db, links)
                    if bundle:
                        versions.remember_assets(db, filter(None, (link.file.photo_id for link in links)))
        with db.writing(durable=False):
            facts.finish(db, members, sources.problems(), is_postponed=sources.is_postponed)

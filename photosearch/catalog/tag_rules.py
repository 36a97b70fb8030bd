"""What makes auto tags: the user's definitions, what was learned from examples, and which of it is due."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from photosearch.catalog import stage_runs
from photosearch.catalog.database import IDS, Database, id_list, now
from photosearch.catalog.tags import keep_alias


@dataclass(frozen=True)
class Definition:
    tag: str
    words: str | None  # the name that it was defined under; None if it is taught
    prompts: tuple[str, ...]


@dataclass(frozen=True)
class Learned:
    tag: str
    concept: bytes
    rests_on_text: bool


@dataclass(frozen=True)
class Due:
    """A tag whose rule or examples have changed since its auto tags were made."""

    id: int
    name: str
    edition: int


def revision(db: Database) -> int:
    """A counter that grows whenever a rule or an example of any auto tag changes."""
    return db.get("tag_rules") or 0


def touch(db: Database) -> None:
    db.set("tag_rules", revision(db) + 1)


def definitions(db: Database) -> list[Definition]:
    rows = db.rows("select name, words, prompts from tag_definitions d join tags on id = tag_id order by d.rowid")
    return [Definition(tag, words, tuple(json.loads(prompts))) for tag, words, prompts in rows]


def label_owners(db: Database) -> dict[str, str | None]:
    """The tag that each renamed label of the vocabulary gives; None for a dropped or redefined one."""
    return dict(db.rows("select a.folded, iif(redefined, null, name) from tag_aliases a left join tags on id = tag_id"))


def define(db: Database, tag_id: int, words: str | None, prompts: Sequence[str] = ()) -> None:
    """Replaces whatever made this tag before, the vocabulary included."""
    db.run("delete from tag_definitions where tag_id = ?", [tag_id])
    db.run("insert into tag_definitions values (?, ?, ?, ?)", [tag_id, words, json.dumps(list(prompts)), now()])
    keep_alias(db, tag_id)
    db.run("update tag_aliases set redefined = 1, said_at = ? where tag_id = ?", [now(), tag_id])
    make_due(db, tag_id)


def make_due(db: Database, tag_id: int) -> None:
    db.run("update tags set edition = edition + 1 where id = ?", [tag_id])
    touch(db)


def due(db: Database) -> list[Due]:
    return [Due(*row) for row in db.rows("select id, name, edition from tags where edition != applied")]


def mark_applied(db: Database, tags: Sequence[Due], learned: Iterable[Learned]) -> None:
    ids = {tag.name: tag.id for tag in tags}
    db.run(f"delete from concepts where tag_id in {IDS}", [id_list(ids.values())])
    db.run_many(
        "insert into concepts values (?, (select max(id) from photos), ?, ?)",
        [(ids[each.tag], each.rests_on_text, each.concept) for each in learned],
    )
    db.run_many("update tags set applied = ? where id = ?", [(tag.edition, tag.id) for tag in tags])
    touch(db)


def learned(db: Database) -> list[Learned]:
    rows = db.rows("select name, concept, rests_on_text from concepts join tags on id = tag_id")
    return [Learned(*row) for row in rows]


def is_outgrown(db: Database) -> bool:
    """Whether the library has more than doubled since a tag was learned, so that it should be learned again."""
    return bool(db.value("select 1 from concepts where 2 * library_size < (select max(id) from photos)"))


def unlearn(db: Database) -> None:
    """Erases what was learned, which holds vectors of photos. It is learned again from those that remain."""
    db.run("update tags set edition = edition + 1 where id in (select tag_id from concepts)")
    db.run("delete from concepts")
    touch(db)


def start_over(db: Database, stamp: str) -> None:
    """Makes all auto tags due. `stamp` names the model and the vocabulary that they will be made with."""
    unlearn(db)
    db.run("update tags set edition = edition + 1 where id in (select tag_id from user_tags)")
    stage_runs.make_due(db, "tags")
    db.set("tagged_with", stamp)


def examples(db: Database, tag_id: int, model_id: int, *, present: bool) -> list[bytes]:
    """The vectors of the photos that the user said yes or no to, one photo for each stack.

    An example video gives its most typical frame, and a counter-example gives all its frames.
    """
    return db.column(
        """select vector from user_tags u join photos p on p.id = u.photo_id join vectors v on v.photo_id = p.id
        where tag_id = :tag and present = :yes and model_id = :model and role != 'masked'
        and (example or coalesce(lead_id, p.id) = p.id)
        and (not :yes or v.id = (select min(id) from vectors where photo_id = p.id and model_id = :model))
        order by p.key, v.id""",
        {"tag": tag_id, "yes": present, "model": model_id},
    )

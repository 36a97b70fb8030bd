"""The user's word on tags, and what it survives."""

import sqlite3
import time
from contextlib import closing

import pytest
from samples import photo

from photosearch.errors import ModelError, PhotosearchError
from photosearch.records import Count
from photosearch.tagging.sidecar import EMPTY, Sidecar

REDS, GREENS, BLUES = ({f"{colour}{n}" for n in range(3)} for colour in ("red", "green", "blue"))
VOCABULARY = 'replace = true\n[groups.colours]\nprompts = ["{}"]\nlabels = ["red", "green"]\n'


def keyword(path, *words):
    items = "".join(f"<r:li>{word}</r:li>" for word in words)
    path.with_suffix(".xmp").write_text(
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:d="http://purl.org/dc/elements/1.1/">'
        f"<r:Description><d:subject><r:Bag>{items}</r:Bag></d:subject></r:Description></r:RDF>"
    )


def rows(home, table):
    with closing(sqlite3.connect(home / "library.db")) as db:
        return db.execute(f"select count(*) from {table}").fetchone()[0]


def test_a_defined_tag_applies_at_once_and_to_later_photos(library, album, pictures, having):
    assert library.tags.define("red") == 3
    assert having("red") == REDS
    photo(pictures / "later.jpg", "red", 9)
    library.index()
    assert having("red") == REDS | {"later"}


def test_a_tag_can_be_defined_before_anything_is_indexed(library, pictures, having):
    assert library.tags.define("red") == 0
    assert library.tags.counts() == [Count("red", 0)]
    library.index(photo(pictures / "a.jpg").parent)
    assert having("red") == {"a"}


def test_defining_a_name_again_redefines_it(library, album, having):
    library.tags.define("Warm", prompts=["red"])
    library.tags.define("warm", prompts=["green"])
    assert having("Warm") == GREENS


def test_a_taught_tag_follows_its_examples_and_not_its_name(library, album, pictures, having):
    library.tags.define("red")
    assert library.tags.teach("red", [album["blue0"], album["blue1"]], [album["green0"]]) == 3
    photo(pictures / "later.jpg", "blue", 9)
    library.index()
    assert having("red") == BLUES | {"later"}


def test_a_personal_tag_never_spreads_and_needs_no_model(library, album, no_model):
    with no_model():
        library.tags.add("to print", [album["red0"], library.info(album["red1"])])
        assert library.tags.counts() == [Count("to print", 2)]
    library.index()
    assert library.tags.count("to print") == 2
    assert library.tags.names() == ["to print"]


def test_corrections_improve_a_tag_on_other_photos(library, album, having):
    library.tags.define("red")
    library.tags.add("red", [album["green0"]])
    assert having("red") == REDS | GREENS
    library.tags.remove("red", [album["red0"]])
    assert having("red") == GREENS


def test_a_correction_is_kept_without_the_model_and_learned_later(library, album, having, no_model):
    library.tags.define("red")
    with no_model(ModelError("It is gone.")):
        library.tags.add("red", [album["green0"]])
        assert library.tags.count("red") == 4
    library.index()
    assert having("red") == REDS | GREENS


def test_undo_restores_the_word_before_and_its_effect(library, album, having):
    library.tags.define("red")
    library.tags.remove("red", [album["green0"]])
    library.tags.undo(library.tags.add("red", [album["green0"], album["blue0"]]))
    assert having("red") == REDS
    library.tags.undo(library.tags.add("typo", [album["red0"]]))
    assert library.tags.names() == ["red"]
    token = library.tags.add("gone", [album["red0"]])
    library.tags.drop("gone")
    with pytest.raises(PhotosearchError, match="cannot be undone"):
        library.tags.undo(token)


def test_the_users_word_survives_a_move_a_new_vocabulary_and_a_new_model(library, album, home, having, other_model):
    keyword(album["blue0"], "holiday")
    library.index()
    library.tags.define("red")
    library.tags.teach("zq", [album["green0"], album["green1"]])
    library.tags.remove("red", [album["red0"]])
    library.tags.remove("holiday", [album["blue0"]])
    library.tags.add("mine", [album["blue1"]])
    for name in ("red0", "blue1"):
        album[name].rename(album[name].with_suffix(".jpeg"))
    keyword(album["blue0"], "holiday", "more")
    (home / "vocabulary.toml").write_text(VOCABULARY)
    for model in (None, other_model):
        library.index(model=model)
        assert "red0" not in having("red")
        assert (having("holiday"), having("more"), having("mine"), having("zq")) == (
            set(),
            {"blue0"},
            {"blue1"},
            GREENS,
        )


def test_auto_tags_follow_new_pixels_and_the_users_stay(library, album, having):
    library.tags.define("red", "blue")
    library.tags.add("mine", [album["red0"]])
    photo(album["red0"], "blue", 0)
    library.index()
    assert {(tag.name, tag.source) for tag in library.info(album["red0"]).tags} == {("mine", "user"), ("blue", "auto")}


def test_a_word_on_one_file_holds_for_its_whole_stack(library, pictures):
    original, edit = photo(pictures / "a.jpg", seed=1), photo(pictures / "a-edited.jpg", seed=2)
    library.index(pictures)
    library.tags.define("red")
    library.tags.add("mine", [edit])
    library.tags.remove("red", [original])
    assert library.tags.said("mine") == 1
    original.unlink()
    library.index()
    assert [tag.name for tag in library.info(edit).tags] == ["mine"]


def test_a_rename_sticks_for_the_vocabulary_and_for_keywords(library, album, home, pictures, having):
    (home / "vocabulary.toml").write_text(VOCABULARY)
    keyword(album["blue0"], "holiday")
    library.index()
    library.tags.rename("red", "Rot")
    library.tags.rename("holiday", "Urlaub")
    library.tags.rename("urlaub", "Ferien")
    keyword(photo(pictures / "later.jpg", "red", 9), "Holiday")
    library.forget(album["green0"])
    library.index()
    assert (having("Rot"), having("Ferien")) == (REDS | {"later"}, {"blue0", "later"})
    assert library.tags.names() == ["Ferien", "green", "Rot"]


def test_renaming_onto_an_existing_tag_merges_both_for_good(library, album, home, pictures, having):
    (home / "vocabulary.toml").write_text(VOCABULARY)
    library.index()
    library.tags.define("blue")
    library.tags.rename("blue", "red")
    photo(pictures / "later.jpg", "blue", 9)
    library.index()
    assert having("red") == REDS | BLUES | {"later"}
    assert library.tags.names() == ["green", "red"]


def test_a_merge_keeps_every_photo_that_the_user_gave_either_tag(library, album, having):
    library.tags.add("a", [album["red0"], album["red1"]])
    library.tags.add("b", [album["red0"], album["red2"]])
    library.tags.remove("b", [album["red0"]])
    library.tags.rename("a", "B")
    assert having("b") == REDS


def test_a_dropped_tag_stays_away_until_it_is_defined(library, album, home, pictures, having):
    (home / "vocabulary.toml").write_text(VOCABULARY)
    keyword(album["blue0"], "holiday")
    library.index()
    library.tags.drop("red")
    library.tags.drop("holiday")
    keyword(photo(pictures / "later.jpg", "red", 9), "holiday")
    library.forget(album["green0"])
    library.index()
    assert library.tags.names() == ["green"]
    library.tags.add("red", [album["red0"]])
    assert having("red") == {"red0"}
    assert library.tags.define("red") == 4


def test_a_label_can_be_dropped_before_any_photo_has_it(library, home, pictures):
    (home / "vocabulary.toml").write_text(VOCABULARY)
    library.tags.drop("red")
    library.index(photo(pictures / "a.jpg").parent)
    assert library.tags.counts() == []


def test_a_forgotten_example_leaves_nothing_and_teaches_again_when_it_is_back(library, album, home, having):
    library.tags.teach("zq", [album["green0"]])
    library.forget(album["green0"])
    assert rows(home, "thumbnails") == rows(home, "vectors") == len(album) - 1
    library.index()
    assert having("zq") == set()
    library.index(album["green0"])
    assert having("zq") == GREENS


def test_a_deleted_example_still_teaches_even_a_new_model(library, album, home, other_model, monkeypatch):
    library.tags.teach("zq", [album["green0"]])
    album["green0"].unlink()
    library.index()
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    library.index()
    library.index(model=other_model)
    assert library.tags.count("zq") == 2
    library.forget_missing()
    assert rows(home, "thumbnails") == rows(home, "vectors") == len(album) - 1


@pytest.mark.parametrize("how", ["define", "teach"])
def test_undoing_a_new_tag_leaves_no_trace(library, album, pictures, how):
    token = library.tags.checkpoint("Oma", [album["red0"]])
    library.tags.define("Oma", prompts=["red"]) if how == "define" else library.tags.teach("Oma", [album["red0"]])
    library.tags.undo(token)
    assert "Oma" not in library.tags.names()
    with_keyword = photo(pictures / "new.jpg", "yellow")
    sidecar = Sidecar(EMPTY)
    sidecar.set_tags(["Oma"], [])
    (pictures / "new.jpg.xmp").write_bytes(sidecar.to_bytes())
    library.index()
    assert [tag.source for tag in library.info(with_keyword).tags if tag.name == "Oma"] == ["file"]
    assert library.tags.count("Oma") == 1


def test_undoing_a_new_definition_brings_back_the_old_one(library, album, having):
    library.tags.define("zq", prompts=["green"])
    token = library.tags.checkpoint("zq")
    library.tags.define("zq", prompts=["blue"])
    library.tags.undo(token)
    assert having("zq") == GREENS


def test_purged_examples_leave_nothing_learned_behind(library, album, home):
    library.tags.teach("zq", [album["green0"]])
    library.forget(album["green0"], purge=True)
    assert rows(home, "concepts") == 0
    library.index()
    assert library.tags.counts() == [Count("zq", 0)]


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda tags, path: tags.define(" "), "name is empty"),
        (lambda tags, path: tags.define("red", ""), "name is empty"),
        (lambda tags, path: tags.define("red", prompts=[""]), "prompt is empty"),
        (lambda tags, path: tags.define("hot", "dog", prompts=["a sausage"]), "one at a time"),
        (lambda tags, path: tags.add("a\x1b[2J", [path]), "control code"),
        (lambda tags, path: tags.add("caf\udce9", [path]), "not text"),
        (lambda tags, path: tags.add("x" * 201, [path]), "201 characters"),
        (lambda tags, path: tags.add("new", [path, path.with_name("absent.jpg")]), "not in the library"),
        (lambda tags, path: tags.teach("new", [path, path.with_name("absent.jpg")]), "not in the library"),
        (lambda tags, path: tags.teach("new", [], [path]), "no example"),
        (lambda tags, path: tags.teach("new", [path], [path]), "both example and counter-example"),
        (lambda tags, path: tags.remove("nonesuch", [path]), "no tag 'nonesuch'"),
        (lambda tags, path: tags.rename("nonesuch", "new"), "no tag 'nonesuch'"),
        (lambda tags, path: tags.drop("nonesuch"), "no tag 'nonesuch'"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(library, pictures, act, message):
    path = photo(pictures / "a.jpg")
    if "library" in message or "example" in message or "nonesuch" in message:
        library.index(pictures)
    before = library.revision()
    with pytest.raises(PhotosearchError, match=message):
        act(library.tags, path)
    assert library.revision() == before

import re

import pytest

from photosearch.errors import PhotosearchError
from photosearch.relevance.background import BACKDROPS, PRIMATES, among, entries
from photosearch.relevance.labels import RIVAL_GROUPS
from photosearch.relevance.vocabulary import (
    DEFAULT_FILE,
    Label,
    default_vocabulary,
    is_common,
    load_vocabulary,
    word_count,
)
from photosearch.settings import read_toml


def load(home, text, encoding="utf-8"):
    (home / "vocabulary.toml").write_bytes(text.encode(encoding))
    return {label.name: label for label in load_vocabulary(home)}


def test_the_default_has_hundreds_of_distinct_labels(home):
    labels = load_vocabulary(home)
    assert len({label.name for label in labels}) == len(labels) > 400
    assert {label.group for label in labels} >= set(RIVAL_GROUPS)
    assert sum(map(is_common, labels)) == len(read_toml(DEFAULT_FILE)["common"])


def test_no_default_label_is_a_primate_or_a_guess_about_a_person():
    unwanted = {*PRIMATES, "asian", "african", "muslim", "jewish", "christian", "gay", "pregnant", "disabled", "fat"}
    words = {word for label in default_vocabulary() for word in re.findall(r"\w+", " ".join(label.prompts))}
    assert not words & unwanted


def test_the_background_starts_with_the_default_labels_and_holds_each_backdrop_once():
    assert entries()[: len(default_vocabulary())] == default_vocabulary()
    assert among(BACKDROPS).sum() == len(BACKDROPS)


def test_a_users_file_extends_redefines_and_removes(home):
    labels = load(
        home,
        'remove = ["Toilet", "sport"]\r\n[groups.animal]\r\nlabels = ["ferret", "Dog = beagle"]\r\n'
        '[groups."菜"]\r\nprompts = ["{}, on a {plate}"]\r\nlabels = ["饺子"]\r\n',
        "utf-8-sig",
    )
    assert labels["ferret"] == Label("ferret", "animal", ("ferret",))
    assert labels["Dog"].prompts[0] == "beagle"
    assert labels["饺子"] == Label("饺子", "菜", ("饺子, on a {plate}",))
    assert "cat" in labels
    assert not {"dog", "toilet", "tennis"} & labels.keys()


@pytest.mark.parametrize(("text", "names"), [('[groups.x]\nlabels = ["kiln"]', ["kiln"]), ("", [])])
def test_a_users_file_can_replace_the_default(home, text, names):
    assert list(load(home, f"replace = true\n{text}")) == names


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("lables = []", "unknown key 'lables'"),
        ('replace = "yes"', "replace must be true or false"),
        ('remove = "dog"', "remove must be a list"),
        ('remove = ["dgo"]', "'dgo'"),
        ("groups = 3", "groups must be a table"),
        ('[groups]\npets = ["ferret"]', "groups.pets must be a table"),
        ("[groups.animal]", "groups.animal.labels must be a list"),
        ('[groups.pets]\nlabels = ["a", " "]', "groups.pets.labels"),
        ('[groups.pets]\nlabels = ["= ferret"]', "has no name"),
        ('[groups.pets]\nlabels = ["a"]\nprompt = ["{}"]', "unknown key 'prompt' in groups.pets"),
        ('[groups.pets]\nlabels = ["a"]\nprompts = ["a pet"]', "groups.pets.prompts needs {}"),
        ("[groups.pets", "vocabulary.toml"),
        pytest.param(f"[groups.x]\nlabels = {[str(n) for n in range(20_001)]}", "at most 20,000", id="too many"),
    ],
)
def test_a_mistake_is_named_by_its_key(home, text, named):
    with pytest.raises(PhotosearchError, match=re.escape(named)):
        load(home, text)


@pytest.mark.parametrize(("text", "words"), [("hot dog", 2), ("生日蛋糕", 2), ("一只狗在 Paris", 3), ("", 0)])
def test_words_are_counted_in_scripts_with_no_spaces(text, words):
    assert word_count(text) == words

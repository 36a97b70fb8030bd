import re

import pytest

from photosearch.errors import PhotosearchError
from photosearch.relevance.background import PRIMATES, entries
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


def test_the_default_has_hundreds_of_distinct_labels_with_several_prompts(home):
    labels = load_vocabulary(home)
    assert len({label.name for label in labels}) == len(labels) > 400
    assert all(len(label.prompts) > 2 for label in labels)
    assert {label.group for label in labels} >= set(RIVAL_GROUPS)
    assert sum(map(is_common, labels)) == len(read_toml(DEFAULT_FILE)["common"])


def test_the_group_settles_an_ambiguous_word():
    crane = next(label for label in default_vocabulary() if label.name == "crane")
    assert any(prompt.endswith("a type of bird.") for prompt in crane.prompts)


def test_no_default_label_is_a_primate_or_a_guess_about_a_person():
    unwanted = {*PRIMATES, "asian", "african", "muslim", "jewish", "christian", "gay", "pregnant", "disabled", "fat"}
    words = {word for label in default_vocabulary() for word in re.findall(r"\w+", " ".join(label.prompts))}
    assert not words & unwanted


def test_each_background_entry_starts_with_its_bare_words():
    assert all(entry.texts[0] in text for entry in entries() for text in entry.texts)


def test_a_users_file_extends_redefines_and_removes(home):
    labels = load(
        home,
        'remove = ["Toilet", "sport"]\r\n[groups.animal]\r\nlabels = ["ferret", "Dog = beagle"]\r\n'
        '[groups."菜"]\r\nprompts = ["{}, on a {plate}"]\r\nlabels = ["饺子"]\r\n',
        "utf-8-sig",
    )
    assert "a photo of a ferret, a type of animal." in labels["ferret"].prompts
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


def test_short_prompts_get_templates_and_sentences_stay_as_they_are():
    assert "a bad photo of a 猫." in Label("猫").texts
    assert "a bad photo of a tabby cat." in Label("Momo", "", ("tabby cat",)).texts
    assert Label("Momo", "", ("a grey cat on a sofa",)).texts == ("a grey cat on a sofa",)


@pytest.mark.parametrize(("text", "words"), [("hot dog", 2), ("生日蛋糕", 2), ("一只狗在 Paris", 3), ("", 0)])
def test_words_are_counted_in_scripts_with_no_spaces(text, words):
    assert word_count(text) == words

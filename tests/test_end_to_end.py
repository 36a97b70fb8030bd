"""The real default model on real photos, through the real program. The first run downloads the model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw, ImageFont
from samples import run

from photosearch import Library
from photosearch.model.store import load_model
from photosearch.model.vectors import unit
from photosearch.relevance.background import _TEMPLATES, entries, shipped_file
from photosearch.relevance.colours import SharedColour
from photosearch.relevance.vocabulary import filled
from photosearch.settings import DEFAULT_MODEL

SUBJECTS = {
    "chelsea.png": ["cat", "Katze", "一只猫"],
    "coffee.png": ["a cup of coffee"],
    "rocket.jpg": ["rocket on a launch pad"],
    "astronaut.png": ["an astronaut"],
    "motorcycle_left.png": ["motorcycle"],
}
# Every Python process of the program runs this first. Native code is covered by tracing, where strace is installed.
SPY = """
import os, sys
def note(event, details):
    is_network = event.startswith(("socket.getaddrinfo", "socket.gethostby", "socket.sendto"))
    if is_network or event == "socket.connect" and isinstance(details[1], tuple):
        open(os.environ["SPY_LOG"], "a").write(f"{event} {details}\\n")
        raise OSError("no network in this test")
sys.addaudithook(note)
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("real"), tmp_path_factory.mktemp("library")
    for name in SUBJECTS:
        shutil.copy(Path(skimage.data.data_dir, name), folder)
    note = Image.new("RGB", (900, 500), "white")
    ImageDraw.Draw(note).text((40, 60), "Guest wifi password\nsunflower2041", "black", ImageFont.load_default(64))
    note.save(folder / "note.png")
    run("index", folder, env=os.environ | {"PHOTOSEARCH_HOME": str(home)})
    return folder, home


@pytest.fixture
def folder(real, monkeypatch):
    monkeypatch.setenv("PHOTOSEARCH_HOME", str(real[1]))
    return real[0]


def found(*query):
    return [Path(match["path"]).name for match in json.loads(run("search", *query, "--json").stdout)]


@pytest.mark.parametrize(("name", "query"), [(name, query) for name in SUBJECTS for query in SUBJECTS[name]])
def test_a_description_finds_its_photo_and_no_other(folder, name, query):
    assert found(query) == [name]


def test_capitals_do_not_matter(folder):
    assert run("search", "Cat", "--weak").stdout == run("search", "cat", "--weak").stdout


@pytest.mark.parametrize("query", ["giraffe", "xqzvk wjpf"])
def test_what_is_not_there_is_no_match(folder, query):
    assert found(query, "-name:note") == []  # to the model, gibberish looks like any picture of writing


def test_talk_beside_a_name_is_left_out_but_a_subject_is_not(folder):
    done = run("search", "chelsea", "ages", "ago", "--json")
    assert [Path(each["path"]).name for each in json.loads(done.stdout)] == ["chelsea.png"]
    assert "“ages ago” names nothing that can be seen" in done.stderr
    assert found("chelsea", "with", "a", "trombone") == []


def test_a_taught_tag_goes_by_colour_for_an_animal_but_never_for_a_person(real, monkeypatch):
    subjects = []
    monkeypatch.setattr(SharedColour, "of", lambda _, subject, *photos: subjects.append(subject) or SharedColour.none())
    with Library.open(real[1]) as library:
        for name in ("astronaut.png", "chelsea.png"):
            library.tags.teach("mine", [real[0] / name])
            library.tags.drop("mine")
    assert len(subjects) == 1 and "cat" in subjects[0]


def test_photos_are_tagged_and_their_text_is_read(folder):
    assert found("tag:cat") == ["chelsea.png"]
    assert found("text:sunflower2041") == ["note.png"]


def imported(*arguments):
    lines = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines if line.startswith("import time:")}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich", "PIL", "textual", "sqlite_utils"}),
        (["search", "cat"], {"torch", "transformers", "huggingface_hub", "PIL", "rich", "sqlite_utils"}),
        (["index"], {"torch", "transformers", "openvino", "sentencepiece", "PIL"}),
        (["status"], {"torch", "transformers", "openvino", "numpy"}),
    ],
)
def test_light_commands_import_nothing_heavy(folder, arguments, unwanted):
    modules = imported(*arguments)
    assert "click" in modules
    assert modules & unwanted == set()


def test_with_the_model_cached_nothing_touches_the_network(real, tmp_path, home, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SPY)
    log, trace = tmp_path / "spy.log", tmp_path / "trace.log"
    quiet = ("CI", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY", "DO_NOT_TRACK")
    environment = {key: value for key, value in os.environ.items() if key not in quiet}
    environment |= {"PYTHONPATH": str(tmp_path), "SPY_LOG": str(log)}
    tracer = ["strace", "-fqA", "--seccomp-bpf", "-e", "trace=socket", "-o", trace] if shutil.which("strace") else []
    assert '"embedded": 6' in run("index", real[0], "--json", env=environment, under=tracer).stdout
    assert "chelsea" in run("search", "cat", env=environment, under=tracer).stdout
    assert not log.exists(), log.read_text()
    assert not tracer or "AF_INET" not in trace.read_text()


@pytest.fixture(scope="module")
def reference(real):
    """The default model, with its network and its text encoder in fp32."""
    from photosearch.model.torch_encoders import TorchText, load_network

    model = load_model(DEFAULT_MODEL)
    network = load_network(model.checkpoint())
    return model, network, TorchText(model.checkpoint(), network)


def test_the_shipped_word_vectors_are_those_of_the_model(reference):
    model, _, text = reference
    assert shipped_file(model).exists(), "The model or its words have changed: run scripts/make_word_vectors.py"
    bare, averaged = np.split(np.load(shipped_file(model)).astype(np.float32), 2)
    assert len(bare) == len(entries())
    for row in np.linspace(0, len(bare) - 1, 9, dtype=int):
        prompts = text.encode(filled(("{}", *_TEMPLATES), entries()[row].texts[0]))
        assert bare[row] == pytest.approx(prompts[0], abs=1e-3)
        assert averaged[row] == pytest.approx(unit(prompts[1:].mean(0)), abs=1e-3)


@pytest.mark.parametrize("limit", [{}, {"ONEDNN_MAX_CPU_ISA": "AVX2"}], ids=["this CPU", "no VNNI"])
def test_pictures_and_texts_unlike_the_probes_get_the_vectors_of_fp32(real, reference, tmp_path, limit):
    import torch

    model, network, text = reference
    names = ["motorcycle_right.png", "hubble_deep_field.jpg", "retina.jpg", "page.png", "color.png", "grass.png"]
    paths = [*(Path(skimage.data.data_dir, name) for name in names), real[0] / "note.png"]
    np.save(
        tmp_path / "in.npy", pixels := np.stack([model.preprocess.fit(Image.open(p).convert("RGB")) for p in paths])
    )
    texts = ["receipt", "bateaux sur le canal", "two men playing chess in a park at dusk", "雪の中の犬", "IMG 2041 !!!"]
    script = f"""
import numpy as np
from photosearch.model import encoders, store
model = store.load_model({DEFAULT_MODEL!r})
images = encoders.open_image_encoder(model, "cpu").encode(np.load("in.npy"))
np.savez("out.npz", images=images, texts=encoders.open_text_encoder(model).encode({texts!a}))
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | limit, cwd=tmp_path, check=True)
    inputs = torch.tensor(pixels * model.gain + model.offset).float().permute(0, 3, 1, 2)
    expected = torch.nn.functional.normalize(network.get_image_features(inputs).pooler_output).numpy()
    with np.load(tmp_path / "out.npz") as ours:
        cosines = (ours["images"] * expected).sum(1)
        assert cosines.mean() > 0.995 and cosines.min() > 0.985
        assert (ours["texts"] * text.encode(texts)).sum(1).min() > 0.997

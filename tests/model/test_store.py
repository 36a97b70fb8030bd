import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from safetensors.numpy import load_file, save_file

from photosearch.errors import ModelError
from photosearch.model.encoders import open_image_encoder, open_text_encoder
from photosearch.model.store import CONVERTED, load_model


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def scramble(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 4)
    path.write_bytes(content)


def edit_json(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def edit_weights(folder, change):
    weights = load_file(folder / "model.safetensors")
    change(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def test_a_copy_elsewhere_has_the_same_fingerprint(model, shared_model):
    assert model.name != shared_model.name
    assert (model.fingerprint, model.dim, model.revision) == (shared_model.fingerprint, 32, None)


def test_a_relative_folder_is_remembered_as_an_absolute_one(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_model("checkpoint/") == model


def test_folders_may_have_spaces_and_accents(model, tmp_path, monkeypatch, convert_here, listener):
    monkeypatch.setenv("PHOTOSEARCH_CACHE", str(tmp_path / "José [1]" / "缓存"))
    moved = load_model(str(Path(model.name).rename(tmp_path / "mon modèle [2]")))
    assert open_text_encoder(moved, listener).encode(["red"]).shape == (1, 32)
    assert listener.notes == []


def test_unchanged_weights_are_not_hashed_again(model, monkeypatch):
    monkeypatch.delattr("photosearch.model.checkpoint.sha256")
    assert load_model(model.name) == model


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: edit_weights(folder, lambda weights: weights["visual_projection.weight"].fill(1)),
        lambda folder: edit_json(folder / "preprocessor_config.json", image_mean=[0.4] * 3),
    ],
)
def test_a_changed_checkpoint_never_answers_for_the_old_one(model, change, convert_here):
    change(Path(model.name))
    assert load_model(model.name, fingerprint=model.fingerprint) == model
    assert load_model(model.name).fingerprint != model.fingerprint
    shutil.rmtree(model.folder)
    with pytest.raises(ModelError, match=r"has changed.*photosearch index"):
        load_model(model.name, fingerprint=model.fingerprint)


def test_a_query_and_a_picture_need_no_heavy_import_and_no_socket(model):
    script = f"""
import sys
sockets = []
sys.addaudithook(lambda event, args: event.startswith("socket.") and sockets.append(event))
import numpy
from photosearch.model.encoders import open_image_encoder, open_text_encoder
from photosearch.model.store import CONVERTED, load_model
model = load_model({model.name!r}, fingerprint={model.fingerprint!r})
open_text_encoder(model).encode(["red"])
open_image_encoder(model, "cpu").encode(numpy.zeros((1, 32, 32, 3), "uint8"))
print(sockets, [name for name in ("torch", "transformers", "huggingface_hub") if name in sys.modules])
"""
    for _ in ("compiling", "from the compiled files"):
        child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert (child.stdout, child.stderr) == ("[] []\n", "")


@pytest.mark.parametrize("damage", [cut, scramble, Path.unlink])
@pytest.mark.parametrize("pattern", ["manifest.json", "text.bin", "tokens.f16", "text.*.blob"])
def test_a_damaged_cache_is_made_again(model, pattern, damage, convert_here):
    before = open_text_encoder(model).encode(["a red car"])
    (path,) = (model.folder / CONVERTED).glob(pattern)
    damage(path)
    assert open_text_encoder(model).encode(["a red car"]) == pytest.approx(before, abs=1e-5)


def test_a_cache_that_was_only_copied_is_kept(model, listener):
    for path in (model.folder / CONVERTED).iterdir():
        os.utime(path, (5, 5))
    assert load_model(model.name, reporter=listener) == model
    assert listener.notes == []


def test_two_loaders_share_one_quiet_conversion_after_a_killed_one(model, pixels, capfd):
    shutil.rmtree(model.folder)
    (model.folder / "converting").mkdir(parents=True)
    (model.folder / "converting/text.bin").write_bytes(b"left by kill -9")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(load_model, [model.name] * 2)) == [model] * 2
    assert [path.name for path in model.folder.iterdir() if path.is_dir()] == [CONVERTED]
    assert open_image_encoder(model, "cpu").encode(pixels).shape == (10, 32)
    assert capfd.readouterr() == ("", "")


def test_a_full_disk_is_named_and_leaves_nothing(model, convert_here, monkeypatch):
    shutil.rmtree(model.folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(ModelError, match=r"MB of free space.*PHOTOSEARCH_CACHE"):
        load_model(model.name)
    assert not any(path.is_dir() for path in model.folder.iterdir())


def test_the_converters_error_reaches_the_caller(model, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("PHOTOSEARCH_CACHE", str(tmp_path / "a file"))
    with pytest.raises(ModelError, match=r"^Cannot write the prepared model.*PHOTOSEARCH_CACHE"):
        load_model(model.name)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: cut(folder / "model.safetensors"), "model.safetensors is cut off. Copy"),
        (lambda folder: cut(folder / "config.json"), "config.json is not valid JSON"),
        (lambda folder: cut(folder / "tokenizer.json"), "damaged: transformers cannot load it"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda folder: edit_json(folder / "config.json", model_type="bert"), "not a CLIP or SigLIP.*--model"),
        (lambda folder: edit_json(folder / "config.json", model_type="siglip2"), "NaFlex.*--model"),
        (lambda folder: edit_json(folder / "preprocessor_config.json", do_center_crop=False), "image processor"),
        (lambda folder: edit_weights(folder, lambda weights: weights.pop("logit_scale")), "lack logit_scale"),
        (lambda folder: edit_weights(folder, lambda w: w["text_projection.weight"].fill(float("nan"))), "NaN"),
        (lambda folder: edit_weights(folder, lambda w: w["visual_projection.weight"].fill(0)), "zeros"),
        (shutil.rmtree, "is not there"),
    ],
)
def test_a_bad_checkpoint_is_named_with_its_remedy(model, damage, message, convert_here):
    damage(Path(model.name))
    with pytest.raises(ModelError, match=message):
        load_model(model.name)


@pytest.mark.parametrize("name", ["", "./absent", "~/absent/model", "a b", "https://example.invalid/a/b", "a/\0"])
def test_a_name_that_is_no_model_is_refused(name):
    with pytest.raises(ModelError, match="neither a folder nor a Hugging Face name"):
        load_model(name)


def test_an_earlier_conversion_is_replaced_but_serves_while_the_checkpoint_is_gone(model, convert_here):
    expected = open_text_encoder(model).encode(["red"])
    earlier = model.converted().rename(model.folder / "converted-2")
    away = Path(model.name).rename(Path(model.name).with_name("away"))
    again = load_model(model.name, fingerprint=model.fingerprint)
    assert again.converted() == earlier and open_text_encoder(again).encode(["red"]) == pytest.approx(expected)
    away.rename(model.name)
    assert load_model(model.name, fingerprint=model.fingerprint).converted() != earlier
    assert not earlier.exists()

"""Where we rely on another library's private parts, and what a program that imports us finds afterwards."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from samples import photo

from photosearch.errors import ModelError
from photosearch.model import converter, graphs, openvino_encoders
from photosearch.model.encoders import open_image_encoder, open_text_encoder
from photosearch.model.openvino_encoders import Precision
from photosearch.model.store import CONVERTED, load_model

TEXTS = ["red", "a blue car"]


def python(script, *arguments, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "OPENBLAS_NUM_THREADS"} | variables
    return subprocess.run([sys.executable, "-c", script, *arguments], env=environment, capture_output=True, text=True)


def test_numpy_still_has_its_table_of_cpu_features():
    assert False in openvino_encoders.CPU_FEATURES.values(), (
        "numpy's private __cpu_features__ has moved: update `_cpu_features` in model/openvino_encoders.py"
    )


def test_without_that_table_numpys_public_list_is_used(monkeypatch):
    private = openvino_encoders.CPU_FEATURES
    monkeypatch.delattr(np._core._multiarray_umath, "__cpu_features__")
    public = openvino_encoders._cpu_features()
    assert all(private[name] for name in public)
    assert bool(public.get("AVX2") or public.get("X86_V3")) == private["AVX2"]


def test_our_own_processes_import_openvino_without_its_converter():
    child = python("""
import sys
from photosearch.process_settings import prepare_own_process
prepare_own_process()
import openvino
assert openvino.Core().available_devices and not hasattr(openvino, "convert_model")
""")
    assert child.returncode == 0, (
        f"OpenVINO imports its converter in a new way: update process_settings.py\n{child.stderr}"
    )


def test_openvino_still_uses_a_stub_for_its_telemetry():
    child = python("""
import photosearch, openvino.tools.ovc as converter
assert type(converter.telemetry).__module__.endswith("telemetry_stub")
""")
    assert child.returncode == 0, f"OpenVINO reports usage in a new way: update telemetry.py\n{child.stderr}"


def test_a_compiled_blob_keeps_the_name_that_it_has_in_users_caches(monkeypatch, tmp_path):
    monkeypatch.setattr(openvino_encoders.openvino, "__version__", "2026.5.1")
    monkeypatch.setattr(openvino_encoders, "CPU_FEATURES", {"AVX2": True})
    monkeypatch.setattr(openvino_encoders, "_ISA_LIMITS", [None] * 3)
    assert Precision("text.xml", "f32", 128).blob_path(tmp_path).name == "text.xml.1185bb55.blob"


def rename_a_layer(network):
    for tower in (network.vision_model, network.text_model):
        mlp = tower.encoder.layers[0].mlp
        mlp.up = mlp.fc1
        del mlp.fc1
        mlp.forward = lambda x, mlp=mlp: mlp.fc2(mlp.activation_fn(mlp.up(x)))
    return network


def pass_inputs_by_keyword(network):
    """The hooks that watch the image network then get no positional argument."""
    mlp = network.vision_model.encoder.layers[0].mlp
    mlp.forward = lambda x: mlp.fc2(mlp.activation_fn(mlp.fc1(input=x)))
    return network


def hide_the_towers(network):
    class OnlyTheMethods:
        def __getattr__(self, name):
            if name in ("vision_model", "text_model"):
                raise AttributeError(name)
            return getattr(network, name)

    return OnlyTheMethods()


def change_a_meaning(network):
    """The graphs can be built, but compute something else than torch does."""
    weight = network.visual_projection.weight.clone()
    network.visual_projection.forward = lambda x: x @ weight.T
    network.visual_projection.weight.neg_()
    return network


@pytest.mark.parametrize(
    ("change", "in_torch"),
    [
        (rename_a_layer, ["image", "text"]),
        (pass_inputs_by_keyword, []),
        (hide_the_towers, ["image", "text"]),
        (change_a_meaning, ["image"]),
    ],
)
def test_torch_runs_the_model_if_transformers_modules_change(
    model, pixels, listener, convert_here, monkeypatch, change, in_torch
):
    def vectors(model):
        images = open_image_encoder(model, "cpu", listener).encode(pixels)
        return np.concatenate([images, open_text_encoder(model, listener).encode(TEXTS)])

    expected, load = vectors(model), converter.load_network
    shutil.rmtree(model.folder)
    monkeypatch.setattr(converter, "load_network", lambda checkpoint: change(load(checkpoint)))
    for opened in (load_model(model.name), model):  # the second was loaded before the cache was lost
        listener.notes.clear()
        assert (vectors(opened) * expected).sum(1).min() > 0.99
        assert [note.split()[2] for note in listener.notes if "torch runs it" in note] == in_torch


def test_a_disk_that_fills_while_a_graph_is_saved_does_not_leave_the_model_to_torch(model, convert_here, monkeypatch):
    def fail(*arguments, **options):
        raise RuntimeError("ios_base::failure")

    shutil.rmtree(model.folder)
    monkeypatch.setattr(graphs.openvino, "save_model", fail)
    with pytest.raises(ModelError, match="could not be written in full"):
        load_model(model.name)
    assert not (model.folder / CONVERTED).exists()


HOST = """
import json, logging, os, sys
job, home, pictures = sys.argv[1:]
sys.modules["openvino_telemetry"] = None  # as photosearch does; the run without it must not report usage either
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")
import numpy, threadpoolctl
threadpoolctl.threadpool_limits(2, "blas")
logging.getLogger().setLevel(logging.ERROR)
if job == "index":
    from photosearch import Library
    from photosearch.model import openvino_encoders
    openvino_encoders.open_images = lambda *arguments: None  # so transformers runs pictures, and OpenVINO text
    with Library.open(home) as library:
        library.index(pictures)
        assert library.search("red") and "transformers" in sys.modules
import huggingface_hub.utils, openvino, requests, transformers
from transformers import CLIPModel
loggers = ("", "huggingface_hub", "transformers", "openvino", "RapidOCR")
print(json.dumps({
    "requests": requests.get.__module__,
    "convert_model": vars(openvino)["convert_model"] is openvino.tools.ovc.convert_model,
    "openvino": sorted(vars(openvino)),
    "blocked imports": sorted(name for name, module in sys.modules.items() if module is None),
    "log levels": [logging.getLogger(name).level for name in loggers],
    "verbosity": transformers.logging.get_verbosity(),
    "bars": [transformers.logging.is_progress_bar_enabled(), huggingface_hub.utils.are_progress_bars_disabled()],
    "bar hook": transformers.logging.set_tqdm_hook(None) is None,
    "environment": dict(os.environ),
    "blas": [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"]],
}))
"""


def test_a_program_that_indexes_and_searches_finds_its_other_libraries_unchanged(model, home, pictures):
    photo(pictures / "red.jpg")
    (home / "config.toml").write_text(f"model = '{model.name}'\n")
    limit = {"ONEDNN_MAX_CPU_ISA": "AVX2"} if openvino_encoders.CPU_FEATURES.get("AVX2") else {}
    with_us, without_us = (python(HOST, job, home, pictures, **limit) for job in ("index", "nothing"))
    assert (with_us.stderr, without_us.stderr) == ("", "")
    assert json.loads(with_us.stdout) == json.loads(without_us.stdout)


def test_transformers_may_not_fetch_kernels_from_the_hub(tiny_model):
    from photosearch.model.torch_encoders import load_network

    assert load_network(load_model(str(tiny_model)).checkpoint()).use_kernels is False

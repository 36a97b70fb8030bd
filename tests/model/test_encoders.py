import io
import os
import pickle
import runpy
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from tiny_model import COLOURS

from photosearch.model import openvino_encoders
from photosearch.model.encoders import open_image_encoder, open_text_encoder
from photosearch.model.int8_layers import rounded_weights
from photosearch.model.openvino_encoders import Network
from photosearch.model.preprocess import Preprocess
from photosearch.model.store import load_model
from photosearch.model.torch_encoders import TorchText, load_network

TEXTS = ["red", "A photo of a Dog.", "two, black cats!", "", "word " * 200]
TOWER = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}


def train_sentencepiece(path, **options):
    import sentencepiece

    sentences = iter(["a photo of a red dog", "two black cats with the word quick"] * 5)
    options = {"vocab_size": 300, "byte_fallback": True, "hard_vocab_limit": False, "minloglevel": 2, **options}
    writer = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=sentences, model_writer=writer, **options)
    path.write_bytes(writer.getvalue())


def save_siglip(folder, tokenizer, **changes):
    text = {**TOWER, "vocab_size": len(tokenizer), "max_position_embeddings": 16, **changes}
    vision = {**TOWER, "image_size": 30, "patch_size": 7, **changes}  # as in so400m, the patches leave a margin
    network = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=vision))
    save(folder, network, tokenizer, transformers.SiglipImageProcessorPil(size={"height": 30, "width": 30}))


def save(folder, network, *others):
    for name, weight in network.named_parameters():
        if weight.ndim == 1 and "norm" not in name:  # biases start as zeros, which would hide a lost one
            weight.data.normal_(0, 0.1)
    for part in (network, *others):
        part.save_pretrained(folder)


def siglip_1(folder, tiny_model):
    pytest.importorskip("google.protobuf")
    train_sentencepiece(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    save_siglip(folder, transformers.SiglipTokenizer(str(folder / "spiece.model")))


def siglip_2(folder, tiny_model):
    save_siglip(folder, transformers.AutoTokenizer.from_pretrained(tiny_model))


def unknown_activation(folder, tiny_model):
    save_siglip(folder, transformers.AutoTokenizer.from_pretrained(tiny_model), hidden_act="mish")


def openai_clip(folder, tiny_model):
    """With its byte-level tokenizer, and the wrong `eos_token_id` that its config has."""
    from tokenizers.pre_tokenizers import ByteLevel

    letters = sorted(ByteLevel.alphabet())
    pieces = [*letters, *(f"{letter}</w>" for letter in letters), "do", "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer({piece: number for number, piece in enumerate(pieces)}, [("d", "o")])
    config = transformers.CLIPConfig(
        text_config={**TOWER, "vocab_size": len(pieces), "bos_token_id": 0, "eos_token_id": 2},
        vision_config={**TOWER, "image_size": 32, "patch_size": 8},
        projection_dim=48,
    )
    save(folder, transformers.CLIPModel(config), tokenizer, transformers.CLIPImageProcessorPil(size=36, crop_size=32))


@pytest.mark.parametrize("build", [openai_clip, siglip_1, siglip_2, unknown_activation])
def test_vectors_are_those_of_transformers(build, tiny_model, tmp_path, photos, listener, convert_here):
    torch.manual_seed(0)
    build(tmp_path, tiny_model)
    model, photos = load_model(str(tmp_path)), [photo.convert("RGB") for photo in photos]
    processor = transformers.AutoProcessor.from_pretrained(tmp_path)
    network = transformers.AutoModel.from_pretrained(tmp_path).requires_grad_(False)
    padding = {"padding": "max_length", "max_length": network.config.text_config.max_position_embeddings}
    inputs = processor(text=[t.lower() for t in TEXTS], images=photos, truncation=True, return_tensors="pt", **padding)
    expected = network(inputs["input_ids"], inputs["pixel_values"])

    images = open_image_encoder(model, "cpu", listener).encode(np.stack([model.preprocess.fit(p) for p in photos]))
    texts = open_text_encoder(model, listener).encode(TEXTS)
    assert (images * expected.image_embeds.numpy()).sum(1).min() > 0.998
    assert (texts * expected.text_embeds.numpy()).sum(1).min() > 0.998
    logits = model.logit_scale * expected.image_embeds @ expected.text_embeds.T + model.logit_bias
    assert logits.numpy() == pytest.approx(expected.logits_per_image.numpy(), abs=1e-4)
    # Which precision is exact enough depends on the CPU, so a note about a slower one may or may not come.
    fallbacks = [note for note in listener.notes if "a slower one is used" not in note]
    assert ["torch runs it" in note for note in fallbacks] == [True, True] * (build is unknown_activation), (
        "transformers' CLIP or SigLIP modules have changed: update model/graphs.py"
    )
    if build is siglip_1:
        assert model.tokens.file == "tokenizer.model"


def test_the_tiny_model_tells_colours_apart(model):
    pixels = np.stack([model.preprocess.fit(Image.new("RGB", (90, 60), colour)) for colour in COLOURS])
    texts = [*(f"A photo of a {colour.upper()}." for colour in COLOURS), "a dog on a whiteboard"]
    scores = open_text_encoder(model).encode(texts) @ open_image_encoder(model, "cpu").encode(pixels).T
    assert scores == pytest.approx(np.eye(7, 6), abs=0.2)


def test_a_vector_depends_on_neither_its_neighbours_nor_other_threads(model, pixels):
    images, texts = open_image_encoder(model, "cpu"), open_text_encoder(model)
    for encoder, inputs in ((images, pixels), (texts, TEXTS * 5)):
        together = encoder.encode(inputs)
        with ThreadPoolExecutor(4) as pool:
            alone = np.concatenate(list(pool.map(encoder.encode, [inputs[n : n + 1] for n in range(len(inputs))])))
        assert together.dtype == np.float32
        assert alone == pytest.approx(together, abs=1e-5)


def test_jobs_limits_the_lanes(model):
    assert open_image_encoder(model, "cpu").lanes >= 1
    assert open_image_encoder(model, "cpu", jobs=1).lanes == 1


def test_any_text_gives_a_unit_vector(model):
    encoder = open_text_encoder(model)

    @settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters(exclude_categories=())))
    def check(text):
        assert np.linalg.norm(encoder.encode([text + "\udcff\0"])) == pytest.approx(1, abs=1e-5)

    check()
    assert encoder.encode([]).shape == (0, 32)
    assert encoder.encode(["</s> red"])[0] @ encoder.encode(["red"])[0] > 0.9


@pytest.mark.parametrize(
    ("is_wrong", "note"),
    [(lambda precision: precision.group_size, "a slower one is used"), (lambda precision: True, "torch runs it")],
)
def test_a_precision_that_this_cpu_gets_wrong_is_not_used(
    shared_model, model, pixels, listener, monkeypatch, is_wrong, note
):
    expected = open_image_encoder(shared_model, "cpu").encode(pixels), open_text_encoder(shared_model).encode(TEXTS)
    encode = Network.encode
    monkeypatch.setattr(Network, "encode", lambda self, x: encode(self, x) * (-1 if is_wrong(self.precision) else 1))
    found = open_image_encoder(model, "cpu", listener).encode(pixels), open_text_encoder(model, listener).encode(TEXTS)
    assert (np.concatenate(found) * np.concatenate(expected)).sum(1).min() > 0.99
    assert [note in heard for heard in listener.notes] == [True, True]


@pytest.mark.skipif(not openvino_encoders.CPU_FEATURES.get("AVX2"), reason="needs x86")
def test_vectors_are_right_without_avx_512(tiny_model, tmp_path, convert_here):
    torch.manual_seed(0)
    save_siglip(tmp_path, transformers.AutoTokenizer.from_pretrained(tiny_model), hidden_size=256)
    script = f"""
import os, sys
from photosearch.model import encoders, store, vectors
model = store.load_model({load_model(str(tmp_path)).name!r})
probes = vectors.Probes.read(model.converted())
images = encoders.open_image_encoder(model, "cpu").encode(probes.pixels)
texts = encoders.open_text_encoder(model).encode(vectors.PROBE_TEXTS)
print(vectors.agree(images, probes.image_vectors), vectors.agree(texts, probes.text_vectors))
assert "torch" not in sys.modules, "OpenVINO reads OV_CPU_MAX_ISA in a new way: update model/openvino_encoders.py"
assert "OV_CPU_MAX_ISA" not in os.environ
"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "True True\n"


@pytest.mark.skipif(not openvino_encoders.CPU_FEATURES.get("AVX2"), reason="needs x86")
def test_the_largest_input_does_not_overflow_the_kernel_for_avx2():
    script = """
import numpy as np, torch
from photosearch.model.openvino_encoders import openvino
from photosearch.model.int8_layers import linears, ops
torch.manual_seed(0)
layer = torch.nn.Linear(256, 64).requires_grad_(False)
layer.weight[:8], layer.weight[8:16] = 0.06, -0.06
x = ops.parameter([1, 16, 256], np.float32)
graph = openvino.Model(linears(x, [layer], {layer: np.ones(256, "f")}), [x])
compiled = openvino.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
inputs = torch.cat([torch.ones(1, 8, 256), torch.randn(1, 8, 256).sign()], 1)
kernels = [op.rt_info["primitiveType"].astype(str) for op in compiled.get_runtime_model().get_ops()]
print(np.abs(compiled(inputs.numpy())[0] - layer(inputs).numpy()).max() / layer(inputs).max().item(), *kernels)
"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    error, *kernels = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split()
    assert float(error) < 0.01
    assert "jit_avx2_1x1_i8" in map(str.lower, kernels), "OpenVINO runs this in another way: see model/int8_layers.py"


@given(arrays(np.float32, st.tuples(st.integers(1, 4), st.integers(1, 9)), elements=st.floats(-64, 64, width=32)))
def test_no_pair_of_rounded_weights_can_overflow_16_bits(weight):
    steps, scale = rounded_weights(weight)
    assert (np.abs(steps * scale[:, None] - weight) <= 0.501 * scale[:, None]).all()
    pairs = np.pad(steps.astype(int), [(0, 0), (0, weight.shape[1] % 2)]).reshape(len(weight), -1, 2)
    assert 255 * max(pairs.clip(min=0).sum(2).max(), -pairs.clip(max=0).sum(2).min()) < 2**15


@pytest.mark.skipif(not openvino_encoders.CPU_FEATURES.get("AVX2"), reason="needs x86")
@pytest.mark.parametrize(("slow", "chosen"), [("text.xml", "text-fast.xml"), ("text-fast.xml", "text.xml")])
def test_the_faster_text_graph_is_chosen_and_kept(tiny_model, tmp_path, convert_here, monkeypatch, slow, chosen):
    torch.manual_seed(0)
    siglip_2(tmp_path, tiny_model)
    monkeypatch.setenv("PHOTOSEARCH_CACHE", str(tmp_path / "cache"))
    model, encode = load_model(str(tmp_path)), Network.encode
    with monkeypatch.context() as patch:
        patch.setattr(Network, "encode", lambda s, x: time.sleep(0.05 * (s.precision.graph == slow)) or encode(s, x))
        vectors = open_text_encoder(model).encode(TEXTS)
    again = open_text_encoder(model)
    assert again._network.precision.graph == chosen and again.encode(TEXTS) == pytest.approx(vectors, abs=1e-5)
    assert (vectors * TorchText(model.checkpoint(), load_network(model.checkpoint())).encode(TEXTS)).sum(
        1
    ).min() > 0.998


def test_a_verdict_from_another_cpu_is_not_trusted(model, monkeypatch, listener):
    open_text_encoder(model)
    monkeypatch.setattr("photosearch.model.openvino_encoders.agree", lambda *vectors: False)
    open_text_encoder(model, listener)
    assert listener.notes == []
    monkeypatch.setattr(openvino_encoders, "CPU_FEATURES", {"NEON": True})
    open_text_encoder(model, listener)
    assert "torch runs it" in listener.notes[0]


@pytest.mark.parametrize("size", [(640, 480), (333, 501), (224, 224), (50, 31)])
def test_fit_is_the_checkpoints_own_resize(size, photos):
    photo, raw = photos[1].resize(size), {"do_normalize": False, "do_rescale": False, "return_tensors": "np"}
    for processor, preprocess in [
        (transformers.CLIPImageProcessorPil(), Preprocess(224, 224, False, 3)),
        (transformers.CLIPImageProcessorPil(size=256), Preprocess(224, 256, False, 3)),
        (transformers.SiglipImageProcessorPil(resample=2), Preprocess(224, 224, True, 2)),
    ]:
        expected = processor(photo, **raw)["pixel_values"][0].transpose(1, 2, 0).astype(int)
        assert np.abs(pickle.loads(pickle.dumps(preprocess)).fit(photo) - expected).max() <= 2


@pytest.mark.parametrize("size", [(1, 1), (1, 3_000_000), (3_000_000, 2)])
@pytest.mark.parametrize("squash", [False, True])
def test_fit_takes_any_shape(size, squash):
    fitted = Preprocess(224, 224, squash, 3).fit(Image.new("RGB", size, (9, 99, 199)))
    assert fitted.shape == (224, 224, 3)
    assert np.abs(fitted.astype(int) - (9, 99, 199)).max() <= 1


def test_the_example_model_reads_unseen_digits(tmp_path, convert_here):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/train_tiny_clip.py"))
    assert example["train"](tmp_path) >= 0.9
    model = load_model(str(tmp_path))
    _, unseen, _, answers = example["digits"]()
    enlarged = (Image.fromarray(digit).resize((64, 64), Image.Resampling.NEAREST) for digit in unseen)
    images = open_image_encoder(model, "cpu").encode(np.stack([model.preprocess.fit(digit) for digit in enlarged]))
    labels = open_text_encoder(model).encode([f"The digit {name}" for name in example["NAMES"]])
    assert ((images @ labels.T).argmax(1) == answers).mean() >= 0.9

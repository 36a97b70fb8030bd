"""With a faked XPU: tensors stay on the CPU, in half precision, and the device's faults are put in."""

import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from photosearch.errors import ModelError
from photosearch.model import devices
from photosearch.model.devices import choose_device
from photosearch.model.encoders import open_image_encoder
from photosearch.model.torch_encoders import TorchImages


@pytest.fixture
def xpu(monkeypatch):
    fake = SimpleNamespace(fault=lambda vectors: vectors, sent=[], pinned=[])
    run, empty = TorchImages._run, torch.empty

    def send(self, value):
        fake.sent.append(value.dtype)
        return value

    def unpinned(*shape, pin_memory=None, **options):
        fake.pinned.append(pin_memory)
        return empty(*shape, **options)

    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available=False: torch.device("xpu"))
    monkeypatch.setattr(torch, "empty", unpinned)
    monkeypatch.setattr(TorchImages, "_to_device", send)
    monkeypatch.setattr(TorchImages, "_run", lambda self, *parts: fake.fault(run(self, *parts)))
    return fake


@pytest.fixture
def is_right(model, pixels):
    expected = open_image_encoder(model, "cpu").encode(pixels)
    return lambda vectors: (vectors * expected).sum(1).min() > 0.995


def out_of_memory_above(most, error=torch.OutOfMemoryError):
    def fault(vectors):
        if len(vectors) > most:
            raise error("backend out of memory")
        return vectors

    return fault


def lost(vectors):
    raise RuntimeError("UR_RESULT_ERROR_DEVICE_LOST\nand a long trace")


def one_nan(vectors):
    vectors[0, 0] = np.nan
    return vectors


def one_zero(vectors):
    vectors[0] = 0
    return vectors


def test_an_accelerator_gets_pinned_uint8_and_runs_in_half_precision(model, pixels, is_right, xpu, listener):
    encoder = open_image_encoder(model, "auto", listener)
    assert is_right(encoder.encode(pixels))
    assert (encoder.device, encoder.lanes, listener.notes) == ("xpu", 2, [])
    assert (xpu.sent[0], xpu.sent[-1], xpu.pinned[-1]) == (torch.float16, torch.uint8, True)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, RuntimeError])
def test_the_batch_is_halved_when_memory_runs_out(model, pixels, is_right, xpu, error):
    encoder = open_image_encoder(model, "xpu")
    xpu.fault = out_of_memory_above(4, error)
    assert is_right(encoder.encode(pixels))
    assert (encoder.device, encoder.batch_size) == ("xpu", 2)


@pytest.mark.parametrize("when", ["from the start", "in the middle"])
@pytest.mark.parametrize("fault", [one_nan, one_zero, np.ones_like, np.zeros_like, lost, out_of_memory_above(0)])
def test_the_cpu_takes_over_before_a_wrong_vector_gets_out(model, pixels, is_right, xpu, listener, fault, when):
    if when == "from the start":
        xpu.fault = fault
    encoder = open_image_encoder(model, "auto", listener)
    xpu.fault = fault
    with ThreadPoolExecutor(2) as pool:
        assert all(map(is_right, pool.map(encoder.encode, [pixels] * 3)))
    assert encoder.device == "cpu"
    assert [note.endswith("The CPU takes over.") and "\n" not in note for note in listener.notes] == [True]


@pytest.mark.parametrize(("wanted", "name"), [("auto", "xpu"), ("xpu", "xpu"), ("cpu", "cpu")])
def test_the_accelerator_is_chosen_unless_the_cpu_is_asked_for(xpu, wanted, name):
    assert choose_device(wanted).name == name


@pytest.mark.parametrize("wanted", ["cuda", "mps", "tpu"])
def test_an_absent_device_is_an_error(xpu, wanted):
    with pytest.raises(ModelError, match=f"{wanted}.*auto"):
        choose_device(wanted)


@pytest.mark.parametrize(
    ("hardware", "build", "asks", "why"),
    [
        (set(), {"NVIDIA"}, False, "no GPU"),
        ({"NVIDIA"}, set(), False, "--torch-backend=auto"),
        ({"Intel"}, {"NVIDIA"}, False, "--torch-backend=xpu"),
        ({"NVIDIA"}, {"NVIDIA"}, True, "install its driver"),
    ],
)
def test_torch_is_asked_only_where_it_might_have_a_device(monkeypatch, hardware, build, asks, why):
    asked = []
    monkeypatch.delitem(sys.modules, "torch")
    monkeypatch.setattr(devices, "_gpu_makers", lambda: hardware)
    monkeypatch.setattr(devices, "_torch_makers", lambda: build)
    monkeypatch.setattr(devices, "_ask_torch", lambda: asked.append(True))
    device = choose_device("auto")
    assert (device.name, bool(asked), why in device.why, "torch" in sys.modules) == ("cpu", asks, True, False)


def test_torchs_own_process_gives_the_answer_that_torch_gives():
    assert devices._ask_torch() == (
        torch.accelerator.current_accelerator().type if torch.accelerator.is_available() else ""
    )
    assert ("NVIDIA" in devices._torch_makers()) == bool(torch.version.cuda)


@pytest.mark.skipif(sys.platform != "linux", reason="reads sysfs")
def test_a_graphics_card_is_seen_but_not_its_makers_other_chips(tmp_path, monkeypatch):
    for slot, (kind, vendor) in enumerate([("0x030000", "0x10de"), ("0x020000", "0x8086")]):
        (tmp_path / str(slot)).mkdir()
        (tmp_path / f"{slot}/class").write_text(kind + "\n")
        (tmp_path / f"{slot}/vendor").write_text(vendor + "\n")
    monkeypatch.setattr(devices, "_PCI", tmp_path)
    assert devices._gpu_makers() - {"AMD"} == {"NVIDIA"}

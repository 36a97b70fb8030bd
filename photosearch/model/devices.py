"""Chooses the device that embeds pictures. torch is slow to import, so it is asked only if it might have a GPU."""

import functools
import importlib.util
import os
import platform
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from photosearch.errors import ModelError
from photosearch.settings import DEVICES

_PCI = Path("/sys/bus/pci/devices")
_VENDORS = {"0x10de": "NVIDIA", "0x1002": "AMD", "0x8086": "Intel"}
_ASK = "from torch.accelerator import *; print(current_accelerator().type if is_available() else '')"
_TORCH_BUILDS = {"NVIDIA": "auto", "AMD": "auto", "Intel": "xpu"}  # values for uv's --torch-backend


@dataclass(frozen=True)
class Device:
    name: str
    why: str


def choose_device(wanted: str) -> Device:
    if wanted not in DEVICES:
        raise ModelError(f"There is no device {wanted!r}. Choose one of {', '.join(DEVICES)}.")
    if wanted == "cpu":
        return Device("cpu", "as asked")
    found = _accelerator()
    if found and wanted in ("auto", found):
        return Device(found, "torch can use this GPU" if wanted == "auto" else "as asked")
    why = f"torch uses {found} here" if found else _why_none()
    if wanted != "auto":
        raise ModelError(f"The device {wanted} is not available: {why}. Use --device auto or --device cpu.")
    return Device("cpu", why)


def _why_none() -> str:
    makers = _gpu_makers()
    for maker, build in _TORCH_BUILDS.items():
        if maker in makers:
            return (
                f"torch cannot use the {maker} GPU; if that GPU is one that torch supports, install its driver and run "
                f'`uv pip install --python "{sys.executable}" --reinstall --torch-backend={build} torch`'
            )
    return "no GPU that torch can use was found"


def _accelerator() -> str | None:
    if torch := sys.modules.get("torch"):
        found = torch.accelerator.current_accelerator().type if torch.accelerator.is_available() else None
    else:
        found = _ask_torch() if _gpu_makers() & _torch_makers() else None
    return found if found in DEVICES else None


@functools.cache
def _ask_torch() -> str | None:
    """Asks in a process of its own, which gives torch's memory back, and can crash in a bad driver without harm."""
    try:
        answer = subprocess.run([sys.executable, "-P", "-c", _ASK], capture_output=True, text=True, timeout=120)
    except subprocess.TimeoutExpired:
        return None
    return answer.stdout.strip().rpartition("\n")[2]


def _torch_makers() -> set[str]:
    """The makers of the GPUs that the installed torch was built for, found without importing torch."""
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        return set()
    build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    backends = {"cuda": "NVIDIA", "hip": "AMD", "xpu": "Intel"}
    return {"Apple"} | {maker for key, maker in backends.items() if build.get(key) or f"+{key}" in build["__version__"]}


def _gpu_makers() -> set[str]:
    if sys.platform == "darwin":
        return {"Apple"} if platform.machine() == "arm64" else set()
    if sys.platform == "win32":
        system = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")
        drivers = {"nvcuda.dll": "NVIDIA", "amdhip64*.dll": "AMD", "ze_loader.dll": "Intel"}
        return {maker for pattern, maker in drivers.items() if any(system.glob(pattern))}
    displays = [path for path in _PCI.glob("*/class") if path.read_text().startswith("0x03")]
    makers = {_VENDORS.get(path.with_name("vendor").read_text().strip(), "") for path in displays} - {""}
    # Containers and WSL show a driver's device file, but not the card. WSL's /dev/dxg does not tell the maker.
    nodes = {"/dev/nvidiactl": "NVIDIA", "/usr/lib/wsl/lib/libcuda.so.1": "NVIDIA", "/dev/kfd": "AMD"}
    makers |= {maker for node, maker in nodes.items() if os.path.exists(node)}
    return makers or (_torch_makers() - {"Apple", "NVIDIA"} if os.path.exists("/dev/dxg") else set())

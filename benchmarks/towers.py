"""The model alone: how fast each tower is, and how close its vectors are to fp32, for each kind of x86 CPU.

Usage: python benchmarks/towers.py DATA_FOLDER [--before CHECKOUT]
CHECKOUT is a copy of an earlier commit, which then takes turns with this one. The lesser kinds of CPU are this one,
with its instruction set limited. Pictures go through in batches on all cores, and texts one by one, as in a search.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
from inputs import made
from measuring import data_and_earlier_checkout
from PIL import Image
from synthetic import WORK

from photosearch.model.store import load_model
from photosearch.model.vectors import unit
from photosearch.settings import DEFAULT_MODEL

LIMITS = {"none": {}} | {name: {"ONEDNN_MAX_CPU_ISA": name} for name in ("AVX2_VNNI", "AVX2")}
ROUNDS, PICTURES, TEXTS = 7, 16, 40
# Each line that it reads is a range of the inputs. It answers with the time and the cosines.
RUNNER = """
import json, sys, time
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from photosearch.model import encoders, store
model, given = store.load_model(sys.argv[1]), dict(np.load(sys.argv[2]))
images, texts = encoders.open_image_encoder(model, "cpu"), encoders.open_text_encoder(model)
for line in sys.stdin:
    tower, start, end = json.loads(line)
    inputs, started = given[tower][start:end], time.perf_counter()
    if tower == "pictures":
        batches = [inputs[at : at + images.batch_size] for at in range(0, len(inputs), images.batch_size)]
        with ThreadPoolExecutor(images.lanes) as pool:
            vectors = np.concatenate(list(pool.map(images.encode, batches)))
    else:
        vectors = np.concatenate([texts.encode([str(text)]) for text in inputs])
    seconds = (time.perf_counter() - started) / len(inputs)
    print(json.dumps([seconds, (vectors * given[tower + " in fp32"][start:end]).sum(1).tolist()]), flush=True)
"""


def write_reference(data: Path, folder: Path) -> None:
    import torch

    from photosearch.model.torch_encoders import TorchText, load_network

    model = load_model(DEFAULT_MODEL)
    network = load_network(model.checkpoint())
    paths = sorted((data / "coco" / "images").iterdir())
    pictures = np.stack([model.preprocess.fit(Image.open(path).convert("RGB")) for path in paths])
    vectors = [
        network.get_image_features(torch.tensor(batch * model.gain + model.offset).float().permute(0, 3, 1, 2))
        for batch in np.array_split(pictures, len(pictures) // 8)
    ]
    captions = (json.loads(path.read_bytes()) for path in sorted((data / "flickr").glob("captions.*.json")))
    texts = [each[0] for language in captions for each in list(language.values())[:75]]
    given = {
        "pictures": pictures,
        "pictures in fp32": unit(torch.cat([each.pooler_output for each in vectors]).numpy()),
        "texts": np.array(texts),
        "texts in fp32": TorchText(model.checkpoint(), network).encode(texts),
    }
    np.savez(folder / "given.npz", **given)


def start(checkout: Path, label: str, limit: dict[str, str], given: Path) -> subprocess.Popen:
    environment = os.environ | limit | {"PYTHONPATH": str(checkout), "PHOTOSEARCH_CACHE": str(WORK / f"cache-{label}")}
    command = [sys.executable, "-P", "-c", RUNNER, DEFAULT_MODEL, given]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(runner: subprocess.Popen, tower: str, count: int | None) -> tuple[float, list[float]]:
    print(json.dumps([tower, 0, count]), file=runner.stdin, flush=True)
    return json.loads(runner.stdout.readline())


def main(data: Path, before: Path | None) -> None:
    WORK.mkdir(exist_ok=True)
    given = made("towers", lambda folder: write_reference(data, folder)) / "given.npz"
    checkouts = {"now": Path(__file__).parent.parent} | ({"before": before} if before else {})
    print("| limit | tower | time | against before | mean cosine | lowest |\n| --- | --- | ---: | ---: | ---: | ---: |")
    for name, limit in LIMITS.items():
        runners = []
        for label, checkout in checkouts.items():
            runners.append(start(checkout, label, limit, given))
            ask(runners[-1], "texts", 1)  # one at a time, so that each compiles on a quiet machine
        for tower, count in (("pictures", PICTURES), ("texts", TEXTS)):
            rounds = [[ask(runner, tower, count)[0] for runner in runners] for _ in range(ROUNDS + 1)][1:]
            now, *earlier = (statistics.median(each) * 1000 for each in zip(*rounds, strict=True))
            gain = "".join(f"{each / now:.2f}x ({each:.1f} ms)" for each in earlier)
            cosines = ask(runners[0], tower, None)[1]
            print(
                f"| {name} | {tower} | {now:.1f} ms | {gain} | {np.mean(cosines):.4f} | {min(cosines):.3f} |",
                flush=True,
            )
        for runner in runners:
            runner.communicate()


if __name__ == "__main__":
    main(*data_and_earlier_checkout(__doc__))

"""Videos: whether a caption finds its moment, whether long ones crowd out photos, and how fast one is indexed.

Usage: python benchmarks/video.py DATA_FOLDER [moments] [speed]
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from PIL import Image

from photosearch import Library

SCENE = 3  # seconds


def slideshow(path, pictures, size=(640, 480), rate=10, seconds=SCENE):
    """H.264 with a key frame every two seconds, as phones write it. Each picture drifts slowly."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, options={"preset": "ultrafast", "g": str(2 * rate), "crf": "20"})
        stream.width, stream.height = size
        for picture in pictures:
            wide = np.asarray(Image.open(picture).convert("RGB").resize((size[0] + seconds * rate, size[1])))
            for step in range(seconds * rate):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(wide[:, step : step + size[0]].copy())))
        container.mux(stream.encode())


def captioned(folder):
    captions = json.loads((folder / "captions.en.json").read_text(encoding="utf-8"))
    return [(folder / "images" / name, said[0]) for name, said in sorted(captions.items())]


def ranks(library, cases):
    """Percent of the captions whose photo comes first, and of the first ten good results that are videos."""
    first = [library.search(caption, 1, weak=True)[0].path.name == path.name for path, caption in cases]
    kinds = [photo.kind == "video" for _, caption in cases for photo in library.search(caption, 10)]
    return 100 * np.mean(first), 100 * np.mean(kinds)


def moments(data, work):
    coco = captioned(data / "coco")
    photos, scenes = coco[:300], coco[300:350]
    others = sorted(set((data / "coco" / "images").iterdir()) - {path for path, _ in coco[:350]})[:288]
    for name in ("photos", "others", "long", "short"):
        (work / name).mkdir()
    for name, paths in (("photos", [path for path, _ in photos]), ("others", others)):
        for path in paths:
            shutil.copy(path, work / name)
    for start in range(0, len(others), 32):
        slideshow(work / "long" / f"{start}.mp4", others[start : start + 32], (448, 336), rate=1, seconds=10)
    for start in range(0, len(scenes), 10):
        slideshow(work / "short" / f"scenes{start // 10}.mp4", [path for path, _ in scenes[start : start + 10]])
    with Library.open(work / "library") as library:
        library.index(work / "photos", work / "others", ocr=False)
        as_photos, _ = ranks(library, photos)
        library.forget(work / "others")
        alone, _ = ranks(library, photos)
        library.index(work / "long", ocr=False)
        as_videos, share = ranks(library, photos)
        frames = library._db.value("select count(*) from vectors where at is not null")
        library.index(work / "short", ocr=False)
        right = first = 0
        for number, (_, caption) in enumerate(scenes):
            results = library.search(caption, None, weak=True)
            video = next(photo for photo in results if photo.path.stem == f"scenes{number // 10}")
            right += video.at // SCENE == number % 10
            first += video is results[0]
    print(f"a caption finds its moment in a video of 10 photos: {right} of {len(scenes)} (target: at least 9 in 10)")
    print(f"that video is the first result of the whole library: {first} of {len(scenes)}")
    print(f"R@1 of 300 photos: {alone:.1f}; beside 288 more as photos, {as_photos:.1f}; as 9 videos, {as_videos:.1f}")
    print(f"those videos hold {frames / (frames + 300):.0%} of the pictures and take {share:.0f}% of the top ten")


def speed(data, work):
    """The ten minutes are one minute ten times over, joined without encoding again."""
    slideshow(work / "minute.mp4", [path for path, _ in captioned(data / "coco")[: 60 // SCENE]], (1920, 1080), 30)
    (work / "videos").mkdir()
    with av.open(work / "videos" / "long.mp4", "w") as joined:
        for minute in range(10):
            with av.open(work / "minute.mp4") as part:
                source = part.streams.video[0]
                stream = joined.streams.video[0] if minute else joined.add_stream_from_template(source)
                for packet in (packet for packet in part.demux(source) if packet.size):
                    shift = int(60 * minute / source.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    joined.mux(packet)
    with Library.open(work / "warm-up") as library:
        library.index(data / "text", ocr=False)
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    with Library.open(work / "library") as library:
        library.index(work / "videos")
        (video,) = library.search("")
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
    print(
        f"{video.duration:.0f} s of 1080p, {video.size >> 20} MB: {wall:.1f} s, {cpu:.1f} s of CPU (target: under 10 s)"
    )


if __name__ == "__main__":
    for part in (moments, speed):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(sys.argv[1]).resolve(), Path(folder))

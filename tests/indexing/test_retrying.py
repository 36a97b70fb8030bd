"""A fault of the machine is named as one and tried again, and the workers share one budget of memory."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pillow_heif
import pytest
from PIL import Image
from samples import photo, picture

from photosearch.indexing import workers
from photosearch.indexing.stages import MetadataStage
from photosearch.indexing.workers import Worker, Workers
from photosearch.records import IndexReport

NO_WEBP = "import sys; sys.modules['PIL._webp'] = None"
XMP = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"/></rdf:RDF>"""


def clip(path):
    import av

    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 10, width=64, height=64)
        for frame in [av.VideoFrame.from_image(Image.new("RGB", (64, 64), "red")) for _ in range(5)] + [None]:
            container.mux(stream.encode(frame))


@pytest.mark.parametrize(
    ("failure", "words"),
    [("ImportError('libavcodec')", "reinstall"), ("OSError('bad DLL')", "reinstall"), ("MemoryError", "memory")],
)
def test_a_broken_decoder_is_not_blamed_on_the_file(library, pictures, tmp_path, monkeypatch, failure, words):
    clip(pictures / "a.mp4")
    photo(pictures / "b.jpg")
    (tmp_path / "av.py").write_text(f"raise {failure}")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path), os.pathsep)
        assert library.index(pictures) == IndexReport(embedded=1, failed=1)
    (problem,) = library.status().problems
    assert words in problem.reason and "damaged" not in problem.reason
    assert (library.index(), library.status().problems) == (IndexReport(embedded=1), [])


@pytest.mark.parametrize(
    ("name", "package", "source"),
    [("a.mp4", "av", "import os; os.abort()"), ("a.heic", "pillow_heif", ""), ("a.webp", "sitecustomize", NO_WEBP)],
)
def test_a_decoder_that_loads_but_does_not_work_is_found_out(
    library, pictures, tmp_path, monkeypatch, name, package, source
):
    if package == "pillow_heif":
        pillow_heif.from_pillow(picture()).save(pictures / name)
    else:
        clip(pictures / name) if package == "av" else picture().save(pictures / name)
    (tmp_path / f"{package}.py").write_text(source)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path), os.pathsep)
        assert library.index(pictures).failed == 1
    assert "reinstall" in library.status().problems[0].reason
    assert library.index() == IndexReport(embedded=1)


def test_one_broken_decoder_does_not_hold_up_a_stage_for_other_formats(library, pictures, tmp_path, monkeypatch):
    os.utime(photo(pictures / "older.jpg"), (0, 1e9))
    pillow_heif.from_pillow(picture("blue")).save(pictures / "newer.heic")
    library.index(pictures)
    (tmp_path / "pillow_heif.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), os.pathsep)
    monkeypatch.setattr(MetadataStage, "version", MetadataStage.version + 1)
    library.index(jobs=1)
    assert MetadataStage().count_due(library._db) == 1
    assert [problem.path.name for problem in library.status().problems] == ["newer.heic"]


def test_a_worker_that_the_system_kills_for_memory_is_tried_again_later(library, pictures, monkeypatch):
    photo(pictures / "a.jpg")
    call = Worker.call

    def killed(worker, seconds, function, *arguments):
        job = (exec, "import os; os.kill(os.getpid(), 9)") if function.__name__ == "prepare" else (function, *arguments)
        return call(worker, seconds, *job)

    with monkeypatch.context() as patch:
        patch.setattr(Worker, "call", killed)
        assert library.index(pictures).failed == 1
    assert "memory" in library.status().problems[0].reason
    assert library.index() == IndexReport(embedded=1)


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_sidecar_is_read_again_after_an_io_error(library, pictures, monkeypatch, is_indexed):
    path = photo(pictures / "a.jpg")
    if is_indexed:
        library.index(pictures)
    (pictures / "a.jpg.xmp").write_text(XMP)
    read_bytes = Path.read_bytes

    def failing(path):
        if path.suffix == ".xmp":
            raise OSError(5, "Input/output error")
        return read_bytes(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", failing)
        library.index(pictures)
    assert "Input/output error" in library.status().problems[0].reason
    library.index()
    assert (library.info(path).rating, library.status().problems) == (4, [])


def test_a_malformed_sidecar_does_not_spoil_a_good_one(library, pictures):
    path = photo(pictures / "a.jpg")
    (pictures / "a.jpg.xmp").write_text(XMP)
    (pictures / "a.json").write_text('{"photoTakenTime": ')
    library.index(pictures)
    assert library.info(path).rating == 4
    assert ["a.json" in problem.reason for problem in library.status().problems] == [True]


@pytest.mark.parametrize(("share", "most_at_once"), [(0.4, 2), (0.6, 1), (3, 1)])
def test_large_jobs_take_turns_however_many_workers_there_are(share, most_at_once):
    def span(_):
        job = f"__import__('photosearch.media.limits').media.limits.reserve_memory({int(share * pool.budget.total)})"
        with pool.borrow() as worker:
            return worker.run(60, eval, f"{job} or [(t := __import__('time')).time(), t.sleep(0.4) or t.time()]")

    with closing(Workers(4)) as pool, ThreadPoolExecutor(4) as threads:
        spans = list(threads.map(span, range(4)))
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= most_at_once


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.bmp"])
def test_a_large_picture_asks_for_its_memory_before_it_is_decoded(library, pictures, monkeypatch, name):
    Image.new("RGB", (5000, 4000), "red").save(pictures / name, method=0)
    asked, holding = [], workers.MemoryBudget.holding
    monkeypatch.setattr(workers.MemoryBudget, "holding", lambda self, size: asked.append(size) or holding(self, size))
    assert library.index(pictures).embedded == 1
    assert max(asked) >= 5000 * 4000 * 4

"""Against a stand-in for the hub, on loopback."""

import contextlib
import hashlib
import io
import logging
import os
import shutil
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_hub_download, utils
from samples import photo

from photosearch import Library
from photosearch.errors import ModelError
from photosearch.model import face_files
from photosearch.model.checkpoint import find, sha256
from photosearch.model.store import load_model
from photosearch.records import Reporter

NAME, COMMIT = "someone/tiny", "c0" * 20


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name, _, file = self.path[1:].partition("/resolve/")
        revision, _, file = file.partition("/")
        self.server.requests.append((self.command, file, revision))
        commits = self.server.commits
        content = self.server.files.get(file) if name in commits else None
        self.send_response(self.server.refusal or (404 if content is None else 200))
        if content is None:
            self.send_header("X-Error-Code", "EntryNotFound" if name in commits else "RepoNotFound")
        self.send_header("X-Repo-Commit", commits.get(name, COMMIT))
        self.send_header("ETag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        return content or b""

    def do_GET(self):
        self.wfile.write(self.server.spoil(self.do_HEAD()))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {path.name: path.read_bytes() for path in Path(model.name).iterdir()}
    server.files |= {"flax_model.msgpack": b"unwanted", "pytorch_model.bin": b"unwanted"}
    server.requests, server.spoil = [], lambda content: content
    server.commits, server.refusal = {NAME: COMMIT}, None

    def only_the_stand_in(host, port, *others, look_up=socket.getaddrinfo, **options):
        if (host, port) != server.server_address:
            pytest.fail(f"a request for {host}:{port}")
        return look_up(host, port, *others, **options)

    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    # What HF_ENDPOINT sets when the library is imported.
    endpoint = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 4096)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def fetched(hub):
    return [file for method, file, _ in hub.requests if method == "GET"]


def test_a_download_is_announced_takes_only_what_is_needed_and_happens_once(hub, model, listener):
    loaded = load_model(NAME, download=True, reporter=listener)
    assert (loaded.name, loaded.revision, loaded.fingerprint) == (NAME, COMMIT, model.fingerprint)
    assert "MB" in listener.notes[0]
    done, total, unit = listener.steps[-1]
    assert (done, unit) == (total, "bytes")
    assert listener.steps == sorted(listener.steps) and len(listener.steps) > 20
    assert sorted(fetched(hub)) == sorted(path.name for path in Path(model.name).iterdir())
    hub.requests.clear()
    assert load_model(NAME, download=True) == load_model(NAME, revision=COMMIT) == loaded
    assert hub.requests == []


def test_the_settings_for_a_mirror_work_and_stderr_stays_quiet(hub, model):
    script = f"""
import sys
def only_the_stand_in(event, args):
    assert event != "socket.getaddrinfo" or args[:2] == {hub.server_address!r}
sys.addaudithook(only_the_stand_in)
from photosearch.model.store import load_model
print(load_model({NAME!r}, download=True).fingerprint)
"""
    settings = {"HF_ENDPOINT": constants.ENDPOINT, "HF_HUB_CACHE": constants.HF_HUB_CACHE, "HF_HUB_OFFLINE": "0"}
    environment = {**os.environ, **settings, "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1", "HF_HUB_ETAG_TIMEOUT": "1500000000"}
    child = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (child.stdout.strip(), child.stderr) == (model.fingerprint, "")


def test_nothing_is_downloaded_unasked(hub):
    with pytest.raises(ModelError, match=r"not on this computer.*photosearch index"):
        load_model(NAME)
    assert hub.requests == []


def test_after_an_interruption_only_the_unfinished_file_is_fetched_again(hub, model):
    class Impatient(Reporter):
        def progress(self, stage, done, total, unit="photos"):
            if done > total / 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load_model(NAME, download=True, reporter=Impatient())
    hub.requests.clear()
    assert load_model(NAME, download=True).fingerprint == model.fingerprint
    assert fetched(hub) == ["model.safetensors"]
    assert not list(Path(constants.HF_HUB_CACHE).rglob("*.incomplete"))


def test_all_files_come_from_the_commit_that_the_config_came_from(hub):
    load_model(NAME, download=True)
    assert {revision for _, file, revision in hub.requests if file != "config.json"} == {COMMIT}


def test_two_bars_for_one_file_as_with_xet_are_not_added_up(hub, listener, monkeypatch):
    def with_two_bars(*arguments, tqdm_class, **options):
        path = hf_hub_download(*arguments, tqdm_class=partial(utils.tqdm, disable=True), **options)
        size = os.path.getsize(path)
        with tqdm_class(total=size, unit="B") as received, tqdm_class(total=size, position=1) as written:
            for bar in (received, written) * 4:
                bar.update(size // 4)
                bar.set_postfix_str("1 MB/s", refresh=False)
        return path

    monkeypatch.setattr("photosearch.model.download.hf_hub_download", with_two_bars)
    load_model(NAME, download=True, reporter=listener)
    done = [step[0] for step in listener.steps]
    assert done == sorted(done)
    assert done[-4] < done[-1]


@pytest.mark.parametrize("name", [NAME, "someone/absent"])
def test_the_hubs_logging_and_progress_bars_are_left_as_they_were(hub, name, caplog):
    caplog.set_level(logging.INFO, "huggingface_hub")
    before = utils.are_progress_bars_disabled()
    with contextlib.suppress(ModelError):
        load_model(name, download=True)
    assert (logging.getLogger("huggingface_hub").level, utils.are_progress_bars_disabled()) == (logging.INFO, before)


def test_we_find_a_model_where_the_hub_puts_it(hub, model):
    paths = [Path(hf_hub_download(NAME, path.name)) for path in Path(model.name).iterdir()]
    found, broken = find(NAME, None), "huggingface_hub's cache has a new layout: update model/checkpoint.py"
    assert found and (found.folder, found.revision) == (paths[0].parent, COMMIT), broken
    weights = found.folder / "model.safetensors"
    assert not weights.is_symlink() or weights.readlink().name == sha256(weights), broken


def test_weights_that_the_hub_moved_to_its_shared_store_are_not_taken_for_damaged(hub, model):
    load_model(NAME, download=True)
    blob = (find(NAME, None).folder / "model.safetensors").resolve()
    blob.symlink_to(blob.rename(blob.with_name("ab" * 32)))
    assert load_model(NAME).fingerprint == model.fingerprint


def test_a_file_spoiled_on_the_way_is_not_kept(hub, model):
    hub.spoil = lambda content: content[::-1] if len(content) > 50_000 else content
    with pytest.raises(ModelError, match=r"model\.safetensors of .* arrived damaged"):
        load_model(NAME, download=True)
    hub.spoil = lambda content: content
    assert load_model(NAME, download=True).fingerprint == model.fingerprint


@pytest.mark.parametrize(("spoil", "how"), [(lambda b: b[:9000], "cut off"), (lambda b: b[:-4] + b"junk", "checksum")])
def test_damaged_cached_weights_are_named_and_the_remedy_works(hub, spoil, how):
    loaded = load_model(NAME, download=True)
    blob = (find(NAME, None).folder / "model.safetensors").resolve()
    blob.write_bytes(spoil(blob.read_bytes()))
    hub.requests.clear()
    with pytest.raises(ModelError, match=how) as caught:
        load_model(NAME, download=True)
    assert f"Delete {blob}" in str(caught.value)
    assert hub.requests == []
    blob.unlink()
    assert load_model(NAME, revision=COMMIT, download=True) == loaded


def test_weights_in_torchs_own_format_are_taken_where_there_are_no_others(hub, convert_here):
    import torch
    from safetensors.torch import load

    torch.save(load(hub.files.pop("model.safetensors")), content := io.BytesIO())
    hub.files["pytorch_model.bin"] = content.getvalue()
    assert load_model(NAME, download=True).dim == 32


def test_weights_in_shards_are_all_fetched(hub, model, tmp_path, convert_here):
    from transformers import CLIPModel

    CLIPModel.from_pretrained(model.name).save_pretrained(tmp_path / "shards", max_shard_size="50KB")
    del hub.files["model.safetensors"]
    hub.files |= {path.name: path.read_bytes() for path in (tmp_path / "shards").iterdir()}
    assert load_model(NAME, download=True).dim == 32
    assert sum("-of-" in file for file in fetched(hub)) > 1


def test_another_kind_of_model_is_refused_before_its_weights_are_fetched(hub):
    hub.files["config.json"] = b'{"model_type": "llama"}'
    with pytest.raises(ModelError, match="not a CLIP or SigLIP"):
        load_model(NAME, download=True)
    assert fetched(hub) == ["config.json"]


def test_a_full_disk_is_named_before_the_weights_are_fetched(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=20_000))
    with pytest.raises(ModelError, match=r"free space.*HF_HOME"):
        load_model(NAME, download=True)
    assert "model.safetensors" not in fetched(hub)


def test_an_unknown_name_is_said_to_be_so(hub):
    with pytest.raises(ModelError, match="Check the spelling"):
        load_model("someone/absent", download=True)


def test_offline_mode_is_honoured(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE is set"):
        load_model(NAME, download=True)
    assert hub.requests == []


def test_no_network_is_one_message(hub, capfd):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ModelError, match=r"cannot be reached.*Check the network"):
        load_model(NAME, download=True)
    assert capfd.readouterr().err == ""


# The face models


@pytest.fixture
def face_hub(hub, face_models):
    hub.commits |= {file.repository: file.revision for file in face_files.FILES}
    hub.files |= {file.name: (face_models / file.name).read_bytes() for file in face_files.FILES}
    return hub


def test_only_enable_downloads_the_face_models_and_only_those_that_are_gone(
    face_hub, library, pictures, listener, tmp_path
):
    def due(library):
        return {stage.name: stage.due for stage in library.status().stages}["faces"]

    detector, embedder = face_files.FILES
    with Library.open(library.home, reporter=listener) as listening:
        listening.people.enable()
        assert "(10.8 MB) from http://127.0.0.1" in listener.notes[0]
        gets = [request[1:] for request in face_hub.requests if request[0] == "GET"]
        assert gets == [(file.name, file.revision) for file in (detector, embedder)]
        face_hub.requests.clear()
        listening.people.enable()
        face_files.find(None)[0].write_bytes(b"damaged")
        photo(pictures / "a.jpg")
        assert listening.index(pictures).embedded == 1
        assert "`photosearch people enable` fetches them again" in listener.notes[-1] and due(listening) == 1
        listening.backup(backup := tmp_path / "backup")
    with Library.open(tmp_path / "restored") as restored:
        restored.restore(backup)
        restored.index(ocr=False)
        assert restored.people.is_enabled and due(restored) == 1
    assert face_hub.requests == []
    library.people.enable()
    assert (fetched(face_hub), due(library)) == ([detector.name], 0)


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("damage", r"arrived damaged\. Run the command again"),
        ("refusal", r"does not give it out\. Get face_detection.* give --model its folder"),
        ("no network", r"cannot be reached.*Check the network.*--model"),
    ],
)
def test_a_failed_download_of_the_face_models_names_the_remedy_and_leaves_faces_off(
    face_hub, library, capfd, trouble, message
):
    if trouble == "damage":
        face_hub.spoil = lambda content: content[::-1]
    elif trouble == "refusal":
        face_hub.refusal = 403
    else:
        face_hub.shutdown()
        face_hub.server_close()
    with pytest.raises(ModelError, match=message):
        library.people.enable()
    assert (library.people.is_enabled, face_files.find(None), capfd.readouterr().err) == (False, [None, None], "")
    if trouble != "no network":
        face_hub.spoil, face_hub.refusal = lambda content: content, None
        library.people.enable()
        assert all(face_files.find(None))

"""The daemon keeps faces fresh, with the real face models."""

import select
import shutil
import socket

from PIL import Image, ImageOps
from samples import saved
from skimage import data


def test_the_daemon_recognises_new_photos_and_never_downloads_the_models(
    library, pictures, face_models, no_face_models, start, until, tmp_path, monkeypatch
):
    def people():
        return {match.path.stem: [each.name for each in match.people] for match in library.search("")}

    astronaut = Image.fromarray(data.astronaut())
    first = saved(astronaut, pictures / "first.jpg")
    library.index(pictures)
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        daemon = start()
        library.people.enable(folder := shutil.copytree(face_models, tmp_path / "models"))
        library.people.name("Eileen", [first])
        saved(ImageOps.mirror(astronaut), pictures / "second.jpg")
        until(lambda: people().get("second") == ["Eileen"])
        for gone in (folder, no_face_models):
            shutil.rmtree(gone)
        saved(astronaut.reduce(2), pictures / "third.jpg")
        until(lambda: "`photosearch people enable` fetches them again" in daemon.log())
        daemon.settle()
        assert people() == {"first": ["Eileen"], "second": ["Eileen"], "third": []}
        assert select.select([hub], [], [], 0)[0] == []

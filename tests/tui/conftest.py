import os
import shutil
import sys

import pytest
from samples import photo

from photosearch import Library

LISBON, TOKYO = (38.72, -9.14), (35.68, 139.69)


@pytest.fixture(scope="session")
def _indexed_album(tmp_path_factory, tiny_model):
    root = tmp_path_factory.mktemp("album")
    folder, home = root / "Pictures", root / "home"
    for seed, (colour, month, gps) in enumerate([("red", "2021:06", LISBON), ("green", "2020:03", TOKYO)]):
        for day in range(1, 5):
            photo(folder / f"{colour}{day}.jpg", colour, 10 * seed + day, taken=f"{month}:0{day} 12:00:00", gps=gps)
    for day in range(1, 5):
        photo(folder / f"blue{day}.jpg", "blue", 20 + day, taken=f"2019:01:0{day} 12:00:00", camera="Pixel 7")
    home.mkdir()
    (home / "config.toml").write_text(f"model = '{tiny_model}'\nocr = false\n")
    with Library.open(home) as library:
        library.index(folder)
    return root


@pytest.fixture
def album(_indexed_album, home, monkeypatch):
    """Makes `home` a library of four red, four green and four blue photos. Their folder is shared: only read it."""
    shutil.copytree(_indexed_album / "home", home, dirs_exist_ok=True)
    monkeypatch.setenv("HOME", str(_indexed_album))
    monkeypatch.setenv("USERPROFILE", str(_indexed_album))
    return _indexed_album / "Pictures"


@pytest.fixture
def opener(tmp_path, monkeypatch):
    """The only programs on PATH are a fake viewer and a fake clipboard. Returns the calls so far."""
    if sys.platform == "win32":
        pytest.skip("Windows opens files without a program")
    folder, log = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    log.touch()
    script = f"""#!/bin/sh\nprintf '%s\\0' "$#" "$@" >> '{log}'\n'{shutil.which("cat")}' >> '{log}'\n"""
    for name in ("xdg-open", "open", "pbcopy"):
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    return lambda: os.fsdecode(log.read_bytes()).rstrip("\0").split("\0")

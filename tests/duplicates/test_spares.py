"""Deleting all that `duplicates --paths` prints never removes the last file of any content."""

import os
import shutil
from contextlib import suppress
from random import Random

import pytest
from samples import photo, picture, run, saved


@pytest.fixture
def backed_up(library, pictures):
    for seed in range(4):
        photo(pictures / "Originals" / str(2019 + seed % 2) / f"{seed}.jpg", seed=seed)
    shutil.copytree(pictures / "Originals", pictures / "A Backup")
    shutil.copy(photo(pictures / "Inbox" / "x.jpg", "blue"), pictures / "Inbox" / "x again.jpg")
    library.index(pictures)


def printed(*arguments):
    return sorted(run("duplicates", *arguments).stdout.replace("\0", "\n").splitlines())


def test_the_spare_files_are_the_copies_or_those_in_the_folder(pictures, backed_up):
    def inside(name):
        return sorted(map(str, (pictures / name).rglob("*.jpg")))

    assert printed("--paths") == printed("-0") == [*inside("A Backup"), str(pictures / "Inbox" / "x again.jpg")]
    assert printed(pictures / "Originals", "--paths") == inside("Originals")
    assert printed(pictures / "Inbox", "--paths") == [str(pictures / "Inbox" / "x again.jpg")]
    assert "is not a folder of the library" in run("duplicates", pictures / "typo", "--paths", expect=1).stderr


def test_a_whole_folder_is_one_line_and_comes_first(library, pictures, backed_up):
    first, *rest = run("duplicates").stdout.splitlines()
    assert first.startswith(f"{pictures / 'A Backup'} is a copy of {pictures / 'Originals'} (all 4 ")
    assert [line.rpartition(os.sep)[2] for line in rest if ".jpg" in line] == ["x.jpg", "x again.jpg"]
    assert len(library.duplicates(pictures / "Inbox")) == 1
    photo(pictures / "A Backup" / "2019" / "only here.jpg", "green")
    library.index()
    found = [(copy.path, copy.of) for copy in library.folder_copies(library.duplicates())]
    assert sorted(found) == [
        (pictures / "A Backup" / "2020", pictures / "Originals" / "2020"),
        (pictures / "Originals" / "2019", pictures / "A Backup" / "2019"),
    ]


def test_a_share_that_is_mounted_twice_has_no_spare_files(library, pictures, tmp_path, mounts, monkeypatch):
    os.link(photo(pictures / "smb" / "a.jpg"), photo(pictures / "nfs" / "b.jpg", seed=1).with_name("a.jpg"))
    library.index(pictures)
    mounts |= {pictures / "smb": ("cifs", "//nas/x"), pictures / "nfs": ("nfs", "nas:/x")}
    monkeypatch.setattr(os.path, "samestat", lambda a, b: False)  # each protocol numbers its files
    assert list(library.spare_files()) == []


@pytest.mark.parametrize("seed", range(12))
def test_no_content_loses_its_last_file(library, tmp_path, seed):
    random, roots = Random(seed), [tmp_path / "one", tmp_path / "two", tmp_path / "outside"]
    places = [root / folder / f"{name}.bmp" for root in roots for folder in ("", "a") for name in "xyz"]

    def change():
        path, other = random.sample(places, 2)
        how = random.choice(["write", "write", "copy", "copy", "overwrite", "delete", "link", "symlink", "folder link"])
        with suppress(OSError):
            if how == "overwrite":  # with the same size and mtime
                status = path.stat()
                os.utime(saved(picture(seed=random.randrange(99)), path), ns=(0, status.st_mtime_ns))
            elif how == "folder link" and path.parent not in roots and path.parent != other.parent:
                shutil.rmtree(path.parent, ignore_errors=True)
                path.parent.symlink_to(other.parent)
            elif how != "folder link":
                path.parent.mkdir(exist_ok=True)
                path.unlink(missing_ok=True)
                if how == "write":
                    saved(picture(seed=random.randrange(3)), path)
                elif how != "delete":
                    {"copy": shutil.copy2, "link": os.link, "symlink": os.symlink}[how](other, path)

    def within_reach():
        """Without what lies outside the library, where a copy is no comfort."""
        return {path.read_bytes() for path in places if roots[2] not in path.parents and path.is_file()}

    spared = 0
    for root in roots:
        root.mkdir()
    for _ in range(8):
        for _ in range(25):
            change()
        library.index(*roots[:2], jobs=1)
        for _ in range(random.randrange(6)):  # the scan is stale
            change()
        away = random.random() < 0.3 and roots[1].rename(tmp_path / "away")
        before, folder = within_reach(), random.choice([None, None, *roots[:2]])
        for path in list(library.spare_files(folder)):
            assert folder is None or folder in path.parents
            path.unlink()
            spared += 1
        assert within_reach() == before
        if away:
            away.rename(roots[1])
    assert spared

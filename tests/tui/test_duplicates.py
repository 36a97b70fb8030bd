"""How the duplicates screen tells the files of a group apart. What its keys do is in test_actions.py."""

import shutil
from pathlib import Path

import pytest
from samples import photo
from tui.driving import browsing

from photosearch.tui.duplicates_screen import distinguishing
from photosearch.tui.formatting import fit_width

LONG = "Family photo archive from the old laptop"


@pytest.mark.parametrize("width", [10, 16, 24, 34])
@pytest.mark.parametrize(
    "folders",
    [
        ["Originals/2019/Trip", "Backup/2019/Trip"],
        ["Trip", "Trip/backup"],
        [LONG, f"{LONG} 2"],
        [f"{LONG} originals/2019/{LONG}", f"{LONG} backup/2019/{LONG}"],
        [f"{disk}/{LONG} {week}/2019" for disk in ("A", "B") for week in ("2024-01-07", "2024-01-14")],
        [f"家族の写真アーカイブ古いノートパソコンから{end}" for end in ("原本", "複製")],
    ],
)
def test_different_folders_never_look_the_same(folders, width):
    group = frozenset(Path("/mnt", folder, "a.jpg") for folder in folders)
    assert len({fit_width(distinguishing(path, "parent", group, width), width) for path in group}) == len(folders)


async def test_long_paths_that_begin_alike_are_told_apart_in_80_columns(library, home, pictures):
    original = photo(pictures / f"{LONG} originals" / "Summer in Portugal" / "PXL_20190304_123456789.PORTRAIT.jpg")
    backup = pictures / f"{LONG} backup" / "Summer in Portugal"
    backup.mkdir(parents=True)
    shutil.copy(original, backup / "PXL_20190304_123456789.PORTRAIT (copy).jpg")
    library.index(pictures)
    async with browsing(home, grid=True) as user:
        await user.press("d")
        assert all(text in user.screen for text in ("laptop original", "laptop backup", "PORTRAIT.jpg", "(copy"))

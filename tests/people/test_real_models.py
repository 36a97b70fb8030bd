"""From files to names, with the real face models."""

import shutil

import pytest
from media.specimens import exif, stored
from people.specimens import who
from PIL import Image, ImageEnhance, ImageOps
from samples import saved
from skimage import data

from photosearch.catalog import faces
from photosearch.errors import ModelError
from photosearch.model.face_files import FILES, find
from photosearch.model.faces import MOST_FACES

ASTRONAUT, COFFEE = Image.fromarray(data.astronaut()), Image.fromarray(data.coffee())
HEAD = ASTRONAUT.crop((150, 30, 300, 200))  # the face in it is about 90 pixels wide


def test_one_person_is_found_at_any_size_and_nobody_in_other_things(library, pictures, face_models, no_face_models):
    distant = COFFEE.resize((2400, 1600))
    distant.paste(HEAD.resize((75, 85)), (1800, 400))
    crowd = Image.new("RGB", (18 * 75, 13 * 85))
    for number in range(18 * 13):
        crowd.paste(HEAD.resize((75, 85)), (number % 18 * 75, number // 18 * 85))
    variants = {
        "distant": distant,
        "filling": ASTRONAUT.crop((170, 55, 280, 185)).resize((1100, 1300)),
        "grey": ImageOps.mirror(ASTRONAUT).convert("L"),
        "dark": ImageEnhance.Brightness(ASTRONAUT.rotate(12)).enhance(0.5),
    }
    others = {"plain": ASTRONAUT, "crowd": crowd, "cat": Image.fromarray(data.chelsea()), "coffee": COFFEE}
    others["strip"] = COFFEE.resize((3, 60_000))
    paths = {name: saved(image, pictures / f"{name}.jpg") for name, image in (variants | others).items()}
    paths["turned"] = saved(stored(ASTRONAUT, 6), pictures / "turned.jpg", exif=exif({274: 6}))
    library.index(pictures)
    library.people.enable(face_models)
    ids = {name: library.info(path).id for name, path in paths.items()}
    found = faces.of_photos(library._db, ids.values())
    counts = {name: len(found[id]) for name, id in ids.items()}
    assert counts == dict.fromkeys(paths, 1) | {"crowd": MOST_FACES, "cat": 0, "coffee": 0, "strip": 0}
    for name in ("plain", "turned"):
        assert found[ids[name]][0].box == pytest.approx((0.35, 0.12, 0.18, 0.23), abs=0.03)
    library.people.name("Eileen", [paths["plain"]])
    assert [who(library, paths[name]) for name in (*variants, "turned")] == [{"Eileen": "auto"}] * 5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: shutil.rmtree(path.parent), "is not a folder"),
        (lambda path: path.unlink(), f"lacks {FILES[1].name}. Get it from"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4] + b"junk"), "checksum is wrong. Get it from"),
        (lambda path: shutil.copy(path.with_name(FILES[0].name), path), "is another model"),
    ],
    ids=["no folder", "missing", "damaged", "wrong"],
)
def test_a_bad_model_file_is_named_and_faces_stay_off(library, face_models, no_face_models, tmp_path, spoil, message):
    folder = shutil.copytree(face_models, tmp_path / "models")
    spoil(folder / FILES[1].name)
    with pytest.raises(ModelError, match=message):
        library.people.enable(folder)
    assert not library.people.is_enabled


def test_either_the_given_folder_or_the_cache_may_go(library, face_models, no_face_models, tmp_path):
    library.people.enable(folder := shutil.copytree(face_models, tmp_path / "models"))
    assert find(None) == [no_face_models / file.name for file in FILES]
    shutil.rmtree(no_face_models)
    assert find(folder) == [folder / file.name for file in FILES]

"""`photosearch people`, as a process."""

import json

import pytest
from PIL import Image, ImageOps
from samples import run, saved
from skimage import data


def listed(*options):
    return json.loads(run("people", "--json", *options).stdout)


def test_faces_are_offered_once_and_switched_on_and_off(library, pictures, face_models, no_face_models, tmp_path):
    astronaut = Image.fromarray(data.astronaut())
    path, _ = saved(astronaut, pictures / "a.jpg"), saved(ImageOps.mirror(astronaut), pictures / "b.jpg")
    assert ["people enable" in run("index", pictures).stderr for _ in range(2)] == [True, False]
    assert "people enable" in run("people", "name", "Eileen", path, expect=1).stderr
    assert "lacks face_detection" in run("people", "enable", "--model", tmp_path, expect=1).stderr
    done = run("people", "enable", "--model", face_models)
    assert "128 numbers" in done.stderr and "Groups without a name: 1." in done.stderr and not done.stdout
    assert "name first" in run("people", "name", path, pictures / "b.jpg", expect=2).stderr
    assert "is in 2 photos" in run("people", "name", "Eileen", path).stderr
    run("backup", tmp_path / "backup")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PHOTOSEARCH_HOME", str(tmp_path / "new"))
        said = run("restore", tmp_path / "backup").stderr
    assert "people in 1 photo" in said and "Faces are on" in said
    for answer in ("", "n\n"):
        assert "--yes" in run("people", "disable", input=answer, expect=1).stderr
    assert library.people.count("Eileen") == 2
    run("people", "disable", input="y\n")
    assert not library.people.is_enabled and library.people.count("Eileen") == 1


def test_people_are_listed_named_corrected_merged_and_hidden(family, pictures):
    emma, _, grandpa = (each.id for each in family.people())
    assert listed()[0] == {"id": emma, "name": None, "count": 9}
    assert "person:Emma is in 9 photos" in run("people", "name", "Emma", "--group", emma).stderr
    both = pictures / "emma-tom10.jpg"
    assert "--face N" in run("people", "name", "Tom", both, expect=1).stderr
    assert "is in 7 photos" in run("people", "name", "Tom", both, "--face", 2).stderr
    run("people", "name", "Tom", pictures / "tom7.jpg")
    assert "is in 6 photos, 1 fewer" in run("people", "remove", "Tom", pictures / "tom6.jpg").stderr
    assert run("people").stdout.splitlines() == ["      9  Emma", "      6  Tom", f"      3  group {grandpa}"]
    assert json.loads(run("info", both, "--json").stdout)["people"] == [
        {"name": "Emma", "source": "user"},
        {"name": "Tom", "source": "user"},
    ]
    run("people", "hide", "--group", grandpa)
    assert "person:Emma is in 12 photos" in run("people", "rename", "Tom", "Emma").stderr
    run("people", "hide", "Emma")
    assert listed("--hidden") == [{"id": emma, "name": "Emma", "count": 12}, {"id": grandpa, "name": None, "count": 3}]
    run("people", "unhide", "Emma")
    assert family.people.names() == ["Emma"]
    run("people", "disable", "--yes")
    assert not family.people.is_enabled


def test_a_wrong_command_line_exits_with_2_and_a_wrong_name_with_1(library):
    for arguments in (["name", "Emma"], ["name", "Emma", "a.jpg", "--group", 1], ["hide"]):
        assert "Give either" in run("people", *arguments, expect=2).stderr
    for arguments in (["rename", "Nobody", "Emma"], ["name", "Emma", "--group", 99]):
        assert "`photosearch people` lists them" in run("people", *arguments, expect=1).stderr

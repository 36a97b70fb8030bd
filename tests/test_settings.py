import pytest

from photosearch import PhotosearchError
from photosearch.settings import Settings, load_settings

TYPED = 'device = "cpu"\nignore = ["Privé"]  # mine\n'


@pytest.mark.parametrize("saved", [TYPED.encode(), TYPED.encode("utf-8-sig"), TYPED.replace("\n", "\r\n").encode()])
def test_the_file_reads_the_same_however_an_editor_saved_it(home, saved):
    (home / "config.toml").write_bytes(saved)
    assert load_settings(home) == Settings(device="cpu", ignore=("Privé",))


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (b'devise = "cpu"', "unknown key 'devise'"),
        (b'device = "gpu"', "device must be one of"),
        (b'ignore = "Private"', "ignore must be a list"),
        (b'ocr = "no"', "ocr must be true or false"),
        (b"max_megapixels = 0", "max_megapixels must be a whole number"),
        (b"ocr = true\nmodel = C:\\models", "line 2"),
        (TYPED.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_key_or_line(home, saved, named):
    (home / "config.toml").write_bytes(saved)
    with pytest.raises(PhotosearchError, match=named):
        load_settings(home)

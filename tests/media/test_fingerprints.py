import numpy as np
import pytest
import skimage.data
from media.specimens import distance, encoded, photo, shown
from PIL import Image

from photosearch.media.digest import content_key, full_key
from photosearch.media.thumbnail import make_thumbnail, open_thumbnail, perceptual_hash


def bits_apart(one, other):
    return (int.from_bytes(perceptual_hash(one)) ^ int.from_bytes(perceptual_hash(other))).bit_count()


@pytest.mark.parametrize(("size", "small"), [((600, 400), (256, 171)), ((90, 60), (90, 60)), ((3000, 200), (256, 17))])
def test_a_thumbnail_shows_the_whole_picture_in_few_bytes(size, small):
    data = make_thumbnail(photo(size))
    assert open_thumbnail(data).size == small
    assert distance(open_thumbnail(data), photo()) < 5
    assert len(data) < 8500


def test_the_hash_survives_shrinking_and_tells_photos_apart():
    original = photo((900, 600))
    assert len(perceptual_hash(original)) == 32
    assert bits_apart(original, shown(encoded(photo((300, 200)), quality=30), 224)) <= 16
    assert bits_apart(original, Image.fromarray(skimage.data.coffee())) > 90


def test_a_still_is_keyed_by_all_its_bytes(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    assert content_key(tmp_path / "a", b"abc") == full_key(tmp_path / "a") != content_key(tmp_path / "a", b"abd")


def test_a_video_is_keyed_by_its_size_and_samples_and_checked_in_full(tmp_path):
    data = np.random.default_rng(0).bytes(3_000_000)
    variants = [data, b"x" + data[1:], data[:-1] + b"x", data + b"x", data[:100_000] + b"x" + data[100_001:]]
    sampled, full = [], []
    for variant in variants:
        (tmp_path / "a").write_bytes(variant)
        sampled.append(content_key(tmp_path / "a", None))
        full.append(full_key(tmp_path / "a"))
    assert (len(set(sampled)), len(set(full))) == (4, 5)
    assert sampled[0] == sampled[4]

import subprocess
import sys
from functools import cache

import pytest
from pages import page
from PIL import Image

from photosearch.model.ocr import open_reader

reader = cache(open_reader)


def read(image):
    return [line.text for line in reader().read(image)]


def test_rapidocrs_inner_modules_and_model_files_are_as_we_expect_and_open_no_socket():
    script = """
import sys
sockets = []
sys.addaudithook(lambda event, args: event.startswith("socket.") and sockets.append(event))
from PIL import Image
from photosearch.model.ocr import open_reader
assert open_reader().read(Image.new("RGB", (64, 64))) == []
assert not sockets, f"an import opened a socket: {sockets}"
import requests
assert requests.get
"""
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert child.returncode == 0, f"RapidOCR's private parts have changed: update model/ocr.py\n{child.stderr}"


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 8])
def test_a_page_is_read_in_order_whichever_way_it_lies(degrees):
    lines = ["Invoice number 4711", "Please pay by Friday", "Thank you"]
    assert read(page(*lines).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")) == lines


def test_a_long_picture_is_read_once_from_top_to_bottom():
    lines = [f"Message {number}" for number in range(24)]
    image = Image.new("RGB", (400, 24 * 131), "white")
    for number, line in enumerate(lines):
        image.paste(page(line, size=(400, 60), letters=22), (0, 131 * number))
    assert read(image) == lines


def test_running_text_is_followed_down_its_column():
    image = page("Inbox", "Drafts", size=(800, 200), letters=20)
    image.paste(page("Welcome to the flat, and note that the wifi", "password is on the door", letters=20), (250, 0))
    assert "the wifi password is" in " ".join(read(image))


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (300, 200)])
def test_a_picture_without_text_has_no_lines(size):
    assert read(Image.new("RGB", size, "green")) == []

"""Pictures with text in them."""

from PIL import Image, ImageDraw, ImageFont


def page(*lines, size=(480, 320), letters=28, ground="white", top=20):
    image = Image.new("RGB", size, ground)
    for number, line in enumerate(lines):
        at = 20, top + number * letters * 1.4
        ImageDraw.Draw(image).text(at, line, "black", ImageFont.load_default(letters))
    return image

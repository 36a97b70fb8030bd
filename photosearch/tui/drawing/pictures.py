"""Turns an image into the escape codes that draw it: half-blocks, Sixel or Kitty graphics."""

from __future__ import annotations

import random
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from itertools import count, product
from typing import TYPE_CHECKING

from photosearch.tui.terminal import Terminal

if TYPE_CHECKING:
    from PIL.Image import Image

RESET = "\x1b[0m"
CURSOR_FORWARD = re.compile(r"\x1b\[(\d+)C")
_SIXEL_COLOUR = re.compile(r"(#\d+);2;\d+;\d+;\d+")
_BAND = 6  # pixels in a line of Sixel
_MOST_SIXELS = 996  # xterm cuts off what is wider or higher than 1,000
_KITTY_CHUNK = 4096
_FIRST_FIXED_COLOUR = 16  # the terminal's theme changes those below
_ids = count(random.randrange(1, 2**30))  # Kitty shares them among all programs in a window


@dataclass(frozen=True, eq=False)
class Picture:
    """`lines` fill its cells with half-blocks, or else step over them, so that text never wipes out `pixels`."""

    columns: int
    lines: tuple[str, ...]
    colour: tuple[int, int, int]  # the mean
    pixels: str = ""  # the Sixel image, or the commands that hand it to Kitty
    height: int = 0  # of `pixels`
    id: int = 0

    @property
    def rows(self) -> int:
        return len(self.lines)


def paint(image: Image, terminal: Terminal, columns: int, rows: int, trim: float = 0) -> Picture:
    """As large as fits in these cells. To fill more of them, the share `trim` of one side may be cut off."""
    from PIL import ImageFilter, ImageOps
    from PIL.Image import Resampling

    across, down = (1, 2) if terminal.graphics == "blocks" else terminal.cell
    if terminal.graphics == "sixel":
        columns, rows = min(columns, _MOST_SIXELS // across), min(rows, _MOST_SIXELS // down)
    scale = min(columns * across / image.width, rows * down / image.height) / (1 - trim)
    needed = max(1, round(image.width * scale / across))
    if needed < columns - 2 * bool(trim):  # a sliver of a gap would look like a mistake
        columns = needed
    rows = max(1, min(rows, round(image.height * scale / down)))
    size = columns * across, rows * down
    if terminal.graphics == "sixel":
        size = size[0], max(_BAND, size[1] - size[1] % _BAND)
    image = image.reduce(max(1, int(1 / scale / 2)))
    image = ImageOps.fit(image, size, Resampling.BICUBIC, centering=(0.5, 0.3))  # heads are above the middle
    red, green, blue = image.resize((1, 1), Resampling.BOX).tobytes()
    if terminal.graphics == "blocks":
        # At so few pixels, edges are what makes a subject recognisable.
        image = image.filter(ImageFilter.UnsharpMask(1, 40, 0))
        return Picture(columns, _half_blocks(image, terminal.truecolor), (red, green, blue))
    id = next(_ids)
    pixels = _sixel(image) if terminal.graphics == "sixel" else _kitty(image, id)
    return Picture(columns, (f"\x1b[{columns}C",) * rows, (red, green, blue), pixels, image.height, id)


def place(picture: Picture, terminal: Terminal, rows: int, number: int = 1) -> str:
    """Draws its top `rows` at the cursor. Kitty must have got `pixels`, and tells placements apart by `number`."""
    height = picture.height * rows // picture.rows
    if terminal.graphics == "kitty":
        return f"\x1b_Ga=p,i={picture.id},p={number},h={height},c={picture.columns},r={rows},C=1,q=2\x1b\\"
    bands = picture.pixels.removesuffix("\x1b\\").split("-")[: max(1, height // _BAND)]
    bands[0] = re.sub(r'("1;1;\d+;)\d+', rf"\g<1>{len(bands) * _BAND}", bands[0], count=1)
    return "-".join(bands) + "\x1b\\"


def _half_blocks(image: Image, truecolor: bool) -> tuple[str, ...]:
    if truecolor:
        cell, depth, data = "\x1b[38;2;%d;%d;%d;48;2;%d;%d;%dm▀", 3, image.tobytes()
    else:
        cell, depth, data = "\x1b[38;5;%d;48;5;%dm▀", 1, _indexed(image)
    template, stride = cell * image.width + RESET, depth * image.width
    lines, pairs = [], bytearray(2 * stride)
    for top in range(0, len(data), 2 * stride):
        for half, channel in product((0, 1), range(depth)):
            start = top + half * stride
            pairs[half * depth + channel :: 2 * depth] = data[start + channel : start + stride : depth]
        lines.append(template % tuple(pairs))
    return tuple(lines)


def _indexed(image: Image) -> bytes:
    from PIL.Image import Dither

    numbers = bytes(range(_FIRST_FIXED_COLOUR, 256)).ljust(256, b"\xff")
    return image.quantize(palette=_fixed_colours(), dither=Dither.NONE).tobytes().translate(numbers)


@cache
def _fixed_colours() -> Image:
    from PIL import Image
    from rich.color import Color

    palette = Image.new("P", (1, 1))
    palette.putpalette([part for n in range(_FIRST_FIXED_COLOUR, 256) for part in Color.from_ansi(n).get_truecolor()])
    return palette


def _sixel(image: Image) -> str:
    from PIL.Image import Dither, Resampling

    from photosearch.tui.textual_image_internals import encode_sixel

    # Its own choice of colours leaves bands in a sky. A sample is enough for a better one.
    palette = image.resize((64, 64), Resampling.NEAREST).quantize()
    image = image.quantize(palette=palette, dither=Dither.NONE)
    # It also takes defining a colour for choosing it, which xterm does not. So all are defined first.
    head, mark, body = encode_sixel(image).partition("#")
    definitions = "".join(found[0] for found in _SIXEL_COLOUR.finditer(mark + body))
    return head + definitions + _SIXEL_COLOUR.sub(r"\1", mark + body)


def _kitty(image: Image, id: int) -> str:
    """textual-image places its pictures with Unicode placeholders, which fewer terminals have than these commands."""
    png = BytesIO()
    image.save(png, "PNG", compress_level=1)
    data = b64encode(png.getvalue()).decode()
    return "".join(
        f"\x1b_G{'' if start else f'a=t,f=100,i={id},'}q=2,m={int(start + _KITTY_CHUNK < len(data))};"
        f"{data[start : start + _KITTY_CHUNK]}\x1b\\"
        for start in range(0, len(data), _KITTY_CHUNK)
    )

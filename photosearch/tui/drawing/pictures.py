"""Turns images into escape codes (half-blocks, Sixel or Kitty graphics), and tracks which are on the screen.

`search --preview` uses this too, so it must not import Textual.
"""

from __future__ import annotations

import random
import re
from base64 import b64encode
from collections.abc import Iterable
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
_BAND = 6  # Sixel draws in bands of this many pixel rows
_MOST_SIXELS = 996  # xterm crops a picture that is over 1,000 pixels wide or high
_KITTY_CHUNK = 4096
_MOST_UPLOADED = 300  # pictures kept in Kitty's memory
_FIRST_FIXED_COLOUR = 16  # colours 0 to 15 depend on the terminal's theme
_ids = count(random.randrange(1, 2**30))  # starts at random, since all programs in a Kitty window share these ids


@dataclass(frozen=True, eq=False)
class Picture:
    columns: int
    lines: tuple[str, ...]  # half-blocks, or else cursor moves that skip the cells, so as not to erase `pixels`
    colour: tuple[int, int, int]  # the average, shown in its place behind a dialog
    pixels: str = ""  # the Sixel image, or the commands that upload it to Kitty
    height: int = 0  # in pixels
    id: int = 0

    @property
    def rows(self) -> int:
        return len(self.lines)


def paint(image: Image, terminal: Terminal, columns: int, rows: int, trim: float = 0) -> Picture:
    """Scales the image to fit these cells. To fill more of them, it may crop the fraction `trim` off one dimension."""
    from PIL import ImageFilter, ImageOps
    from PIL.Image import Resampling

    across, down = terminal.pixels_per_cell
    if terminal.graphics == "sixel":
        columns, rows = min(columns, _MOST_SIXELS // across), min(rows, _MOST_SIXELS // down)
    scale = min(columns * across / image.width, rows * down / image.height) / (1 - trim)
    needed = max(1, round(image.width * scale / across))
    if needed < columns - 2 * bool(trim):  # a gap of a cell or two would look like a mistake, so crop to fill it
        columns = needed
    rows = max(1, min(rows, round(image.height * scale / down)))
    size = columns * across, rows * down
    if terminal.graphics == "sixel":
        size = size[0], max(_BAND, size[1] - size[1] % _BAND)
    image = image.reduce(max(1, int(1 / scale / 2)))
    image = ImageOps.fit(image, size, Resampling.BICUBIC, centering=(0.5, 0.3))  # crop less at the top, where heads are
    red, green, blue = image.resize((1, 1), Resampling.BOX).tobytes()
    if terminal.graphics == "blocks":
        # Sharpened, because with so few pixels a subject is recognised by its edges.
        image = image.filter(ImageFilter.UnsharpMask(1, 40, 0))
        return Picture(columns, _half_blocks(image, terminal.truecolor), (red, green, blue))
    id = next(_ids)
    pixels = _sixel(image) if terminal.graphics == "sixel" else _kitty(image, id)
    return Picture(columns, (f"\x1b[{columns}C",) * rows, (red, green, blue), pixels, image.height, id)


def place(picture: Picture, terminal: Terminal, rows: int, number: int = 1) -> str:
    """Codes that draw its top `rows` at the cursor. Kitty needs `pixels` sent first; `number` names the placement."""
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

    # The encoder's own palette leaves visible bands in a sky. One made from a small sample of the image does better.
    palette = image.resize((64, 64), Resampling.NEAREST).quantize()
    image = image.quantize(palette=palette, dither=Dither.NONE)
    # The encoder assumes that defining a colour also selects it, which is not so in xterm. So define all up front.
    head, mark, body = encode_sixel(image).partition("#")
    definitions = "".join(found[0] for found in _SIXEL_COLOUR.finditer(mark + body))
    return head + definitions + _SIXEL_COLOUR.sub(r"\1", mark + body)


def _kitty(image: Image, id: int) -> str:
    """textual-image could do this, but only with Unicode placeholders, which fewer terminals support."""
    png = BytesIO()
    image.save(png, "PNG", compress_level=1)
    data = b64encode(png.getvalue()).decode()
    return "".join(
        f"\x1b_G{'' if start else f'a=t,f=100,i={id},'}q=2,m={int(start + _KITTY_CHUNK < len(data))};"
        f"{data[start : start + _KITTY_CHUNK]}\x1b\\"
        for start in range(0, len(data), _KITTY_CHUNK)
    )


@dataclass(frozen=True)
class Placement:
    x: int
    y: int
    rows: int  # fewer than the picture's where the window cuts it off
    picture: Picture
    blank: str  # one line of empty cells, as wide as the picture


class Overlay:
    """The Sixel or Kitty pictures on the screen. Only changes are sent, so moving the cursor sends no picture."""

    def __init__(self) -> None:
        self._drawn: dict[Placement, int] = {}  # each with its placement number
        self._uploaded: dict[int, None] = {}  # picture ids, least recently used first
        self._numbers = count(1)

    def update(self, placements: Iterable[Placement], terminal: Terminal) -> str:
        """Returns the escape codes that leave exactly these placements on the screen."""
        wanted = dict.fromkeys(placements)
        is_kitty, codes = terminal.graphics == "kitty", []
        for gone in self._drawn.keys() - wanted:
            number = self._drawn.pop(gone)
            if is_kitty:  # Sixel is erased by the text that takes its place
                codes.append(f"\x1b_Ga=d,d=i,i={gone.picture.id},p={number},q=2\x1b\\")
        for new in (each for each in wanted if each not in self._drawn):
            self._drawn[new] = next(self._numbers)
            codes += [f"\x1b[{new.y + row + 1};{new.x + 1}H{new.blank}" for row in reversed(range(new.rows))]
            codes.append(f"\x1b[{new.y + 1};{new.x + 1}H{self._upload(new.picture) if is_kitty else ''}")
            codes.append(place(new.picture, terminal, new.rows, self._drawn[new]))
        return f"\x1b7{''.join(codes)}\x1b8" if codes else ""

    def clear(self, terminal: Terminal) -> str:
        """Removes all pictures, so that they are sent again. A resize may have moved or dropped them."""
        return self.update([], terminal) + self._free(list(self._uploaded))

    def _upload(self, picture: Picture) -> str:
        is_there = picture.id in self._uploaded
        self._uploaded.pop(picture.id, None)
        self._uploaded[picture.id] = None
        return "" if is_there else self._free(list(self._uploaded)[:-_MOST_UPLOADED]) + picture.pixels

    def _free(self, ids: list[int]) -> str:
        for id in ids:
            del self._uploaded[id]
        return "".join(f"\x1b_Ga=d,d=I,i={id},q=2\x1b\\" for id in ids)

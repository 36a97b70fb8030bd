"""Made-up screenshots of phones and desktops, about as full of text as real ones."""

import random
from functools import cache

from PIL import Image, ImageDraw, ImageFont

WORDS = """account address after again airport already amount answer apartment appointment around arrive balance battery
before between birthday booking bring budget calendar cancel change charge check coffee confirm contact could deliver
details dinner discount doctor download early evening family festival flight forward friday garden great guest holiday
hotel insurance invoice journey kitchen later leave letter library little market meeting member message minutes monday
morning network night number office order parcel parking password payment people phone picture platform please price
project question ready receipt refund remember report return review saturday school service settings share should
station storage street summer sunday support thanks there ticket today together tomorrow total train travel update
weather weekend welcome where window would yesterday a and at be can for from have I if in is it me my of on or see so
the the the to to we will with you you your""".split()  # noqa: SIM905
PHONES = [(1170, 2532), (1080, 2400), (1290, 2796)]
DESKTOPS = [(1920, 1080, 1), (2880, 1800, 2)]
THEMES = [("#ffffff", "#111111", "#e9e9eb", "#777777"), ("#101014", "#f2f2f2", "#2a2a2e", "#9a9aa0")]


@cache
def _font(size):
    return ImageFont.load_default(size)


class _Screen:
    """Draws in points, and remembers what it wrote."""

    def __init__(self, size, scale, theme, wording):
        self.ground, self.ink, self.panel, self.faint = theme
        self.image = Image.new("RGB", size, self.ground)
        self.width, self.height = size[0] / scale, size[1] / scale
        self.lines = []
        self._scale, self._wording, self._draw = scale, wording, ImageDraw.Draw(self.image)

    def box(self, x, y, width, height, colour, radius=0):
        corners = [value * self._scale for value in (x, y, x + width, y + height)]
        self._draw.rounded_rectangle(corners, radius * self._scale, colour)

    def write(self, x, y, text, size, colour=None):
        self._draw.text((x * self._scale, y * self._scale), text, colour or self.ink, _font(round(size * self._scale)))
        self.lines.append(text)

    def words(self, x, y, width, size, colour=None):
        chosen = [self._wording.choice(WORDS)]
        while _font(size).getlength(" ".join([*chosen, word := self._wording.choice(WORDS)])) < width:
            chosen.append(word)
        self.write(x, y, " ".join(chosen).capitalize(), size, colour)

    def clock(self, x, y, size):
        self.write(x, y, f"{self._wording.randrange(24)}:{self._wording.randrange(60):02}", size)


def _chat(screen, layout, left, width, size):
    y = 120
    while y < screen.height - 150:
        count, mine, wide = layout.choice([1, 1, 2, 3]), layout.random() < 0.5, layout.uniform(0.4, 0.7) * width
        x = left + (width - wide - 36 if mine else 12)
        screen.box(x, y, wide + 24, count * size * 1.35 + 16, "#1b84ff" if mine else screen.panel, 16)
        for line in range(count):
            screen.words(x + 12, y + 8 + line * size * 1.35, wide, size, "#ffffff" if mine else None)
        y += count * size * 1.35 + 32


def _list(screen, layout, left, width, size):
    for y in range(120, int(screen.height) - 110, 68):
        screen.box(left + 16, y, 44, 44, f"hsl({layout.randrange(360)}, 60%, 55%)", 22)
        screen.words(left + 72, y, layout.uniform(0.25, 0.45) * width, size)
        screen.words(left + 72, y + 24, layout.uniform(0.4, 0.7) * width, size - 3, screen.faint)
        screen.clock(left + width - 56, y, size - 4)


def _article(screen, layout, left, width, size):
    screen.words(left + 16, 116, width - 32, size + 9)
    screen.box(left + 16, 160, width - 32, 190, f"hsl({layout.randrange(360)}, 35%, 60%)", 8)
    for y in range(370, int(screen.height) - 80, round(size * 1.5)):
        if layout.random() > 0.15:
            screen.words(left + 16, y, width - 32, size)


def render_screenshot(seed, wording=None):
    """Three in four are of a phone. Another `wording` gives the same layout with other text; `info["lines"]` has it."""
    layout, text = random.Random(seed), random.Random(f"{seed} {wording}")
    theme, content = layout.choice(THEMES), layout.choice([_chat, _list, _article])
    if seed % 4 < 3:
        screen = _Screen(layout.choice(PHONES), 3, theme, text)
        screen.clock(36, 16, 16)
        screen.words(110, 66, 170, 18)
        content(screen, layout, 0, screen.width, 17)
        for tab in range(4):
            screen.words(24 + tab * screen.width / 4, screen.height - 44, 40, 11, screen.faint)
    else:
        *size, scale = layout.choice(DESKTOPS)
        screen = _Screen(tuple(size), scale, theme, text)
        screen.box(0, 0, 240, screen.height, screen.panel)
        for menu in range(6):
            screen.words(280 + menu * 110, 14, 60, 13)
        for y in range(70, 490, 35):
            screen.words(24, y, layout.uniform(60, 170), 13)
        content(screen, layout, 320, 720, 15)
    screen.image.info["lines"] = screen.lines
    return screen.image

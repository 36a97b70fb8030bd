"""Keeps Sixel and Kitty pictures on the screen in step with the text around them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from photosearch.tui.drawing.pictures import Picture, place
from photosearch.tui.terminal import Terminal

_MOST_KEPT = 300  # pictures in Kitty's memory


@dataclass(frozen=True)
class Placement:
    x: int
    y: int
    rows: int  # fewer than the picture's where the window cuts it off
    picture: Picture
    blank: str  # one line of empty cells, as wide as the picture


class Overlay:
    """Sends only what changed, so moving the cursor costs no pixels."""

    def __init__(self) -> None:
        self._drawn: dict[Placement, int] = {}
        self._kept: dict[int, None] = {}  # ids, oldest first
        self._numbers = count(1)

    def update(self, placements: Iterable[Placement], terminal: Terminal) -> str:
        """The escape codes after which just these are on the screen."""
        wanted = dict.fromkeys(placements)
        is_kitty, codes = terminal.graphics == "kitty", []
        for gone in self._drawn.keys() - wanted:
            number = self._drawn.pop(gone)
            if is_kitty:  # Sixel is erased by the text that takes its place
                codes.append(f"\x1b_Ga=d,d=i,i={gone.picture.id},p={number},q=2\x1b\\")
        for new in (each for each in wanted if each not in self._drawn):
            self._drawn[new] = next(self._numbers)
            codes += [f"\x1b[{new.y + row + 1};{new.x + 1}H{new.blank}" for row in reversed(range(new.rows))]
            codes.append(f"\x1b[{new.y + 1};{new.x + 1}H{self._hand_over(new.picture) if is_kitty else ''}")
            codes.append(place(new.picture, terminal, new.rows, self._drawn[new]))
        return f"\x1b7{''.join(codes)}\x1b8" if codes else ""

    def clear(self, terminal: Terminal) -> str:
        """For when the terminal may have moved or dropped them, as after a resize."""
        return self.update([], terminal) + self._free(list(self._kept))

    def _hand_over(self, picture: Picture) -> str:
        is_there = picture.id in self._kept
        self._kept.pop(picture.id, None)
        self._kept[picture.id] = None
        return "" if is_there else self._free(list(self._kept)[:-_MOST_KEPT]) + picture.pixels

    def _free(self, ids: list[int]) -> str:
        for id in ids:
            del self._kept[id]
        return "".join(f"\x1b_Ga=d,d=I,i={id},q=2\x1b\\" for id in ids)

"""The grid with a face on each tile."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType

from photosearch.records import Ranking
from photosearch.tui.grid.listing import Listing, Section, Tile
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.people.portraits import Portraits
from photosearch.tui.people.roster import Card
from photosearch.tui.session import Session
from photosearch.tui.widgets.text_input import Prompt


@dataclass(frozen=True)
class _CardListing(Listing):
    """Its ids are those of cards, and not of photos."""

    shape = 0.5


class FaceWall(PhotoGrid):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.view", "Photos", tooltip="Show this person's photos"),
        Binding("space", "select", "Select", tooltip="Select or unselect the person"),
        Binding("right_square_bracket", "section(1)", "Next", show=False, tooltip="Go to the unnamed groups"),
        Binding("left_square_bracket", "section(-1)", "Previous", show=False, tooltip="Go to the named people"),
    ]
    caption_style = "text"
    dims_cursor = False  # it marks the face that the prompt asks about

    def __init__(self, session: Session, cards: Mapping[int, Card]) -> None:
        """Captions follow each change of `cards`, but tiles move only in `list_cards`."""
        super().__init__(session)
        self.cards, self.portraits = cards, Portraits(session)
        self.load_tiles = self._faces
        self.shows_cursor = True

    @property
    def ids(self) -> Sequence[int]:
        return self.listing.ranking.ids

    @property
    def card(self) -> Card | None:
        return self.cards[self.ids[self.cursor]] if self.listing else None

    def chosen(self) -> list[Card]:
        """The selected cards, or else the one under the cursor."""
        return [self.cards[self.ids[index]] for index in sorted(self.selected) or [self.cursor]] if self.listing else []

    def list_cards(self, ids: Sequence[int], sections: Sequence[Section]) -> None:
        """The cursor and the selection stay on their cards."""
        loaded = {self.ids[index]: tile for index, tile in self._tiles.items() if tile.picture}
        tiles = {index: loaded[id] for index, id in enumerate(ids) if id in loaded}
        listing = _CardListing(Ranking(array("q", ids)), tuple(each for each in sections if each.count))
        self.switch_to(listing, tiles, self.plan.box, in_place=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.listing) and action != "select_all"

    def focus_on_click(self) -> bool:
        """An open prompt keeps the focus, or the next name would be taken for keys."""
        return not self.screen.query_one(Prompt).display

    async def action_up(self) -> None:
        self.action_rows(-1)

    def usual_tile_width(self, width: int) -> int:
        return 26 if self.session.terminal.graphics == "blocks" else 17

    def caption(self, index: int, tile: Tile | None, width: int) -> list[tuple[str, str]]:
        card = self.cards[self.ids[index]]
        if card.is_gone:
            return [(f"→ {card.name}", "") if card.name else ("", "recognised")]
        return [(card.name or "?", "hidden" if card.is_hidden else f"{card.count:,}" * bool(card.count))]

    def _faces(self, listing: Listing, indexes: Sequence[int], box: tuple[int, int]) -> dict[int, Tile]:
        return {at: Tile(None, self.portraits.cover(self.cards[listing.ranking.ids[at]], box)) for at in indexes}

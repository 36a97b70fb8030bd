"""The people and groups as the wall knows them. A change shows here at once, before its job has run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from photosearch.records import Face, Group
from photosearch.user_text import fold


@dataclass(frozen=True)
class Card:
    """What a tile stands for: a person, a group, or with `face` a single face."""

    id: int
    name: str | None
    count: int = 0  # photos
    is_hidden: bool = False
    is_gone: bool = False  # merged or recognised; its tile stays until the user stops naming
    face: Face | None = None

    @property
    def needs_name(self) -> bool:
        return not (self.name or self.is_hidden or self.is_gone)

    @property
    def title(self) -> str:
        return f"“{self.name}”" if self.name else f"group {self.id}"


class Roster:
    def __init__(self) -> None:
        self.cards: dict[int, Card] = {}

    def update(self, shown: Iterable[Group], hidden: Iterable[Group]) -> None:
        fresh = {
            group.id: Card(group.id, group.name, group.count, is_hidden)
            for groups, is_hidden in ((shown, False), (hidden, True))
            for group in groups
        }
        gone = [replace(card, is_gone=True) for id, card in self.cards.items() if id not in fresh]
        self.cards.update(fresh)
        self.put(gone)

    def put(self, cards: Iterable[Card]) -> None:
        self.cards.update((card.id, card) for card in cards)

    def listed(self, *, hidden: bool) -> list[Card]:
        """People and then groups, the largest first."""
        cards = (card for card in self.cards.values() if card.is_hidden == hidden and not card.is_gone)
        return sorted(cards, key=lambda card: (not card.name, -card.count, card.name or "", card.id))

    def people(self) -> dict[str, Card]:
        """By folded name, the largest first."""
        named = [card for card in self.cards.values() if card.name and not card.is_gone]
        return {fold(card.name or ""): card for card in sorted(named, key=lambda card: -card.count)}

    def name(self, cards: Sequence[Card], name: str) -> Card | None:
        """Returns the person who had the name already, into whom the others are merged."""
        owner = self.people().get(fold(name))
        kept = owner or cards[0]
        self.put(replace(card, name=name, is_gone=card.id != kept.id) for card in cards)
        return owner

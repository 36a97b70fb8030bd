"""The prompt for a name, which says when the name would merge two people, and offers a suggestion."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from photosearch.tui.people.roster import Card
from photosearch.tui.widgets.text_input import Choice, NameIndex, Prompt
from photosearch.user_text import counted, fold, printable


class NamingPrompt(Prompt):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "Done"),
        Binding("down", "screen.skip(1)", "Skip", priority=True, tooltip="Skip this group; so does an empty name"),
        Binding("up", "screen.skip(-1)", "Back", show=False, tooltip="Back to a group that you skipped"),
        Binding("ctrl+x", "screen.hide_and_go_on", "Hide", priority=True, tooltip="Hide this group"),
        Binding("ctrl+z", "screen.undo", "Undo", tooltip="Undo, and return to that group"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.cards: Sequence[Card] = ()  # those that are being named
        self._people: Mapping[str, Card] = {}
        self._names = NameIndex([])
        self._suggestion: str | None = None

    def ask_for_name(
        self,
        question: str,
        then: Callable[[str], object],
        hint: str,
        cards: Sequence[Card],
        people: Mapping[str, Card],
        default: str = "",
    ) -> None:
        """`people` are by folded name. `then` is called for an empty answer too."""
        self.cards, self._people, self._suggestion = cards, people, None
        self._names = NameIndex(each.name for each in people.values() if each.name and not each.is_hidden)
        self.ask(question, then, hint, default=default, complete=self._choices, allow_empty=True)

    def suggest(self, name: str | None) -> None:
        self._suggestion = name
        if name and not self._field.text:
            self._field.offer()

    def _choices(self, typed: str) -> list[Choice]:
        """With nothing typed, Tab takes only a suggestion that is on the screen."""
        names = self._names.starting(typed) if typed.strip() else [self._suggestion] if self._suggestion else []
        return [(name, name) for name in names]

    def line_below(self, typed: str, choices: Content) -> Content:
        owner = self._people.get(fold(typed))
        if owner and [owner.id] != [card.id for card in self.cards]:
            about = counted(owner.count, "photo") + ", hidden" * owner.is_hidden
            warning = Content.styled(printable(f"Merges with {owner.title} ({about})  "), "bold $text-warning")
            return warning + choices if len(self._field.choices) > 1 else warning
        if choices and not typed:
            return Content("Looks like someone you have named:  ") + choices
        return super().line_below(typed, choices)

"""Tab completion of queries, names and folders, the line of input that offers it, and the prompt built on that."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from photosearch.query.filter_values import quote
from photosearch.query.filters import FILTERS
from photosearch.query.sentence import JOINTS
from photosearch.tui.session import EXPECTED_ERRORS, in_thread
from photosearch.user_text import fold, printable

Choice = tuple[str, str]  # a label, and the whole text after choosing it
Completer = Callable[[str], list[Choice]]
_MOST = 40
_FILTER = re.compile(r'(?:^|(?<=\s))-?(\w+):("?)([^":]*)$')
_LAST_WORD = re.compile(r"(?:^|(?<=[\s-]))[a-z]{2,}$")
_NAMED = ("person", "folder", "album", "tag", "place")  # the filters whose values are offered for plain words
_PLAIN_NAME = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+)*")
_MOST_NAMED = 8
_AFTER_IN = re.compile(r"\b(?:in|near) (\w[\w ]+)$")


class NameIndex:
    """Finds the names that start with the typed text, and then those with a later word that does."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = [(name, fold(name)) for name in names]

    def starting(self, typed: str, *, any_word: bool = True) -> list[str]:
        start = fold(typed) + " " * typed.endswith(" ")
        found = [name for name, folded in self._names if folded.startswith(start)]
        if any_word:
            found += [name for name, folded in self._names if f" {start}" in folded and not folded.startswith(start)]
        return found[:_MOST]


def complete_name(names: Callable[[], Iterable[str]]) -> Completer:
    """`names` may be slow, so it is called once, in the thread that first completes."""
    known = cache(lambda: NameIndex(names()))
    return lambda text: [(name, name) for name in known().starting(text)]


def complete_query(text: str, values: Callable[[str], NameIndex]) -> list[Choice]:
    """`values` gives what a filter can take, by the filter's name."""
    if (found := _FILTER.search(text)) and found[1].lower() in FILTERS:
        name, typed = found[1].lower(), found[3]
        if not typed.startswith(" "):
            before = text[: found.start(2)]
            options = [(value, f"{before}{quote(value)} ") for value in values(name).starting(typed)]
            if options:
                return [] if [fold(value) for value, _ in options] == [fold(typed)] and not found[2] else options
    choices = []
    if found := _AFTER_IN.search(text):
        places = values("place").starting(found[1], any_word=False)
        choices += [(place, f"{text[: found.start(1)]}{place} ") for place in places if fold(place) != fold(found[1])]
    if found := _LAST_WORD.search(text):
        choices += [(f"{name}:", f"{text[: found.start()]}{name}:") for name in FILTERS if name.startswith(found[0])]
    return list(dict.fromkeys(choices + _complete_words(text, values)))


def _complete_words(text: str, values: Callable[[str], NameIndex]) -> list[Choice]:
    """The names that start with the last few words."""
    starts = [word.start() for word in re.finditer(r"(?<!\S)[^\W\d]", text)][-3:]
    for start in starts if text.count('"') % 2 == 0 else ():
        if len(typed := text[start:]) >= 3 and not (typed.endswith(" ") or typed.lower() in JOINTS | {"the"}):
            names = [(name, value) for name in _NAMED for value in values(name).starting(typed)]
            names = [(name, value) for name, value in names if f" {fold(typed)} " not in f" {fold(value)} "]
            if names:
                return [
                    (value, text[:start] + _typed(name, value, text[:start])) for name, value in names[:_MOST_NAMED]
                ]
    return []


def _typed(name: str, value: str, before: str) -> str:
    """A name goes in as a filter, so that nothing in it is syntax. But `emma or` can only be followed by words."""
    is_plain = _PLAIN_NAME.fullmatch(value) and (
        name in ("tag", "place") or re.search(r"(?<!\S)[^\s:\"]+ or $", before)
    )
    return f"{value} " if is_plain else f"{name}:{quote(value)} "


def complete_folder(text: str) -> list[Choice]:
    parent, start = os.path.split(text)
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(parent or ".")) as entries:
        names = sorted(
            entry.name
            for entry in islice(entries, 5000)
            if entry.name.casefold().startswith(start.casefold())
            and (start or not entry.name.startswith("."))
            and printable(entry.name) == entry.name
            and entry.is_dir()
        )
        return [(name, os.path.join(parent, name, "")) for name in names[:_MOST]]
    return []


class CompletingInput(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "OK"),
        Binding("tab", "complete(1)", "Complete"),
        Binding("shift+tab", "complete(-1)", show=False),
    ]

    class ChoicesChanged(Message):
        """Tells the parent to show `choice_line` again."""

    def __init__(self, submit: Callable[[], object], placeholder: str = "") -> None:
        self._escaped: dict[str, str] = {}
        super().__init__(placeholder=placeholder, select_on_focus=False)
        self.cursor_blink = False
        self.submit = submit
        self.complete: Completer = lambda text: []
        self.choices: list[Choice] = []
        self._chosen = -1
        self._offered_for: str | None = None

    @property
    def text(self) -> str:
        """The real text. `value` is its printable form, in which a control character of a file name is escaped."""
        text = self.value
        for shown, real in self._escaped.items():
            text = text.replace(shown, real)
        return text

    @text.setter
    def text(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(self.value)

    async def type_text(self, text: str) -> None:
        self.replace(text, *self.selection)

    async def action_submit(self) -> None:
        self.submit()

    def validate_value(self, value: str) -> str:
        if printable(value) != value:
            self._escaped |= {printable(word): word for word in value.split(" ") if printable(word) != word}
        return printable(value)

    def on_input_changed(self) -> None:
        if not self.is_cycling():
            self.offer()

    def is_cycling(self) -> bool:
        """Whether Tab is stepping through the choices, which must then stay as they are."""
        return len(self.choices) > 1 and self._chosen >= 0 and self.choices[self._chosen][1] == self.text

    def offer(self) -> None:
        self.run_worker(self._offer, group="choices", exclusive=True)  # type: ignore[arg-type]

    async def _offer(self) -> None:
        text = self.text
        choices = []
        with suppress(*EXPECTED_ERRORS):  # the same error is shown when the text is submitted
            choices = await in_thread(self.complete, text)
        if text == self.text and not self.is_cycling():
            self.choices, self._chosen, self._offered_for = choices, -1, text
            self.post_message(self.ChoicesChanged())

    async def action_complete(self, step: int) -> None:
        if self._offered_for != self.text and not self.is_cycling():
            await self._offer()
        if not self.choices:
            self.nothing_to_complete(step)
            return
        self._chosen = (self._chosen + step if self._chosen >= 0 else min(step, 0)) % len(self.choices)
        self.text = self.choices[self._chosen][1]
        self.post_message(self.ChoicesChanged())

    def nothing_to_complete(self, step: int) -> None:
        """Called when Tab finds no choices. Subclasses may move the focus."""

    def choice_line(self, width: int) -> Content:
        labels = [f" {printable(label)} " for label, _ in self.choices]
        first = 0
        while first < self._chosen and sum(cell_len(each) + 1 for each in labels[first : self._chosen + 1]) > width - 8:
            first += 1
        chips = [
            Content.styled(label, "bold $background on $accent" if number == self._chosen else "$foreground on $panel")
            for number, label in enumerate(labels)
        ]
        return Content(" ").join([Content.styled("tab ▸", "bold $text-accent"), *chips[first:]]) if chips else Content()


class Prompt(VerticalGroup):
    """Asks for one line at the bottom of the screen, so that the photos in question stay in view."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "Cancel")]

    def __init__(self) -> None:
        super().__init__()
        self._field, self._below = CompletingInput(self._submit), Static()
        self._then: Callable[[str], object] = str
        self._hint = self._default = ""
        self._allow_empty = False
        self._came_from: Widget | None = None
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._field
        yield self._below

    def ask(
        self,
        question: str,
        then: Callable[[str], object],
        hint: str = "",
        *,
        value: str = "",
        default: str = "",
        complete: Completer = lambda text: [],
        allow_empty: bool = False,
    ) -> None:
        """Calls `then` with the answer, unless the user cancels. An empty answer means `default`, or else cancels.

        With `allow_empty`, an empty answer is passed on like any other.
        """
        self._came_from = self._came_from if self.display else self.screen.focused
        self._then, self._hint, self._allow_empty, self.display = then, hint, allow_empty, True
        self._default, self._field.placeholder = default, printable(default)
        self.border_title = Content(printable(question))
        self._field.complete, self._field.choices, self._field.text = complete, [], value
        self._field.offer()
        self.screen.set_focus(self._field)

    def on_completing_input_choices_changed(self, event: CompletingInput.ChoicesChanged) -> None:
        event.stop()
        choices = self._field.choice_line(self.screen.size.width - 4)
        self._below.update(self.line_below(self._field.text, choices), layout=False)

    def line_below(self, typed: str, choices: Content) -> Content:
        return choices or Content(self._hint)

    def _submit(self) -> None:
        self.action_cancel()
        if (answer := self._field.text.strip() or self._default) or self._allow_empty:
            self._then(answer)

    def on_descendant_blur(self) -> None:
        if self.app.app_focus and self.screen.focused is not self._field:
            self.display = False

    def action_cancel(self) -> None:
        self.screen.set_focus(self._came_from)
        self.display = False

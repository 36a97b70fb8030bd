"""The wall of people and unnamed groups, where they are named one after another, merged and hidden."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from photosearch.errors import PhotosearchError
from photosearch.people.people import checked_person_name
from photosearch.query.filter_values import quote
from photosearch.records import Group, PeopleUndo
from photosearch.tui.drawing.canvas import Notice
from photosearch.tui.drawing.pictures import Picture
from photosearch.tui.formatting import MUTED, join_with_dots
from photosearch.tui.grid.listing import Section
from photosearch.tui.job_screen import SearchFor
from photosearch.tui.people.changing import ChangingScreen
from photosearch.tui.people.consent import Consent
from photosearch.tui.people.gallery import Box, Gallery
from photosearch.tui.people.naming import NamingPrompt
from photosearch.tui.people.portraits import spread
from photosearch.tui.people.review import ReviewScreen
from photosearch.tui.people.roster import Card, Roster
from photosearch.tui.people.wall import FaceWall
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.user_text import counted, first_and_more

_Found = tuple[bool, list[Group], list[Group]]  # whether faces are on, those who are shown, and those who are hidden
_LEAVING_KEYS = ("escape", "q", "ctrl+c", "ctrl+q")


class PeopleScreen(ChangingScreen[_Found]):
    AUTO_FOCUS = "FaceWall"
    VERTICAL_BREAKPOINTS = [(0, "-low"), (34, "-high")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "back", "Back"),
        Binding("n", "name", "Name", tooltip="Name groups one by one, or rename a person"),
        Binding("m", "merge", "Merge", tooltip="Merge the selected people and groups"),
        Binding("r", "review", "Review", tooltip="Review a person's least certain faces"),
        Binding("x", "unhide", "Unhide"),  # gives the key its other name among the hidden
        Binding("x", "hide", "Hide", tooltip="Hide or unhide the person or group"),
        Binding("H", "show_hidden", "Hidden", tooltip="Show the hidden, or the others"),
        Binding("u", "undo", "Undo", show=False, tooltip="Undo the last change"),
        # Not a letter, so that no stray typing can start a download.
        Binding("ctrl+e", "enable", "Switch on", tooltip="Switch faces on (fetches 11 MB)"),
    ]

    def __init__(self, session: Session) -> None:
        self._asker = NamingPrompt()
        super().__init__(session, self._asker)
        self._roster = Roster()
        self.wall, self._strip = FaceWall(session, self._roster.cards), Gallery(session)
        self.wall.empty_notice = self._why_empty
        self._has_read = asyncio.Event()
        self._is_enabled, self._shows_hidden = True, False
        self._awaits_groups = True  # the cursor goes to the first unnamed group, once there is one
        self._is_series = False  # whether the prompt goes on to the next unnamed group
        self._summary = Content("People")

    def compose(self) -> ComposeResult:
        yield from (self.wall, self._strip, Consent(), *self.bottom_widgets)

    def on_mount(self) -> None:
        self.wall.changes.subscribe(self, lambda _: self._wall_changed())

    async def before_key(self, key: str) -> None:
        """Keys that were typed ahead wait for the list, so that they act as they would have a moment later."""
        if key not in _LEAVING_KEYS:
            await self._has_read.wait()

    @property
    def undo_key(self) -> str:  # type: ignore[override]
        return "ctrl+z" if self.prompt.display else "u"

    @property
    def _is_in_series(self) -> bool:
        return self._is_series and self.prompt.display

    # What is shown

    def read(self) -> _Found:
        return self.people.is_enabled, self.people(), self.people(hidden=True)

    def show(self, found: _Found) -> None:
        self._is_enabled, shown, hidden = found
        self._has_read.set()
        self._roster.update(shown, hidden)
        named = sum(bool(each.name) for each in shown)
        rest = join_with_dots(
            self._is_enabled and counted(len(shown) - named, "unnamed group"), hidden and f"{len(hidden):,} hidden"
        )
        self._summary = Content.assemble((counted(named, "person", "people"), "bold"), (rest and f" · {rest}", MUTED))
        if self.prompt.display:
            self.wall.changed()
            return
        self._arrange()
        if self._awaits_groups and named < len(shown) and not self._shows_hidden:
            self.wall.go_to(named)
        self._awaits_groups &= named == len(shown) and (self.session.is_indexing or not self._is_enabled)

    def reading_failed(self) -> None:
        self._has_read.set()

    def _arrange(self) -> None:
        cards = self._roster.listed(hidden=self._shows_hidden)
        named = sum(bool(card.name) for card in cards)
        parts = [("Hidden", len(cards))] if self._shows_hidden else [("People", named), ("Unnamed", len(cards) - named)]
        self.wall.list_cards(
            [card.id for card in cards], [Section(title, count, f"{count:,}") for title, count in parts]
        )
        self.set_class(not cards, "-empty").set_class(not self._is_enabled, "-off")
        if cards and not self.focused:
            self.set_focus(self.wall)
        self.refresh_bindings()

    def _wall_changed(self) -> None:
        card, count = self.wall.card, len(self.wall.selected)
        self.status.show(Content.styled(f"✓ {count:,} selected  " * bool(count), "bold $text-success") + self._summary)
        if card and self._is_in_series and [each.id for each in self._asker.cards] not in ([card.id], []):
            # The mouse has moved the cursor. It may choose another group to name.
            if not card.needs_name:
                self._go_to(card := self._asker.cards[0])
            self._ask_about(card)
        if card:
            title = card.name or f"Group {card.id}"
            self._strip.show(
                (card.id, card.count), partial(self._more_faces, card), title, counted(card.count, "photo")
            )

    def _more_faces(self, card: Card, boxes: Sequence[Box]) -> list[Picture | None]:
        portraits = self.wall.portraits
        faces = portraits.sample(card)[0 if self._strip.has_lead else 1 :]  # the first is on its tile
        return [portraits.painted(face, box) for face, box in zip(spread(faces, len(boxes)), boxes, strict=False)]

    def _why_empty(self) -> Notice:
        if not self._has_read.is_set():
            return []
        if self._shows_hidden:
            return [("Nobody is hidden", "title"), ("Press H to see the others.", "muted")]
        if self.session.is_indexing:
            return [("Looking for faces", "title"), ("You can go on searching meanwhile.", "muted")]
        return [("No people", "title"), ("A group appears once the same face is in two photos.", "muted")]

    def _make_room_for_naming(self) -> None:
        is_naming = self._is_in_series and bool(self._asker.cards)
        self._strip.has_lead = is_naming and self.has_class("-low")
        self.set_class(is_naming, "-naming")

    def on_descendant_focus(self) -> None:
        self._make_room_for_naming()
        if not self.prompt.display and self._has_read.is_set():
            self._arrange()

    # Naming

    def action_name(self) -> None:
        cards = self.wall.chosen()
        if len(cards) > 1:
            self.action_merge()
        elif cards and (cards[0].name or cards[0].is_hidden):
            hint = "A name that exists merges the two."
            self._ask_once(f"{'Rename' if cards[0].name else 'Name'} {cards[0].title} as", hint, cards)
        else:
            self.wall.selected = set()
            self._ask_about(cards[0] if cards else None)

    def action_merge(self) -> None:
        if len(cards := self.wall.chosen()) < 2:
            self.session.activity.fail("Select two or more with space first.")
            return
        question = f"Merge {first_and_more([card.title for card in cards])} as"
        self._ask_once(question, "They become one person with this name.", cards, cards[0].name or "")

    def _ask_once(self, question: str, hint: str, cards: Sequence[Card], default: str = "") -> None:
        self._is_series = False
        self._asker.ask_for_name(question, partial(self._give_name, cards), hint, cards, self._roster.people(), default)

    def _ask_about(self, card: Card | None) -> None:
        """The prompt stays open even with no group left, so that a name that was typed ahead is not taken for keys."""

        def answer(name: str) -> None:
            if card and self._give_name([card], name):
                self._go_on(1)
            elif card or name:
                self._ask_about(card)

        self._is_series = True
        if card:
            self._go_to(card)
            question = f"Who is this? ({counted(card.count, 'photo')})"
            hint = "Type a name and press enter. Enter alone skips."
            self.run_worker(partial(self._suggest, card), group="suggest", exclusive=True)  # type: ignore[arg-type]
        else:
            question, hint = "No more groups to name", "Press enter or esc to finish."
        self._asker.ask_for_name(question, answer, hint, [card] if card else [], self._roster.people())
        self._make_room_for_naming()

    async def _suggest(self, card: Card) -> None:
        await asyncio.wrap_future(self.session.after_jobs())  # waits for the names that were just given
        with suppress(*EXPECTED_ERRORS):
            name = await in_thread(self.people.suggest, card.id)
            if self._asker.cards == [card]:
                self._asker.suggest(name)

    def _go_to(self, card: Card) -> None:
        if card.id in self.wall.ids:
            self.wall.go_to(self.wall.ids.index(card.id))

    def _go_on(self, step: int) -> None:
        start = self.wall.cursor + step * bool(self._asker.cards)
        ids = self.wall.ids[start::step] if start >= 0 else ()
        card = next((card for id in ids if (card := self._roster.cards[id]).needs_name), None)
        if card or step > 0:
            self._ask_about(card)

    def action_skip(self, step: int) -> None:
        self._go_on(step)

    def _give_name(self, cards: Sequence[Card], name: str) -> bool:
        """False if the name cannot be used."""
        if not name:
            return True
        try:
            checked_person_name(name)
        except PhotosearchError as error:
            self.session.activity.fail(str(error))
            return False
        owner, what = self._roster.name(cards, name), first_and_more([card.title for card in cards])
        if owner and [owner.id] != [card.id for card in cards]:
            done = f"Merged {what} with {owner.title}"
        else:
            done = f"{'Merged' if cards[1:] else 'Renamed' if cards[0].name else 'Named'} {what} as “{name}”"
        self.wall.selected = set()
        self.change(done, partial(self._store_name, cards, name), partial(self._put_back, cards))
        self.wall.changed()
        return True

    def _store_name(self, cards: Sequence[Card], name: str) -> PeopleUndo:
        for card in cards:
            if not card.name and (given := self.people.name_of(card.id)):
                raise PhotosearchError(f"Group {card.id} has meanwhile been named “{given}”, and keeps that name.")
        try:
            self.people.count(cards[0].id)
        except PhotosearchError:
            # An earlier name has claimed the whole group meanwhile, so this one goes to the face that the user saw.
            if len(cards) == 1 and (faces := self.wall.portraits.sample(cards[0])):
                return self.people.confirm(name, faces[0])
        return self.people.name_groups(name, [card.id for card in cards])

    def _put_back(self, cards: Sequence[Card]) -> None:
        self._roster.put(cards)
        if not self._is_in_series or cards[0].id not in self.wall.ids:
            self._arrange()
        if self._is_in_series and cards[0].needs_name:
            self._ask_about(cards[0])
        elif not self._is_in_series:
            self._go_to(cards[0])

    # The other actions

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("skip", "hide_and_go_on"):
            return self._is_in_series
        if action == "enable":
            return not (self._is_enabled or self.prompt.display)
        if action == "unhide" and not self._shows_hidden:
            return False
        if action in ("merge", "review", "hide", "unhide"):
            return bool(self.wall.listing) and not self.prompt.display and (self._is_enabled or action != "review")
        if action == "show_hidden":
            return not self.prompt.display
        return action != "name" or self._is_enabled or bool(self.wall.listing)

    def action_hide(self) -> None:
        self._hide(self.wall.chosen(), not self._shows_hidden)
        self._arrange()

    action_unhide = action_hide

    def action_hide_and_go_on(self) -> None:
        if self._asker.cards:
            self._hide(self._asker.cards, True)
            self._go_on(1)

    def _hide(self, cards: Sequence[Card], is_hidden: bool) -> None:
        self._roster.put(replace(card, is_hidden=is_hidden) for card in cards)
        done = f"{'Hid' if is_hidden else 'Unhid'} {first_and_more([card.title for card in cards])}"
        work = partial(self.people.hide if is_hidden else self.people.unhide, *(card.id for card in cards))
        self.change(done, work, partial(self._put_back, cards))

    def action_show_hidden(self) -> None:
        self._shows_hidden = not self._shows_hidden
        self._arrange()
        if self.wall.listing:
            self.wall.go_to(0)

    def action_view(self) -> None:
        if card := self.wall.card:
            self.app.post_message(SearchFor(f"person:{quote(card.name) if card.name else card.id}"))

    async def action_review(self) -> None:
        if (card := self.wall.card) and card.name:
            self.steps.clear()  # the review's changes will lie on top of them
            await self.app.push_screen(ReviewScreen(self.session, card.name))
        else:
            self.session.activity.fail("Only a named person can be reviewed. Press n to name this group.")

    def action_back(self) -> None:
        if not self.wall.drop_selection():
            self.app.pop_screen()

    def action_enable(self) -> None:
        async def enable() -> None:
            try:
                await in_thread(self.people.enable)
            finally:
                self.session.is_indexing = False
                self.wall.redraw()
            self.session.activity.note("Faces are on. On the People screen, press n to name the groups.")

        if self.session.is_indexing:
            self.session.activity.fail("The library is being indexed. Switch faces on when that is done.")
        else:
            self.session.is_indexing = True  # it can take hours, so it does not hold up the queue of jobs
            self.run_task(enable)

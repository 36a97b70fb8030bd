"""What can be done with a photo or a selection, on every screen that shows some."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message

from photosearch.errors import PhotosearchError
from photosearch.query.filters import quote
from photosearch.records import Photo
from photosearch.tui import desktop
from photosearch.tui.completion import NameCompleter, complete_folder
from photosearch.tui.formatting import short_path
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.keyline import KeyBar
from photosearch.tui.prompt import Prompt
from photosearch.tui.session import Progress, Session, in_thread
from photosearch.tui.widgets.base import BaseScreen
from photosearch.tui.widgets.bottom_bars import StatusLine
from photosearch.user_text import counted

_MOST_AT_ONCE = 12  # windows to open, or examples in a query
_NEED_A_PHOTO = {"like", "open", "reveal", "copy_path", "copy_files", "add_tag", "remove_tag", "teach"}
Targets = Callable[[], list[Photo]]


class SearchFor(Message):
    def __init__(self, query: str) -> None:
        super().__init__()
        self.query = query


class LibraryChanged(Message):
    """A job has ended."""


class PhotoScreen(BaseScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "like", "Similar", tooltip="Find more photos like this"),
        Binding("o", "open", "Open", tooltip="Open in the system viewer"),
        Binding("f", "reveal", "Show in folder", show=False, tooltip="Show in the file manager"),
        Binding("y", "copy_path", "Copy path", show=False, tooltip="Copy the path to the clipboard"),
        Binding("c", "copy_files", "Copy", tooltip="Copy the files to a folder"),
        Binding("t", "add_tag", "Tag", tooltip="Add a tag"),
        Binding("x", "remove_tag", "Untag", show=False, tooltip="Remove a tag, or reject an auto tag"),
        Binding("e", "teach", "Teach a tag", show=False, tooltip="Teach a tag from these examples"),
        Binding("n", "define", "New tag", show=False, tooltip="Define a new tag by its name"),
        Binding("u", "undo", "Undo", show=False, tooltip="Undo the last change of tags"),
    ]

    def __init__(self, session: Session, grid: PhotoGrid) -> None:
        super().__init__()
        self.session, self.library, self.grid = session, session.library, grid
        self.prompt, self.status = Prompt(), StatusLine(session)

    def compose_bottom(self) -> ComposeResult:
        yield self.prompt
        yield self.status
        yield KeyBar()

    def on_mount(self) -> None:
        self.grid.changes.subscribe(self, lambda _: self.grid_changed())

    def grid_changed(self) -> None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _NEED_A_PHOTO or bool(self.grid.listing)

    def indexes(self) -> list[int]:
        """What an action applies to."""
        return sorted(self.grid.selected) or [self.grid.cursor]

    def targets(self, most: int | None = None) -> tuple[Targets, str]:
        """Fixed at once, since the results may change before a job runs; fetched later, since they may be many."""
        listing, indexes = self.grid.listing, self.indexes()

        def fetch() -> list[Photo]:
            if most and len(indexes) > most:
                raise PhotosearchError(f"{len(indexes):,} photos are selected. Select at most {most} for that.")
            if photos := list(listing.photos(self.library, indexes).values()):
                return photos
            raise PhotosearchError("That photo has left the library. Its file was deleted or forgotten.")

        noun = "file" if listing.is_of_files else "photo"
        is_named = indexes == [self.grid.cursor] and self.grid.photo
        return fetch, self.grid.photo.path.name if is_named and self.grid.photo else counted(len(indexes), noun)

    def start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs `work` for the app, so that it outlives this screen. Its error goes to the status line."""
        app = self.app

        async def run() -> None:
            try:
                await work()
            except (PhotosearchError, OSError) as error:
                self.session.activity.fail(str(error))
            finally:
                self.session.activity.current = None
            app.post_message(LibraryChanged())

        app.run_worker(run, group="jobs")  # type: ignore[arg-type]

    def job(self, work: Callable[[], str], doing: str = "") -> None:
        """Runs `work` in a thread, after earlier jobs, and shows the message that it returns."""

        activity = self.session.activity

        def run() -> None:
            activity.current = Progress(doing, 0, None, "") if doing else None
            activity.note(work())

        # Handed over at once, so that a tag is saved even if the next key quits.
        done = self.session.jobs.submit(run)
        self.start(partial(in_thread, done.result))

    def action_like(self) -> None:
        targets, _ = self.targets(_MOST_AT_ONCE)

        async def search() -> None:
            photos = await in_thread(targets)
            self.app.post_message(SearchFor(" ".join(f"like:{quote(short_path(photo.path))}" for photo in photos)))

        self.start(search)

    def action_open(self) -> None:
        self._hand_over(desktop.open_file, "Opened {}.")

    def action_reveal(self) -> None:
        self._hand_over(desktop.show_in_folder, "Opened the folder of {}.")

    def _hand_over(self, how: Callable[[Path], None], done: str) -> None:
        targets, what = self.targets(_MOST_AT_ONCE)

        def hand_over() -> None:
            photos = targets()
            if offline := [photo.path for photo in photos if not photo.online]:
                raise PhotosearchError(
                    f"{short_path(offline[0])} is offline or gone, or has changed. Connect its drive, or index it."
                )
            self.session.activity.note(done.format(what))
            for photo in photos:
                how(photo.path)

        self.start(partial(in_thread, hand_over))

    def action_copy_path(self) -> None:
        targets, what = self.targets()

        async def copy() -> None:
            paths = "\n".join(str(photo.path) for photo in await in_thread(targets))
            self.app.copy_to_clipboard(paths.encode(errors="replace").decode())
            self.session.activity.note(f"Copied the path of {what}.")
            await in_thread(partial(desktop.copy, paths))

        self.start(copy)

    def action_copy_files(self) -> None:
        targets, what = self.targets()

        def copy(folder: str) -> str:
            self.session.copy_folder = folder
            copied = self.library.copy_to(targets(), folder)
            there = f"; {copied.already_there:,} already there" * bool(copied.already_there)
            offline = f"; left out {copied.offline:,} offline" * bool(copied.offline)
            return f"Copied {counted(len(copied.paths), 'photo')} to {folder}{there}{offline}."

        self.prompt.ask(
            f"Copy {what} to the folder",
            lambda folder: self.job(partial(copy, folder)),
            value=self.session.copy_folder,
            hint="It is made if need be. Nothing is overwritten.",
            complete=complete_folder,
        )

    def ask_for_name(
        self, question: str, hint: str, names: Callable[[], list[str]], then: Callable[[str], object], default: str = ""
    ) -> None:
        known = cache(lambda: NameCompleter(names()))
        self.prompt.ask(question, then, hint=hint, default=default, complete=lambda text: known().choices(text))

    def _ask_for_tag(self, question: str, hint: str, names: Callable[[], list[str]], do: Callable[[str], str]) -> None:
        self.ask_for_name(question, hint, names, lambda name: self.job(partial(do, name), "Tagging"))

    def all_tags(self) -> list[str]:
        return [count.name for count in self.library.tags.counts()]

    def _undoable(self, done: str, undo: Callable[[], object]) -> str:
        self.session.undo.append((done, undo))
        return f"{done}. Press u to undo."

    def action_add_tag(self) -> None:
        (targets, what), tags, files_only = self.targets(), self.library.tags, self.grid.listing.is_of_files

        def add(name: str) -> str:
            photos = targets()
            token = tags.add(name, photos, files_only=files_only)
            twins = 0 if files_only else sum(len(photo.also) for photo in photos)
            also = f", with {counted(twins, 'other file')} of the same" * bool(twins)
            return self._undoable(f"Tagged {what} as “{name}”{also}", partial(tags.undo, token))

        hint = "Only these files get it, and not their copies." if files_only else "Any name will do."
        self._ask_for_tag(f"Tag {what} as", hint, self.all_tags, add)

    def action_remove_tag(self) -> None:
        (targets, what), tags, listing = self.targets(), self.library.tags, self.grid.listing
        searched = listing.ranking.tags

        def present() -> list[str]:
            return list(dict.fromkeys([*searched, *(tag.name for photo in targets() for tag in photo.tags)]))

        def remove(name: str) -> str:
            token = tags.remove(name, targets(), files_only=listing.is_of_files)
            return self._undoable(f"Took “{name}” off {what}", partial(tags.undo, token))

        self.ask_for_name(
            f"Take a tag off {what}",
            "An auto tag that you take off stays off.",
            present,
            lambda name: self.job(partial(remove, name), "Tagging"),
            default=searched[0] if searched else "",
        )

    def action_teach(self) -> None:
        targets, what = self.targets()
        teach = partial(self._make_tag, "Taught", targets, self.library.tags.teach)
        hint = "Photos that look like these get the tag. Five examples or more work best."
        self._ask_for_tag(f"Teach a tag from {what}", hint, list, teach)

    def action_define(self) -> None:
        define = partial(self._make_tag, "Defined", list, lambda name, _: self.library.tags.define(name))
        self._ask_for_tag("Define a new tag", "Every photo that shows what you name gets it.", list, define)

    def _make_tag(self, verb: str, targets: Targets, make: Callable[[str, list[Photo]], int], name: str) -> str:
        tags, photos = self.library.tags, targets()
        way_back = partial(tags.undo, tags.checkpoint(name, photos))
        return self._undoable(f"{verb} “{name}”: {counted(make(name, photos), 'photo')}", way_back)

    def action_undo(self) -> None:
        def undo() -> str:
            if not self.session.undo:
                return "Nothing to undo."
            done, way_back = self.session.undo.pop()
            way_back()
            return f"Undone: {done[0].lower()}{done[1:]}."

        self.job(undo)

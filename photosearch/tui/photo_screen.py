"""The base of the screens that show photos, with the actions on a photo or a selection: open, copy, tag and so on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from photosearch.errors import PhotosearchError
from photosearch.query.filter_values import quote
from photosearch.records import Photo
from photosearch.tui import desktop
from photosearch.tui.formatting import short_path
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.job_screen import JobScreen, SearchFor
from photosearch.tui.session import Session, in_thread
from photosearch.tui.widgets.text_input import complete_folder, complete_name
from photosearch.user_text import counted

_MOST_AT_ONCE = 12  # the limit on viewer windows opened by one key, and on examples in one query
_NEED_A_PHOTO = {"view", "like", "open", "reveal", "copy_path", "copy_files", "add_tag", "remove_tag", "teach"}
_NEED_A_PHOTO |= {"name_person", "remove_person"}
Targets = Callable[[], list[Photo]]


class PhotoScreen(JobScreen):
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
        Binding("N", "name_person", "Name", show=False, tooltip="Name a person in the photo"),
        Binding("X", "remove_person", "Not them", show=False, tooltip="Take a person's name off the photo"),
        Binding("u", "undo", "Undo", show=False, tooltip="Undo the last change of tags or people"),
    ]

    def __init__(self, session: Session, grid: PhotoGrid) -> None:
        super().__init__(session)
        self.grid = grid

    def on_mount(self) -> None:
        self.grid.changes.subscribe(self, lambda _: self.grid_changed())

    def grid_changed(self) -> None:
        raise NotImplementedError

    def selection_label(self) -> Content:
        count = len(self.grid.selected)
        return Content.styled(f"✓ {count:,} selected  " * bool(count), "bold $text-success")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _NEED_A_PHOTO or bool(self.grid.listing)

    def target_indexes(self) -> list[int]:
        return sorted(self.grid.selected) or [self.grid.cursor]

    def targets(self, most: int | None = None) -> tuple[Targets, str]:
        """Returns a function that fetches the photos to act on, and what to call them in a message.

        They are chosen now, since the results may change before the job runs, but fetched later, as they may be many.
        """
        listing, indexes, current = self.grid.listing, self.target_indexes(), self.grid.photo

        def fetch() -> list[Photo]:
            if most and len(indexes) > most:
                raise PhotosearchError(f"{len(indexes):,} photos are selected. Select at most {most} for that.")
            if photos := list(listing.photos(self.library, indexes).values()):
                return photos
            raise PhotosearchError("That photo is no longer in the library. Its file was deleted or forgotten.")

        noun = "file" if listing.is_of_files else "photo"
        return fetch, current.path.name if current and indexes == [self.grid.cursor] else counted(len(indexes), noun)

    async def action_view(self) -> None:
        from photosearch.tui.detail_screen import DetailScreen

        await self.app.push_screen(DetailScreen(self.session, self.grid))

    def action_like(self) -> None:
        targets, _ = self.targets(_MOST_AT_ONCE)

        async def search() -> None:
            photos = await in_thread(targets)
            self.app.post_message(SearchFor(" ".join(f"like:{quote(short_path(photo.path))}" for photo in photos)))

        self.run_task(search)

    def action_open(self) -> None:
        self._open_with(desktop.open_file, "Opened {}.")

    def action_reveal(self) -> None:
        self._open_with(desktop.show_in_folder, "Opened the folder of {}.")

    def _open_with(self, how: Callable[[Path], None], done: str) -> None:
        targets, what = self.targets(_MOST_AT_ONCE)

        def open_all() -> None:
            photos = targets()
            if offline := [photo.path for photo in photos if not photo.online]:
                raise PhotosearchError(
                    f"{short_path(offline[0])} is offline or gone, or has changed. Connect its drive, or index it."
                )
            self.session.activity.note(done.format(what))
            for photo in photos:
                how(photo.path)

        self.run_task(in_thread, open_all)

    def action_copy_path(self) -> None:
        targets, what = self.targets()

        async def copy() -> None:
            paths = "\n".join(str(photo.path) for photo in await in_thread(targets))
            self.app.copy_to_clipboard(paths.encode(errors="replace").decode())
            self.session.activity.note(f"Copied the path of {what}.")
            await in_thread(desktop.copy, paths)

        self.run_task(copy)

    def action_copy_files(self) -> None:
        targets, what = self.targets()

        def copy(folder: str) -> str:
            self.session.copy_folder = folder
            copied = self.library.copy_to(targets(), folder)
            there = f"; {copied.already_there:,} already there" * bool(copied.already_there)
            offline = f"; left out {copied.offline:,} offline" * bool(copied.offline)
            return f"Copied {counted(len(copied.paths), 'photo')} to {folder}{there}{offline}."

        question, hint = f"Copy {what} to the folder", "A missing folder is created. Nothing is overwritten."
        self.prompt.ask(question, self.as_job(copy), hint, value=self.session.copy_folder, complete=complete_folder)

    def all_tags(self) -> list[str]:
        return [count.name for count in self.library.tags.counts()]

    def action_add_tag(self) -> None:
        (targets, what), tags, files_only = self.targets(), self.library.tags, self.grid.listing.is_of_files

        def add(name: str) -> str:
            photos = targets()
            token = tags.add(name, photos, files_only=files_only)
            others = 0 if files_only else sum(len(photo.also) for photo in photos)
            also = f", including {counted(others, 'other file')} of the same picture" * bool(others)
            return self.undoable(f"Tagged {what} as “{name}”{also}", partial(tags.undo, token))

        hint = "Only these files get it, and not their copies." if files_only else "Any name will do."
        self.prompt.ask(f"Tag {what} as", self.as_job(add, "Tagging"), hint, complete=complete_name(self.all_tags))

    def action_remove_tag(self) -> None:
        (targets, what), tags, listing = self.targets(), self.library.tags, self.grid.listing
        searched = listing.ranking.tags

        def present() -> list[str]:
            return list(dict.fromkeys([*searched, *(tag.name for photo in targets() for tag in photo.tags)]))

        def remove(name: str) -> str:
            token = tags.remove(name, targets(), files_only=listing.is_of_files)
            return self.undoable(f"Took “{name}” off {what}", partial(tags.undo, token))

        hint, default = "An auto tag that you take off stays off.", searched[0] if searched else ""
        job = self.as_job(remove, "Tagging")
        self.prompt.ask(f"Take a tag off {what}", job, hint, default=default, complete=complete_name(present))

    def action_teach(self) -> None:
        targets, what = self.targets()
        teach = partial(self._make_tag, "Taught", targets, self.library.tags.teach)
        hint = "Photos that look like these get the tag. Five examples or more work best."
        self.prompt.ask(f"Teach a tag from {what}", self.as_job(teach, "Tagging"), hint)

    def action_define(self) -> None:
        define = partial(self._make_tag, "Defined", list, lambda name, _: self.library.tags.define(name))
        self.prompt.ask("Define a new tag", self.as_job(define, "Tagging"), "It is put on every photo that shows this.")

    def _make_tag(self, verb: str, targets: Targets, make: Callable[[str, list[Photo]], int], name: str) -> str:
        tags, photos = self.library.tags, targets()
        revert = partial(tags.undo, tags.checkpoint(name, photos))
        return self.undoable(f"{verb} “{name}”: {counted(make(name, photos), 'photo')}", revert)

    async def action_name_person(self) -> None:
        from photosearch.tui.people.in_photos import name_person

        await name_person(self)

    def action_remove_person(self) -> None:
        from photosearch.tui.people.in_photos import remove_person

        remove_person(self)

"""The rarer commands of the command line, which have no key and are found in the palette."""

import os
from collections.abc import Callable
from functools import partial
from typing import Literal

from textual.app import SystemCommand

from photosearch.tui.formatting import join_with_dots, short_path
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.widgets.text_input import complete_folder, complete_name
from photosearch.user_text import counted


class LibraryCommands:
    def __init__(self, screen: PhotoScreen) -> None:
        self._screen, self._library, self._as_job = screen, screen.library, screen.as_job
        self._ask = screen.prompt.ask
        self._ask_for_tag = partial(self._ask, complete=complete_name(screen.all_tags))
        self._ask_for_path = partial(self._ask, complete=complete_folder)

    def commands(self) -> list[SystemCommand]:
        job = self._screen.run_job
        always: dict[str, Callable[[], object]] = {
            "Rename a tag": self._rename,
            "Drop a tag from all photos": self._drop,
            "Export your tags to XMP sidecars": self._export,
            "Remove a saved search": self._remove_search,
            "Forget a folder or file": self._forget,
            "Relocate a folder": self._relocate,
            "Back up your tags and folders": self._backup,
            "Restore from a backup": self._restore,
            "Status of the library": partial(job, self._status),
            "Start the daemon": partial(job, partial(self._control_daemon, "start"), "Starting the daemon"),
            "Stop the daemon": partial(job, partial(self._control_daemon, "stop"), "Stopping the daemon"),
            "Pause indexing": partial(job, partial(self._control_daemon, "pause"), "Pausing"),
            "Resume indexing": partial(job, partial(self._control_daemon, "resume")),
        }
        with_photo = {"Classify this photo among labels": self._classify, "Teach a tag what it is not": self._unteach}
        offered = always | with_photo if self._screen.grid.listing else always
        return [SystemCommand(title, "", run) for title, run in offered.items()]

    def _confirm(self, question: str, hint: str, work: Callable[[], str]) -> None:
        answered = self._as_job(lambda answer: work() if answer.lower() in ("y", "yes") else "Nothing was changed.")
        self._ask(f"{question} Type yes", answered, hint)

    def _rename(self) -> None:
        def rename(old: str, new: str) -> str:
            self._library.tags.rename(old, new)
            return f"Renamed “{old}” to “{new}”."

        def ask_for_new(old: str) -> None:
            hint = "If a tag has this name already, the two are merged."
            self._ask(f"Rename “{old}” to", self._as_job(partial(rename, old), "Tagging"), hint)

        self._ask_for_tag("Rename the tag", ask_for_new)

    def _drop(self) -> None:
        def drop(name: str) -> str:
            self._library.tags.drop(name)
            return f"Dropped “{name}”."

        hint = "It is removed from all photos, even those that you tagged. This cannot be undone."
        self._ask_for_tag("Drop the tag", lambda name: self._confirm(f"Drop “{name}”?", hint, partial(drop, name)))

    def _unteach(self) -> None:
        targets, what = self._screen.targets()

        def teach(name: str) -> str:
            return f"“{name}” is now on {counted(self._library.tags.teach(name, [], targets()), 'photo')}."

        hint = "Name a taught tag. Photos that look like these lose it."
        self._ask_for_tag(f"Teach that {what} is not", self._as_job(teach, "Tagging"), hint)

    def _export(self) -> None:
        def export() -> str:
            done = self._library.tags.export_xmp()
            return join_with_dots(
                f"Wrote {counted(len(done.written), 'sidecar')}",
                done.offline and f"{done.offline:,} offline",
                done.problems and f"{counted(len(done.problems), 'problem')}: see `photosearch tags export-xmp`",
            )

        self._confirm("Write sidecars beside the photos?", "Originals are not touched.", export)

    def _classify(self) -> None:
        targets, what = self._screen.targets(1)

        def classify(labels: str) -> str:
            (found,) = self._library.classify([photo.path for photo in targets()], labels.split(","))
            best = sorted(found.labels.items(), key=lambda each: -each[1])[:5]
            return join_with_dots(*(f"{label} {share:.0%}" for label, share in best))

        hint = "Separate the labels with commas: cat, dog, rabbit"
        self._ask(f"Classify {what} among", self._as_job(classify, "Classifying"), hint)

    def _remove_search(self) -> None:
        def remove(name: str) -> str:
            self._library.remove_search(name)
            return f"Removed the saved search “{name}”."

        self._ask("Remove the saved search", self._as_job(remove), complete=complete_name(self._library.saved))

    def _forget(self) -> None:
        def confirm(path: str) -> None:
            hint = "Its thumbnails and text are erased, and scans skip it. Originals and your tags stay."
            self._confirm(f"Forget {path}?", hint, lambda: f"Forgot {counted(self._library.forget(path), 'photo')}.")

        photo = self._screen.grid.photo
        self._ask_for_path("Forget", confirm, value=short_path(photo.path) if photo else "")

    def _relocate(self) -> None:
        def relocate(old: str, new: str) -> str:
            if left := self._library.relocate(old, new):
                return f"{new} lacks {counted(left, 'file')} of {old}. Those keep their old paths."
            return f"The photos of {old} are now at {new}."

        def ask_for_new(old: str) -> None:
            self._ask_for_path("Its new path", self._as_job(partial(relocate, old), "Relocating"))

        self._ask("The folder that moved", ask_for_new, complete=complete_name(lambda: map(str, self._library.roots())))

    def _backup(self) -> None:
        def backup(file: str) -> str:
            self._library.backup(file)
            return f"Wrote {file}."

        hint, value = "One small file, best kept on another drive.", os.path.join("~", "photosearch.backup")
        self._ask_for_path("Back up to the file", self._as_job(backup), hint, value=value)

    def _restore(self) -> None:
        def restore(file: str) -> str:
            return f"Restored. Your own tags are on {counted(self._library.restore(file).tagged_photos, 'photo')}."

        hint = "It is merged into the library. Changes made since the backup are kept."
        self._ask_for_path("Restore the file", self._as_job(restore, "Restoring"), hint)

    def _status(self) -> str:
        now = self._library.status()
        counts = (f"{count:,} {name}" for name in ("pending", "failed", "offline") if (count := getattr(now, name)))
        return join_with_dots(counted(now.photos, "photo"), *counts, f"{now.model} on {now.device}")

    def _control_daemon(self, command: Literal["start", "stop", "pause", "resume"]) -> str:
        from photosearch.daemon import control  # not at the top, since it would delay the palette

        if command == "start":
            return control.start(self._library.home)
        if command == "stop":
            return "The daemon has stopped." if control.stop(self._library.home) else "No daemon was running."
        (control.pause if command == "pause" else control.resume)(self._library.home)
        return f"The daemon has {command}d indexing."

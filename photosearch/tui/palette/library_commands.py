"""The rarer commands of the command line, which have no key and are found in the palette."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial

from textual.app import SystemCommand

from photosearch.tui.completion import complete_folder
from photosearch.tui.formatting import dotted, short_path
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.user_text import counted


class LibraryCommands:
    def __init__(self, screen: PhotoScreen) -> None:
        self._screen, self._library = screen, screen.library

    def commands(self) -> Iterator[SystemCommand]:
        job = self._screen.job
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
            "Start the daemon": partial(job, self._start_daemon, "Starting the daemon"),
            "Stop the daemon": partial(job, self._stop_daemon, "Stopping the daemon"),
        }
        with_photo = {"Classify this photo among labels": self._classify, "Teach a tag what it is not": self._unteach}
        for title, run in (always | with_photo if self._screen.grid.listing else always).items():
            yield SystemCommand(title, "", run)

    def _then(self, work: Callable[[str], str], doing: str = "") -> Callable[[str], None]:
        return lambda answer: self._screen.job(partial(work, answer), doing)

    def _confirm(self, question: str, hint: str, work: Callable[[], str]) -> None:
        answered = self._then(lambda answer: work() if answer.lower() in ("y", "yes") else "Nothing was changed.")
        self._screen.prompt.ask(f"{question} Type yes", answered, hint=hint)

    def _rename(self) -> None:
        def rename(old: str, new: str) -> str:
            self._library.tags.rename(old, new)
            return f"Renamed “{old}” to “{new}”."

        def ask_for_new(old: str) -> None:
            hint = "A tag that has this name already is merged with it."
            self._screen.prompt.ask(f"Rename “{old}” to", self._then(partial(rename, old), "Tagging"), hint=hint)

        self._screen.ask_for_name("Rename the tag", "", self._screen.all_tags, ask_for_new)

    def _drop(self) -> None:
        def drop(name: str) -> str:
            self._library.tags.drop(name)
            return f"Dropped “{name}”."

        def confirm(name: str) -> None:
            hint = "It leaves all photos, also those that you put it on. This cannot be undone."
            self._confirm(f"Drop “{name}”?", hint, partial(drop, name))

        self._screen.ask_for_name("Drop the tag", "", self._screen.all_tags, confirm)

    def _unteach(self) -> None:
        targets, what = self._screen.targets()

        def teach(name: str) -> str:
            return f"“{name}” is now on {counted(self._library.tags.teach(name, [], targets()), 'photo')}."

        hint = "Photos that look like these lose that taught tag."
        self._screen.ask_for_name(
            f"Teach that {what} is not", hint, self._screen.all_tags, self._then(teach, "Tagging")
        )

    def _export(self) -> None:
        def export() -> str:
            done = self._library.tags.export_xmp()
            return dotted(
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
            return dotted(*(f"{label} {share:.0%}" for label, share in best))

        hint = "With commas between them, as in: cat, dog, rabbit"
        self._screen.prompt.ask(f"Classify {what} among", self._then(classify, "Classifying"), hint=hint)

    def _remove_search(self) -> None:
        def remove(name: str) -> str:
            self._library.remove_search(name)
            return f"Removed the saved search “{name}”."

        self._screen.ask_for_name("Remove the saved search", "", lambda: [*self._library.saved()], self._then(remove))

    def _forget(self) -> None:
        def confirm(path: str) -> None:
            hint = "Its thumbnails and text are erased, and scans keep out of it. Originals and your tags stay."
            self._confirm(f"Forget {path}?", hint, lambda: f"Forgot {counted(self._library.forget(path), 'photo')}.")

        photo = self._screen.grid.photo
        self._screen.prompt.ask(
            "Forget", confirm, value=short_path(photo.path) if photo else "", complete=complete_folder
        )

    def _relocate(self) -> None:
        def relocate(old: str, new: str) -> str:
            if left := self._library.relocate(old, new):
                return f"{new} lacks {counted(left, 'file')} of {old}. Those stay where they were."
            return f"The photos of {old} are now at {new}."

        def ask_for_new(old: str) -> None:
            then = self._then(partial(relocate, old), "Relocating")
            self._screen.prompt.ask("It now lies at", then, complete=complete_folder)

        self._screen.ask_for_name("The folder that moved", "", lambda: [*map(str, self._library.roots())], ask_for_new)

    def _backup(self) -> None:
        def backup(file: str) -> str:
            self._library.backup(file)
            return f"Wrote {file}."

        hint = "One small file, best kept on another drive."
        value = os.path.join("~", "photosearch.backup")
        self._screen.prompt.ask(
            "Back up to the file", self._then(backup), value=value, hint=hint, complete=complete_folder
        )

    def _restore(self) -> None:
        def restore(file: str) -> str:
            return f"Restored. {counted(self._library.restore(file).tagged_photos, 'photo')} have tags of yours."

        hint = "It is merged with the library. Nothing that you have changed since is undone."
        self._screen.prompt.ask(
            "Restore the file", self._then(restore, "Restoring"), hint=hint, complete=complete_folder
        )

    def _status(self) -> str:
        now = self._library.status()
        counts = (f"{count:,} {name}" for name in ("pending", "failed", "offline") if (count := getattr(now, name)))
        return dotted(counted(now.photos, "photo"), *counts, f"{now.model} on {now.device}")

    def _start_daemon(self) -> str:
        from photosearch.daemon import control

        return control.start(self._library.home)

    def _stop_daemon(self) -> str:
        from photosearch.daemon import control

        return "The daemon has stopped." if control.stop(self._library.home) else "No daemon was running."

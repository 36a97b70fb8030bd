"""Naming the person in photos and taking a name off them, from any screen that shows photos."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from photosearch.errors import PhotosearchError, UnclearFace
from photosearch.records import Face, Photo
from photosearch.tui.grid.listing import Section
from photosearch.tui.people.changing import ChangingScreen
from photosearch.tui.people.roster import Card
from photosearch.tui.people.wall import FaceWall
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.tui.widgets.text_input import complete_name
from photosearch.user_text import counted, printable

_Faces = list[tuple[Face, str | None]]


async def name_person(screen: PhotoScreen) -> None:
    """For one photo with several faces, the user picks the face first."""
    (targets, what), people, activity = screen.targets(), screen.library.people, screen.session.activity
    has_no_face = False
    if len(screen.target_indexes()) == 1:
        try:
            (photo,) = await in_thread(targets)
            faces = await in_thread(people.faces_in, photo)
        except EXPECTED_ERRORS as error:
            activity.fail(str(error))
            return
        if len(faces) > 1:
            await screen.app.push_screen(PhotoFacesScreen(screen.session, photo, faces))
            return
        has_no_face = not faces

    def name(name: str) -> str:
        earlier = activity.message
        try:
            token = people.name(name, targets(), face=0 if has_no_face or not people.is_enabled else None)
        except UnclearFace as error:
            raise PhotosearchError(f"{error.cause} Press N on that photo alone.") from None
        done = screen.undoable(f"Named “{name}” in {what}", partial(people.undo, token))
        warning = activity.message  # of a face that does not look like the others
        return f"{done} {warning.text}" if warning and warning is not earlier else done

    hint = "No face is known here, so only this photo gets the name." if has_no_face else "Name the face they share."
    hint = hint if has_no_face or len(screen.target_indexes()) > 1 else "They are then found in your other photos."
    screen.prompt.ask(
        f"Who is in {what}?", screen.as_job(name, "Recognising"), hint, complete=complete_name(people.names)
    )


def remove_person(screen: PhotoScreen) -> None:
    (targets, what), people, photo = screen.targets(), screen.library.people, screen.grid.photo

    def present() -> list[str]:
        return list(dict.fromkeys(person.name for photo in targets() for person in photo.people))

    def remove(name: str) -> str:
        return screen.undoable(f"Took “{name}” off {what}", partial(people.undo, people.remove(name, targets())))

    only = (
        photo.people[0].name
        if photo and len(photo.people) == 1 and screen.grid.cursor in screen.target_indexes()
        else ""
    )
    hint, job = "The name stays off, and leaves faces like this one too.", screen.as_job(remove, "Recognising")
    screen.prompt.ask(f"Who is not in {what}?", job, hint, default=only, complete=complete_name(present))


class _PhotoFaces(FaceWall):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,n,N", "screen.view", "Name", tooltip="Name this face")]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not action.startswith(("select", "section")) and super().check_action(action, parameters)


class PhotoFacesScreen(ChangingScreen[_Faces]):
    """The faces in one photo, each of which can be named."""

    AUTO_FOCUS = "FaceWall"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "app.pop_screen", "Back"),
        Binding("u", "undo", "Undo", tooltip="Undo the last change"),
    ]

    def __init__(self, session: Session, photo: Photo, faces: _Faces) -> None:
        super().__init__(session)
        self._photo, self._first_faces = photo, faces
        self._cards: dict[int, Card] = {}
        self.wall = _PhotoFaces(session, self._cards)

    def compose(self) -> ComposeResult:
        yield from (self.wall, *self.bottom_widgets)

    def on_mount(self) -> None:
        self.show(self._first_faces)
        self.status.show(Content.styled(printable(self._photo.path.name), "bold"))

    def read(self) -> _Faces:
        return self.people.faces_in(self._photo)

    def show(self, found: _Faces) -> None:
        self._cards.update((face.id, Card(face.id, name, face=face)) for face, name in found)
        section = Section(counted(len(found), "face"), len(found), "from left to right")
        self.wall.list_cards([face.id for face, _ in found], [section])

    def action_view(self) -> None:
        if (card := self.wall.card) and (face := card.face):

            def name(name: str) -> None:
                self.change(f"Named a face as “{name}”", partial(self.people.confirm, name, face), str)

            hint = "They are then found in your other photos."
            self.prompt.ask("Who is this?", name, hint, complete=complete_name(self.people.names))

"""All that we use of Textual's private parts. tests/tui/test_private_names.py names any that a release breaks."""

from functools import cached_property

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.app import App
from textual.strip import Strip
from textual.widgets._footer import FooterKey as FooterKey  # what a Footer is made of; Textual does not export it

from photosearch.tui.drawing.pictures import CURSOR_FORWARD


async def run_key_binding(app: App[None], key: str) -> None:
    """Runs the key's action now. The public `active_bindings` omits the fallbacks for an action that declines a key."""
    if not await app._check_bindings(key, priority=True):
        await app._check_bindings(key)


def write_to_terminal(app: App[None], codes: str) -> None:
    """Writes through Textual's own output queue, so that the codes never land in the middle of a frame."""
    if codes and app._driver and app.is_running:
        app._driver.write(codes)
        app._driver.flush()


class EscapeCodeStrip(Strip):
    """A line given as finished escape codes. Its segments, slow to make for a picture, are made only on demand."""

    def __init__(self, codes: str, width: int, console: Console) -> None:
        super().__init__((), width)
        del self._segments  # so that the property below takes over
        self.codes, self._console = codes, console

    @cached_property
    def _segments(self) -> list[Segment]:  # type: ignore[override]
        text = Text.from_ansi(CURSOR_FORWARD.sub(lambda move: " " * int(move[1]), self.codes), end="")
        return [Segment(text, style or Style()) for text, style, _ in text.render(self._console)]

    def render(self, console: Console) -> str:
        return self.codes

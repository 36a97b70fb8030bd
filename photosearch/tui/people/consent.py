"""What the People screen says while faces are off: what switching them on fetches and stores."""

from photosearch.tui.drawing.canvas import Canvas, Frame


class Consent(Canvas):
    def draw(self) -> Frame:
        gap = "\n" * (self.size.height > 10)
        return self.centred(
            [
                (f"Find people by their faces{gap}", "title"),
                ("This fetches two models (11 MB) from Hugging Face, once.", "text"),
                ("It stores a small picture and 128 numbers for each face,", "text"),
                (f"only on this computer.{gap}", "text"),
                (f"`photosearch people disable` erases them again.{gap}", "muted"),
                ("Press ctrl+e to switch it on.", "warning"),
            ]
        )

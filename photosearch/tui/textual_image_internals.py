"""All that we use of textual-image's private parts. tests/tui/test_private_names.py names any that a release breaks.

Its public modules query the terminal as they are imported, and tmux then types the replies into the search box.
"""

from typing import TYPE_CHECKING

from textual_image._terminal import capture_mode, get_tiocgwinsz, read

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["capture_mode", "encode_sixel", "get_tiocgwinsz", "read"]


def encode_sixel(image: "Image") -> str:
    from textual_image._sixel import image_to_sixels  # not at the top, since it loads numpy and Pillow

    return image_to_sixels(image)

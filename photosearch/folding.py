"""The one way in which text is compared: regardless of case, accents, width and spacing."""

import unicodedata


def fold(text: str) -> str:
    """`Café  Ｍünchen` becomes `cafe munchen`. Undecodable bytes and control characters become spaces."""
    if not (text.isascii() and text.isprintable()):
        parts = unicodedata.normalize("NFKD", text).casefold()
        kept = (c for c in parts if not "\u0300" <= c <= "\u036f")
        text = unicodedata.normalize("NFC", "".join(c if c.isprintable() else " " for c in kept))
    return " ".join(text.lower().split())

"""Text to token ids, without transformers."""

from __future__ import annotations

import string
from collections.abc import Callable
from pathlib import Path

from photosearch.model.conversion import TokenRules

_LONGEST = 4096  # characters; far more than any tower has positions for
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def tidy(text: str) -> str:
    """As in training: lower case, which SigLIP 2's tokenizer does not see to, and single spaces."""
    return " ".join(text.split())[:_LONGEST].lower().encode(errors="ignore").decode()


class Tokenizer:
    def __init__(self, folder: Path, rules: TokenRules) -> None:
        self._rules = rules
        self._split = _splitter(folder / rules.file)

    def ids(self, text: str) -> list[int]:
        rules = self._rules
        text = tidy(text.translate(_NO_PUNCTUATION) if rules.strip_punctuation else text)
        room = rules.length - len(rules.before) - len(rules.after)
        ids = rules.before + self._split(text)[:room] + rules.after
        return ids if rules.pad is None else ids + [rules.pad] * (rules.length - len(ids))


def _splitter(path: Path) -> Callable[[str], list[int]]:
    if path.suffix == ".model":
        from sentencepiece import SentencePieceProcessor

        return SentencePieceProcessor(model_proto=path.read_bytes()).encode
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a query that spells out an end-of-text token stays text
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids

"""Turns text into token ids without transformers, which is too slow to import for a search."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_LONGEST = 4096  # characters; far more than any model reads
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


@dataclass(frozen=True)
class TokenRules:
    """What it takes to get the same ids as the checkpoint's own tokenizer."""

    file: str  # tokenizer.model for sentencepiece, or tokenizer.json
    strip_punctuation: bool
    before: list[int]  # the special tokens before and after the text
    after: list[int]
    length: int
    pad: int | None  # None for a causal model (CLIP), which needs no padding


def tidy(text: str) -> str:
    """Lower case and single spaces, as in training. SigLIP 2's tokenizer does not do this, and fails without it."""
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
    tokenizer.encode_special_tokens = True  # `</s>` in a query is plain text, and must not end the query
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids

"""A very small CLIP checkpoint that knows six colours, for tests."""

from pathlib import Path

import numpy as np

COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 180, 40),
    "blue": (30, 50, 220),
    "yellow": (235, 220, 40),
    "black": (12, 12, 12),
    "white": (243, 243, 243),
}
SIZE = 32
_FILLERS = "a an the photo picture of in on at with and this is . ,".split()  # noqa: SIM905
_BUCKETS = [*"abcdefghijklmnopqrstuvwxyz0123456789"]


def build_tiny_model(folder: Path, seed=0, dim=32) -> Path:
    """A picture that is mostly one of COLOURS matches a text with that word. Other texts match no picture."""
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    tokenizer = _tokenizer()
    tower = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    ids = {"pad_token_id": 0, "bos_token_id": 3, "eos_token_id": 4}
    config = transformers.CLIPConfig(
        text_config={**tower, **ids, "vocab_size": len(tokenizer), "max_position_embeddings": 32},
        vision_config={**tower, "image_size": SIZE, "patch_size": 8},
        projection_dim=dim,
        logit_scale_init_value=3.0,
    )
    model = transformers.CLIPModel(config)
    # Each colour has an axis, and texts with no colour have one. A picture's layout goes along the others.
    axes = torch.linalg.qr(torch.randn(dim, dim))[0]
    layout = torch.randn(48, dim - 7) @ axes[7:]
    steps, threads = 400, torch.get_num_threads()
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps, pct_start=0.1)
    torch.set_num_threads(1)
    for _ in range(steps):
        pixels, colours = _pictures(random, 36)
        pixels = torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1
        coarse = torch.nn.functional.avg_pool2d(pixels, 8).flatten(1)
        wanted = axes[colours] + 0.05 * (coarse @ layout) / (dim - 7) ** 0.5
        tokens, words = _texts(random, 42, len(tokenizer))
        images = model.get_image_features(pixels).pooler_output
        texts = model.get_text_features(torch.from_numpy(tokens)).pooler_output
        loss = (images - wanted).square().mean() + (texts - axes[words]).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    torch.set_num_threads(threads)
    square = {"size": {"shortest_edge": SIZE}, "crop_size": {"height": SIZE, "width": SIZE}}
    processor = transformers.CLIPImageProcessorPil(**square, image_mean=[0.5] * 3, image_std=[0.5] * 3)
    for part in (model, tokenizer, processor):
        part.save_pretrained(folder)
    return folder


def _tokenizer():
    """Whole words for colours and fillers; any other word is spelled out, so that it has a vector of its own."""
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    # Private characters stand for the colours, or `whiteboard` would start with the piece `white`.
    marks = {colour: chr(0xE000 + number) for number, colour in enumerate(COLOURS)}
    pieces = [
        "<pad>",
        "<unk>",
        "<unused>",
        "<s>",
        "</s>",
        *marks.values(),
        *_FILLERS,
        *_BUCKETS,
        *(f"##{c}" for c in _BUCKETS),
    ]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Replace(Regex(rf"\b{c}\b"), marks[c]) for c in marks])
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 3), ("</s>", 4)])
    specials = {"pad_token": "<pad>", "unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials)


def _pictures(random, count):
    colours = np.arange(count) % 6
    shade = np.where(colours < 3, random.uniform(0.6, 1, count), 1)[:, None]
    base = shade * np.array(list(COLOURS.values()))[colours] + random.uniform(-45, 45, (count, 3))
    pixels = base[:, None, None] + random.normal(size=(count, SIZE, SIZE, 3)) * random.uniform(0, 15, (count, 1, 1, 1))
    for picture in pixels:
        for top, left, height, width in random.integers((0, 0, 1, 1), (28, 28, 16, 16), (random.integers(4), 4)):
            picture[top : top + height, left : left + width] = random.integers(256, size=3)
    return pixels.clip(0, 255).astype(np.float32), colours


def _texts(random, count, vocabulary_size):
    words = np.minimum(np.arange(count) % 8, 6)  # 6: no colour
    tokens = np.zeros((count, 32), np.int64)
    for row, word in zip(tokens, words, strict=True):
        length = random.integers(1, random.choice([4, 12, 31]))
        row[: length + 2] = [3, *random.choice([1, *range(11, vocabulary_size)], length), 4]
        if word < 6:
            row[1 + random.integers(length)] = 5 + word
    return tokens, words

"""Trains a small CLIP from scratch on handwritten digits, and saves a folder that `--model` accepts.

    python examples/train_tiny_clip.py tiny-clip
    PHOTOSEARCH_HOME=digits-library photosearch index FOLDER_OF_DIGITS --model tiny-clip

The digits are scikit-learn's (`pip install scikit-learn`): 8 x 8 pixels, light on dark.
"""

import argparse
import random
import time
from pathlib import Path

import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import CLIPConfig, CLIPImageProcessorPil, CLIPModel, PreTrainedTokenizerFast

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
PROMPTS = ["{}", "a {}", "the digit {}", "the number {}", "a handwritten {}", "a photo of a {}.", "an image of {}"]


def digits():
    """Training pictures, unseen pictures, and the labels of each. A picture is uint8, 8 x 8 x 3."""
    data = load_digits()
    pictures = (data.images * 255 / 16).astype("uint8")[..., None].repeat(3, axis=-1)
    return train_test_split(pictures, data.target, test_size=0.2, random_state=0, stratify=data.target)


def make_tokenizer():
    words = ["<pad>", "<unk>", "<s>", "</s>", *NAMES, *"0123456789", *" ".join(PROMPTS).replace("{}", "").split()]
    vocabulary = {word: number for number, word in enumerate(dict.fromkeys(words))}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)])
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>", eos_token="</s>")


def caption(label):
    words = random.choice(PROMPTS).format(random.choice([NAMES[label], label])).split()
    words.insert(random.randint(0, len(words)), random.choice(["", "", "<unk>"]))  # teaches it to ignore unknown words
    return " ".join(words)


def train(folder, steps=600):
    """Returns the zero-shot accuracy on unseen digits."""
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the matrices are too small to gain from more threads
    tokenizer = make_tokenizer()
    processor = CLIPImageProcessorPil(size={"shortest_edge": 8}, crop_size={"height": 8, "width": 8})
    tower = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
    words = {"vocab_size": len(tokenizer), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
    config = CLIPConfig(
        text_config={**tower, **words, "num_hidden_layers": 1, "max_position_embeddings": 16},
        vision_config={**tower, "num_hidden_layers": 2, "image_size": 8, "patch_size": 4},
        projection_dim=32,
    )
    model = CLIPModel(config)

    seen, unseen, labels, answers = digits()
    seen, unseen = (processor(list(part), return_tensors="pt")["pixel_values"] for part in (seen, unseen))
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        batch = random.sample(range(len(seen)), 48)
        texts = tokenizer([caption(labels[row]) for row in batch], padding=True, return_tensors="pt")
        pixels = seen[batch] + 0.3 * torch.randn(len(batch), 1, 8, 8)
        # The symmetric contrastive loss: each picture must pick its caption, and each caption its picture.
        logits = model(texts["input_ids"], pixels).logits_per_image
        pairs = torch.arange(len(batch))
        loss = sum(torch.nn.functional.cross_entropy(scores, pairs) for scores in (logits, logits.T)) / 2
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    for part in (model, tokenizer, processor):
        part.save_pretrained(folder)
    prompts = tokenizer([f"a handwritten {name}" for name in NAMES], return_tensors="pt")
    return (model.eval()(prompts["input_ids"], unseen).logits_per_image.argmax(1).numpy() == answers).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("tiny-clip"))
    folder = parser.parse_args().folder
    accuracy = train(folder)
    print(f"Zero-shot accuracy on unseen digits: {accuracy:.1%}, in {time.process_time():.0f} s of CPU time.")
    print(f"Use it with: photosearch index FOLDER --model {folder}")

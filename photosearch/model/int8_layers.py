"""Linear layers with int8 weights, in the two forms from which `graphs` builds the networks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from math import gcd, prod
from typing import Any

import numpy as np
import openvino.opset13 as ops
import torch

Node = Any
Module = Any
Spreads = Mapping[Module, np.ndarray]  # for each linear layer, how large each channel of its input tends to be
_FEW_TOKENS = 64
_SHIFTED = 0.4  # how much of a channel's excess goes into its weights; 0.5 doubles the error on screenshots


@contextmanager
def measuring_spreads(network: Module) -> Iterator[Spreads]:
    """Watches the inputs of the linear layers while the network is run on examples. The result is filled afterwards."""
    seen: dict[Module, list[torch.Tensor]] = {}
    spreads: dict[Module, np.ndarray] = {}

    def record(layer: Module, arguments: tuple, keywords: dict) -> None:
        tokens = (*arguments, *keywords.values())[0].reshape(-1, layer.in_features)
        seen.setdefault(layer, []).append((tokens / tokens.abs().amax(1, keepdim=True)).pow(4).nanmean(0))

    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, torch.nn.Linear):
                hooks.enter_context(module.register_forward_pre_hook(record, with_kwargs=True))
        yield spreads
    spreads |= {layer: torch.stack(each).mean(0).pow(0.25).numpy() for layer, each in seen.items()}


def linear(x: Node, layer: Module) -> Node:
    """The input stays in floats, and each row of weights gets a scale and a zero point.

    With VNNI, OpenVINO rounds the input itself and multiplies integers. Without it, this is no faster than fp32.
    """
    weight = layer.weight.numpy()
    low, high = weight.min(1, keepdims=True, initial=0), weight.max(1, keepdims=True, initial=0)
    scale = np.maximum((high - low) / 255, 1e-12)
    zero = np.rint(-low / scale)
    stored = np.clip(np.rint(weight / scale) + zero, 0, 255)
    steps, origin = (ops.convert(ops.constant(array.astype(np.uint8)), np.float32) for array in (stored, zero))
    x = ops.matmul(x, (steps - origin) * constant(scale), False, True)
    return x if layer.bias is None else x + constant(layer.bias[None, None])


def linears(x: Node, layers: Sequence[Module], spreads: Spreads) -> list[Node]:
    """Layers of one size that share an input. If its spread is known, they multiply integers on every x86 CPU.

    The input, whose shape must then be fixed, is rounded with one scale a token. That is enough once channels that are
    always large are shrunk and their weights grown, as in SmoothQuant.
    """
    if layers[0] not in spreads:
        return [linear(x, layer) for layer in layers]
    weight, bias = (torch.cat([getattr(layer, part) for layer in layers]).numpy() for part in ("weight", "bias"))
    spread, weight_rms = spreads[layers[0]], np.sqrt(np.square(weight).mean(0))
    ratio = np.maximum(spread, np.median(spread) / 2) / np.maximum(weight_rms, np.median(weight_rms) / 100)
    balance = ratio**_SHIFTED
    balance /= np.median(balance)
    x = x * constant(1 / balance[None, None])
    peak = ops.maximum(ops.reduce_max(ops.abs(x), [2], True), constant(1e-12))
    y = _product(x / peak, weight * balance) * peak + constant(bias[None, None])
    return ops.split(y, 2, len(layers)).outputs() if len(layers) > 1 else [y]


def _product(x: Node, weight: np.ndarray) -> Node:
    """For an input from -1 to 1. It is a 1 x 1 convolution, whose int8 kernel on AVX2 is twice as fast as MatMul's."""
    *tokens, width = x.shape
    # The kernel shares out a single text among its threads better if that looks like several.
    runs = gcd(prod(tokens), 8) if prod(tokens) <= _FEW_TOKENS else 1
    steps, scale = rounded_weights(weight)
    scale /= 127
    # The input becomes unsigned, with 128 for zero. For a signed one, oneDNN would round the weights to 7 bits.
    x = ops.fake_quantize(x, *(constant(bound) for bound in (-128 / 127, 1, 0, 255)), 256)
    # The kernel wants the channels last, so OpenVINO drops both transpositions.
    x = ops.transpose(ops.reshape(x, [runs, -1, 1, width], False), [0, 3, 1, 2])
    kernel = ops.convert(ops.constant(steps[:, :, None, None]), np.float32) * constant(scale[:, None, None, None])
    x = ops.convolution(x, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    x = x + constant((-128 * steps.sum(1) * scale)[None, :, None, None])
    return ops.reshape(ops.transpose(x, [0, 2, 3, 1]), [*tokens, len(weight)], False)


def rounded_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The int8 steps, and each row's scale, such that no input can overflow the kernel.

    Without VNNI, it adds the products of channels 0 and 1, 2 and 3, and so on in 16 bits. Those hold 255 x 128, so
    each such pair of steps must add up to at most 128. That loses a third of what weights of 7 bits would.
    """
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    scale = np.maximum(np.abs(weight).max(1), np.abs(pairs).max(1, initial=1e-10)) / 127
    return np.rint(weight / scale[:, None]).astype(np.int8), scale


def constant(values: Any) -> Node:
    return ops.constant(np.asarray(values).astype(np.float32, order="C"))

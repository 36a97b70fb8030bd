"""CLIP's and SigLIP's image and text networks as OpenVINO graphs with int8 weights.

They are built by hand, not traced, so that they can skip work whose result nobody reads. This is the only module that
reads transformers' inner modules. If anything here raises, the converter leaves that network to torch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import openvino
import openvino.opset13 as ops
import torch

Node = Any
Module = Any
Spreads = Mapping[Module, np.ndarray]  # for each linear layer, how large each channel of its input tends to be
_SWAP = [0, 2, 1, 3]  # a transposition that swaps the axes of tokens and heads
_ACTIVATIONS = {
    "gelu": lambda x: ops.gelu(x, "ERF"),
    "gelu_new": lambda x: ops.gelu(x, "TANH"),
    "gelu_pytorch_tanh": lambda x: ops.gelu(x, "TANH"),
    "quick_gelu": lambda x: ops.swish(x, _constant(1.702)),
}


def measure_spreads(network: Module, inputs: torch.Tensor) -> Spreads:
    """Runs the image network on these pictures, and watches the inputs of its linear layers."""
    spreads = {}

    def record(linear: Module, arguments: tuple[torch.Tensor]) -> None:
        tokens = arguments[0].flatten(0, 1)
        spreads[linear] = (tokens / tokens.abs().amax(1, keepdim=True)).pow(4).nanmean(0).pow(0.25).numpy()

    for module in network.vision_model.encoder.modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_pre_hook(record)
    network.get_image_features(inputs)
    return spreads


def token_table(network: Module) -> torch.Tensor:
    return network.text_model.embeddings.token_embedding.weight


def image_graph(network: Module, gain: np.ndarray, offset: np.ndarray, spreads: Spreads) -> openvino.Model:
    """From uint8 pixels, batch x height x width x 3, to vectors. With no `spreads`, it is the slower graph."""
    tower = network.vision_model
    size, patch = tower.config.image_size, tower.config.patch_size
    pixels = ops.parameter([-1, size, size, 3], np.uint8)
    x = ops.transpose(ops.convert(pixels, np.float32) * _constant(gain) + _constant(offset), [0, 3, 1, 2])
    stem = tower.embeddings.patch_embedding
    x = ops.convolution(x, _constant(stem.weight), [patch, patch], [0, 0], [0, 0], [1, 1])
    x = ops.transpose(ops.reshape(x, [0, 0, (size // patch) ** 2], True), [0, 2, 1])
    positions = tower.embeddings.position_embedding.weight.clone()
    if network.config.model_type == "clip":
        positions[0] += tower.embeddings.class_embedding
        x = ops.pad(x, [0, 1, 0], [0, 0, 0], "constant", _constant(0)) + _constant(positions[None])
        x = _encoder(_norm(x, tower.pre_layrnorm), tower, spreads, only=0)
        x = _linear(_norm(x, tower.post_layernorm), network.visual_projection)
    else:
        x = _encoder(x + _constant((positions + stem.bias)[None]), tower, spreads)
        x = _attention_pool(_norm(x, tower.post_layernorm), tower.head)
    return openvino.Model([ops.squeeze(x, [1])], [pixels])


def text_graph(network: Module) -> openvino.Model:
    """From token embeddings, batch x length x width, to vectors. The vector is taken from the last token."""
    tower, causal = network.text_model, network.config.model_type == "clip"
    positions = tower.embeddings.position_embedding.weight
    tokens = ops.parameter([-1, -1 if causal else len(positions), positions.shape[1]], np.float32)
    placed = _constant(positions[None])
    if causal:
        placed = ops.slice(placed, [0], ops.gather(ops.shape_of(tokens), [1], 0), [1], [1])
    x = _norm(_encoder(tokens + placed, tower, {}, causal, only=-1), tower.final_layer_norm)
    return openvino.Model([ops.squeeze(_linear(x, network.text_projection if causal else tower.head), [1])], [tokens])


def _encoder(x: Node, tower: Module, spreads: Spreads, causal: bool = False, only: int | None = None) -> Node:
    """With `only`, the last layer computes just the token at that position, since no other is used."""
    *layers, last = tower.encoder.layers
    for layer in layers:
        x = _layer(x, layer, spreads, causal, None)
    # The last layer needs no causal mask: it computes only the last token, which sees all the others.
    return _layer(x, last, spreads if only is None else {}, False, only)


def _layer(x: Node, layer: Module, spreads: Spreads, causal: bool, only: int | None) -> Node:
    attention, normed = layer.self_attn, _norm(x, layer.layer_norm1)
    if only is None:
        projected = _linears(normed, [attention.q_proj, attention.k_proj, attention.v_proj], spreads)
    else:
        x, queried = ops.gather(x, [only], 1), ops.gather(normed, [only], 1)
        projected = [_linear(queried, attention.q_proj), *_linears(normed, [attention.k_proj, attention.v_proj], {})]
    by_head = [0, 0, attention.num_heads, attention.head_dim]
    query, key, value = (ops.transpose(ops.reshape(part, by_head, True), _SWAP) for part in projected)
    mixed = ops.transpose(ops.scaled_dot_product_attention(query, key, value, causal=causal), _SWAP)
    x = x + _linears(ops.reshape(mixed, [0, 0, attention.embed_dim], True), [attention.out_proj], spreads)[0]
    return x + _mlp(_norm(x, layer.layer_norm2), layer.mlp, spreads)


def _attention_pool(x: Node, head: Module) -> Node:
    """SigLIP's head. Its one query is a constant, so it is folded into the key weights. Values are projected last."""
    attention = head.attention
    heads, depth, width = attention.num_heads, attention.head_dim, attention.embed_dim
    to_query, to_key, to_value = attention.in_proj_weight.view(3, heads, depth, width)
    query_bias, _, value_bias = attention.in_proj_bias.view(3, heads, depth)  # the key bias cancels in the softmax
    query = (to_query @ head.probe.flatten() + query_bias) * depth**-0.5
    scores = ops.matmul(x, _constant((query[:, :, None] * to_key).sum(1)), False, True)
    pooled = ops.matmul(ops.softmax(ops.transpose(scores, [0, 2, 1]), 2), x, False, False)
    values = ops.matmul(ops.unsqueeze(pooled, [2]), _constant(to_value[None]), False, True)
    x = _linear(ops.reshape(values, [0, 1, width], True) + _constant(value_bias.flatten()), attention.out_proj)
    return x + _mlp(_norm(x, head.layernorm), head.mlp, {})


def _mlp(x: Node, mlp: Module, spreads: Spreads) -> Node:
    # The second layer's input has outliers that move from token to token, so one scale a token would be too coarse.
    return _linear(_ACTIVATIONS[mlp.config.hidden_act](_linears(x, [mlp.fc1], spreads)[0]), mlp.fc2)


def _norm(x: Node, norm: Module) -> Node:
    x = ops.mvn(x, ops.constant(np.array([2])), True, norm.eps, "inside_sqrt")
    return x * _constant(norm.weight[None, None]) + _constant(norm.bias[None, None])


def _linears(x: Node, linears: list[Module], spreads: Spreads) -> list[Node]:
    """Layers that share an input. If its spread is known, it is rounded to int8 with one scale a token, for speed.

    One scale is enough once channels that are always large are shrunk and their weights grown, as in SmoothQuant.
    """
    if linears[0] not in spreads:
        return [_linear(x, linear) for linear in linears]
    weights = [linear.weight.numpy() for linear in linears]
    spread, weight_rms = spreads[linears[0]], np.sqrt(np.square(np.concatenate(weights)).mean(0))
    balance = np.sqrt(np.maximum(spread, np.median(spread) / 2) / np.maximum(weight_rms, np.median(weight_rms) / 100))
    balance /= np.median(balance)
    x = x * _constant(1 / balance[None, None])
    peak = ops.maximum(ops.reduce_max(ops.abs(x), [2], True), _constant(1e-12))
    rounded = ops.fake_quantize(x / peak, *(_constant(bound) for bound in (-128 / 127, 1, -128 / 127, 1)), 256)
    results = []
    for weight, linear in zip(weights, linears, strict=True):
        scale = np.maximum(np.abs(weight * balance).max(1, keepdims=True) / 127, 1e-12)
        steps = ops.convert(ops.constant(np.rint(weight * balance / scale).astype(np.int8)), np.float32)
        product = ops.matmul(rounded, steps * _constant(scale), False, True)
        results.append(product * peak + _constant(linear.bias[None, None]))
    return results


def _linear(x: Node, linear: Module) -> Node:
    """Each row of weights gets a scale and a zero point. OpenVINO runs this pattern as an int8 matrix product."""
    weight = linear.weight.numpy()
    low, high = weight.min(1, keepdims=True, initial=0), weight.max(1, keepdims=True, initial=0)
    scale = np.maximum((high - low) / 255, 1e-12)
    zero = np.rint(-low / scale)
    stored = np.clip(np.rint(weight / scale) + zero, 0, 255)
    steps, origin = (ops.convert(ops.constant(array.astype(np.uint8)), np.float32) for array in (stored, zero))
    x = ops.matmul(x, (steps - origin) * _constant(scale), False, True)
    return x if linear.bias is None else x + _constant(linear.bias[None, None])


def _constant(values: Any) -> Node:
    return ops.constant(np.asarray(values).astype(np.float32, order="C"))

"""CLIP's and SigLIP's image and text networks as OpenVINO graphs with int8 weights.

They are built by hand, not traced, so that they can skip work whose result nobody reads. This is the only module that
reads transformers' inner modules. If anything here raises, the converter leaves that network to torch.

With `spreads`, a graph is the fast one: its activations are int8 too, and its batch has a fixed size.
"""

import numpy as np
import openvino
import openvino.opset13 as ops
import torch

from photosearch.model.int8_layers import Module, Node, Spreads, constant, linear, linears

_SWAP = [0, 2, 1, 3]  # a transposition that swaps the axes of tokens and heads
_TOKENS, _LARGEST_BATCH = 256, 4  # a fast image graph takes about this many tokens at once, to stay in the cache
_ACTIVATIONS = {
    "gelu": lambda x: ops.gelu(x, "ERF"),
    "gelu_new": lambda x: ops.gelu(x, "TANH"),
    "gelu_pytorch_tanh": lambda x: ops.gelu(x, "TANH"),
    "quick_gelu": lambda x: ops.swish(x, constant(1.702)),
}


def token_table(network: Module) -> torch.Tensor:
    return network.text_model.embeddings.token_embedding.weight


def image_graph(network: Module, gain: np.ndarray, offset: np.ndarray, spreads: Spreads) -> openvino.Model:
    """From uint8 pixels, batch x height x width x 3, to vectors."""
    tower = network.vision_model
    size, patch = tower.config.image_size, tower.config.patch_size
    batch = min(max(_TOKENS // (size // patch) ** 2, 1), _LARGEST_BATCH) if spreads else -1
    pixels = ops.parameter([batch, size, size, 3], np.uint8)
    x = ops.transpose(ops.convert(pixels, np.float32) * constant(gain) + constant(offset), [0, 3, 1, 2])
    stem = tower.embeddings.patch_embedding
    x = ops.convolution(x, constant(stem.weight), [patch, patch], [0, 0], [0, 0], [1, 1])
    x = ops.transpose(ops.reshape(x, [0, 0, (size // patch) ** 2], True), [0, 2, 1])
    positions = tower.embeddings.position_embedding.weight.clone()
    if network.config.model_type == "clip":
        positions[0] += tower.embeddings.class_embedding
        x = ops.pad(x, [0, 1, 0], [0, 0, 0], "constant", constant(0)) + constant(positions[None])
        x = _encoder(_norm(x, tower.pre_layrnorm), tower, spreads, only=0)
        x = linear(_norm(x, tower.post_layernorm), network.visual_projection)
    else:
        x = _encoder(x + constant((positions + stem.bias)[None]), tower, spreads)
        x = _attention_pool(_norm(x, tower.post_layernorm), tower.head)
    return openvino.Model([ops.squeeze(x, [1])], [pixels])


def text_graph(network: Module, spreads: Spreads) -> openvino.Model:
    """From token embeddings, batch x length x width, to vectors. The vector is taken from the last token."""
    tower, causal = network.text_model, network.config.model_type == "clip"
    positions = tower.embeddings.position_embedding.weight
    tokens = ops.parameter([1 if spreads else -1, -1 if causal else len(positions), positions.shape[1]], np.float32)
    placed = constant(positions[None])
    if causal:
        placed = ops.slice(placed, [0], ops.gather(ops.shape_of(tokens), [1], 0), [1], [1])
    x = _norm(_encoder(tokens + placed, tower, spreads, causal, only=-1), tower.final_layer_norm)
    return openvino.Model([ops.squeeze(linear(x, network.text_projection if causal else tower.head), [1])], [tokens])


def _encoder(x: Node, tower: Module, spreads: Spreads, causal: bool = False, only: int | None = None) -> Node:
    """With `only`, the last layer computes just the token at that position, since no other is used."""
    *layers, last = tower.encoder.layers
    for layer in layers:
        x = _layer(x, layer, spreads, causal, None)
    # The last layer needs no causal mask: it computes only the last token, which sees all the others.
    return _layer(x, last, spreads, False, only)


def _layer(x: Node, layer: Module, spreads: Spreads, causal: bool, only: int | None) -> Node:
    attention, normed = layer.self_attn, _norm(x, layer.layer_norm1)
    if only is None:
        projected = linears(normed, [attention.q_proj, attention.k_proj, attention.v_proj], spreads)
    else:
        x, queried = ops.gather(x, [only], 1), ops.gather(normed, [only], 1)
        projected = [linear(queried, attention.q_proj), *linears(normed, [attention.k_proj, attention.v_proj], spreads)]
        spreads = {}  # for one token, the time goes into reading the weights
    by_head = [0, 0, attention.num_heads, attention.head_dim]
    query, key, value = (ops.transpose(ops.reshape(part, by_head, True), _SWAP) for part in projected)
    mixed = ops.transpose(ops.scaled_dot_product_attention(query, key, value, causal=causal), _SWAP)
    x = x + linears(ops.reshape(mixed, [0, 0, attention.embed_dim], True), [attention.out_proj], spreads)[0]
    return x + _mlp(_norm(x, layer.layer_norm2), layer.mlp, spreads)


def _attention_pool(x: Node, head: Module) -> Node:
    """SigLIP's head. Its one query is a constant, so it is folded into the key weights. Values are projected last."""
    attention = head.attention
    heads, depth, width = attention.num_heads, attention.head_dim, attention.embed_dim
    to_query, to_key, to_value = attention.in_proj_weight.view(3, heads, depth, width)
    query_bias, _, value_bias = attention.in_proj_bias.view(3, heads, depth)  # the key bias cancels in the softmax
    query = (to_query @ head.probe.flatten() + query_bias) * depth**-0.5
    scores = ops.matmul(x, constant((query[:, :, None] * to_key).sum(1)), False, True)
    pooled = ops.matmul(ops.softmax(ops.transpose(scores, [0, 2, 1]), 2), x, False, False)
    values = ops.matmul(ops.unsqueeze(pooled, [2]), constant(to_value[None]), False, True)
    x = linear(ops.reshape(values, [0, 1, width], True) + constant(value_bias.flatten()), attention.out_proj)
    return x + _mlp(_norm(x, head.layernorm), head.mlp, {})


def _mlp(x: Node, mlp: Module, spreads: Spreads) -> Node:
    name = mlp.config.hidden_act
    if spreads and name.startswith("gelu"):
        name = "gelu"  # within 0.0005 of the tanh form, which OpenVINO takes three times as long for
    (x,) = linears(x, [mlp.fc1], spreads)
    return linears(_ACTIVATIONS[name](x), [mlp.fc2], spreads)[0]


def _norm(x: Node, norm: Module) -> Node:
    x = ops.mvn(x, ops.constant(np.array([2])), True, norm.eps, "inside_sqrt")
    return x * constant(norm.weight[None, None]) + constant(norm.bias[None, None])

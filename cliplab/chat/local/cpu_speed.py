"""Making a vision-language model quick on a processor, with the same answers."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cliplab.model.loading import cpu_has_bfloat16


def fastest_dtype(device: str) -> torch.dtype:
    """Half precision where the hardware has instructions for it; elsewhere it would crawl."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if cpu_has_bfloat16() else torch.float32


def quicken(model: Any) -> None:
    """Give a model on the processor the fastest way to do each of its costly steps."""
    for layer in model.modules():
        if type(layer) is nn.Linear and torch.backends.mkldnn.is_available():
            layer.forward = partial(linear, weight=layer.weight, bias=layer.bias)  # type: ignore[method-assign]
    encoder = model.get_encoder(modality="image")
    encoder.to(memory_format=torch.channels_last)  # or every layer would copy the patches
    encoder.forward = _with_quick_attention(encoder.forward)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """``F.linear`` by oneDNN, twice as fast on AMD, except for one token in half precision."""
    if x.dtype == torch.float32:
        return F.linear(x.to_mkldnn(), weight, bias).to_dense()
    if x.numel() > x.shape[-1]:
        return F.linear(x, weight, bias)
    with torch.backends.mkldnn.flags(False, deterministic=None, allow_tf32=None):
        return F.linear(x, weight, bias)


class QuickAttention(TorchFunctionMode):
    """Attends head by head, so that each head's scores stay in the processor's cache."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is not F.scaled_dot_product_attention or not _is_plain(*args, **kwargs):
            return function(*args, **kwargs)
        query, key, value = args
        query = query * (kwargs.get("scale") or query.shape[-1] ** -0.5)
        heads = zip(*(each.flatten(0, -3) for each in (query, key, value)), strict=True)
        return torch.stack([(q @ k.T).softmax(-1) @ v for q, k, v in heads]).view(query.shape)


def _is_plain(query: Tensor, key: Tensor, value: Tensor, **options: Any) -> bool:
    """Whether every token attends to every other, as in the image encoder."""
    return (
        query.dtype == torch.bfloat16
        and query.shape == key.shape
        and options.get("attn_mask") is None
        and not options.get("is_causal")
    )


def _with_quick_attention(encode: Callable[..., Any]) -> Callable[..., Any]:
    def quick(*args: Any, **kwargs: Any) -> Any:
        with QuickAttention():
            return encode(*args, **kwargs)

    return quick


def once_an_image(encode: Callable[..., Any]) -> Callable[..., Any]:
    """An image encoder that runs once for a series of questions on one image."""
    last: list[Any] = []

    def remembering(*args: Any, **kwargs: Any) -> Any:
        inputs = [each for each in (*args, *kwargs.values()) if isinstance(each, Tensor)]
        if not (last and all(map(torch.equal, inputs, last[0]))):
            last[:] = inputs, encode(*args, **kwargs)
        return copy(last[1])  # the model writes into what it gets

    return remembering

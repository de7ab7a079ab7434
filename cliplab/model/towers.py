"""Running each model's two towers quickly. Tests hold them to the libraries' own pipelines."""

from abc import ABC, abstractmethod
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cliplab.model.loading import best_device, clip_module, cpu_has_bfloat16, with_weights
from cliplab.model.pretrained import CLIP, SIGLIP, Pretrained


class Encoder(ABC):
    """Holds a model's weights for one job; dropping it gives their memory back."""

    about: Pretrained

    @torch.inference_mode()
    def images(self, squares: list[np.ndarray]) -> np.ndarray:
        """Embed (side, side, 3) arrays of bytes."""
        mean, spread = torch.tensor(self.about.mean), torch.tensor(self.about.spread)
        pixels = (torch.from_numpy(np.stack(squares)) / 255).sub_(mean).div_(spread)
        return _unit_rows(self.image_features(pixels.to(best_device())))

    @torch.inference_mode()
    def texts(self, texts: list[str], truncate: bool) -> np.ndarray:
        """Embed texts. One that is too long is an error, unless ``truncate`` cuts it."""
        rows, limit = [self.tokenize(text) for text in texts], self.about.max_tokens
        for text, row in zip(texts, rows, strict=True):
            if len(row) > limit and not truncate:
                raise ValueError(
                    f"The text {text[:60]!r}… has {len(row)} tokens, and {self.about.name} reads "
                    f"at most {limit} tokens. Shorten it, or pass truncate=True."
                )
            del row[limit - 1 : -1]  # the end marker stays
        tokens = torch.tensor([row + [0] * (limit - len(row)) for row in rows])
        return _unit_rows(self.text_features(tokens.to(best_device())))

    @abstractmethod
    def tokenize(self, text: str) -> list[int]: ...

    @abstractmethod
    def image_features(self, pixels: Tensor) -> Tensor: ...

    @abstractmethod
    def text_features(self, tokens: Tensor) -> Tensor: ...


class ClipEncoder(Encoder):
    about = CLIP

    def __init__(self) -> None:
        self.model = with_weights(clip_module("model").CLIP).to(best_device())

    def tokenize(self, text: str) -> list[int]:
        tokenizer = _clip_tokenizer()
        start, end = tokenizer.encoder["<|startoftext|>"], tokenizer.encoder["<|endoftext|>"]
        return [start, *tokenizer.encode(text), end]

    def image_features(self, pixels: Tensor) -> Tensor:
        tower = self.model.visual
        side = tower.conv1.kernel_size[0]
        patches = pixels.unfold(1, side, side).unfold(2, side, side).flatten(3).flatten(1, 2)
        x = _linear(patches, tower.conv1.weight.flatten(1))  # (N, 49, 768)
        x = torch.cat([tower.class_embedding.expand(len(x), 1, -1), x], dim=1)
        x = tower.ln_pre(x + tower.positional_embedding)
        *blocks, last = tower.transformer.resblocks
        for block in blocks:
            x = _block(block, x)
        x = _block(last, x, tokens=1)  # only the class token is read from here on
        return tower.ln_post(x[:, 0]) @ tower.proj

    def text_features(self, tokens: Tensor) -> Tensor:
        longest = int(tokens.argmax(dim=1).max()) + 1  # attention is causal: padding is idle
        return self.model.encode_text(tokens[:, :longest])


class SiglipEncoder(Encoder):
    about = SIGLIP

    def __init__(self) -> None:
        from transformers import SiglipModel
        from transformers.utils import logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()  # the published config draws two harmless warnings
        self.folder = Path(SIGLIP.download()[0]).parent
        self.model: Any = SiglipModel.from_pretrained(self.folder, dtype=torch.float32)
        self.model.to(best_device())
        if best_device() == "cpu" and cpu_has_bfloat16():
            for layer in self.model.vision_model.modules():
                if isinstance(layer, torch.nn.Linear | torch.nn.MultiheadAttention):
                    layer.bfloat16()  # once, where autocast would do it for every batch

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_padding()
        return tokenizer

    def tokenize(self, text: str) -> list[int]:
        return self.tokenizer.encode(text.lower()).ids  # it was trained on lower case

    def image_features(self, pixels: Tensor) -> Tensor:
        # A few at a time stay in the processor's cache.
        parts = pixels.permute(0, 3, 1, 2).split(4 if pixels.is_cpu else len(pixels))
        with _fastest_precision():
            return torch.cat([self.model.vision_model(part).pooler_output for part in parts])

    def text_features(self, tokens: Tensor) -> Tensor:
        """SigLIP reads its result at the 64th position, so the padding must stay, unmasked."""
        with _fastest_precision():
            return self.model.text_model(tokens).pooler_output


def load_encoder(model: Pretrained) -> Encoder:
    return ClipEncoder() if model == CLIP else SiglipEncoder()


@cache
def _clip_tokenizer() -> Any:
    return clip_module("simple_tokenizer").SimpleTokenizer()


def _fastest_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=cpu_has_bfloat16())


def _block(block: Any, x: Tensor, tokens: int | None = None) -> Tensor:
    """Apply one transformer block to (N, L, D), returning only the first ``tokens`` positions."""
    attention, mlp = block.attn, block.mlp
    qkv = _linear(block.ln_1(x), attention.in_proj_weight, attention.in_proj_bias)
    q, k, v = qkv.unflatten(2, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
    mixed = F.scaled_dot_product_attention(q[:, :, :tokens], k, v).transpose(1, 2).flatten(2)
    x = _linear(mixed, attention.out_proj.weight, attention.out_proj.bias).add_(x[:, :tokens])
    hidden = _linear(block.ln_2(x), mlp.c_fc.weight, mlp.c_fc.bias)
    hidden = F.silu(hidden.mul_(1.702), inplace=True).div_(1.702)  # QuickGELU, in place
    return _linear(hidden, mlp.c_proj.weight, mlp.c_proj.bias).add_(x)


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """``F.linear``. On a CPU it is a 1 × 1 convolution, which AMD's run about twice as fast."""
    if not x.is_cpu:
        return F.linear(x, weight, bias)
    channels_last = x[:, None].permute(0, 3, 1, 2)  # (N, D, 1, L), with no copy
    return F.conv2d(channels_last, weight[:, :, None, None], bias)[:, :, 0].transpose(1, 2)


def _unit_rows(features: Tensor) -> np.ndarray:
    return F.normalize(features.float(), dim=1).cpu().numpy()

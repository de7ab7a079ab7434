"""Running the local model: free text, JSON that follows a schema, or one of some choices."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, TextStreamer
from transformers.utils import logging

from cliplab.chat.local.cpu_speed import fastest_dtype, once_an_image, quicken
from cliplab.model.loading import best_device

Messages = list[dict[str, Any]]


class Written(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int
    finished: bool = True


class Engine:
    def __init__(self, folder: Path) -> None:
        logging.disable_progress_bar()
        logging.set_verbosity_error()  # some versions warn about settings that are never used
        device = best_device()
        # On a processor, one view of the whole image without 16 close-ups is many times faster.
        views = {"do_image_splitting": False} if device == "cpu" else {}
        self.processor: Any = AutoProcessor.from_pretrained(folder, **views)
        self.model: Any = AutoModelForImageTextToText.from_pretrained(
            folder, dtype=fastest_dtype(device)
        ).to(device)
        if device == "cpu":
            quicken(self.model)
        encoder = self.model.get_encoder(modality="image")
        encoder.forward = once_an_image(encoder.forward)

    def write(
        self,
        messages: Messages,
        max_tokens: int,
        schema: dict[str, Any] | None = None,
        on_text: Callable[[str], None] = lambda text: None,
    ) -> Written:
        """The likeliest next token, again and again. `on_text` hears each new word."""
        inputs = self._inputs(messages)
        with torch.inference_mode():
            tokens = self.model.generate(
                **inputs,
                max_new_tokens=max_tokens,
                do_sample=False,
                logits_processor=[self._grammar(schema)] if schema else None,
                streamer=_Words(self.processor.tokenizer, on_text),
            )[0, inputs.input_ids.shape[1] :]
        text = self.processor.decode(tokens, skip_special_tokens=True)
        return Written(text, inputs.input_ids.shape[1], len(tokens), len(tokens) < max_tokens)

    def choose(self, messages: Messages, letters: str) -> Written:
        """The likeliest of the letters to follow "Answer:". It takes one pass and cannot fail."""
        inputs = self._inputs(messages, start=" Answer:")
        tokenizer = self.processor.tokenizer
        tokens = [tokenizer.encode(f" {each}", add_special_tokens=False)[-1] for each in letters]
        with torch.inference_mode():
            scores = self.model(**inputs, logits_to_keep=1).logits[0, -1, tokens]
        return Written(f"Answer: {letters[scores.argmax()]}", inputs.input_ids.shape[1], 1)

    def _inputs(self, messages: Messages, start: str = "") -> Any:
        """The model's input for a conversation, whose answer begins with `start`."""
        prompt = self.processor.apply_chat_template(messages, add_generation_prompt=True)
        images = [part["image"] for m in messages for part in m["content"] if "image" in part]
        inputs = self.processor(text=prompt + start, images=images or None, return_tensors="pt")
        return inputs.to(self.model.device, self.model.dtype)

    @cached_property
    def _vocabulary(self) -> Any:
        from llguidance.hf import from_tokenizer

        return from_tokenizer(self.processor.tokenizer)

    def _grammar(self, schema: dict[str, Any]) -> Callable[..., torch.Tensor]:
        """A filter for the next token's scores that leaves only what keeps the JSON valid."""
        from llguidance import LLMatcher

        spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = f'start: " "? value\nvalue: %json {json.dumps(schema | {"x-guidance": spacing})}'
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(f"The schema cannot be used: {matcher.get_error()}")
        started = False

        def keep_valid(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            nonlocal started
            if started:
                matcher.consume_token(int(tokens[0, -1]))
            started = True
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            allowed = torch.nn.functional.pad(allowed, (0, scores.shape[1] - len(allowed)))
            return scores.masked_fill(allowed.to(scores.device) == 0, -torch.inf)

        return keep_valid


class _Words(TextStreamer):
    def __init__(self, tokenizer: Any, on_text: Callable[[str], None]) -> None:
        super().__init__(tokenizer, skip_prompt=True, skip_special_tokens=True)
        self.on_text = on_text

    def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
        if text:
            self.on_text(text)

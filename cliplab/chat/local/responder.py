"""The local model, speaking the part of the Responses API that the course uses.

It streams and enforces JSON schemas. It ignores `temperature` and `previous_response_id`.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.request import ProxyHandler, build_opener, getproxies

from cliplab.data.images import open_image

if TYPE_CHECKING:
    from cliplab.chat.local.engine import Engine, Messages, Written

HOST = "127.0.0.1"
DEFAULT_TOKENS = 1024
MAX_IMAGE_BYTES = 50_000_000
FETCH_TIMEOUT_S = 60


class Responder:
    """Turns a request into a response, one at a time."""

    def __init__(self, engine: "Engine", name: str) -> None:
        self.engine, self.name = engine, name
        self.busy = threading.Lock()

    def answer(self, request: dict[str, Any], letters: str = "") -> dict[str, Any]:
        """With `letters`, the answer is the likeliest of them."""
        messages, limit, schema = _task(request)
        with self.busy:
            if letters:
                return self._response(self.engine.choose(messages, letters))
            return self._response(self.engine.write(messages, limit, schema))

    def stream(self, request: dict[str, Any], event: Callable[..., None]) -> None:
        """Call `event` with the type and the fields of each of the API's events."""
        task = _task(request)
        place = {"item_id": "msg_local", "output_index": 0, "content_index": 0, "logprobs": []}
        event("response.created", response=self._response(None))
        event("response.output_item.added", item=_message(), **place)
        event("response.content_part.added", part=_part(""), **place)
        with self.busy:
            written = self.engine.write(
                *task, lambda text: event("response.output_text.delta", delta=text, **place)
            )
        event("response.output_text.done", text=written.text, **place)
        event("response.content_part.done", part=_part(written.text), **place)
        event("response.output_item.done", item=_message(written.text), **place)
        event("response.completed", response=self._response(written))

    def _response(self, written: "Written | None") -> dict[str, Any]:
        response = {
            "id": "resp_local",
            "object": "response",
            "created_at": time.time(),
            "model": self.name,
            "status": "in_progress",
            "output": [],
        }
        if written is None:
            return response
        return response | {
            "status": "completed" if written.finished else "incomplete",
            "output": [_message(written.text)],
            "usage": {
                "input_tokens": written.input_tokens,
                "output_tokens": written.output_tokens,
                "total_tokens": written.input_tokens + written.output_tokens,
            },
        }


def _task(request: dict[str, Any]) -> tuple["Messages", int, dict[str, Any] | None]:
    """The conversation, the most tokens to write, and the schema to follow."""
    form = (request.get("text") or {}).get("format") or {}
    schema = {"type": "object"} if form.get("type") == "json_object" else form.get("schema")
    return _messages(request), request.get("max_output_tokens") or DEFAULT_TOKENS, schema


def _part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": []}


def _message(*texts: str) -> dict[str, Any]:
    content = [_part(text) for text in texts]
    return {"id": "msg_local", "type": "message", "role": "assistant", "content": content}


def _messages(request: dict[str, Any]) -> "Messages":
    """The request's input as transformers takes a conversation."""
    messages = request["input"]
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if instructions := request.get("instructions"):
        messages = [{"role": "system", "content": instructions}, *messages]
    return [{"role": each["role"], "content": _content(each["content"])} for each in messages]


def _content(parts: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Images go first: in the other order the small model answers wrongly."""
    if isinstance(parts, str):
        return [{"type": "text", "text": parts}]
    urls = [part["image_url"] for part in parts if part["type"] == "input_image"]
    return [{"type": "image", "image": open_image(_Address(url))} for url in urls] + [
        {"type": "text", "text": part["text"]} for part in parts if part["type"] != "input_image"
    ]


@dataclass
class _Address:
    """An image on the web or in a data URL. Files on this computer are never opened."""

    url: str

    def __str__(self) -> str:
        return self.url[:80]

    def read_bytes(self) -> bytes:
        if not self.url.lower().startswith(("http://", "https://", "data:")):
            raise OSError("it must be a web address or a data URL")
        proxies = {} if self.url.startswith(f"http://{HOST}:") else getproxies()
        opener = build_opener(ProxyHandler(proxies))
        opener.addheaders = [("User-Agent", "cliplab")]  # some sites turn Python's own away
        with opener.open(self.url, timeout=FETCH_TIMEOUT_S) as file:
            return file.read(MAX_IMAGE_BYTES)

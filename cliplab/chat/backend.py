"""One OpenAI client, pointed at GPT, at the local model or at a server of the user's own."""

import gc
import json
import math
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import openai

from cliplab.chat.failures import ServiceError, SetupError, translate
from cliplab.chat.local.checkpoint import chosen_model, download_model
from cliplab.chat.local.endpoint import Endpoint
from cliplab.chat.local.responder import Responder

DEFAULT_MODEL = "gpt-6-luna"
PAID_TIMEOUT_S = 120.0
FREE_TIMEOUT_S = 600.0
SHORTEST_KEY = 16  # a shorter one is a placeholder such as "none", which any text may contain

_endpoints: dict[str, Endpoint] = {}  # at most one, so that only one model takes up memory
_endpoints_lock = threading.RLock()


@dataclass(frozen=True)
class Backend:
    """Where questions go: to the server at `url`, or else to the local model `checkpoint`.

    For SDK calls of your own, use `client`, `model` and `options` inside `explain_errors()`.
    Pass `store=False` and `stream=` yourself. The client's own retries are off.
    """

    model: str
    paid: bool
    key: str = field(default="", repr=False)
    url: str = field(default="", repr=False)
    checkpoint: str = field(default="", repr=False)

    @property
    def client(self) -> openai.OpenAI:
        """The SDK's client. The local model is loaded here, if it is not yet in memory."""
        if self.paid:
            return _paid_client(self.key, self.url, self.timeout)
        return _keyless_client(self.url or _endpoint(self).url, self.timeout)

    @property
    def responder(self) -> Responder:
        """The local model itself, loaded if it is not yet in memory."""
        return _endpoint(self).responder

    @property
    def timeout(self) -> float:
        """Seconds to wait for a whole reply."""
        default = PAID_TIMEOUT_S if self.paid else FREE_TIMEOUT_S
        try:
            seconds = float(os.environ.get("CLIPLAB_CHAT_TIMEOUT") or default)
        except ValueError:
            seconds = math.nan
        if not 0 < seconds < threading.TIMEOUT_MAX:
            raise SetupError("CLIPLAB_CHAT_TIMEOUT must be a positive number of seconds, like 300.")
        return seconds

    @property
    def options(self) -> dict[str, Any]:
        """More arguments for a request. Not every model can switch its reasoning off."""
        return {"reasoning": {"effort": "none"}} if self.model == DEFAULT_MODEL else {}

    @contextmanager
    def explain_errors(self) -> Iterator[None]:
        """Turn the SDK's errors inside a `with` block into a ChatError that says what to do."""
        try:
            yield
        except openai.APIError as error:  # it may quote the key, so it is not passed on
            raise translate(error, self.model, self.without_key) from None
        except json.JSONDecodeError:
            raise ServiceError(f"{self.model} sent a damaged answer. Run again.") from None

    def without_key(self, text: str) -> str:
        return text.replace(self.key, "[key]") if len(self.key) >= SHORTEST_KEY else text

    def __str__(self) -> str:
        free = "free, on your own server" if self.url else "free, on this computer"
        return f"{self.model} ({'paid, through the API' if self.paid else free})"


def connect() -> Backend:
    """GPT with a key; else the server at OPENAI_BASE_URL, if set; else the local model.

    CLIPLAB_CHAT=local insists on the local model, and CLIPLAB_CHAT=openai on a key.
    """
    choice, model, url = (
        os.environ.get(name, "").strip()
        for name in ("CLIPLAB_CHAT", "CLIPLAB_CHAT_MODEL", "OPENAI_BASE_URL")
    )
    choice = choice.lower()
    if choice not in ("", "local", "openai"):
        raise SetupError("CLIPLAB_CHAT must be 'local' or 'openai', or be left unset.")
    if choice != "local" and (key := find_key()):
        return Backend(model or DEFAULT_MODEL, True, key, url or "https://api.openai.com/v1")
    if choice == "openai":
        raise SetupError(
            "CLIPLAB_CHAT=openai needs a key. Set the environment variable OPENAI_API_KEY, or in "
            "Colab add a secret of that name and switch on its notebook access."
        )
    if url and not choice:  # a server with one model takes any name for it
        return Backend(model or urlsplit(url).netloc.rpartition("@")[2], paid=False, url=url)
    return Backend(Path(chosen_model()).name, paid=False, checkpoint=chosen_model())


def disconnect() -> None:
    """Unload the local model, if it is loaded, and so free its memory."""
    with _endpoints_lock:
        if _endpoints:
            _endpoints.popitem()[1].stop()
            gc.collect()


def find_key() -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip() or _colab_secret().strip()
    # The HTTP library would quote a malformed key in its own error.
    if key and not re.fullmatch(r"[!-~]+", key):
        raise SetupError(
            "OPENAI_API_KEY holds a space, line break or non-ASCII character. Copy the key again."
        )
    return key


def _colab_secret() -> str:
    if "google.colab" not in sys.modules:
        return ""
    from google.colab import userdata  # type: ignore[import-not-found,import-untyped,unused-ignore]

    try:
        return userdata.get("OPENAI_API_KEY") or ""
    except (userdata.SecretNotFoundError, userdata.NotebookAccessError):
        return ""
    except userdata.TimeoutException:
        raise SetupError(
            "Colab did not say in time whether you have the secret OPENAI_API_KEY. Run the cell "
            "again, or set CLIPLAB_CHAT=local to use the free local model."
        ) from None


def _endpoint(backend: Backend) -> Endpoint:
    with _endpoints_lock:
        if backend.checkpoint not in _endpoints:
            disconnect()
            folder = download_model(backend.checkpoint)
            try:
                from cliplab.chat.local.engine import Engine

                engine = Engine(folder)
            except Exception as error:  # damaged files, too little memory, an unknown model
                raise SetupError(
                    f"{backend.model} could not be loaded. Check the free memory, and "
                    f"CLIPLAB_LOCAL_MODEL if you have set it. The cause: {error}"
                ) from error
            _endpoints[backend.checkpoint] = Endpoint(Responder(engine, backend.model))
        return _endpoints[backend.checkpoint]


@cache
def _paid_client(key: str, url: str, timeout: float) -> openai.OpenAI:
    # The SDK would retry a time-out, which can be billed twice, and an account with no credit.
    return openai.OpenAI(api_key=key, base_url=url, timeout=timeout, max_retries=0)


@cache
def _keyless_client(url: str, timeout: float) -> openai.OpenAI:
    # No proxy either: the images go to that server and nowhere else.
    http = openai.DefaultHttpxClient(trust_env=False, event_hooks={"request": [_drop_credentials]})
    return openai.OpenAI(
        api_key="unused", base_url=url, timeout=timeout, max_retries=0, http_client=http
    )


def _drop_credentials(request: Any) -> None:
    """The SDK adds headers from several OPENAI_* variables; a keyless server gets none of them."""
    for name in set(request.headers) - {"host", "accept", "content-type", "content-length"}:
        if not name.startswith("x-stainless-"):  # the SDK reads its own back
            del request.headers[name]

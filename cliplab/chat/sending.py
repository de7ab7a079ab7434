"""One request: sent again only if it was turned away, and never waited for without end.

A rate limit or HTTP 500, 502 or 503 gets four attempts, which honour `Retry-After` up to 60 s.
A time-out, a lost connection or a damaged answer gets no retry, since it may have been billed.
"""

import json
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import openai
import tenacity

from cliplab.chat.backend import Backend
from cliplab.chat.failures import ChatError, ServiceError, billing_problem, timed_out
from cliplab.chat.multiple_choice import letters_for, with_choices
from cliplab.chat.replies import Reply, read_reply

ATTEMPTS = 4
MAX_WAIT_S = 60.0
MAX_REPLY_BYTES = 20_000_000


def send(
    backend: Backend,
    url: str,
    question: str,
    max_tokens: int,
    schema: dict[str, Any] | None = None,
    choices: Sequence[str] = (),
) -> Reply:
    """Return whatever came back, usable or not: it has been paid for."""
    request = {"model": backend.model, "max_output_tokens": max_tokens, **backend.options}
    if choices:
        question = with_choices(question, choices)
        schema = object_schema({"choice": {"type": "string", "enum": list(choices)}})
        max_tokens += max(len(choice.encode()) for choice in choices)  # so none is ever cut off
        request["max_output_tokens"] = max_tokens
    if schema:
        form = {"type": "json_schema", "name": "answer", "strict": True, "schema": schema}
        request["text"] = {"format": form}
    # The image goes first: in the other order small models answer wrongly.
    content = [
        {"type": "input_image", "image_url": url, "detail": "auto"},
        {"type": "input_text", "text": question},
    ]
    request["input"] = [{"role": "user", "content": content}]
    if backend.checkpoint:
        return _answer_here(backend, request, letters_for(choices))
    client = backend.client
    start = time.perf_counter()
    with backend.explain_errors():
        body = _post(client, request, backend)
    return read_reply(body, backend, max_tokens, time.perf_counter() - start)


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _answer_here(backend: Backend, request: dict[str, Any], letters: str) -> Reply:
    """In the caller's thread, where Ctrl+C stops the local model and torch runs it fastest."""
    responder = backend.responder
    start = time.perf_counter()
    try:
        body = json.dumps(responder.answer(request, letters)).encode()
    except Exception as error:  # an unreadable image, an unusable schema, too little memory
        raise ChatError(f"{backend.model} could not answer: {error}") from error
    return read_reply(body, backend, request["max_output_tokens"], time.perf_counter() - start)


def _turned_away(error: BaseException) -> bool:
    """Whether the server gave no answer to bill for, and repeating the request may help."""
    return isinstance(error, openai.RateLimitError | openai.InternalServerError) and (
        error.status_code in (429, 500, 502, 503) and not billing_problem(error)
    )


def _pause(state: tenacity.RetryCallState) -> float:
    """As long as the server asks for, or else 1, 2, 4 seconds."""
    error = state.outcome.exception() if state.outcome else None
    asked = (
        error.response.headers.get("retry-after", "")
        if isinstance(error, openai.APIStatusError)
        else ""
    )
    return (
        min(float(asked), MAX_WAIT_S)
        if re.fullmatch(r"\d+(\.\d+)?", asked)
        else 2.0 ** (state.attempt_number - 1)
    )


@tenacity.retry(
    retry=tenacity.retry_if_exception(_turned_away),
    wait=_pause,
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    reraise=True,
)
def _post(client: openai.OpenAI, request: dict[str, Any], backend: Backend) -> bytes:
    """The SDK's time-out starts afresh with every byte, so a thread waits and we keep the time."""
    deadline = time.monotonic() + backend.timeout
    outcome: Future[bytes] = Future()

    def receive() -> None:
        try:
            outcome.set_result(_receive(client, request, deadline))
        except (openai.APIError, ServiceError) as error:
            outcome.set_exception(error)
        except Exception as error:  # the HTTP library's own errors, when a body breaks off
            broken = f"The answer of {backend.model} broke off ({type(error).__name__}). Run again."
            outcome.set_exception(ServiceError(broken))

    threading.Thread(target=receive, daemon=True).start()
    try:
        return outcome.result(deadline - time.monotonic())
    except TimeoutError:
        raise timed_out(backend.model) from None


def _receive(client: openai.OpenAI, request: dict[str, Any], deadline: float) -> bytes:
    body = bytearray()
    create = client.responses.with_streaming_response.create
    with create(**request, store=False, stream=False) as response:  # or some servers would stream
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline or len(body) > MAX_REPLY_BYTES:
                raise timed_out(request["model"])
    return bytes(body)

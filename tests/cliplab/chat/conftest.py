"""A Responses API on loopback, for the real SDK to talk to."""

import base64
import io
import json
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from PIL import Image

from cliplab.chat import backend

KEY = "sk-test-0123456789abcdefghijklmnop"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def url(self):
        return self.body["input"][0]["content"][0]["image_url"]

    @property
    def question(self):
        return self.body["input"][0]["content"][1]["text"]

    @property
    def image(self):
        return Image.open(io.BytesIO(base64.b64decode(self.url.partition(",")[2])))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body)
        self.server.requests.append(request)
        status, payload = self.server.respond(request)
        if callable(payload):  # it writes the whole response itself
            with suppress(OSError):
                payload(self.wfile)
            return
        is_page = isinstance(payload, str)
        content = (payload if is_page else json.dumps(payload)).encode()
        media_type = "text/html" if is_page else "application/json"
        if body.get("stream"):
            text = payload["output"][0]["content"][0]["text"]
            event = {"type": "response.output_text.delta", "delta": text}
            content, media_type = f"data: {json.dumps(event)}\n\n".encode(), "text/event-stream"
        with suppress(OSError):  # the client may have timed out, or been killed
            self.send_response(status)
            self.send_header("content-type", media_type)
            self.send_header("content-length", str(len(content)))
            self.send_header("retry-after", "0")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *args):
        pass


class Service(ThreadingHTTPServer):
    """Set `respond` to a function from a request to (status, JSON body)."""

    key = KEY
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.always(self.reply("a reply"))

    def always(self, response):
        self.respond = lambda request: response

    @staticmethod
    def reply(text, kind="output_text", output_tokens=3, **fields):
        part = {"type": kind, "refusal" if kind == "refusal" else "text": text}
        return 200, {
            "id": "resp_1",
            "object": "response",
            "status": "completed",
            "model": "mock-model-1",
            "output": [{"type": "message", "role": "assistant", "content": [part]}],
            "usage": {"input_tokens": 90, "output_tokens": output_tokens},
            **fields,
        }

    @staticmethod
    def error(status, code=None, type="invalid_request_error"):
        """Like a careless gateway, it quotes the key."""
        return status, {"error": {"message": f"Failed for {KEY}", "type": type, "code": code}}


@pytest.fixture
def service(monkeypatch):
    """The mock service, with the environment of a reader who has a key for it."""
    for name in [name for name in os.environ if name.startswith(("OPENAI", "CLIPLAB_CHAT"))]:
        monkeypatch.delenv(name)
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def local_service(service, monkeypatch):
    """The mock service in the place of the local model. The key is still set."""

    def answer(request, letters):
        create = backend.connect().client.responses.with_raw_response.create
        return json.loads(create(**request, extra_body={"letters": letters}).content)

    endpoint = SimpleNamespace(url=service.url, responder=SimpleNamespace(answer=answer))
    monkeypatch.setenv("CLIPLAB_CHAT", "local")
    monkeypatch.setattr(backend, "_endpoint", lambda _: endpoint)
    return service


@pytest.fixture
def own_service(service, monkeypatch):
    """The mock service as a keyless server of the user's own."""
    monkeypatch.delenv("OPENAI_API_KEY")
    return service


@pytest.fixture
def picture():
    return Image.new("RGB", (40, 30), "red")

"""The local model as a server on this computer only, for readers' own calls through the SDK."""

import json
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any

from cliplab.chat.local.responder import HOST, Responder


class Endpoint(ThreadingHTTPServer):
    """Answers in threads of this process, and so ends with it."""

    block_on_close = False

    def __init__(self, responder: Responder) -> None:
        super().__init__((HOST, 0), _Handler)
        self.responder = responder
        self.prefix = f"/{secrets.token_hex(16)}/v1"  # other users of the computer cannot guess it
        self.url = f"http://{HOST}:{self.server_port}{self.prefix}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Endpoint

    def do_POST(self) -> None:
        if self.path != f"{self.server.prefix}/responses":
            return self._send(400, {"error": {"message": "Only responses.create is offered."}})
        self.events = count()
        self.streaming = False
        with suppress(ConnectionError):  # the caller was interrupted
            try:
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                if request.get("stream"):
                    self.server.responder.stream(request, self._event)
                else:
                    self._send(200, self.server.responder.answer(request))
            except ConnectionError:
                raise
            except Exception as error:
                fault = {"message": f"{type(error).__name__}: {error}"}
                if self.streaming:
                    self._event("error", error=fault)
                else:
                    self._send(400, {"error": fault})
        return None

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _start(self, status: int, media_type: str) -> None:
        self.send_response(status)
        self.send_header("content-type", media_type)
        self.end_headers()

    def _send(self, status: int, body: dict[str, Any]) -> None:
        self._start(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def _event(self, kind: str, **fields: object) -> None:
        if not self.streaming:
            self._start(200, "text/event-stream")
            self.streaming = True
        event = {"type": kind, "sequence_number": next(self.events), **fields}
        self.wfile.write(f"event: {kind}\ndata: {json.dumps(event)}\n\n".encode())

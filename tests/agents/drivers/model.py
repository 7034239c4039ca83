"""A server on loopback that plays the model: it answers each request with its next step."""

from __future__ import annotations

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .model_apis import Api, Json

DONE = {"text": "done"}


class Model(ThreadingHTTPServer):
    def __init__(self, api: Api) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api = api
        self.steps: list[Json] = []  # what it has yet to say
        self.told: list[str] = []  # for each request, the text that no earlier one had
        self.results: dict[str, str | None] = {}  # for each call, what came back
        self._seen: set[str] = set()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Json) -> Json:
        """Notes the request and gives the next step. A side query, with no tools, uses up none."""
        if not request.get("tools"):
            return DONE
        with self._lock:
            parts = list(self.api.parts(request))
            self.told.append("\n".join(text for _, text in parts if text not in self._seen))
            for call_id, text in parts:
                self._seen.add(text)
                if call_id in self.results and self.results[call_id] is None:
                    self.results[call_id] = text
            step = self.steps.pop(0) if self.steps else DONE
            if "tool" in step:
                step = step | {"id": f"call_{len(self.results) + 1:04}"}
                self.results[step["id"]] = None
            return step


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_GET(self) -> None:
        self._send(404, "application/json", "{}")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path, _, query = self.path.partition("?")
        api = self.server.api
        if not re.fullmatch(api.path, path):
            return self._send(404, "application/json", "{}")
        request = json.loads(body)
        events = api.reply(self.server.answer(request), request)
        if not request.get("stream") and "alt=sse" not in query:
            return self._send(200, "application/json", json.dumps(events[0]))
        self._send(200, "text/event-stream", "".join(map(_frame, events)) + api.last_frame)

    def _send(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _frame(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"

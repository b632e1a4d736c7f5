"""A model server on loopback whose replies are written by the test."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_off: bool = False
    delay: float = 0
    body: str | None = None  # in place of the whole response
    extra: dict = field(default_factory=dict)  # over the fields of an OpenAI-style response


@dataclass
class Request:
    body: dict
    headers: dict
    time: float

    @property
    def messages(self):
        """The user's and the model's, in either provider's form."""
        contents = (each["content"] for each in self.body["messages"] if each["role"] != "system")
        return [each if isinstance(each, str) else each[0]["text"] for each in contents]

    @property
    def data(self):
        return json.loads(self.messages[0])

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def is_probe(self):
        return not self.data


def valid(request, **changes):
    """One object with every key of every role, leaning on all the evidence."""
    data = request.data
    reply = {
        "text": "So it seems to me.",
        "cites": [item["id"] for item in data.get("evidence", [])],
        "probability": 0.7,
        "confidence": 0.5,
        "rebuttals": [],
        "defences": [],
        "choice": data.get("choices", [""])[0],
        "fraction": 0.3,
        "market": data.get("markets", [{"id": ""}])[0]["id"],
        "platform": "twitter",
        "trade": "none",
        "share_of_cash": 0,
    }
    return json.dumps(reply | changes)


class Server(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests, self.lock = script, [], threading.Lock()
        self.open = self.most_open = 0
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.settings = {"llm.name": "scripted", "llm.url": f"{self.origin}/v1"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(body, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        with server.lock:
            server.requests.append(request)
            server.open += 1
            server.most_open = max(server.most_open, server.open)
            said = server.script(request)
        said = Say(said) if isinstance(said, str) else said
        time.sleep(said.delay)
        with server.lock:
            server.open -= 1
        payload = (said.body or json.dumps(self.envelope(said))).encode()
        with suppress(OSError):  # a client that has timed out is gone
            self.send_response(said.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(payload)}
            for name, value in (headers | said.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

    def envelope(self, said):
        if said.status != 200:
            return {"error": {"message": said.text, "type": "error"}}
        if "/messages" in self.path:
            return {
                "id": "1",
                "type": "message",
                "role": "assistant",
                "model": "scripted",
                "content": [{"type": "text", "text": said.text}],
                "stop_reason": "max_tokens" if said.cut_off else "end_turn",
                "usage": {"input_tokens": 100, "output_tokens": 20},
            }
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": said.text},
            "finish_reason": "length" if said.cut_off else "stop",
        }
        return {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [choice],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        } | said.extra

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(script=valid):
    with Server(script) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

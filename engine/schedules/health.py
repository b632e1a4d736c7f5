"""A loopback endpoint that says that the service is up."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from swarmdesk.core.errors import InputError
from swarmdesk.engine.schedules.book import all_schedules

HOST = "127.0.0.1"


class _Health(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path not in ("/", "/health"):
            self.send_error(404)
            return
        body = json.dumps({"status": "ok", "schedules": len(all_schedules())}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A monitor asks too often for each request to be news."""


@contextmanager
def health_server(port: int) -> Iterator[str]:
    """Yields its address. Port 0 picks a free one."""
    try:
        server = ThreadingHTTPServer((HOST, port), _Health)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Try another --port.") from error
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/"
        finally:
            server.shutdown()

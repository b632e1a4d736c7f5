"""Listening, in a thread."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from swarmdesk.core.errors import InputError
from swarmdesk.core.host import log_level
from swarmdesk.report.dashboard.app import create_app

SHUTDOWN_SECONDS = 3


@contextmanager
def serving(host: str, port: int, token: str | None) -> Iterator[str]:
    """Yields the dashboard's address. Port 0 picks a free one."""
    if not token and not is_loopback(host):
        raise InputError(
            f"Listening on {host!r} would show your runs to other machines, and so needs a token. "
            "Set one, or use --host 127.0.0.1."
        )
    config = uvicorn.Config(
        create_app(host, token),
        log_config=None,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    config.load()
    server = uvicorn.Server(config)
    with (
        log_level("uvicorn", logging.WARNING),
        _listen(host, port) as listener,  # it queues requests until the thread takes them
    ):
        name = f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on port {port} of {host}: {cause}. Try another --port or --host."
        ) from error

"""Who may ask, and what a browser may do with the answer."""

import base64
import re
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import JSONResponse

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
PORT = re.compile(r":\d+$")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Guard:
    host: str
    token: str | None

    async def __call__(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._refusal(request) or await answer(request)
        response.headers.update(HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        """Another site can point its own name at this address, and so read an open dashboard.
        It cannot get a token that way, so with one any name will do."""
        if self.token:
            offered = _offered_token(request.headers.get("authorization", ""))
            if secrets.compare_digest(offered, self.token.encode()):
                return None
            detail = "Send the token as a bearer token, or as the password of any user name."
            challenge = {"WWW-Authenticate": 'Basic realm="swarmdesk", charset="UTF-8"'}
            return JSONResponse({"detail": detail}, 401, challenge)
        if PORT.sub("", request.headers.get("host", "").lower()) in (*LOOPBACK_NAMES, self.host):
            return None
        return JSONResponse({"detail": "Without a token, the Host must be a loopback name."}, 400)


def _offered_token(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.encode("latin-1")
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""

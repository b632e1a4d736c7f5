"""Requests: where they go, how fast, and what happens when one fails."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from math import inf
from typing import Literal, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from swarmdesk.core.errors import InputError
from swarmdesk.market.polymarket.replies import Paged

Api = Literal["gamma", "clob", "data"]
Reply = TypeVar("Reply", bound=BaseModel)
Page = TypeVar("Page", bound=Paged)
Query = Mapping[str, str | int | float | tuple[str, ...] | None]  # a tuple repeats its key

ATTEMPTS = 5
FIRST_WAIT = 0.5  # seconds, doubled at each attempt
LONGEST_WAIT = 60  # a venue that asks for more is down
TIMEOUT = 15
MAX_REPLY_BYTES = 64 * 2**20
# Seconds between requests: a little under the limits of 300, 1,000 and 200 in ten seconds.
SPACING: dict[Api, float] = {"gamma": 0.04, "clob": 0.012, "data": 0.06}

log = logging.getLogger("swarmdesk")


class VenueDown(RuntimeError):
    """Polymarket gave no answer that can be used. Trying later may help."""


class _Passing(Exception):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


@dataclass(frozen=True)
class Endpoints:
    """The addresses of Polymarket's APIs.

    One left unset comes from its environment variable, or else is Polymarket's own.
    """

    gamma: str | None = None
    clob: str | None = None
    data: str | None = None

    def url(self, api: Api) -> str:
        variable = f"SWARMDESK_{api.upper()}_URL"
        host = "clob" if api == "clob" else f"{api}-api"
        url = getattr(self, api) or os.environ.get(variable) or f"https://{host}.polymarket.com"
        try:
            parts = httpx.URL(url)
            valid = parts.scheme in ("http", "https") and bool(parts.host)
        except httpx.InvalidURL:
            valid = False
        if not valid:
            raise InputError(f"--{api}-url or {variable} needs an http(s) address, not {url!r}.")
        return str(url).rstrip("/")


@dataclass
class Client:
    http: httpx.Client
    urls: dict[Api, str]
    free_at: dict[Api, float] = field(default_factory=dict)
    deadline: float = inf  # on the monotonic clock
    attempts: int = ATTEMPTS

    def get(
        self, api: Api, path: str, shape: type[Reply], query: Query | None = None
    ) -> Reply | None:
        """None is a 404."""
        sent = {name: value for name, value in (query or {}).items() if value is not None}
        retrying = Retrying(
            retry=retry_if_exception_type(_Passing),
            stop=self._gives_up,
            wait=_wait,
            before_sleep=_announce,
            reraise=True,
        )
        try:
            return retrying(self._attempt, api, path, shape, sent)
        except _Passing as error:
            tries = retrying.statistics["attempt_number"]
            raise self.down(api, path, f"{error}{f', {tries} times over' * (tries > 1)}") from None

    def pages(
        self, api: Api, path: str, shape: type[Page], query: Query, cursor_name: str
    ) -> Iterator[Page]:
        """Every page of a list, with the filters repeated on each. A 404 for the first has none."""
        cursor, followed = None, set()
        while page := self.get(api, path, shape, {**query, cursor_name: cursor}):
            yield page
            if (cursor := page.cursor) is None:
                return
            if not cursor or cursor in followed:
                break
            followed.add(cursor)
        if page or cursor:
            raise self.down(api, path, "it has more pages, and gives no way to reach them")

    def down(self, api: Api, path: str, cause: str) -> VenueDown:
        address = httpx.URL(self.urls[api] + path).copy_with(userinfo=b"")
        return VenueDown(f"Polymarket cannot be read at {address}: {cause}.")

    def _gives_up(self, state: RetryCallState) -> bool:
        late = time.monotonic() + state.upcoming_sleep > self.deadline
        return late or state.attempt_number >= self.attempts

    def _check_time(self, api: Api, path: str) -> None:
        if time.monotonic() > self.deadline:
            raise self.down(api, path, "the time for this poll has run out")

    def _attempt(self, api: Api, path: str, shape: type[Reply], query: Query) -> Reply | None:
        self._check_time(api, path)
        time.sleep(max(0.0, self.free_at.get(api, 0) - time.monotonic()))
        self.free_at[api] = time.monotonic() + SPACING[api]
        body, url = bytearray(), self.urls[api] + path
        patience = min(TIMEOUT, max(0.1, self.deadline - time.monotonic()))
        try:
            with self.http.stream("GET", url, params=query, timeout=patience) as reply:
                for chunk in reply.iter_bytes():
                    body += chunk
                    self._check_time(api, path)
                    if len(body) > MAX_REPLY_BYTES:
                        raise self.down(api, path, f"a reply is over {MAX_REPLY_BYTES // 2**20} MB")
        except httpx.RequestError as error:
            raise _Passing(f"no whole reply ({error or type(error).__name__})") from None
        status = f"HTTP {reply.status_code}"
        if reply.status_code == 404:
            return None
        if reply.status_code in (408, 425, 429) or reply.is_server_error:
            asked = reply.headers.get("Retry-After", "")
            wait = float(asked) if asked.replace(".", "", 1).isdecimal() else None
            if wait is not None and wait > LONGEST_WAIT:
                raise self.down(api, path, f"{status}, and it asks for a wait of {wait:g} s")
            raise _Passing(status, wait)
        if not reply.is_success:
            cause = f"{status} {body[:200].decode(errors='replace')!r}"
            if reply.status_code in (400, 422):  # waiting would not help
                raise InputError(f"Polymarket refuses the request to {path}: {cause}.")
            raise self.down(api, path, cause)
        try:
            return shape.model_validate_json(body)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "json_invalid":
                raise _Passing("a reply that is cut off or is not JSON") from None
            place = ".".join(map(str, problem["loc"])) or "the top"
            cause = f"the reply has an unknown shape at {place}: {problem['msg']}"
            raise self.down(api, path, cause) from None


@contextmanager
def connect(endpoints: Endpoints | None = None) -> Iterator[Client]:
    urls = {api: (endpoints or Endpoints()).url(api) for api in SPACING}
    headers = {"User-Agent": f"swarmdesk/{version('swarmdesk')}", "Accept": "application/json"}
    with httpx.Client(headers=headers) as http:
        yield Client(http, urls)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.wait if isinstance(error, _Passing) else None
    return FIRST_WAIT * 2.0 ** (state.attempt_number - 1) if asked is None else asked


def _announce(state: RetryCallState) -> None:
    error = state.outcome.exception() if state.outcome else None
    log.info("Polymarket gave %s. Trying again in %g s.", error, state.upcoming_sleep)

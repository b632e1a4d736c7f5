"""News from an RSS or Atom feed."""

import calendar
import time
from collections.abc import Mapping
from html.parser import HTMLParser
from importlib import metadata
from io import BytesIO
from math import inf
from typing import NamedTuple

import feedparser
import httpx

from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time

TIMEOUT = 15  # seconds, for a step and for the whole reply
MAX_BYTES = 16 * 2**20
LONGEST_TEXT = 2_000
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class FeedDown(RuntimeError):
    """A feed gave no answer that can be used."""


class Item(NamedTuple):
    key: str  # the same after an edit
    dated: Time | None  # as the publisher says, who may have backdated it
    outlet: str
    text: str


class Feed(NamedTuple):
    items: list[Item]
    version: dict[str, str]  # the headers that ask whether it has changed since


def address_of(url: str) -> str:
    """For messages: without a password or a query, where a feed's key would be."""
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError(f"A feed needs an http(s) address, not {url!r}.")
    return str(parts.copy_with(userinfo=b"", query=None, fragment=None))


def read_feed(
    url: str, version: Mapping[str, str] | None = None, deadline: float = inf
) -> Feed | None:
    """None if it is still that version. The deadline is on the monotonic clock."""
    reply, body = _download(url, version or {}, deadline)
    if version and reply.status_code == 304:
        return None
    if not reply.is_success:
        raise _down(url, f"HTTP {reply.status_code}")
    kind = reply.headers.get("content-type", "application/xml")
    try:
        # As a file, since the library would try to open bare bytes as a path.
        parsed = feedparser.parse(BytesIO(body), response_headers={"content-type": kind})
        items = _items(parsed, httpx.URL(url).host)
    except Exception as error:  # on broken markup, the parsers raise errors of many kinds
        raise _down(url, f"its markup is broken ({error!r:.100})") from error
    if not parsed.get("version"):
        raise _down(url, "it is not RSS or Atom")
    asks = {ask: reply.headers.get(name, "") for name, ask in VALIDATORS.items()}
    return Feed(items, {ask: value for ask, value in asks.items() if value and value.isascii()})


def _items(parsed: feedparser.FeedParserDict, host: str) -> list[Item]:
    outlet, items = _plain(parsed.feed, "title")[:100] or host, []
    for entry in parsed.entries:
        title, summary = _plain(entry, "title"), _plain(entry, "summary")
        if summary and title and not summary.startswith(title):
            summary = f"{title}{'' if title[-1] in '.?!' else '.'} {summary}"
        dated = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        if text := (summary or title)[:LONGEST_TEXT]:
            key = fingerprint(ascii(entry.get("id") or entry.get("link") or title or summary))
            items.append(Item(key, dated and calendar.timegm(dated), outlet, text))
    return items


def _download(url: str, asks: Mapping[str, str], deadline: float) -> tuple[httpx.Response, bytes]:
    if (seconds := min(TIMEOUT, deadline - time.monotonic())) <= 0:
        raise _down(url, "the time for this poll has run out")
    body, deadline = bytearray(), time.monotonic() + seconds
    headers = {"User-Agent": f"swarmdesk/{metadata.version('swarmdesk')}", **asks}
    try:
        with httpx.stream(
            "GET", url, headers=headers, timeout=seconds, follow_redirects=True
        ) as reply:
            for chunk in reply.iter_bytes() if reply.is_success else ():
                body += chunk
                if len(body) > MAX_BYTES or time.monotonic() > deadline:
                    raise _down(url, f"it takes over {MAX_BYTES // 2**20} MB or {seconds:.0f} s")
    except httpx.RequestError as error:
        raise _down(url, f"no whole reply ({error or type(error).__name__})") from None
    return reply, bytes(body)


def _down(url: str, cause: str) -> FeedDown:
    return FeedDown(f"The feed {address_of(url)} cannot be read: {cause}.")


class _Words(HTMLParser):
    BREAKS = frozenset({"p", "br", "div", "li", "td", "blockquote", "h1", "h2", "h3", "h4"})
    text = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self.text += " " * (tag in self.BREAKS)

    def handle_data(self, data: str) -> None:
        self.text += data


def _plain(part: feedparser.FeedParserDict, name: str) -> str:
    text = str(part.get(name, ""))[: 20 * LONGEST_TEXT]
    if part.get(f"{name}_detail", {}).get("type") != "text/plain":
        words = _Words()
        words.feed(text)
        words.close()
        text = words.text
    return " ".join(text.split())

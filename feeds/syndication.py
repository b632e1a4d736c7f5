"""News from an RSS or Atom feed."""

import calendar
import time
from html.parser import HTMLParser
from importlib.metadata import version
from io import BytesIO
from typing import NamedTuple

import feedparser
import httpx

from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time

TIMEOUT = 15  # seconds, for a step and for the whole reply
MAX_BYTES = 16 * 2**20
LONGEST_TEXT = 2_000


class FeedDown(RuntimeError):
    """A feed gave no answer that can be used."""


class Item(NamedTuple):
    key: str  # the same after an edit
    dated: Time | None  # as the publisher says, who may have backdated it
    outlet: str
    text: str


def address_of(url: str) -> str:
    """For messages: without a password or a query, where a feed's key would be."""
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError(f"A feed needs an http(s) address, not {url!r}.")
    return str(parts.copy_with(userinfo=b"", query=None, fragment=None))


def read_feed(url: str) -> list[Item]:
    body, kind = _download(url)
    # As a file, since the library would try to open bare bytes as a path.
    parsed = feedparser.parse(BytesIO(body), response_headers={"content-type": kind})
    if not parsed.get("version"):
        raise _down(url, "it is not RSS or Atom")
    outlet, items = _plain(parsed.feed, "title")[:100] or httpx.URL(url).host, []
    for entry in parsed.entries:
        title, summary = _plain(entry, "title"), _plain(entry, "summary")
        if summary and title and not summary.startswith(title):
            summary = f"{title}{'' if title[-1] in '.?!' else '.'} {summary}"
        dated = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        if text := (summary or title)[:LONGEST_TEXT]:
            key = fingerprint(ascii(entry.get("id") or entry.get("link") or title or summary))
            items.append(Item(key, dated and calendar.timegm(dated), outlet, text))
    return items


def _download(url: str) -> tuple[bytes, str]:
    body, deadline = bytearray(), time.monotonic() + TIMEOUT
    headers = {"User-Agent": f"swarmdesk/{version('swarmdesk')}"}
    try:
        with httpx.stream(
            "GET", url, headers=headers, timeout=TIMEOUT, follow_redirects=True
        ) as reply:
            if not reply.is_success:
                raise _down(url, f"HTTP {reply.status_code}")
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES or time.monotonic() > deadline:
                    raise _down(url, f"the reply is over {MAX_BYTES // 2**20} MB or {TIMEOUT} s")
    except httpx.RequestError as error:
        raise _down(url, f"no whole reply ({error or type(error).__name__})") from None
    return bytes(body), reply.headers.get("content-type", "application/xml")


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

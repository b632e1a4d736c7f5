"""Files of JSON lines, plain or compressed, read a line at a time."""

import gzip
import io
import json
import re
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from swarmdesk.core.errors import InputError
from swarmdesk.core.json_rows import SUFFIXES
from swarmdesk.feeds.importers import reddit, x
from swarmdesk.feeds.posts import Post

MAX_LINE_BYTES = 16 * 2**20
ZSTD_WINDOW = 2**31  # Reddit's monthly dumps are packed with --long=31
GZIP, ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
REPORT_EVERY = 5_000  # lines
UNREADABLE = "lines that cannot be read"

API_REPLIES = {"markets", "bids", "history", "pagination"}  # Polymarket's
REDDIT_FIELDS = {"created_utc", "subreddit", "kind"}

_JSON = re.compile(rb"\s*\[?\s*\{")


class _WrongFile(InputError):
    """No other line of it would do any better."""


def is_dump(path: Path) -> bool:
    """Other JSON, such as a scraper's or a list of trades, is a table."""
    try:
        with path.open("rb") as file:
            start = file.read(2**16)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if start.startswith((GZIP, ZSTD)):
        return True
    if not _JSON.match(start.removeprefix(BOM_UTF8)):
        return False
    fields = set(re.findall(r'"(\w+)"\s*:', start.decode(errors="replace")))
    trades = fields & {"proxyWallet", "proxy_wallet"}
    from_x = fields >= {"text", "created_at"} and not fields & {"user", "username"}
    ours = from_x or fields & {"created_utc", "kind", "meta", "errors", *API_REPLIES}
    return path.suffix.lower() not in SUFFIXES or bool(ours and not trades)


def read_dump(
    path: Path, skipped: Counter[str], lenient: bool, report: Callable[[int], None]
) -> Iterator[Post]:
    """`skipped` counts by reason what gave no post, and `report` hears of the bytes read."""
    for number, line in _lines(path, report):
        try:
            record = json.loads(line)
            found = [post for each in _listed(record) for post in _posts(each)]
        except _WrongFile as error:
            raise InputError(f"{path}: {error}") from None
        except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            if not lenient:
                raise InputError(f"{path}, line {number}: {_cause(error)}") from None
            found = [UNREADABLE]
        for post in found:
            if isinstance(post, str):
                skipped[post] += 1
            else:
                yield post


def _listed(record: Any) -> list[Any]:
    """Arctic Shift's API has its records under `data`, and Reddit's own under `data.children`."""
    if isinstance(record, list):
        return [each for item in record for each in _listed(item)]
    data = record.get("data")
    if "kind" in record and isinstance(data, dict):
        if record["kind"] == "Listing":
            return _listed(data.get("children") or [])
        return [] if record["kind"] == "more" else [data, *_listed(data.get("replies") or [])]
    items = data if isinstance(data, list) else [data]
    from_reddit = any(isinstance(each, dict) and each.keys() & REDDIT_FIELDS for each in items)
    return _listed(items) if from_reddit else [record]


def _posts(record: dict[str, Any]) -> list[Post | str]:
    if "created_utc" in record:
        return [reddit.post_of(record)]
    if "subreddit" in record:
        raise InputError("A Reddit post has no created_utc. Ask for that field.")
    if record.keys() & {"conditionId", *API_REPLIES}:
        raise _WrongFile("It is a reply of Polymarket's API. Use `fetch polymarket` instead.")
    if record.keys() & {"data", "meta", "errors", "author_id", "created_at"}:
        return x.posts_of(record)
    raise InputError("It is neither a Reddit post, with created_utc, nor a page from the X API.")


def _cause(error: Exception) -> str:
    cause = "A field is not as Reddit or the X API writes it."
    if isinstance(error, InputError):
        cause = str(error)
    elif isinstance(error, UnicodeDecodeError):
        cause = "It is not UTF-8 text."
    elif isinstance(error, json.JSONDecodeError):
        cause = "It is not JSON, or is cut off. A CSV file must not be compressed."
    return f"{cause} --skip-bad-lines goes on past such lines."


def _lines(path: Path, report: Callable[[int], None]) -> Iterator[tuple[int, bytes]]:
    number = 0
    try:
        with path.open("rb") as raw, _unpacked(raw) as file:
            while line := file.readline(MAX_LINE_BYTES + 1):
                number += 1
                if number == 1 and line.removeprefix(BOM_UTF8).strip() in (b"{", b"["):
                    line += file.read(MAX_LINE_BYTES)  # one reply, saved with indents
                if len(line) > MAX_LINE_BYTES:
                    raise InputError(
                        f"{path}, line {number}: It is over the limit of "
                        f"{MAX_LINE_BYTES // 2**20} MB. A dump has one object a line."
                    )
                if number % REPORT_EVERY == 0:
                    report(raw.tell())
                if line.strip():
                    yield number, line
    except (EOFError, zlib.error, gzip.BadGzipFile, zstandard.ZstdError) as error:
        cause = f"The archive is damaged or cut off after line {number} ({error})."
        raise InputError(f"{path}: {cause} Download it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _unpacked(raw: io.BufferedReader) -> BinaryIO | gzip.GzipFile:
    if raw.peek(4).startswith(GZIP):
        return gzip.GzipFile(fileobj=raw)
    return io.BufferedReader(_Zstd(raw), 2**20) if raw.peek(4).startswith(ZSTD) else raw


class _Zstd(io.RawIOBase):
    """The library's own reader ends in silence where a download was cut off."""

    CHUNK = 1024  # it can unpack to 32,000 times as much

    def __init__(self, packed: BinaryIO) -> None:
        self.packed = packed
        self.decompressor = zstandard.ZstdDecompressor(max_window_size=ZSTD_WINDOW)
        self.frame = self.decompressor.decompressobj()
        self.ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self.ready.readinto(buffer)):
            chunk = (self.frame.eof and self.frame.unused_data) or self.packed.read(self.CHUNK)
            if not chunk and self.frame.eof:
                return 0
            if not chunk:
                raise EOFError("it ends inside a frame")
            if self.frame.eof:
                self.frame = self.decompressor.decompressobj()
            self.ready = io.BytesIO(self.frame.decompress(chunk))
        return count

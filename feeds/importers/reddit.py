"""One post or comment of a Reddit dump. Its score was read later, so it has no likes."""

import re
from typing import Any

from swarmdesk.core.times import Time
from swarmdesk.feeds.importers.fields import time_of, unescaped
from swarmdesk.feeds.posts import Post

EMPTY = "posts that were deleted or have no words of their own"
UNDATED_EDIT = "posts edited at an unknown time"

_GONE = re.compile(r"\[ ?(?:deleted|removed)(?: by [\w ]+?)? ?\]", re.IGNORECASE)
_PADDING = re.compile("&#x200B;|\u200b")  # Reddit's empty paragraph
_QUOTED = re.compile(r"^ {0,3}>(?!!).*\n?", re.MULTILINE)  # `>!` starts a spoiler


def post_of(record: dict[str, Any]) -> Post | str:
    """The post, or why there is none."""
    title = unescaped(record.get("title") or "")
    body = unescaped(record.get("body") or record.get("selftext") or "")
    if not (text := own_words(title, body)):
        return EMPTY
    if (known_at := _known_at(record)) is None:
        return UNDATED_EDIT
    author = unless_gone(str(record.get("author") or ""))
    return Post(known_at, "reddit", author, text, str(record.get("subreddit") or ""))


def own_words(title: str, body: str, quotations: bool = True) -> str:
    """A quoted line is someone else's view, and often the opposite of the author's."""
    parts = (title, _PADDING.sub("", _QUOTED.sub("", body) if quotations else body))
    return "\n\n".join(filter(None, (unless_gone(part.strip()) for part in parts)))


def unless_gone(text: str) -> str:
    return "" if _GONE.fullmatch(text) else text


def _known_at(record: dict[str, Any]) -> Time | None:
    """An edited text is only known to have existed from the edit, or else from its download."""
    created = time_of(record["created_utc"], "created_utc")
    edited, meta = record.get("edited"), record.get("_meta") or {}
    if meta.get("is_edited") or edited is True:  # no date, or perhaps that of an earlier edit
        edited = (
            meta.get("retrieved_2nd_on")
            or record.get("retrieved_on")
            or record.get("retrieved_utc")
        )
        if not edited:
            return None
    return max(created, time_of(edited, "edited")) if edited else created

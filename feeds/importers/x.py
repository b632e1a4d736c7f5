"""One page from the X API v2. Its counts date from the download, so its posts have no likes."""

import re
from typing import Any

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time
from swarmdesk.feeds.importers.fields import time_of, unescaped
from swarmdesk.feeds.posts import Post

EMPTY = "posts without text"
FIRST_ID_MS = 1_288_834_974_657  # an id's upper bits count milliseconds from here


def posts_of(page: dict[str, Any]) -> list[Post | str]:
    """Each post, or why there is none. A bare post counts as a page of one."""
    data = page if "text" in page else page.get("data") or []
    includes = page.get("includes") or {}
    names = {user.get("id"): user.get("username") for user in includes.get("users") or []}
    cited = {each.get("id"): each for each in _either(includes, "{}s") or []}
    return [_post(tweet, names, cited) for tweet in (data if isinstance(data, list) else [data])]


def _either(record: dict[str, Any], name: str) -> Any:
    """The API has renamed its tweets posts, and saved pages have either word."""
    return record.get(name.format("tweet")) or record.get(name.format("post"))


def _post(tweet: dict[str, Any], names: dict[Any, Any], cited: dict[Any, Any]) -> Post | str:
    if "created_at" not in tweet:
        raise InputError("A post has no created_at. Ask the API for tweet.fields=created_at.")
    text = _text(tweet)
    for each in _either(tweet, "referenced_{}s") or []:
        original = cited.get(each.get("id"), each)  # twarc copies it into the reference
        start = re.match(r"RT @\w+: ", text)
        if each.get("type") in ("retweeted", "reposted") and start and _text(original):
            text = start[0] + _text(original)  # a repost's own text is cut
    author_id = tweet.get("author_id")
    author = names.get(author_id) or (tweet.get("author") or {}).get("username") or author_id
    return Post(_known_at(tweet), "twitter", str(author or ""), text) if text else EMPTY


def _text(tweet: dict[str, Any]) -> str:
    whole = (_either(tweet, "note_{}") or {}).get("text")
    return unescaped(whole or tweet.get("text") or "").strip()


def _known_at(tweet: dict[str, Any]) -> Time:
    """Each edit has an id of its own, which tells when it was made."""
    created = time_of(tweet["created_at"], "created_at")
    if tweet.get("id") in (_either(tweet, "edit_history_{}_ids") or [])[1:]:
        return max(created, time_of(((int(tweet["id"]) >> 22) + FIRST_ID_MS) / 1000, "id"))
    return created

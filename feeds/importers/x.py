"""One page from the X API v2. Its counts date from the download, so its posts have no likes."""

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
    users = (page.get("includes") or {}).get("users") or []
    names = {user.get("id"): user.get("username") for user in users}
    return [_post(tweet, names) for tweet in (data if isinstance(data, list) else [data])]


def _post(tweet: dict[str, Any], names: dict[Any, Any]) -> Post | str:
    if "created_at" not in tweet:
        raise InputError("A post has no created_at. Ask the API for tweet.fields=created_at.")
    text = unescaped((tweet.get("note_tweet") or tweet).get("text") or "").strip()
    author_id = tweet.get("author_id")
    author = names.get(author_id) or (tweet.get("author") or {}).get("username") or author_id
    return Post(_known_at(tweet), "twitter", str(author or ""), text) if text else EMPTY


def _known_at(tweet: dict[str, Any]) -> Time:
    """Each edit has an id of its own, which tells when it was made."""
    created, versions = (
        time_of(tweet["created_at"], "created_at"),
        tweet.get("edit_history_tweet_ids"),
    )
    if versions and tweet.get("id") in versions[1:]:
        return max(created, time_of(((int(tweet["id"]) >> 22) + FIRST_ID_MS) / 1000, "id"))
    return created

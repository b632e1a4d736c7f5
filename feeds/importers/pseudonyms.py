"""Stable stand-ins for the names of authors, and of those whom they mention."""

import hashlib
import os
import re
from dataclasses import dataclass, field, replace

from swarmdesk.feeds.posts import Post

PREFIX = "anon_"
KEY_VARIABLE = "SWARMDESK_PSEUDONYM_KEY"

_PSEUDONYM = re.compile(rf"{PREFIX}[0-9a-f]{{12}}")
_TWITTER = re.compile(
    r"((?<!\w)[@＠]|\b(?:twitter|x)\.com/(?!(?:i|search|hashtag)\b))(\w+)", re.ASCII | re.IGNORECASE
)
_REDDIT = re.compile(
    r"((?<![\w/])/?u/|\breddit\.com/u(?:ser)?/)((?:[\w-]|\\_)+)", re.ASCII | re.IGNORECASE
)


def _key() -> bytes:
    return hashlib.sha256(os.fsencode(os.environ.get(KEY_VARIABLE, ""))).digest()


@dataclass(frozen=True)
class Pseudonyms:
    """One name gets one pseudonym in every import, so an author's record carries over."""

    key: bytes = field(default_factory=_key)

    def of(self, platform: str, name: str) -> str:
        name = name.casefold().removeprefix("@").removeprefix("/").removeprefix("u/")
        if not name or _PSEUDONYM.fullmatch(name):
            return name
        account = f"{platform}:{name}".replace("\\_", "_").encode(errors="replace")
        return PREFIX + hashlib.blake2b(account, key=self.key, digest_size=6).hexdigest()

    def disguise(self, post: Post) -> Post:
        """A news outlet is no private person, and keeps its name."""
        text, lower = post.text, post.text.lower()
        if "@" in text or "＠" in text or ".com/" in lower:
            text = _TWITTER.sub(lambda found: found[1] + self.of("twitter", found[2]), text)
        if "u/" in lower or "/user/" in lower:
            text = _REDDIT.sub(lambda found: found[1] + self.of("reddit", found[2]), text)
        author = post.author if post.platform == "news" else self.of(post.platform, post.author)
        community = post.community
        if post.platform == "reddit" and community.startswith("u_"):  # a user's own page
            community = "u_" + self.of("reddit", community[2:])
        return replace(post, author=author, text=text, community=community)

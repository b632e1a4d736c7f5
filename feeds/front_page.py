"""What an onlooker sees of the crowd: a few of its posts as text, and the sum of the rest.

A post is numbers until it is kept. Only then are its words composed, from what its writer knew in
the tick of writing.
"""

from collections import deque, namedtuple
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.feeds.composing import Facts, Source, Verdict, compose
from swarmdesk.feeds.layout import NOBODY, PLATFORMS, POST, QUOTE, REDDIT
from swarmdesk.feeds.platforms import Platforms
from swarmdesk.feeds.posts import Form, Mention, Post, Pulse

REPLIES, REPOSTS = 4, 2  # of kept posts, kept in each tick besides the top posts
FELT = 0.005  # a smaller change in its odds is not worth a writer's words
OUTCOMES, OUTCOME_TICKS = 4, 4  # how many outcomes are still talked of, and for how long
_SCATTER = 0x9E3779B97F4A7C15

_as_row: Any = namedtuple("Row", POST.names or ())._make  # type: ignore[attr-defined]


def pulses(platforms: Platforms) -> list[Pulse]:
    """A pulse for each market and platform that the crowd wrote on in this tick."""
    posts = platforms.of_ticks(platforms.tick, platforms.tick)
    chosen = _by_the_crowd(platforms, posts)
    groups = _groups(posts)[chosen]
    counts = np.bincount(groups)
    stances = np.bincount(groups, weights=posts["stance"][chosen])
    return [
        Pulse(
            platforms.markets[group // len(PLATFORMS)].market_id,
            platforms.now,
            PLATFORMS[group % len(PLATFORMS)],
            int(counts[group]),
            round((1 + float(stances[group] / counts[group])) / 2, 6),
        )
        for group in np.flatnonzero(counts).tolist()
    ]


@dataclass
class FrontPage:
    platforms: Platforms
    # By tick: the serial of the first live post, and by topic the prices that the crowd saw.
    rounds: dict[int, tuple[int, Array | None]] = field(default_factory=dict)
    # The tick, the question, and by account who was right (1) or wrong (−1).
    outcomes: deque[tuple[int, str, Array]] = field(default_factory=lambda: deque(maxlen=OUTCOMES))
    asides: list[Post] = field(default_factory=list)  # kept in this tick

    def begin_round(self, prices: Array) -> None:
        platforms = self.platforms
        shown = prices.copy() if platforms.settings.price_feedback else None
        self.rounds[platforms.tick] = platforms.retired, shown
        self.rounds.pop(platforms.tick - platforms.settings.lifetime - 2, None)
        self.asides = []

    def note_outcome(self, question: str, verdicts: Array) -> None:
        self.outcomes.append((self.platforms.tick, question, verdicts))

    def top_posts(self, open_markets: Container[str]) -> list[Mention]:
        """The best-liked posts of the tick before, now that they have had a round of votes."""
        platforms = self.platforms
        first, posts = self._of_last_tick()
        scores, groups = posts["up"] - posts["down"], _groups(posts)
        liked = np.flatnonzero(_by_the_crowd(platforms, posts) & (scores > 0))
        liked = liked[np.lexsort((-scores[liked], groups[liked]))]
        place = np.arange(len(liked)) - np.searchsorted(groups[liked], groups[liked])
        top = liked[place < platforms.settings.shown]
        return [
            self._put_in_words(first + index, row, aside=False)
            for index, row in zip(top.tolist(), map(_as_row, posts[top].tolist()), strict=True)
            if platforms.markets[row.topic].market_id in open_markets
        ]

    def follow_threads(self, reposts: Array) -> None:
        """Keep the best-liked other replies to kept posts, and some of this round's reposts."""
        platforms, worded = self.platforms, self.platforms.worded
        if not platforms.settings.shown or not worded:
            return
        first, posts = self._of_last_tick()
        known = np.zeros(len(platforms.posts) + 1, np.bool_)  # the last stands for any that is gone
        known[np.fromiter(worded, np.int64, len(worded)) - platforms.retired] = True
        answers = known[np.maximum(posts["parent"] - platforms.retired, -1)]
        unkept = ~known[first - platforms.retired :][: len(posts)]
        replies = np.flatnonzero(answers & unkept & _by_the_crowd(platforms, posts))
        order = np.argsort(posts["down"][replies] - posts["up"][replies], kind="stable")
        for index in replies[order[:REPLIES]].tolist():
            self.keep(first + index)
        shared = reposts[known[reposts["post"]]]
        widest = np.argsort(-platforms.posts["reposts"][shared["post"]], kind="stable")
        for agent, index in shared[widest[:REPOSTS]].tolist():
            if agent not in platforms.silenced:
                self.asides.append(self._repost(agent, worded[platforms.retired + index]))

    def keep(self, serial: int) -> Mention | None:
        """A live post in words, stored as an aside unless it is stored already."""
        mention = self.platforms.worded.get(serial)
        row = None if mention else self._row(serial)
        if row and row.reason != NOBODY and row.author not in self.platforms.silenced:
            mention = self._put_in_words(serial, row, aside=True)
            self.asides.append(mention.post)
        return mention

    def _put_in_words(self, serial: int, row: Any, aside: bool) -> Mention:
        """Its stance is the odds that it states, and nothing private."""
        platforms = self.platforms
        market, odds = platforms.markets[row.topic], _odds(row)
        facts = Facts(market.question, PLATFORMS[row.platform], odds, row.holds)
        facts.verdict = self._verdict(row.author, row.tick)
        form: Form = "post"
        parent = None if row.parent == NOBODY else self.keep(row.parent)
        if parent:  # one whose parent is gone stands by itself
            form = "quote" if row.form == QUOTE else "reply"
            facts.parent, facts.quotes = _source(parent), row.form == QUOTE
            facts.parents_verdict = self._verdict(platforms.account_of(parent.post), row.tick)
        if row.tick in self.rounds:
            retired, prices = self.rounds[row.tick]
            _, earlier = self.rounds.get(row.tick - 1, (0, None))
            if prices is not None:
                facts.price = prices.item(row.topic)
            if earlier is not None and row.topic < len(earlier):
                facts.price_before = earlier.item(row.topic)
            if abs(row.moved) >= FELT:
                cause, facts.moved = retired + row.cause, row.moved
                facts.cause = facts.parent if cause == row.parent else self._read(cause)
        post = Post(
            platforms.now,  # the count of likes is today's
            facts.platform,
            platforms.name_of(row.author),
            compose(facts, (serial + 1) * (row.argument + 1) * _SCATTER % 2**64 >> 1),
            platforms.settings.communities[row.community] if row.platform == REDDIT else "",
            row.up - row.down,
            market.market_id,
            "synthetic",
            form,
            parent.post.post_id if parent else "",
            row.time,
            row.reposts,
            aside,
        )
        platforms.worded[serial] = Mention(post, market.market_id, 1.0, 2 * odds - 1, odds)
        return platforms.worded[serial]

    def _repost(self, agent: int, original: Mention) -> Post:
        post, platforms = original.post, self.platforms
        return Post(
            platforms.now,
            "twitter",
            platforms.name_of(agent),
            f"RT @{post.author}: {post.text}",
            market_id=original.market_id,
            origin="synthetic",
            form="repost",
            parent_id=post.post_id,
            aside=True,
        )

    def _read(self, serial: int) -> Source | None:
        if mention := self.platforms.worded.get(serial):
            return _source(mention)
        if (row := self._row(serial)) and row.reason != NOBODY:
            author = self.platforms.name_of(row.author)
            return Source(author, PLATFORMS[row.platform], row.stance, _odds(row))
        return None

    def _verdict(self, account: int, tick: int) -> Verdict | None:
        for told, question, verdicts in reversed(self.outcomes):
            if 0 <= tick - told < OUTCOME_TICKS and account < len(verdicts) and verdicts[account]:
                return Verdict(question, verdicts.item(account) > 0)
        return None

    def _row(self, serial: int) -> Any:
        platforms = self.platforms
        index = platforms.start + serial - platforms.retired
        return _as_row(platforms.room.item(index)) if serial >= platforms.retired else None

    def _of_last_tick(self) -> tuple[int, Array]:
        """The serial of the first, and the posts."""
        platforms, tick = self.platforms, self.platforms.tick - 1
        older = len(platforms.of_ticks(0, tick - 1))
        return platforms.retired + older, platforms.of_ticks(tick, tick)


def _odds(row: Any) -> float:
    return int(5_000 * (1 + row.stance) + 0.5) / 10_000


def _source(mention: Mention) -> Source:
    post = mention.post
    text = post.text if post.written_at is None else ""
    return Source(post.author, post.platform, mention.stance, mention.odds, text)


def _by_the_crowd(platforms: Platforms, posts: Array) -> Array:
    chosen: Array = posts["reason"] != NOBODY
    if platforms.silenced:
        chosen &= ~np.isin(posts["author"], list(platforms.silenced))
    return chosen


def _groups(posts: Array) -> Array:
    groups: Array = posts["topic"] * len(PLATFORMS) + posts["platform"]
    return groups

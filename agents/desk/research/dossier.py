"""What the public has seen of one market so far. It is all that the analysts are given."""

from bisect import bisect_right
from collections.abc import Set
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from swarmdesk.agents.desk.research.order_flow import OrderFlow
from swarmdesk.core.odds import clip, logit
from swarmdesk.core.times import DAY, Time
from swarmdesk.feeds import wording
from swarmdesk.feeds.posts import Mention, Post, Pulse
from swarmdesk.feeds.ties import Tie
from swarmdesk.market.markets import Market, Quote, Signal
from swarmdesk.market.money import units
from swarmdesk.market.trades import Trade, Trades
from swarmdesk.memory.patterns import WALLET

RECENT = 5 * DAY
REMEMBERED = 30 * DAY  # how far back a model reads
MAX_PUSH = 2.0  # one wild number must not outweigh everything else
_KNOWN_AT = attrgetter("known_at")


@dataclass(frozen=True, slots=True)
class Call:
    """A post that takes a view, beside the price that it was written against."""

    mention: Mention
    price: float
    push: float  # stated odds less the price, in log-odds; else the stance times the relevance
    # Worked out once, since a call is read at every meeting for days.
    known_at: Time = field(init=False)
    log_odds: float = field(init=False)  # of the price
    prominence: float = field(init=False)  # while it is new
    first_hand: bool = field(init=False)  # stated odds, in the news or before anyone liked them

    def __post_init__(self) -> None:
        post = self.mention.post
        news = post.platform == "news"
        first_hand = self.mention.odds is not None and (news or not post.likes)
        # The crowd's echoes of a real post must not crowd the post itself out.
        standing = (4 if news or first_hand else 1) * (100 if post.origin == "recorded" else 1)
        object.__setattr__(self, "first_hand", first_hand)
        object.__setattr__(self, "known_at", post.known_at)
        object.__setattr__(self, "log_odds", logit(self.price))
        object.__setattr__(self, "prominence", standing * abs(self.push))

    @property
    def wager(self) -> float:
        """What the author's record is kept on: the side taken, however strongly worded."""
        if self.mention.odds is not None:
            return self.push
        return self.mention.relevance if self.push > 0 else -self.mention.relevance


@dataclass(eq=False)
class Dossier:
    market: Market
    quotes: list[Quote]
    recent: list[Call] = field(default_factory=list)
    first_calls: dict[str, Call] = field(default_factory=dict)  # by author
    last_calls: dict[str, Call] = field(default_factory=dict)
    pulses: dict[str, Pulse] = field(default_factory=dict)  # the latest, by platform
    signals: dict[str, Signal] = field(default_factory=dict)  # the latest, by name
    ties: tuple[Tie, ...] = ()  # between a what-if's stakeholders
    recorded_at: Time = 0  # the newest post or signal that is not our own invention
    odds_at: Time = 0  # the newest call at first hand
    mentions: list[Mention] = field(default_factory=list)  # with those in which no view was read
    flow: OrderFlow | None = None  # from its first trade

    def price_at(self, time: Time) -> float:
        """The last price known by then, or the first if the market had not yet listed."""
        after = bisect_right(self.quotes, time, key=_KNOWN_AT)
        return units(self.quotes[max(after - 1, 0)].price)

    def copy(self) -> "Dossier":
        """It shares only frozen records with this one."""
        return Dossier(**{name: _own(part) for name, part in vars(self).items()})

    def note(self, mention: Mention, keep_record: bool) -> None:
        post = mention.post
        self.mentions.append(mention)
        if post.origin == "recorded":
            self.recorded_at = max(self.recorded_at, post.known_at)
        price = self.price_at(post.known_at)
        push = mention.stance * mention.relevance
        if mention.odds is not None:
            push = gap(mention.odds, price) * mention.relevance
        if push:
            self.recent.append(call := Call(mention, price, push))
            if call.first_hand:
                self.odds_at = post.known_at
            # A tip on one market says nothing of its author's view on others that are worded alike.
            if keep_record and mention.nearest:
                self.first_calls.setdefault(post.author, call)
                self.last_calls[post.author] = call

    def note_trades(self, trades: Trades, large: float, judged: Set[str]) -> None:
        """A wallet is an author, and a trade its call. `judged` are the followed authors."""
        self.flow = self.flow or OrderFlow(large)
        for trade in self.flow.add(trades, _wallets(judged)):
            self.first_calls[WALLET + trade.wallet] = call_of(trade)
        self.catch_up(judged)

    def catch_up(self, judged: Set[str]) -> None:
        """With the trades that the latest quote has seen. Only followed wallets' are cited."""
        if not self.flow:
            return
        quoted_at = self.quotes[-1].known_at
        for trade in self.flow.catch_up(quoted_at, _wallets(judged)):
            self.last_calls[WALLET + trade.wallet] = call_of(trade)
        for name in sorted(each for each in judged if each not in self.last_calls):
            if (first := self.first_calls.get(name)) and first.known_at <= quoted_at:
                self.last_calls[name] = first

    def forget_old_posts(self, now: Time) -> None:
        since = now - RECENT
        self.recent = [call for call in self.recent if call.known_at >= since]
        if self.mentions and self.mentions[0].post.known_at < now - 2 * REMEMBERED:  # now and then
            self.mentions = self.remembered(now)

    def remembered(self, now: Time) -> list[Mention]:
        return [each for each in self.mentions if each.post.known_at >= now - REMEMBERED]

    def days_left(self, now: Time) -> float | None:
        closes_at = self.market.closes_at
        return None if closes_at is None else (closes_at - now) / DAY


def call_of(trade: Trade) -> Call:
    """Against its own price, which is newer than any quote."""
    side, author = 1.0 if trade.buy else -1.0, WALLET + trade.wallet if trade.wallet else "a taker"
    post = Post(trade.known_at, "polymarket", author, wording.bet(trade))
    return Call(Mention(post, trade.market_id, 1.0, side), units(trade.price), side)


def _wallets(authors: Set[str]) -> set[str]:
    return {name.removeprefix(WALLET) for name in authors if name.startswith(WALLET)}


def _own(part: Any) -> Any:
    return part.copy() if isinstance(part, list | dict | OrderFlow) else part


def gap(probability: float, price: float) -> float:
    return clip(logit(probability) - logit(price), -MAX_PUSH, MAX_PUSH)

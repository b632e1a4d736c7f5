"""What one tick did: the unit that is committed and hashed."""

import hashlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from msgspec import msgpack

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.agents.trading.trader import Decided
from swarmdesk.core.stored import as_builtin
from swarmdesk.core.times import Time
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import Micros
from swarmdesk.market.orders import Fill
from swarmdesk.market.quotes import NO_QUOTES, Column, Quotes
from swarmdesk.market.trades import Trades
from swarmdesk.memory.lessons import Lesson

if TYPE_CHECKING:  # a run without a crowd need not load the compiler
    from swarmdesk.agents.crowd.census import AgentView, Belief

DIGEST_KIND = "v2:"  # digests of the first kind have no prefix, and cover the lessons' words too


@dataclass
class TickRecord:
    time: Time
    listed: list[Market] = field(default_factory=list)
    quotes: Quotes = field(default_factory=lambda: NO_QUOTES)
    offers: list[Quote] = field(default_factory=list)  # a simulated venue's, before the strategy
    resolutions: list[Resolution] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)
    asides: list[Post] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    trades: dict[str, Trades] = field(default_factory=dict)  # the public's, by market
    beliefs: "list[Belief]" = field(default_factory=list)
    agents: "list[AgentView]" = field(default_factory=list)
    calls: list[Decided] = field(default_factory=list)  # every decision, of any strategy
    decisions: list[Decision] = field(default_factory=list)  # those that the desk debated, whole
    failures: list[Failure] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)  # the strategy's
    lessons: list[Lesson] = field(default_factory=list)
    agent_rounds: int = 0
    actions: dict[str, int] = field(default_factory=dict)  # the crowd's, counted by kind
    trending: list[str] = field(default_factory=list)
    readings: bytes = b""  # who read what, if a trace is kept
    influence: bytes = b""  # whose posts moved a panel of agents
    shown_posts: int = 0  # how many of the posts came before the strategy was called
    cash: Micros = 0
    equity: Micros = 0
    failed_elsewhere: int = 0  # turns of the reflector, the reader and voices

    @property
    def failed_turns(self) -> int:
        meetings: list[Decision | Failure] = [*self.decisions, *self.failures]
        return self.failed_elsewhere + sum(
            bool(turn.failure) and turn.seat != "pool" for each in meetings for turn in each.turns
        )


def chain_digest(digest: str, record: TickRecord, slots: Column) -> str:
    """Fold the tick into the hash: numbers and ids, and no prose, run, journal or wall clock."""
    content = (
        digest,
        record.time,
        [market.market_id for market in record.listed],
        [(belief.market_id, belief.mean, belief.spread) for belief in record.beliefs],
        [
            (each.market_id, round(each.probability, 9), each.action, each.stake)
            for each in record.calls
        ],
        [each.brief.market_id for each in record.failures],
        [
            (fill.time, fill.market_id, fill.side, fill.token, fill.shares, fill.cash, fill.fee)
            for fill in record.fills
        ],
        [
            (each.role, each.market_id, each.decision_id, each.numbers.outcome, _seen(each))
            for each in record.lessons
        ],
    )
    quotes = b"".join(map(np.ndarray.tobytes, (slots, record.quotes.time, record.quotes.price)))
    return (
        DIGEST_KIND
        + hashlib.sha256(msgpack.encode(content, enc_hook=as_builtin) + quotes).hexdigest()
    )


def _seen(lesson: Lesson) -> object:
    numbers = lesson.numbers
    calls = [(each.cue, each.base, each.push) for each in numbers.observations]
    return calls, numbers.samples and numbers.samples.inputs

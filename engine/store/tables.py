"""The tables of the run store. Times are epoch seconds, and money is in millionths."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Integer, UniqueConstraint, false, true
from sqlmodel import Field, SQLModel

# SQLite numbers rows by itself only under INTEGER, which there has 64 bits.
_LONG_SERIAL: Any = BigInteger().with_variant(Integer, "sqlite")


class RunRow(SQLModel, table=True):
    __tablename__ = "runs"

    number: int | None = Field(default=None, primary_key=True)  # the order of starting
    run_id: str = Field(unique=True)
    world: str
    source: str  # the scenario or the pack
    seed: int = Field(sa_type=BigInteger)
    settings: dict[str, Any] = Field(sa_type=JSON)
    recipe: dict[str, Any] = Field(sa_type=JSON)  # the rest of what it was made from
    version: str
    code_hash: str
    pack_hash: str
    parent: str | None = None  # the run that it was forked from
    journal: str
    started_at: int = Field(sa_type=BigInteger)
    status: str = "running"
    error: str = ""
    ticks: int = 0
    planned_ticks: int = 0
    clock: int | None = Field(default=None, sa_type=BigInteger)  # the time of the last tick done
    lessons: int = 0
    failed_turns: int = 0
    failed_decisions: int = 0
    agent_rounds: int = Field(default=0, sa_type=BigInteger)
    posts_read: int = Field(default=0, sa_type=BigInteger)
    seconds: float = 0
    digest: str = ""
    pruned: bool = False  # only its summary, lessons and the decisions that they cite are left
    summary: dict[str, Any] | None = Field(default=None, sa_type=JSON)  # kept once it has ended
    name: str | None = None
    strategy: str = Field(default="", sa_column_kwargs={"server_default": ""})  # its digest
    prices: str = Field(default="", sa_column_kwargs={"server_default": ""})  # a backtest's digest


class _OfRun(SQLModel):
    run: int = Field(primary_key=True, foreign_key="runs.number", ondelete="CASCADE")


class _Entry(SQLModel):
    """A row without a key of its own. Its number keeps the order of writing."""

    number: int | None = Field(default=None, primary_key=True, sa_type=_LONG_SERIAL)
    run: int = Field(index=True, foreign_key="runs.number", ondelete="CASCADE")


class MarketRow(_OfRun, table=True):
    __tablename__ = "markets"

    market_id: str = Field(primary_key=True)
    question: str
    description: str
    category: str
    event_id: str
    closes_at: int | None = Field(sa_type=BigInteger)
    fee_rate: float | None
    fee_exponent: int
    exclusive: bool
    venue: str = Field(default="", sa_column_kwargs={"server_default": ""})


class ResolutionRow(_OfRun, table=True):
    __tablename__ = "resolutions"

    market_id: str = Field(primary_key=True)
    known_at: int = Field(sa_type=BigInteger)
    payout: int
    void: bool
    closed_at: int | None = Field(sa_type=BigInteger)


class QuoteRow(_Entry, table=True):
    __tablename__ = "quotes"

    market_id: str
    known_at: int = Field(sa_type=BigInteger)
    price: int
    bid: int | None
    ask: int | None
    volume: int | None = Field(sa_type=BigInteger)
    book: str = ""


class PostRow(_Entry, table=True):
    __tablename__ = "posts"

    known_at: int = Field(sa_type=BigInteger)
    platform: str
    author: str
    text: str
    community: str
    likes: int = Field(sa_type=BigInteger)
    market_id: str
    origin: str
    form: str = Field(sa_column_kwargs={"server_default": "post"})
    parent_id: str = Field(sa_column_kwargs={"server_default": ""})
    written_at: int | None = Field(sa_type=BigInteger)
    reposts: int = Field(sa_column_kwargs={"server_default": "0"})
    aside: bool = Field(sa_column_kwargs={"server_default": false()})


class SignalRow(_Entry, table=True):
    __tablename__ = "signals"

    market_id: str
    known_at: int = Field(sa_type=BigInteger)
    name: str
    probability: float


class BeliefRow(_Entry, table=True):
    __tablename__ = "beliefs"

    market_id: str
    time: int = Field(sa_type=BigInteger)
    mean: float
    spread: float
    histogram: list[int] = Field(sa_type=JSON)


class AgentRow(_Entry, table=True):
    """A sample of the crowd."""

    __tablename__ = "agents"

    time: int = Field(sa_type=BigInteger)
    agent: int
    type: str
    market_id: str
    belief: float
    confidence: float
    shares: int = Field(sa_type=BigInteger)
    moved_by: str = Field(sa_column_kwargs={"server_default": ""})
    moved: float = Field(sa_column_kwargs={"server_default": "0"})


class ActivityRow(_OfRun, table=True):
    __tablename__ = "activity"

    time: int = Field(primary_key=True, sa_type=BigInteger)
    actions: dict[str, int] = Field(sa_type=JSON)
    trending: list[str] = Field(sa_type=JSON)
    readings: bytes  # the array of a kept trace
    influence: bytes


class DecisionRow(_OfRun, table=True):
    __tablename__ = "decisions"

    decision_id: int = Field(primary_key=True)
    time: int = Field(sa_type=BigInteger)
    market_id: str
    price: float
    probability: float
    action: str
    stake: int = Field(sa_type=BigInteger)
    warm_up: bool
    forecast: bool = Field(sa_column_kwargs={"server_default": true()})  # or else only an order
    order: dict[str, Any] | None = Field(sa_type=JSON)


class TranscriptRow(_OfRun, table=True):
    """Apart from the decisions, so that scoring need not read past them."""

    __tablename__ = "transcripts"

    decision_id: int = Field(primary_key=True)
    deflated_json: bytes


class FailureRow(_OfRun, table=True):
    """A meeting that came to no decision. It takes its id from the same count as decisions."""

    __tablename__ = "failures"

    decision_id: int = Field(primary_key=True)
    deflated_json: bytes


class OffersRow(_OfRun, table=True):
    """Format 0001's record of a simulated venue's offers, which `liquidity` has replaced."""

    __tablename__ = "offers"

    decision_id: int = Field(primary_key=True)
    offers_json: bytes


class FillRow(_Entry, table=True):
    __tablename__ = "fills"

    time: int = Field(sa_type=BigInteger)
    account: str
    market_id: str
    side: str
    token: str
    shares: int = Field(sa_type=BigInteger)
    cash: int = Field(sa_type=BigInteger)
    fee: int = Field(sa_type=BigInteger)
    decision_id: int | None
    maker: bool


class EquityRow(_OfRun, table=True):
    __tablename__ = "equity"

    time: int = Field(primary_key=True, sa_type=BigInteger)
    cash: int = Field(sa_type=BigInteger)
    equity: int = Field(sa_type=BigInteger)


class UpgradeRow(_Entry, table=True):
    """The run went on under other code."""

    __tablename__ = "upgrades"

    tick: int  # the ticks that were done before
    time: int = Field(sa_type=BigInteger)  # of the last of them
    old: str
    new: str


class LiquidityRow(_Entry, table=True):
    """What a simulated venue had on offer when the strategy was called."""

    __tablename__ = "liquidity"

    market_id: str
    known_at: int = Field(sa_type=BigInteger)
    price: int
    bid: int | None
    ask: int | None
    volume: int | None = Field(sa_type=BigInteger)
    book: str


class BlockRow(_Entry, table=True):
    """Rows of the table that `kind` names."""

    __tablename__ = "blocks"

    kind: str
    rows: int
    first: int  # of their decision ids
    last: int
    data: bytes


class StateRow(_OfRun, table=True):
    """What the other rows do not say of the strategy, as of the last tick."""

    __tablename__ = "states"

    trading: dict[str, Any] = Field(sa_type=JSON)
    own: bytes  # `ctx.state`, pickled


class PriceRow(SQLModel, table=True):
    """A stretch of one column of a pack's prices."""

    __tablename__ = "prices"

    digest: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    start: int = Field(primary_key=True)
    data: bytes


class StrategyRow(SQLModel, table=True):
    __tablename__ = "strategies"
    __table_args__ = (UniqueConstraint("name", "digest"),)

    number: int | None = Field(default=None, primary_key=True)
    name: str
    digest: str
    path: str
    source: str
    pickled: bytes

"""Every request and its reply, stored as it arrives and apart from the tick's transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import BigInteger, Index, delete, func, insert, literal, select, update
from sqlmodel import Field, SQLModel, col

from swarmdesk.core.database import database


class ReplyRow(SQLModel, table=True):
    __tablename__ = "replies"
    __table_args__ = (Index("ix_replies_request", "tape", "request"),)

    number: int | None = Field(default=None, primary_key=True)
    tape: str  # the run's id
    request: str  # a hash of all that shapes the reply
    model: str
    prompt: str
    text: str
    truncated: bool
    error: str  # why the server gave no reply
    final: bool  # otherwise it was tried again
    reused: bool  # copied from another run, and not paid for by this one
    tokens: int = Field(sa_type=BigInteger)
    dollars: float


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    truncated: bool = False
    error: str = ""
    reused: bool = False


_REPLY = col(ReplyRow.text), col(ReplyRow.truncated), col(ReplyRow.error), col(ReplyRow.reused)


@dataclass(frozen=True, slots=True)
class Cost:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars
        )


def find(tape: str, request: str) -> Reply | None:
    """The last, since a request that met an error may have been sent again after a resume."""
    query = select(*_REPLY).filter_by(tape=tape, request=request, final=True)
    with database().connect() as connection:
        row = connection.execute(query.order_by(col(ReplyRow.number).desc()).limit(1)).first()
    return Reply(*row) if row else None


def keep(
    tape: str, request: str, model: str, prompt: str, reply: Reply, cost: Cost, final: bool
) -> None:
    row = insert(ReplyRow).values(
        tape=tape,
        request=request,
        model=model,
        prompt=prompt,
        **asdict(reply),
        final=final,
        tokens=cost.tokens,
        dollars=cost.dollars,
    )
    with database().begin() as connection:
        connection.execute(row)


def give_up(tape: str, request: str) -> None:
    """Its last error stands as its reply."""
    last = select(func.max(ReplyRow.number)).filter_by(tape=tape, request=request)
    with database().begin() as connection:
        connection.execute(
            update(ReplyRow).filter_by(number=connection.scalar(last)).values(final=True)
        )


def keep_parts(tapes: Sequence[str], model: str, replies: Mapping[str, Reply]) -> None:
    """A batch's reply in parts, each by its own hash. The batch has been paid for already."""
    free = {"model": model, "prompt": "", "final": True, "reused": True, "tokens": 0, "dollars": 0}
    rows = [
        asdict(reply) | free | {"tape": tape, "request": request}
        for tape in tapes
        for request, reply in replies.items()
    ]
    if rows:
        with database().begin() as connection:
            connection.execute(insert(ReplyRow), rows)


def spent(tape: str) -> Cost:
    sums = select(func.count(), func.sum(ReplyRow.tokens), func.sum(ReplyRow.dollars))
    with database().connect() as connection:
        query = sums.where(col(ReplyRow.tape) == tape, ~col(ReplyRow.reused))
        calls, tokens, dollars = connection.execute(query).one()
    return Cost(calls, int(tokens or 0), dollars or 0.0)


def copy(source: str, tape: str) -> None:
    """A fork or a replay gets its own copy, and so outlives the run that it came from."""
    names = (
        "request",
        "model",
        "prompt",
        "text",
        "truncated",
        "error",
        "final",
        "tokens",
        "dollars",
    )
    rows = (
        select(*(getattr(ReplyRow, name) for name in names), literal(tape), literal(True))
        .filter_by(tape=source, final=True)
        .order_by(col(ReplyRow.number))
    )
    with database().begin() as connection:
        connection.execute(insert(ReplyRow).from_select([*names, "tape", "reused"], rows))


def forget(tape: str) -> None:
    """With those of its interviews, whose names begin with it."""
    with database().begin() as connection:
        mine = col(ReplyRow.tape).startswith(tape, autoescape=True)
        connection.execute(delete(ReplyRow).where(mine))

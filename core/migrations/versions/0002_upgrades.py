"""Upgrades in mid-run, users' strategies, prices and rows stored in bulk, rules and threads."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("runs", sa.Column("name", sa.String(), nullable=True))
    op.add_column("runs", sa.Column("strategy", sa.String(), nullable=False, server_default=""))
    op.add_column("runs", sa.Column("prices", sa.String(), nullable=False, server_default=""))
    op.add_column("markets", sa.Column("venue", sa.String(), nullable=False, server_default=""))
    forecast: sa.Column[bool] = sa.Column(
        "forecast", sa.Boolean(), nullable=False, server_default=sa.true()
    )
    op.add_column("decisions", forecast)
    op.add_column("decisions", sa.Column("order", sa.JSON(), nullable=True))
    op.add_column("posts", sa.Column("written_at", sa.BigInteger(), nullable=True))
    added: list[tuple[str, str, Any, Any]] = [
        ("posts", "form", sa.String(), "post"),
        ("posts", "parent_id", sa.String(), ""),
        ("posts", "reposts", sa.Integer(), "0"),
        ("posts", "aside", sa.Boolean(), sa.false()),
        ("agents", "moved_by", sa.String(), ""),
        ("agents", "moved", sa.Float(), "0"),
    ]
    for table, name, kind, default in added:
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    _entries(
        "upgrades",
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("old", sa.String(), nullable=False),
        sa.Column("new", sa.String(), nullable=False),
    )
    _entries(
        "liquidity",
        sa.Column("market_id", sa.String(), nullable=False),
        sa.Column("known_at", sa.BigInteger(), nullable=False),
        sa.Column("price", sa.Integer(), nullable=False),
        sa.Column("bid", sa.Integer(), nullable=True),
        sa.Column("ask", sa.Integer(), nullable=True),
        sa.Column("volume", sa.BigInteger(), nullable=True),
        sa.Column("book", sa.String(), nullable=False),
    )
    _entries(
        "blocks",
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("last", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "states",
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("trading", sa.JSON(), nullable=False),
        sa.Column("own", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run"),
    )
    op.create_table(
        "prices",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", "name", "start"),
    )
    op.create_table(
        "strategies",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("pickled", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("name", "digest"),
    )
    op.create_table(
        "rules",
        sa.Column("journal", sa.String(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("written_by", sa.String(), nullable=False),
        sa.Column("rules", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["journal"], ["journals.name"]),
        sa.PrimaryKeyConstraint("journal"),
    )


def _entries(name: str, *columns: sa.Column[Any]) -> None:
    """A table of a run's rows, numbered in the order of writing."""
    op.create_table(
        name,
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("run", sa.Integer(), nullable=False),
        *columns,
        sa.ForeignKeyConstraint(["run"], ["runs.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index(f"ix_{name}_run", name, ["run"])

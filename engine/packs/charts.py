"""A time, then a price per outcome, as in the file that Polymarket's price chart offers."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.polymarket.history import without_placeholders

RIVALS = 0.98, 1.05  # what their prices add up to: spreads push it over $1 more than under
UNNAMED = ("price", "yes")
LONGEST_ID = 80


def read_chart(
    table: Table,
    times: Sequence[Time],
    outcomes: Sequence[str],
    question: str | None,
    winner: str | None,
    resolved_at: Time | None,
) -> Pack:
    """In the question, `{}` stands for a column's name. The winner is a column, `yes` or `no`."""
    path = table.path
    questions = {name: _question(path, name, question, len(outcomes)) for name in outcomes}
    # By its question, an event stays the same when a later download has more columns.
    subject = [question] if question else sorted(questions.values())
    event = f"chart:{fingerprint(*subject)}" if len(outcomes) > 1 else ""
    markets = {name: Market(id_of(text), text, event_id=event) for name, text in questions.items()}
    quotes: list[Quote] = []
    for name, market in markets.items():
        prices = zip(times, table.numbers(name, 0, 1), strict=True)
        series = sorted((time, micros(price)) for time, price in prices if price is not None)
        quotes += without_placeholders([Quote(market.market_id, *each) for each in series])
    if not quotes:
        raise InputError(f"{path} has no prices.")
    resolutions = []
    if winner is not None and resolved_at is not None:
        if resolved_at <= min(quote.known_at for quote in quotes):
            raise InputError(f"--resolved-at, {iso(resolved_at)}, is before any price of {path}.")
        won = _winner(path, outcomes, winner)
        if won is None and _one_must_win(table, outcomes):
            raise InputError(
                f"The columns of {path} add up to 1, so one of them must win. Give --winner one "
                f"of: {', '.join(outcomes)}."
            )
        resolutions = [
            Resolution(market.market_id, resolved_at, ONE if name == won else 0)
            for name, market in markets.items()
        ]
    return Pack(tuple(markets.values()), tuple(quotes), tuple(resolutions))


def _one_must_win(table: Table, outcomes: Sequence[str]) -> bool:
    rows = zip(*(table.numbers(name, 0, 1) for name in outcomes), strict=True)
    totals = [sum(filter(None, row)) for row in rows if any(row)]
    return len(outcomes) > 1 and all(
        RIVALS[0] <= float(each) <= RIVALS[1] for each in (median(totals), totals[-1])
    )


def _question(path: Path, name: str, question: str | None, outcomes: int) -> str:
    if not (question := (question or "").strip()):
        return path.stem if name.casefold() in UNNAMED else name
    if "{}" in question:
        return question.replace("{}", name)
    return question if outcomes == 1 else f"{question} (YES = {name})"


def id_of(question: str) -> str:
    """Words alone would not tell "> 5" from "< 5"."""
    slug = "-".join(re.findall(r"\w+", question.casefold()))
    plain = slug and len(slug) <= LONGEST_ID and re.fullmatch(r"[\w ?]+", question)
    return slug if plain else f"{slug[:LONGEST_ID]}-{fingerprint(question)[:6]}".lstrip("-")


def _winner(path: Path, outcomes: Sequence[str], winner: str) -> str | None:
    choices: dict[str, str | None] = {"no": None}
    if len(outcomes) == 1:
        choices["yes"] = outcomes[0]
    choices |= {name.casefold(): name for name in outcomes}
    if winner.strip().casefold() not in choices:
        raise InputError(
            f"--winner {winner!r} is not in {path}. Give one of: {', '.join(choices)}."
        )
    return choices[winner.strip().casefold()]

"""The rows of saved prices or trades, by the million, as columns under our names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from swarmdesk.core.array_cells import Amounts, Kind, Labels, Times
from swarmdesk.core.arrays import EMPTY, Array, read_arrays
from swarmdesk.core.columns import Table, cell_error
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import as_typed
from swarmdesk.engine.packs.saved import roles
from swarmdesk.engine.packs.saved.roles import HUNDREDTHS, Role, filled, numbers_in, parsed
from swarmdesk.engine.packs.saved.sheet import Sheet
from swarmdesk.market.money import ONE

LABELS = {
    "question": roles.QUESTION,
    "slug": roles.SLUG,
    "event_id": roles.EVENT,
    "closes_at": roles.CLOSES,
    "token": roles.TOKEN,
    "token_index": roles.TOKEN_INDEX,
    "token_id": roles.TOKEN_ID,
}
ANY_TOKEN = Role(
    "",
    lambda values: set(map(str.casefold, values)) == {"yes", "no"},
    r"^(?!.*(resol|result|win|won|clos|is ))",
)


@dataclass
class Rows:
    """By our names. A column of labels holds places in `labels`."""

    sheet: Sheet
    lines: Array
    columns: dict[str, Array]
    labels: dict[str, list[str]]

    def keep(self, rows: Array) -> None:
        if not rows.all():
            self.lines = self.lines[rows]
            for name, column in self.columns.items():
                self.columns[name] = column[rows]

    def error(self, rows: Array, ours: str, cause: str) -> InputError:
        line = int(self.lines[rows.argmax()])
        return cell_error(self.sheet.path, line, self.sheet.taken[ours], cause)

    def need(self, *names: str) -> None:
        for ours in names:
            if ours in self.columns and (empty := self.columns[ours] == EMPTY).any():
                raise self.error(empty, ours, "A value is needed, and there is none.")

    def where(self, ours: str, *patterns: str) -> Array:
        fitting = re.compile("|".join(patterns), re.IGNORECASE).fullmatch
        fits = np.array([*(bool(fitting(label)) for label in self.labels[ours]), False])
        found: Array = fits[self.columns[ours]]
        return found


def take_priced(sheet: Sheet, time: Role) -> bool:
    """Whether it has a time. Its price may follow from other columns."""
    sheet.take("price", roles.PRICE)
    if not sheet.take_time(time):
        return False
    named = sheet.take("market_id", roles.MARKET)
    for ours, role in LABELS.items():
        sheet.take(ours, role)
    for role in (roles.BOUGHT, ANY_TOKEN):
        if "token" not in sheet.taken:
            sheet.take("token", role)
    if not named and "question" in sheet.taken:
        sheet.take("market_id", roles.LISTED)
    return True


def price_words(sheet: Sheet) -> set[str]:
    return set(parsed(sheet.taken.get("price") or sheet.taken.get("bid", "")).words)


def of_yes(sheet: Sheet) -> bool:
    """Whether the prices that `read_rows` gives are YES's, whatever each row's token."""
    return not price_words(sheet).isdisjoint({"yes", "no"})


def read_rows(sheet: Sheet, kinds: Mapping[str, Kind]) -> Rows:
    """Every column that was taken. Those that `kinds` leaves out are labels."""
    taken, apart = sheet.taken, bool(sheet.taken.keys() & {"date", "timezone"})
    cents = [ours for ours in ("price", "bid", "ask") if ours in taken and _in_cents(sheet)]
    usual: dict[str, Kind] = {
        ours: Amounts(100 if cents else 1) for ours in ("price", "bid", "ask")
    }
    if not apart:
        usual["time"] = Times(sheet.zone(taken["time"]))
    by_name = {name: {**usual, **kinds}.get(ours) or Labels() for ours, name in taken.items()}
    lines, read = read_arrays(sheet.path, {}, by_name, header=list(by_name))
    rows = Rows(sheet, lines, {}, {})
    for ours, name in taken.items():
        column = read[name] if name in read else np.full(len(lines), EMPTY, by_name[name].dtype)
        if isinstance(kind := by_name[name], Labels):
            rows.labels[ours], column = _tidy(list(kind.found), column)
        rows.columns[ours] = (
            np.where(column < 0, column, (column + 50) // 100) if ours in cents else column
        )
    if cents:
        sheet.note(f"{taken[cents[0]]} was read as cents, from 0 to 100.")
    if "price" in taken and price_words(sheet) & {"yes", "no"} == {"no"}:
        price = rows.columns["price"]
        rows.columns["price"] = np.where(price == EMPTY, price, ONE - price)
    if apart:
        rows.columns["time"] = _times(rows, "time", "date", "timezone")
    if "closes_at" in taken:
        rows.columns["closes_at"] = _times(rows, "closes_at")
    return rows


def groups(columns: Sequence[Array], count: int) -> tuple[Array, Array]:
    """The first row of each distinct combination, and each row's place among those."""
    key = np.zeros(count, np.int64)
    for column in columns:
        if key.max(initial=0) >= 2**31:
            key = pl.Series(key).rank("dense").to_numpy().astype(np.int64)
        key *= int(column.max(initial=0)) + 2
        key += column + 1
    firsts = pl.Series(key).arg_unique().to_numpy()
    order = key[firsts].argsort()
    return firsts, order.astype(np.int32)[key[firsts][order].searchsorted(key)]


def _times(rows: Rows, ours: str, *parts: str) -> Array:
    """Of a time that is in labels, each distinct one read once."""
    sheet, names = rows.sheet, [name for name in (ours, *parts) if name in rows.columns]
    firsts, group = groups([rows.columns[name] for name in names], len(rows.lines))
    cells: dict[str, Sequence[str]] = {
        sheet.taken[name]: np.array([*rows.labels[name], ""], object)[
            rows.columns[name][firsts]
        ].tolist()
        for name in names
    }
    table = Table(sheet.path, sheet.table.separator, rows.lines[firsts].tolist(), cells)
    times = [EMPTY if time is None else time for time in sheet.times(table, ours)]
    found: Array = np.array(times, np.int64)[group]
    return found


def _tidy(labels: Sequence[str], column: Array) -> tuple[list[str], Array]:
    """Without the spaces around them, and with none for an empty cell."""
    places: dict[str, int] = {}
    moved = [
        places.setdefault(label, len(places)) if filled([label]) else EMPTY
        for label in map(as_typed, labels)
    ]
    if len(places) < len(labels):
        column = np.array([*moved, EMPTY], np.int32)[column]
    return list(places), column


def _in_cents(sheet: Sheet) -> bool:
    texts = sheet.sample(sheet.taken.get("price") or sheet.taken["bid"])
    if any(text.endswith(("%", "¢")) for text in texts):
        return False
    if HUNDREDTHS & price_words(sheet):
        return True
    # Kalshi's long shots trade at 1, which only the other token's 99 shows to be a cent.
    others = sheet.candidates(Role("no_price")) if set(texts) == {"1"} else []
    values = numbers_in(sheet.sample(others[0]) if others else texts)
    return 2 * sum(each > 1 for each in values) > len(values) and not any(e % 1 for e in values)

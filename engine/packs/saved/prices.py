"""A saved history of prices, a row for each market and time."""

import numpy as np

from swarmdesk.core.array_cells import Amounts
from swarmdesk.core.arrays import EMPTY
from swarmdesk.core.tables import column_key
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.layout import PRICES
from swarmdesk.engine.packs.prices import checked_quotes
from swarmdesk.engine.packs.saved import roles
from swarmdesk.engine.packs.saved.catalogue import Catalogue, place_markets
from swarmdesk.engine.packs.saved.roles import parsed
from swarmdesk.engine.packs.saved.rows import Rows, price_words, read_rows, take_priced
from swarmdesk.engine.packs.saved.sheet import Sheet
from swarmdesk.market.money import ONE
from swarmdesk.market.quotes import MISSING, Quotes

RISES = 5  # with no fall, that show a running total


def take_prices(sheet: Sheet) -> bool:
    if not take_priced(sheet, roles.QUOTED):
        return False
    for ours, role in (("bid", roles.BID), ("ask", roles.ASK), ("volume", roles.VOLUME)):
        sheet.take(ours, role)
    return "price" in sheet.taken or sheet.taken.keys() >= {"bid", "ask"}


def read_saved_prices(sheet: Sheet, catalogue: Catalogue) -> Quotes:
    rows = read_rows(sheet, {"volume": Amounts()})
    as_a_pack = all(
        column_key(sheet.taken.get(ours, "")) == column_key(ours) for ours in PRICES.required
    )
    if "price" not in rows.columns:
        bid, ask = rows.columns["bid"], rows.columns["ask"]
        rows.columns["price"] = np.where(np.minimum(bid, ask) == EMPTY, EMPTY, (bid + ask) // 2)
        sheet.note("It has no price, so each is halfway between the bid and the ask.")
    if not as_a_pack and (gaps := rows.columns["price"] == EMPTY).any():
        sheet.note(f"{gaps.sum():,} rows have no price, and were left out.")
        rows.keep(~gaps)
    for name in sorted({*sheet.candidates(roles.OUTCOME)} - {*sheet.taken.values()}):
        sheet.note(f"{name} was left out. Outcomes come from a table with a row for each market.")
    rows.need("time", "price")
    ids, rows.columns["market"], rows.columns["against"] = place_markets(rows, catalogue, False)
    _turn_to_yes(rows, len(ids))
    if not as_a_pack and _holds_bars(sheet):
        _date_at_their_ends(rows)
    names = sorted(ids)
    places = np.array(ids).argsort().argsort().astype(np.int32)[rows.columns["market"]]
    columns = {ours: rows.columns[ours] for ours in PRICES.columns[1:] if ours in rows.columns}
    quotes = checked_quotes(sheet.path, rows.lines, Quotes(names, places, **columns))
    _settle_volume(sheet, quotes, as_a_pack)
    return quotes


def _turn_to_yes(rows: Rows, markets: int) -> None:
    """NO's prices stand in only for a market that has none of YES."""
    market, against = rows.columns["market"], rows.columns["against"]
    if not against.any():
        return
    direct = np.bincount(market[~against], minlength=markets) > 0
    if (spare := against & direct[market]).any():
        rows.sheet.note(f"{spare.sum():,} prices of NO were left out, beside those of YES.")
        rows.keep(~spare)
    against, empty = rows.columns["against"], np.full(len(rows.lines), EMPTY, np.int32)
    had = {ours: rows.columns.get(ours, empty) for ours in ("price", "bid", "ask")}
    for ours, other in (("price", "price"), ("bid", "ask"), ("ask", "bid")):
        turned = np.where(had[other] == EMPTY, EMPTY, ONE - had[other])
        rows.columns[ours] = np.where(against, turned, had[ours])


def _holds_bars(sheet: Sheet) -> bool:
    """Whether each price is the last of a period, and its time may be the period's start."""
    if {"end", "close"} & {*parsed(sheet.taken["time"]).words}:
        return False
    ranged = {"open", "high", "low"} <= set(map(column_key, sheet.names))
    return "close" in price_words(sheet) or (ranged and "open" not in price_words(sheet))


def _date_at_their_ends(rows: Rows) -> None:
    name = rows.sheet.taken["time"]
    if rows.sheet.given("time"):
        rows.sheet.note(f"{name} was read as each bar's end. If it is the start, prices are early.")
        return
    times, market = rows.columns["time"], rows.columns["market"]
    order = np.lexsort((times, market))
    steps = np.diff(times[order])[np.diff(market[order]) == 0]
    lengths, counts = np.unique(steps[steps > 0], return_counts=True)
    length = int(lengths[counts.argmax()]) if len(lengths) else DAY
    rows.columns["time"] = times + length
    rows.sheet.note(
        f"A bar's last price is known at its end, so each was dated {length / HOUR:.3g} h after "
        f"its {name}. If that is the end already, give --column time={name}."
    )


def _settle_volume(sheet: Sheet, quotes: Quotes, as_a_pack: bool) -> None:
    """Ours is what traded since the last price. A total would show what was yet to trade."""
    if quotes.volume is None:
        return
    order = quotes.market.argsort(kind="stable")
    volumes, same = quotes.volume[order], np.diff(quotes.market[order]) == 0
    stated = same & (volumes[1:] != MISSING) & (volumes[:-1] != MISSING)
    steps = np.diff(volumes)[stated]
    if not len(steps) or (steps < 0).any():
        return
    if (steps > 0).sum() < RISES and (steps > volumes[1:][stated] / 4).any():  # it may be chance
        return
    name = sheet.taken["volume"]
    if as_a_pack or sheet.given("volume"):
        sheet.note(f"{name} never falls. If it is a total, import with --column volume= instead.")
    elif steps.any():
        sheet.note(f"{name} never falls, so it was read as a running total.")
        quotes.volume[order] = np.append(MISSING, np.where(stated, np.diff(volumes), MISSING))
    else:
        sheet.note(f"{name} is the same throughout each market: a lifetime total, and left out.")
        quotes.volume = None
        del sheet.taken["volume"]

"""A saved dump of a venue's trades, in which either token may be the one that was bought."""

from collections import Counter

import numpy as np
import polars as pl

from swarmdesk.core.array_cells import Amounts, Hashes
from swarmdesk.core.arrays import EMPTY
from swarmdesk.core.errors import InputError
from swarmdesk.engine.packs.saved import roles
from swarmdesk.engine.packs.saved.catalogue import Catalogue, place_markets
from swarmdesk.engine.packs.saved.roles import parsed
from swarmdesk.engine.packs.saved.rows import Rows, of_yes, read_rows, take_priced
from swarmdesk.engine.packs.saved.sheet import Sheet
from swarmdesk.engine.packs.series import mixed
from swarmdesk.market.money import ONE
from swarmdesk.market.trades import Trades, wallet_name

ROLES = {"wallet": roles.WALLET, "activity": roles.ACTIVITY, "transaction": roles.TRANSACTION}


def take_trades(sheet: Sheet) -> bool:
    """Whether it looks like trades, though it may lack a column."""
    bought = sheet.take("side", roles.SIDE, proven=True)
    bought = bought or sheet.take("side", roles.BOUGHT)
    take_priced(sheet, roles.TRADED)
    sized = sheet.take("shares", roles.SHARES)
    if not (sized and "price" in sheet.taken):
        sized = sheet.take("dollars", roles.DOLLARS) or sized
    signs = [ours for ours, role in ROLES.items() if sheet.take(ours, role)]
    either_way = bool(bought) and roles.SIDE.fits(sheet.sample(bought))
    priced = "price" in sheet.taken
    return (either_way and bool(priced or sized or signs)) or bool(
        priced and ((sized and (bought or signs)) or len(signs) > 1)
    )


def read_saved_trades(sheet: Sheet, catalogue: Catalogue, skipped: Counter[str]) -> Trades:
    amounts = sheet.taken.keys() & {"price", "shares", "dollars"}  # any two give the third
    for ours in ("time", "side", *(() if len(amounts) > 1 else ("price", "shares"))):
        if ours not in sheet.taken:
            hint = ", or what was paid with --column dollars=NAME" * (ours == "shares")
            raise InputError(
                f"{sheet.path} looks like trades, and has no column {ours}. Name it with --column "
                f"{ours}=NAME{hint}."
            )
    rows = read_rows(sheet, {"shares": Amounts(), "dollars": Amounts(), "transaction": Hashes()})
    columns = rows.columns
    traded = ~rows.where("side", roles.NOT_A_TRADE)
    if "activity" in columns:
        traded &= rows.where("activity", "trade")
    _keep(rows, traded, skipped, "rows that are not trades")
    rows.need("time", "price", "shares", "dollars", "side")
    if (odd := ~rows.where("side", roles.SIDES, "yes", "no")).any():
        raise rows.error(odd, "side", "It is not buy or sell.")
    if "transaction" in columns:
        _keep(rows, _firsts(rows), skipped, "trades that the file lists twice")
    ids, market, against = place_markets(rows, catalogue, True)
    against |= rows.where("side", ".*no")  # Kalshi's side is the token that the taker bought
    buy = rows.where("side", "(sell|sold).*") == against
    if "maker" in parsed(sheet.taken["side"]).words:
        buy = ~buy
    price = columns["price"] if "price" in columns else _paid_for_each(rows)
    other = np.where(against, ONE - price, price)
    yes_price, paid = (price, other) if of_yes(sheet) else (other, price)
    if "shares" not in columns:
        if not paid.all():
            raise rows.error(paid == 0, "price", "At a price of 0, dollars give no shares.")
        columns["shares"] = (columns["dollars"] / paid * ONE).round().astype(np.int64)
    wallets = np.array([*map(wallet_name, rows.labels.get("wallet", ())), ""], object)
    owners = wallets[columns.get("wallet", np.full(len(price), EMPTY))]
    return Trades(ids, market, columns["time"], yes_price, columns["shares"], buy, owners)


def _paid_for_each(rows: Rows) -> np.ndarray:
    dollars, shares = rows.columns["dollars"], rows.columns["shares"]
    if (odd := (dollars > shares) | (shares == 0)).any():
        raise rows.error(odd, "dollars", "It does not give a price from $0 to $1 a share.")
    price: np.ndarray = (dollars / shares * ONE).round().astype(np.int32)
    return price


def _keep(rows: Rows, kept: np.ndarray, skipped: Counter[str], reason: str) -> None:
    if dropped := len(kept) - int(kept.sum()):
        skipped[reason] += dropped
        rows.keep(kept)


def _firsts(rows: Rows) -> np.ndarray:
    """Pages overlap when trades arrive during a download. Without its id, no row is a repeat."""
    keys = pl.Series(mixed(rows.columns.values()))
    found: np.ndarray = keys.is_first_distinct().to_numpy() | (rows.columns["transaction"] == EMPTY)
    return found

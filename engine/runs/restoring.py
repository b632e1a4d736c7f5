"""A run's state from what was stored, with no tick played again.

Cash, positions, waiting orders, prices, open markets and lessons come from the record. The crowd
comes from its last snapshot, or is gathered anew, and takes up its stored mean beliefs.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from swarmdesk.agents.trading.account import DESK
from swarmdesk.agents.trading.loading import DESK_NAME
from swarmdesk.agents.trading.trader import Reasons
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import reader, tables, writer
from swarmdesk.engine.store.checkpoints import Snapshot
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import read_decisions
from swarmdesk.engine.worlds.recorded import RecordedWorld
from swarmdesk.engine.worlds.world import World
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Quote, Signal
from swarmdesk.market.orders import Order, OrderRefused
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.market.rules import lapsed
from swarmdesk.market.trades import Trades
from swarmdesk.market.venue import trading

log = logging.getLogger("swarmdesk")


class Diverged(InputError):
    """A run's world is not the one that its record shows."""


def restore(run: Run, row: RunRow, snapshot: Snapshot | None) -> Run:
    """`run` is in its first state, and is brought to the row's last tick."""
    history = History(row)
    openings, listed_at, closed_at, trades = _pass_the_world(run, history)
    run.ticks, run.digest = row.ticks, row.digest
    run.venue.advance(history.end, [])
    for market_id, opening in openings.items():
        market, quotes = history.markets[market_id], history.quotes[market_id]
        run.venue.relist(market, opening, quotes[-1])
        run.enlist(market, opening)
        run.trader.tape.add(quotes if history.simulated else quotes[1:])
        if market_id in closed_at:
            run.venue.close(market_id)
            run.venue.closed[market_id] = closed_at[market_id]
            run.trader.tape.close(market_id)
    _restore_account(run, history)
    _restore_strategy(run, history)
    if run.social:
        from swarmdesk.engine.runs.restoring_agents import restore_agents

        restore_agents(run, run.social, history, listed_at, snapshot)
    if run.desk:
        for by_market in trades:
            run.desk.observe_trades(by_market, run.settings.feeds.large_trade)
    run.venue.ledger.audit()
    return run


def check_prices(row: RunRow, world: World, ticks: int) -> None:
    """A pack may have changed, but not in the prices that those first ticks met."""
    prices = world.prices if isinstance(world, RecordedWorld) else None
    times = [each.time for each in reader.rows(tables.EquityRow, row, "time")[:ticks]]
    if prices is None or not times:
        return
    stored = reader.quotes(row).in_order()
    ours, theirs = (each[: each.known_by(times[-1])] for each in (stored, prices))
    if times != list(world.clock[:ticks]) or not ours.same_as(theirs):
        raise _diverged(row, ticks)


def _diverged(row: RunRow, ticks: int) -> Diverged:
    changed = f"the {'scenario' if row.world == 'simulated' else 'pack'} {row.source} has changed"
    return Diverged(
        f"Run {row.run_id} cannot go on: {changed}, and its first {ticks} ticks no longer have the "
        "markets and prices of its record. Undo the change, or start over with "
        f"`swarmdesk runs fork {row.run_id} --at 0`."
    )


def _pass_the_world(
    run: Run, history: History
) -> tuple[dict[str, Quote], dict[str, Time], dict[str, Time], list[dict[str, Trades]]]:
    """The open markets' first quotes, the ticks at which they listed and stopped trading, and
    each tick's trades in them."""
    openings, listed_at, closed_at = {}, {}, dict[str, Time]()
    clock, trades = run.world.clock[: history.run.ticks], []
    still_open = history.markets.keys() - history.resolutions.keys()
    for now in clock:
        arrivals = run.world.arrivals(now)
        for market, opening in arrivals.listings:
            openings[market.market_id], listed_at[market.market_id] = opening, now
        closed_at = dict.fromkeys(arrivals.closings, now) | closed_at
        for resolution in arrivals.resolutions:
            del openings[resolution.market_id]
        if (
            run.desk
            and isinstance(run.world, RecordedWorld)
            and (made := run.world.latest_trades())
        ):
            traded = (made.keys() & still_open & openings.keys()) - closed_at.keys()
            trades.append({each: made[each] for each in traded})
    if list(clock) != list(history.equity) or openings.keys() != still_open:
        raise _diverged(history.run, history.run.ticks)
    return openings, listed_at, closed_at, trades


def _restore_account(run: Run, history: History) -> None:
    trader, ledger = run.trader, run.venue.ledger
    trader.book([fill for fill in history.fills if fill.market_id in run.venue.markets])
    for market_id, position in trader.account.positions.items():
        run.broker.show_position(market_id)
        for token, lot in position.lots.items():
            ledger.grant(DESK, market_id, token, lot.shares)
    (last,) = reader.rows(tables.EquityRow, history.run, time=history.end)
    ledger.issue(DESK, last.cash - ledger.cash[DESK])
    trader.account.equity = last.equity
    trader.account.peak = max(trader.account.peak, *history.equity.values())
    trader.exits.clear()


def _restore_strategy(run: Run, history: History) -> None:
    row, trader, broker = history.run, run.trader, run.broker
    trader.decided = reader.count(tables.DecisionRow, row) + reader.count(tables.FailureRow, row)
    broker.show(trader.tape.take_moved())
    if run.settings.strategy.name != DESK_NAME:
        posts = reader.items(Post, tables.PostRow, row, aside=False)
        signals = reader.items(Signal, tables.SignalRow, row)
        broker.news.take(
            (each for each in posts if each.market_id not in history.resolutions), signals
        )
    stored, own = writer.read_state(row) or (None, b"")
    broker.load_state(own)
    if stored:
        trader.baskets, broker.orders.read_until = stored.baskets, stored.read_until
        trader.reasons = Reasons(*map(Counter, vars(stored.reasons).values()))
    for order in stored.orders if stored else _latest_orders(run, history):
        try:
            if isinstance(run.venue, ReplayVenue):
                run.venue.hold(order)
            else:
                run.venue.submit(replace(order, post_only=True))
        except OrderRefused as refusal:
            log.warning("An order resting in %s was cancelled: %s.", order.market_id, refusal)


def _latest_orders(run: Run, history: History) -> Iterator[Order]:
    """Where no list of them was kept: what still waits of the desk's last order in each market."""
    latest = {each.market_id: each.decision_id for each in history.decisions}
    filled, now = Counter[int | None](), history.end
    for fill in history.fills:
        filled[fill.decision_id] += fill.shares
    ids = [latest[market_id] for market_id in trading(run.venue) if market_id in latest]
    for order in (each.order for each in read_decisions(history.run, ids) if each.order):
        unquoted = run.venue.quote(order.market_id).known_at < order.evidence_at
        waits = not lapsed(order, now) if order.may_rest else unquoted and now < order.expires_at
        if waits and (left := order.shares - filled[order.decision_id]):
            yield replace(order, shares=left)

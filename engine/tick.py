"""The one loop, the same in every world and for every strategy."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace

from swarmdesk.agents.trading import context
from swarmdesk.agents.trading.account import DESK
from swarmdesk.agents.trading.loading import DESK_NAME, mistake
from swarmdesk.core import host
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.record import TickRecord, chain_digest
from swarmdesk.engine.state import Run
from swarmdesk.engine.worlds.recorded import RecordedWorld
from swarmdesk.engine.worlds.world import Arrivals
from swarmdesk.market.markets import Quote, Resolution
from swarmdesk.market.money import Micros, units
from swarmdesk.market.orders import Fill
from swarmdesk.market.quotes import Quotes
from swarmdesk.market.venue import trading


def tick(run: Run) -> TickRecord:
    """Advance the run by one tick. The caller commits the record, last and whole."""
    record = play(run)
    run.digest = chain_digest(run.digest, record, run.trader.tape.slots_of(record.quotes))
    return record


def play(run: Run) -> TickRecord:
    now, social, trader = run.world.clock[run.ticks], run.social, run.trader
    arrivals = run.world.arrivals(now)
    trader.begin_tick(now, warm_up=run.score_from is not None and now < run.score_from)
    record = TickRecord(now, quotes=arrivals.quotes, calls=trader.decisions, fills=trader.fills)
    _open_markets(run, arrivals, record)
    for market_id in arrivals.closings:
        run.venue.close(market_id)
        trader.tape.close(market_id)
    for resolution in arrivals.resolutions:  # before the posts, which may report the outcome
        _settle(run, resolution, record)
    _publish(run, arrivals, record)
    if social:
        crowd_round = social.take_round(run.world.step, record)
        counted = social.start_census(trader.tape, now, run.world.step)
    _book(run, run.venue.react(), record)
    _call_the_strategy(run, record)
    if social:
        _publish_prices(run, crowd_round.volumes, record)
        social.post_prices(crowd_round, record)
        social.end_census(counted(), crowd_round, record)
    _close_the_books(run, record)
    run.ticks += 1
    return record


def _open_markets(run: Run, arrivals: Arrivals, record: TickRecord) -> None:
    ending = {resolution.market_id for resolution in arrivals.resolutions}
    if run.social:
        run.crowd.platforms.begin_tick(run.ticks, record.time)
    for market, opening in arrivals.listings:
        run.venue.list_market(market, opening)
        run.enlist(market, opening)
        record.listed.append(market)
        if run.social:
            run.crowd.take_up(market, units(opening.price), ending)
            run.social.stage_what_if()
    if run.desk:
        run.desk.observe(arrivals.later)
    _book(run, run.venue.advance(record.time, arrivals.later), record)


def _settle(run: Run, resolution: Resolution, record: TickRecord) -> None:
    market = run.venue.markets[resolution.market_id]
    closed_at = run.venue.closed.get(resolution.market_id, resolution.known_at)
    if resolution.closed_at is None and closed_at < resolution.known_at:
        resolution = replace(resolution, closed_at=closed_at)
    profit = run.trader.settle(market, run.venue.settle(resolution).get(DESK, 0))
    run.broker.settle(market)
    if run.social:
        run.social.settle(resolution, record)
    if run.desk:
        record.lessons += run.desk.close_file(resolution, profit * _desk_trades(run))
    record.resolutions.append(resolution)


def _publish(run: Run, arrivals: Arrivals, record: TickRecord) -> None:
    record.signals = arrivals.signals
    if run.social:
        run.social.publish(arrivals, record)
    else:
        shown = ("news", *run.settings.feeds.platforms)
        record.posts += [post for post in arrivals.posts if post.platform in shown]
    if run.desk:
        run.desk.observe(each for each in arrivals.signals if each.market_id in run.venue.markets)
    if run.desk and isinstance(run.world, RecordedWorld):
        record.trades = {
            market_id: trades
            for market_id, trades in run.world.latest_trades().items()
            if market_id in run.venue.markets and market_id not in run.venue.closed
        }
        run.desk.observe_trades(record.trades, run.settings.feeds.large_trade)


def _book(run: Run, fills: Sequence[Fill], record: TickRecord) -> None:
    run.trader.book(fills)
    if run.desk and _desk_trades(run):
        record.lessons += run.desk.learn_from_exits(run.trader.exits)
    run.trader.exits.clear()


def _call_the_strategy(run: Run, record: TickRecord) -> None:
    trader, broker, venue = run.trader, run.broker, run.venue
    if run.world.kind == "simulated":
        record.offers = [venue.offers(each, besides=DESK) for each in trading(venue)]
        trader.tape.add(Quotes.of(record.offers))
    broker.show(trader.see_prices(run.world.step))
    if run.desk:
        from swarmdesk.agents.desk.strategy import Session

        session = Session(run.desk, broker, record.decisions, record.failures, record.lessons)
        if _desk_trades(run):
            context.call(broker, session.trade, {})
            return
        run.desk.agenda((), venue, record.time)
        broker.desk = session.advise
    broker.news.take(record.posts, record.signals)
    record.shown_posts, own = len(record.posts), run.strategy
    try:
        with host.importing_from(own.folder) if own.imports_late else nullcontext():
            context.call(broker, own.function, run.params)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise mistake(run.strategy, error, f"at tick {run.ticks} ({iso(record.time)})") from error


def _desk_trades(run: Run) -> bool:
    return run.settings.strategy.name == DESK_NAME


def _publish_prices(run: Run, volumes: Mapping[str, Micros], record: TickRecord) -> None:
    """A simulated tick's prices are those at its end."""
    if run.world.kind != "simulated":
        return
    quotes = [run.venue.quote(each) for each in trading(run.venue)]
    record.quotes = Quotes.of(
        _as_published(each, volumes.get(each.market_id, 0)) for each in quotes
    )
    run.trader.tape.add(record.quotes, to_history=False)
    if run.desk:
        run.desk.observe(record.quotes)


def _as_published(quote: Quote, volume: Micros) -> Quote:
    if quote.bid == quote.ask:  # a pool has a price, but no bid or ask
        return Quote(quote.market_id, quote.known_at, quote.price, volume=volume, book=quote.book)
    return replace(quote, volume=volume)


def _close_the_books(run: Run, record: TickRecord) -> None:
    run.venue.ledger.audit()
    run.trader.mark()
    if not _desk_trades(run):
        run.broker.news.take(record.posts[record.shown_posts :])
    record.failed_elsewhere, run.gateway.unanswered = run.gateway.unanswered, 0
    record.cash, record.equity = run.trader.cash, run.trader.account.equity

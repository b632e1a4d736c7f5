"""A run's state from what was stored, with no tick played again.

Cash, positions, waiting orders, prices, open markets and lessons come from the record. The crowd
comes from its last snapshot, or is gathered anew, and takes up its stored mean beliefs.
"""

import logging
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from dataclasses import replace
from functools import partial
from itertools import chain

from swarmdesk.agents.crowd import saved
from swarmdesk.agents.crowd.trading import CROWD
from swarmdesk.agents.desk.debate.track_records import sample_of, spread_out
from swarmdesk.agents.desk.learning.history import history_of
from swarmdesk.agents.desk.research.triggers import Watch
from swarmdesk.agents.trading.account import DESK
from swarmdesk.core.embeddings import embed
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.state import Run, stage_what_if
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.checkpoints import Snapshot
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import read_decisions
from swarmdesk.engine.worlds.interventions import resume_campaigns
from swarmdesk.feeds.posts import PRICE_AUTHOR, Post
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import ONE, units
from swarmdesk.market.orders import Order, OrderRefused
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.market.rules import lapsed
from swarmdesk.market.venue import trading
from swarmdesk.memory import journals
from swarmdesk.memory.journals import LessonFilter

log = logging.getLogger("swarmdesk")


class Diverged(InputError):
    """A run's world is not the one that its record shows."""


def restore(run: Run, row: RunRow, snapshot: Snapshot | None) -> Run:
    """`run` is in its first state, and is brought to the row's last tick."""
    history = History(row)
    openings, listed_at, closed_at = _pass_the_world(run, history)
    run.ticks, run.digest = row.ticks, row.digest
    markets = [history.markets[market_id] for market_id in openings]
    run.venue.advance(history.end, [])
    for market in markets:
        opening, quotes = openings[market.market_id], history.quotes[market.market_id]
        run.venue.relist(market, opening, quotes[-1])
        run.desk.open_file(market, opening)
        run.price_feed.prices[market.market_id] = units(quotes[-1].price)
        if market.market_id in closed_at:
            run.venue.close(market.market_id)
            run.venue.closed[market.market_id] = closed_at[market.market_id]
    _restore_crowd(run, history, snapshot if snapshot and snapshot.ticks <= row.ticks else None)
    _restore_account(run, history)
    _restore_dossiers(run, history, listed_at)
    _restore_decisions(run, history)
    _restore_lessons(run, history)
    run.venue.ledger.audit()
    return run


def _pass_the_world(
    run: Run, history: History
) -> tuple[dict[str, Quote], dict[str, Time], dict[str, Time]]:
    """The open markets' first quotes, and the ticks at which they listed and stopped trading."""
    openings, listed_at, closed_at, quotes = {}, {}, dict[str, Time](), list[Quote]()
    clock = run.world.clock[: history.run.ticks]
    for now in clock:
        arrivals = run.world.arrivals(now)
        for market, opening in arrivals.listings:
            openings[market.market_id], listed_at[market.market_id] = opening, now
            quotes.append(opening)
        quotes += arrivals.quotes
        closed_at = dict.fromkeys(arrivals.closings, now) | closed_at
        for resolution in arrivals.resolutions:
            del openings[resolution.market_id]
    stored = {quote for series in history.quotes.values() for quote in series}
    if (
        list(clock) != list(history.equity)
        or openings.keys() != history.markets.keys() - history.resolutions.keys()
        or (history.run.world == "recorded" and set(quotes) != stored)
    ):
        run_id, source = history.run.run_id, history.run.source
        changed = f"the {'scenario' if history.simulated else 'pack'} {source} has changed"
        raise Diverged(
            f"Run {run_id} cannot go on: {changed}, and its first {history.run.ticks} ticks no "
            f"longer have the markets and prices of its record. Undo the change, or start over "
            f"with `swarmdesk runs fork {run_id} --at 0`."
        )
    return openings, listed_at, closed_at


def _restore_crowd(run: Run, history: History, snapshot: Snapshot | None) -> None:
    crowd, ledger = run.crowd, run.venue.ledger
    if snapshot:
        saved.load_crowd(crowd, snapshot.crowd, snapshot.arrays, history.markets)
    crowd.platforms.begin_tick(run.ticks - 1, history.end)
    for resolution in history.resolutions.values():
        if crowd.platforms.topics.get(resolution.market_id) in crowd.calls:
            crowd.settle(resolution, announced=False)
    for market_id, market in run.venue.markets.items():
        if market_id not in crowd.platforms.topics:
            crowd.take_up(market, units(history.final_price(market_id)))
        stage_what_if(run)
        yes, no = saved.holdings(crowd, market_id)
        ledger.grant(CROWD, market_id, "yes", yes * ONE)
        ledger.grant(CROWD, market_id, "no", no * ONE)
    ledger.issue(CROWD, int(crowd.minds["cash"].sum()) - ledger.cash[CROWD])
    traded = [run.venue.markets[market_id] for market_id in trading(run.venue)]
    resume_campaigns(run.settings.interventions, crowd, traded)
    if not snapshot or snapshot.ticks < run.ticks:
        for belief in reader.rows(tables.BeliefRow, history.run, time=history.end):
            saved.centre_beliefs(crowd, belief.market_id, belief.mean)
            topic = crowd.topics[crowd.platforms.topics[belief.market_id]]
            topic["price"] = units(history.final_price(belief.market_id))


def _restore_account(run: Run, history: History) -> None:
    account, ledger = run.desk.account, run.venue.ledger
    shares = Counter[tuple[str, str]]()
    for fill in history.fills:
        if fill.market_id in run.venue.markets:
            account.record(fill)
            shares[fill.market_id, fill.token] += fill.shares * (1 if fill.side == "buy" else -1)
    for (market_id, token), held in shares.items():
        ledger.grant(DESK, market_id, "yes" if token == "yes" else "no", held)
    (last,) = reader.rows(tables.EquityRow, history.run, time=history.end)
    ledger.issue(DESK, last.cash - ledger.cash[DESK])
    account.equity, account.peak = last.equity, max(account.peak, *history.equity.values())


def _restore_dossiers(run: Run, history: History, listed_at: dict[str, Time]) -> None:
    """Posts are matched to the open markets tick by tick, since a match depends on the rivals."""
    clock, markets = list(history.equity), run.venue.markets
    listed, posts = defaultdict[Time, list[Market]](list), defaultdict[Time, list[Post]](list)
    for market_id, market in markets.items():
        listed[listed_at[market_id]].append(market)
    for post in reader.items(Post, tables.PostRow, history.run):
        price_post = (post.author, post.origin) == (PRICE_AUTHOR, "synthetic")
        if not price_post and post.market_id not in history.resolutions:
            posts[clock[bisect_left(clock, post.known_at)]].append(post)
    # A simulated tick's prices are stored at its end, after its posts, and without the opening one.
    skipped, delay = (0, 1) if history.simulated else (1, 0)
    series = (history.quotes[market_id][skipped:] for market_id in markets)
    quotes = deque(sorted(chain(*series), key=lambda quote: quote.known_at))
    for now in sorted(listed.keys() | posts.keys()):
        while quotes and quotes[0].known_at + delay <= now:
            run.desk.observe([quotes.popleft()])
        mentions = run.matcher.mentions(listed[now], posts[now], now)
        run.desk.observe(mentions)
        run.voices.read((mention.market_id, mention.post) for mention in mentions)
    run.desk.observe(quotes)
    for by_market in history.signals.values():
        run.desk.observe(series[-1] for each, series in by_market.items() if each in markets)


def _restore_decisions(run: Run, history: History) -> None:
    desk, row = run.desk, history.run
    read, ids = partial(read_decisions, row.number), defaultdict[str, list[int]](list)
    # The posts that were just read again are no new burst.
    desk.watches = {each: Watch(watch.price) for each, watch in desk.watches.items()}
    for decision in reader.rows(tables.DecisionRow, row):
        ids[decision.market_id].append(decision.decision_id)
        desk.decided = decision.decision_id
        if decision.market_id in desk.watches:
            desk.watches[decision.market_id] = Watch(decision.price, decision.time)
    failures = reader.rows(tables.FailureRow, row, "decision_id")
    desk.decided = max([desk.decided, *(failure.decision_id for failure in failures)])
    desk.history = {each: history_of(read(ids[each])) for each in run.venue.markets}
    for latest in read(sorted(ids[each][-1] for each in trading(run.venue) if ids[each])):
        if latest.order:
            _restore_order(run, latest.order, history)
    for market_id, end in history.resolutions.items():
        market, made = history.markets[market_id], ids[market_id]
        if market.exclusive:
            desk.paid[market.event] = desk.paid.get(market.event, 0) + units(end.payout)
        if not end.void and run.settings.memory.mode == "on" and (kept := read(spread_out(made))):
            desk.track_records.file(
                market_id,
                embed([market.question])[0],
                [sample_of(each.brief, each.debate) for each in kept],
                units(end.payout),
                max(end.known_at, market.closes_at or 0),
            )


def _restore_order(run: Run, order: Order, history: History) -> None:
    """What is left of a market's latest order, if it is still waiting."""
    venue, now = run.venue, history.end
    filled = sum(fill.shares for fill in history.fills if fill.decision_id == order.decision_id)
    order = replace(order, shares=order.shares - filled)
    unquoted = venue.quote(order.market_id).known_at < order.evidence_at and now < order.expires_at
    if not order.shares or not (not lapsed(order, now) if order.may_rest else unquoted):
        return
    if isinstance(venue, ReplayVenue):
        venue.orders.append(order)
        return
    try:
        venue.submit(replace(order, post_only=True))
    except OrderRefused as refusal:
        log.warning("An order resting in %s was cancelled: %s.", order.market_id, refusal)


def _restore_lessons(run: Run, history: History) -> None:
    lessons = journals.list_lessons(LessonFilter(run_id=history.run.run_id), None)
    run.desk.recall.add(reversed(lessons))

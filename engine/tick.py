"""The one loop, the same in every world."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from swarmdesk.agents.crowd import census
from swarmdesk.agents.crowd.activity import Round, take_round
from swarmdesk.agents.crowd.voices import views_of
from swarmdesk.agents.desk.debate.decision import Failure
from swarmdesk.agents.trading.account import DESK
from swarmdesk.core.compiled import aside
from swarmdesk.core.times import DAY
from swarmdesk.engine.record import TickRecord, chain_digest
from swarmdesk.engine.state import Run, stage_what_if
from swarmdesk.engine.worlds.interventions import intervene
from swarmdesk.engine.worlds.world import Arrivals
from swarmdesk.feeds import front_page
from swarmdesk.market.markets import Quote, Resolution
from swarmdesk.market.money import Micros, units
from swarmdesk.market.orders import Fill
from swarmdesk.market.venue import trading

DORMANT = 30 * DAY


def tick(run: Run) -> TickRecord:
    """Advance the run by one tick. The caller commits the record, last and whole."""
    now = run.world.clock[run.ticks]
    record = TickRecord(now)
    arrivals = run.world.arrivals(now)
    run.crowd.platforms.begin_tick(run.ticks, now)

    _open_markets(run, arrivals, record)
    for market_id in arrivals.closings:
        run.venue.close(market_id)
    for resolution in arrivals.resolutions:  # before the posts, which may report the outcome
        _settle(run, resolution, record)
    _publish(run, arrivals, record)
    crowd_round = _let_the_crowd_act(run, record)
    counted = aside(partial(census.count, run.crowd, _worth_a_survey(run, record)))
    _book(run, run.venue.react(), record)
    _convene_the_desk(run, _freshly_quoted(run, record), record)
    _post_prices(run, crowd_round, record)
    _close_the_books(run, counted(), record)

    run.ticks += 1
    run.digest = chain_digest(run.digest, record)
    return record


def _open_markets(run: Run, arrivals: Arrivals, record: TickRecord) -> None:
    ending = {resolution.market_id for resolution in arrivals.resolutions}
    for market, opening in arrivals.listings:
        run.venue.list_market(market, opening)
        run.crowd.take_up(market, units(opening.price), ending)
        run.desk.open_file(market, opening)
        record.listed.append(market)
        stage_what_if(run)
    if not run.crowd.trades:  # otherwise the tick's prices are those at its end
        record.quotes = [opening for _, opening in arrivals.listings] + arrivals.quotes
    run.desk.observe(arrivals.quotes)
    _book(run, run.venue.advance(record.time, arrivals.quotes), record)


def _settle(run: Run, resolution: Resolution, record: TickRecord) -> None:
    closed_at = run.venue.closed.get(resolution.market_id, resolution.known_at)
    if resolution.closed_at is None and closed_at < resolution.known_at:
        resolution = replace(resolution, closed_at=closed_at)
    paid = run.venue.settle(resolution)
    announcements = run.price_feed.post_outcome(resolution)
    run.crowd.settle(resolution, announced=bool(announcements))
    run.matcher.close(resolution.market_id)
    record.lessons += run.desk.close_file(resolution, paid.get(DESK, 0))
    record.posts += announcements
    record.resolutions.append(resolution)


def _publish(run: Run, arrivals: Arrivals, record: TickRecord) -> None:
    markets = run.venue.markets
    listed = [market for market in record.listed if market.market_id in markets]
    traded = [markets[market_id] for market_id in trading(run.venue)]
    posts = intervene(run.settings.interventions, run.crowd, traded, arrivals.posts)
    posts = [post for post in posts if run.crowd.platforms.carries(post.platform)]
    mentions = run.matcher.mentions(listed, posts, record.time)
    run.crowd.hear(mentions, arrivals.tips)
    run.desk.observe(mentions)
    run.voices.read((mention.market_id, mention.post) for mention in mentions)
    run.desk.observe(signal for signal in arrivals.signals if signal.market_id in markets)
    record.posts += posts
    record.signals = arrivals.signals


def _let_the_crowd_act(run: Run, record: TickRecord) -> Round:
    crowd_round = take_round(run.crowd, run.venue, run.world.step, run.voices.agents)
    top = front_page.top_posts(run.crowd.platforms, run.venue.markets)
    run.voices.read((mention.market_id, mention.post) for mention in top)
    spoken, crowd_round = run.voices.speak(run.crowd, run.venue, run.desk.gateway, crowd_round)
    run.voices.read((mention.market_id, mention.post) for mention in spoken)
    run.desk.observe([*top, *spoken, *front_page.pulses(run.crowd.platforms)])
    record.posts += [mention.post for mention in (*top, *spoken)]
    record.agent_rounds, record.actions = crowd_round.agents, crowd_round.actions
    record.trending, record.readings = crowd_round.trending, crowd_round.readings.tobytes()
    record.influence = crowd_round.influence
    return crowd_round


def _freshly_quoted(run: Run, record: TickRecord) -> list[str]:
    since = record.time - run.world.step
    return sorted(each for each in trading(run.venue) if run.venue.quote(each).known_at > since)


def _convene_the_desk(run: Run, market_ids: Sequence[str], record: TickRecord) -> None:
    agenda = run.desk.agenda(market_ids, run.venue, record.time)
    for market_id in agenda:  # a new decision replaces an order that is still waiting
        run.venue.cancel(DESK, market_id)
    warm_up = run.score_from is not None and record.time < run.score_from
    for forecast in run.desk.forecast(agenda, run.venue, record.time):
        decision = run.desk.decide(forecast, run.venue, warm_up)
        if isinstance(decision, Failure):
            record.failures.append(decision)
            continue
        record.decisions.append(decision)
        if decision.order:
            _book(run, run.venue.submit(decision.order), record)


def _book(run: Run, fills: Sequence[Fill], record: TickRecord) -> None:
    ours = [fill for fill in fills if fill.account == DESK]
    record.fills += ours
    record.lessons += run.desk.take_fills(ours)


def _post_prices(run: Run, crowd_round: Round, record: TickRecord) -> None:
    venue, trades = run.venue, []
    if run.crowd.trades:  # on recorded prices our fills are on paper, and nobody sees them
        trades = [*crowd_round.fills, *(fill for fill in record.fills if not fill.maker)]
        volumes = crowd_round.volumes
        record.quotes = [
            _as_published(venue.quote(each), volumes.get(each, 0)) for each in trading(venue)
        ]
        run.desk.observe(record.quotes)
    quotes = [quote for quote in record.quotes if quote.market_id in venue.markets]
    posts = run.price_feed.post_prices(quotes, trades)
    run.voices.read((post.market_id, post) for post in posts)
    record.posts += posts


def _as_published(quote: Quote, volume: Micros) -> Quote:
    if quote.bid == quote.ask:  # a pool has a price, but no bid or ask
        return Quote(quote.market_id, quote.known_at, quote.price, volume=volume, book=quote.book)
    return replace(quote, volume=volume)


def _close_the_books(run: Run, counted: census.Count, record: TickRecord) -> None:
    run.venue.ledger.audit()
    record.beliefs = census.survey(run.crowd, run.venue.ledger, counted)
    unsampled = (agent for agent in run.voices.agents if agent >= run.settings.crowd.sample)
    record.agents = [*census.sample(run.crowd), *views_of(run.crowd, unsampled)]
    record.failed_elsewhere, run.desk.gateway.unanswered = run.desk.gateway.unanswered, 0
    run.desk.account.mark(run.venue)
    record.cash, record.equity = run.venue.ledger.cash[DESK], run.desk.account.equity


def _worth_a_survey(run: Run, record: TickRecord) -> list[str]:
    """A pack's markets that never resolve pile up, and each would cost a row at every tick."""
    if run.crowd.trades:  # its wallets are audited in the survey, however long a dispute lasts
        return list(run.venue.markets)
    since, venue = record.time - max(DORMANT, run.world.step), run.venue
    return [each for each in venue.markets if venue.quote(each).known_at > since]

"""The crowd and the desk of a run that is restored. A strategy may have neither."""

from bisect import bisect_left
from collections import defaultdict, deque
from functools import partial
from itertools import chain

from swarmdesk.agents.crowd import saved
from swarmdesk.agents.crowd.trading import CROWD
from swarmdesk.agents.desk.debate.track_records import sample_of, spread_out
from swarmdesk.agents.desk.desk import Desk
from swarmdesk.agents.desk.learning.history import history_of
from swarmdesk.agents.desk.research.triggers import Watch
from swarmdesk.core.embeddings import embed
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.social import Social
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.checkpoints import Snapshot
from swarmdesk.engine.store.past import lessons_of
from swarmdesk.engine.store.transcripts import read_decisions
from swarmdesk.engine.worlds.interventions import resume_campaigns
from swarmdesk.feeds.posts import PRICE_AUTHOR, Post
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, units
from swarmdesk.market.venue import trading


def restore_agents(
    run: Run,
    social: Social,
    history: History,
    listed_at: dict[str, Time],
    snapshot: Snapshot | None,
) -> None:
    _restore_crowd(run, social, history, snapshot)
    _restore_dossiers(social, history, listed_at)
    if run.desk:
        _restore_decisions(run, run.desk, history)
        run.desk.recall.add(lessons_of(history.run, run.world.world_id, history.end))


def _restore_crowd(run: Run, social: Social, history: History, snapshot: Snapshot | None) -> None:
    crowd, ledger = run.crowd, run.venue.ledger
    if snapshot and snapshot.crowd:
        saved.load_crowd(crowd, snapshot.crowd, snapshot.arrays, history.markets)
    crowd.platforms.begin_tick(run.ticks - 1, history.end)
    for resolution in history.resolutions.values():
        if crowd.platforms.topics.get(resolution.market_id) in crowd.calls:
            crowd.settle(resolution, announced=False)
    for market_id, market in run.venue.markets.items():
        if market_id not in crowd.platforms.topics:
            crowd.take_up(market, units(history.final_price(market_id)))
        social.stage_what_if()
        social.price_feed.prices[market_id] = units(history.final_price(market_id))
        yes, no = saved.holdings(crowd, market_id)
        ledger.grant(CROWD, market_id, "yes", yes * ONE)
        ledger.grant(CROWD, market_id, "no", no * ONE)
    ledger.issue(CROWD, int(crowd.minds["cash"].sum()) - ledger.cash[CROWD])
    traded = [run.venue.markets[market_id] for market_id in trading(run.venue)]
    resume_campaigns(run.settings.interventions, crowd, traded)
    if not (snapshot and snapshot.crowd) or snapshot.ticks < run.ticks:
        for belief in reader.rows(tables.BeliefRow, history.run, time=history.end):
            saved.centre_beliefs(crowd, belief.market_id, belief.mean)
            topic = crowd.topics[crowd.platforms.topics[belief.market_id]]
            topic["price"] = units(history.final_price(belief.market_id))


def _restore_dossiers(social: Social, history: History, listed_at: dict[str, Time]) -> None:
    """Posts are matched to the open markets tick by tick, since a match depends on the rivals."""
    clock, markets = list(history.equity), social.venue.markets
    observe = social.desk.observe if social.desk else list
    listed, posts = defaultdict[Time, list[Market]](list), defaultdict[Time, list[Post]](list)
    for market_id, market in markets.items():
        listed[listed_at[market_id]].append(market)
    for post in reader.items(Post, tables.PostRow, history.run, aside=False):
        price_post = (post.author, post.origin) == (PRICE_AUTHOR, "synthetic")
        if not price_post and post.market_id not in history.resolutions:
            posts[clock[bisect_left(clock, post.known_at)]].append(post)
    # A simulated tick's prices are stored at its end, after its posts, and without the opening one.
    skipped, delay = (0, 1) if history.simulated else (1, 0)
    series = (history.quotes[market_id][skipped:] for market_id in markets)
    quotes = deque(sorted(chain(*series), key=lambda quote: quote.known_at))
    for now in sorted(listed.keys() | posts.keys()):
        while quotes and quotes[0].known_at + delay <= now:
            observe([quotes.popleft()])
        mentions = social.mentions(listed[now], posts[now], now)
        observe(mentions)
        social.voices.read((mention.market_id, mention.post) for mention in mentions)
    observe(quotes)
    for by_market in history.signals.values():
        observe(series[-1] for each, series in by_market.items() if each in markets)


def _restore_decisions(run: Run, desk: Desk, history: History) -> None:
    row = history.run
    read, ids = partial(read_decisions, row), defaultdict[str, list[int]](list)
    # The posts that were just read again are no new burst.
    desk.watches = {each: Watch(watch.price) for each, watch in desk.watches.items()}
    for decision in reader.rows(tables.DecisionRow, row):
        ids[decision.market_id].append(decision.decision_id)
        if decision.market_id in desk.watches:
            desk.watches[decision.market_id] = Watch(decision.price, decision.time)
    desk.history = {each: history_of(read(ids[each])) for each in run.venue.markets}
    for market_id, end in history.resolutions.items():
        market, made = history.markets[market_id], ids[market_id]
        if (
            not end.void
            and run.settings.memory.mode == "on"
            and (kept := list(read(spread_out(made))))
        ):
            desk.track_records.file(
                market_id,
                embed([market.question])[0],
                [sample_of(each.brief, each.debate) for each in kept],
                units(end.payout),
                max(end.known_at, market.closes_at or 0),
            )

"""The crowd and its feeds, and the steps that the tick takes with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from swarmdesk.agents.crowd import census
from swarmdesk.agents.crowd.activity import Round, take_round
from swarmdesk.agents.crowd.crowd import Crowd, gather_crowd
from swarmdesk.agents.crowd.influence import Nudge
from swarmdesk.agents.crowd.voices import Voices, views_of
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.reader import reread
from swarmdesk.core.compiled import aside
from swarmdesk.core.times import DAY, Time
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.record import TickRecord
from swarmdesk.engine.worlds.interventions import intervene
from swarmdesk.engine.worlds.stakeholders import cast, read_everywhere
from swarmdesk.engine.worlds.what_if import MARKET_ID, ScriptedMatcher, belief_of
from swarmdesk.engine.worlds.world import Arrivals
from swarmdesk.feeds.front_page import FrontPage, pulses
from swarmdesk.feeds.matching import Matcher
from swarmdesk.feeds.posts import PRICE_AUTHOR, Mention, Post
from swarmdesk.feeds.price_feed import PriceFeed
from swarmdesk.feeds.ties import Tie
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.tape import Tape
from swarmdesk.market.venue import Venue, trading

if TYPE_CHECKING:
    from swarmdesk.agents.desk.desk import Desk

DORMANT = 30 * DAY


@dataclass
class Social:
    settings: Settings
    venue: Venue
    gateway: Gateway
    crowd: Crowd
    matcher: Matcher
    price_feed: PriceFeed
    voices: Voices
    front_page: FrontPage
    desk: "Desk | None" = None  # it is shown what the public sees

    def stage_what_if(self) -> None:
        """Once its market is listed. It leaves any other world as it is."""
        world, crowd = self.settings.world, self.crowd
        if world.question is None or not crowd.trades:
            return
        odds = {
            (claim.account, claim.text): (
                belief_of(claim.stance, claim.account, crowd.seed, world) if claim.stance else None
            )
            for claim in world.claims
        }
        self.matcher = ScriptedMatcher(self.matcher.min_similarity, odds=odds)
        if not crowd.platforms.aliases:  # a restored crowd has its stakeholders
            crowd.platforms.aliases = cast(crowd, world)
        if self.desk:
            ties = tuple(Tie(**relation.model_dump()) for relation in world.relations)
            self.desk.dossiers[MARKET_ID].ties = ties

    def reconfigure(self) -> None:
        """Work out again what was taken from the settings at the start."""
        crowd, settings = self.crowd, self.settings
        fresh = gather_crowd(crowd.seed, settings.crowd, settings.feeds, Ledger(), crowd.trades)
        crowd.types, crowd.rules = fresh.types, fresh.rules
        crowd.platforms.accounts["reads"] = fresh.platforms.accounts["reads"]
        for stakeholder in crowd.platforms.aliases.values():
            read_everywhere(crowd, stakeholder)
        self.matcher.min_similarity = settings.feeds.min_similarity

    def settle(self, resolution: Resolution, record: TickRecord) -> None:
        announcements = self.price_feed.post_outcome(resolution)
        verdicts = self.crowd.settle(resolution, announced=bool(announcements))
        platforms = self.crowd.platforms
        market = platforms.markets[platforms.topics[resolution.market_id]]
        self.front_page.note_outcome(market.question, verdicts)
        self.matcher.close(resolution.market_id)
        record.posts += announcements

    def publish(self, arrivals: Arrivals, record: TickRecord) -> None:
        markets, crowd = self.venue.markets, self.crowd
        listed = [market for market in record.listed if market.market_id in markets]
        posts, plans = arrivals.posts, self.settings.interventions
        traded = [markets[market_id] for market_id in trading(self.venue)] if plans else []
        posts = intervene(plans, crowd, traded, posts)
        posts = [post for post in posts if crowd.platforms.carries(post.platform)]
        mentions = self.mentions(listed, posts, record.time)
        crowd.hear(mentions, arrivals.tips)
        self.voices.read((mention.market_id, mention.post) for mention in mentions)
        if self.desk:
            self.desk.observe(mentions)
        record.posts += posts

    def mentions(self, listed: Sequence[Market], posts: Sequence[Post], now: Time) -> list[Mention]:
        return reread(self.gateway, self.matcher.mentions(listed, posts, now), self.venue.markets)

    def take_round(self, step: int, record: TickRecord) -> Round:
        crowd, voices = self.crowd, self.voices
        done = take_round(crowd, self.venue, step, voices.agents)
        self.front_page.begin_round(crowd.topics["price"])
        top = self.front_page.top_posts(self.venue.markets)
        self.front_page.follow_threads(done.reposts)
        voices.read((mention.market_id, mention.post) for mention in top)
        spoken, done = voices.speak(crowd, self.venue, self.gateway, done)
        voices.read((mention.market_id, mention.post) for mention in spoken)
        if self.desk:
            # Of a real market, a templated post can say nothing that its platform's pulse does not.
            cited = top if crowd.trades else []
            self.desk.observe([*cited, *spoken, *pulses(crowd.platforms)])
        record.posts += [mention.post for mention in (*top, *spoken)]
        record.agent_rounds, record.actions = done.agents, done.actions
        record.trending, record.readings = done.trending, done.readings.tobytes()
        record.influence = done.influence
        return done

    def start_census(self, tape: Tape, now: int, step: int) -> Callable[[], census.Count]:
        """A pack's markets that never resolve pile up, and each would cost a row at every tick."""
        counted = list(self.venue.markets)
        if not self.crowd.trades:  # otherwise it audits the wallets, however long a dispute lasts
            since, times = now - max(DORMANT, step), tape.time.tolist()
            counted = [each for each in counted if times[tape.slots[each]] > since]
        return aside(partial(census.count, self.crowd, counted))

    def post_prices(self, done: Round, record: TickRecord) -> None:
        trades = []
        if self.crowd.trades:  # on recorded prices our fills are on paper, and nobody sees them
            trades = [*done.fills, *(fill for fill in record.fills if not fill.maker)]
        latest = record.quotes.latest()
        quotes = [quote for quote in latest if quote.market_id in self.venue.markets]
        posts = self.price_feed.post_prices(quotes, trades)
        posts += self.price_feed.post_trades(record.trades)
        self.voices.read((post.market_id, post) for post in posts)
        record.posts += posts

    def end_census(self, counted: census.Count, done: Round, record: TickRecord) -> None:
        record.beliefs = census.survey(self.crowd, self.venue.ledger, counted)
        unsampled = (agent for agent in self.voices.agents if agent >= self.settings.crowd.sample)
        record.agents = [*census.sample(self.crowd), *views_of(self.crowd, unsampled)]
        self._credit_posts(done.nudges, record.agents)
        record.asides = self.front_page.asides

    def _credit_posts(self, nudges: Sequence[Nudge], views: Sequence[census.AgentView]) -> None:
        found = {(view.agent, view.market_id): view for view in views} if nudges else {}
        for nudge in nudges:
            if (read := self.front_page.keep(nudge.serial)) and (
                view := found.get((nudge.agent, read.market_id))
            ):
                by_price = (read.post.author, read.post.origin) == (PRICE_AUTHOR, "synthetic")
                view.moved_by = census.BY_PRICE if by_price else read.post.post_id
                view.moved = nudge.moved


def gather(seed: int, settings: Settings, venue: Venue, gateway: Gateway, trades: bool) -> Social:
    crowd = gather_crowd(seed, settings.crowd, settings.feeds, venue.ledger, trades)
    matcher, price_feed = Matcher(settings.feeds.min_similarity), PriceFeed(crowd.platforms)
    voices, front_page = Voices(settings.voices), FrontPage(crowd.platforms)
    return Social(settings, venue, gateway, crowd, matcher, price_feed, voices, front_page)

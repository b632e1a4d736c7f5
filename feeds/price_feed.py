"""The Polymarket feed: prices, large trades and outcomes, turned back into posts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from swarmdesk.core.odds import cents
from swarmdesk.feeds import wording
from swarmdesk.feeds.platforms import Platforms
from swarmdesk.feeds.posts import PRICE_AUTHOR, Mention, Platform, Post
from swarmdesk.market.markets import Quote, Resolution
from swarmdesk.market.money import units
from swarmdesk.market.orders import Fill
from swarmdesk.market.trades import Trades

EVERYWHERE: tuple[Platform, ...] = ("polymarket", "twitter", "reddit")
TRADES_SHOWN = 3  # of one market in one tick


@dataclass
class PriceFeed:
    platforms: Platforms
    prices: dict[str, float] = field(default_factory=dict)  # as last posted

    def post_prices(self, quotes: Sequence[Quote], trades: Sequence[Fill]) -> list[Post]:
        """Post every new price. Returns the notable posts: large moves and large trades."""
        settings = self.platforms.settings
        if not settings.price_feedback:
            return []
        tickers, notable = [], []
        for market_id, price in {quote.market_id: units(quote.price) for quote in quotes}.items():
            before, self.prices[market_id] = self.prices.get(market_id, price), price
            if abs(price - before) >= settings.large_move:
                text = wording.price_move(self._question(market_id), before, price)
                notable += self._say(market_id, text, EVERYWHERE)
            else:
                tickers += self._say(market_id, f"YES is at {cents(price)}.", ["polymarket"])
        for fill in trades:
            if units(fill.cash) >= settings.large_trade and fill.market_id in self.prices:
                question, price = self._question(fill.market_id), self.prices[fill.market_id]
                text = wording.large_trade(question, fill, price)
                notable += self._say(fill.market_id, text, ["polymarket"])
        self.platforms.circulate([self._mention(post) for post in tickers + notable])
        return notable

    def post_trades(self, by_market: Mapping[str, Trades]) -> list[Post]:
        """The largest of a real venue's trades, once their markets' prices have been posted."""
        posts = []
        for market_id in sorted(by_market) if self.platforms.settings.price_feedback else ():
            largest = by_market[market_id].largest(
                TRADES_SHOWN, self.platforms.settings.large_trade
            )
            for trade in largest if market_id in self.prices else ():
                text = wording.public_trade(self._question(market_id), trade)
                posts += self._say(market_id, text, ["polymarket"])
        self.platforms.circulate([self._mention(post) for post in posts])
        return posts

    def post_outcome(self, resolution: Resolution) -> list[Post]:
        self.prices.pop(resolution.market_id, None)
        if not self.platforms.settings.price_feedback:
            return []
        text = wording.outcome(self._question(resolution.market_id), resolution)
        return self._say(resolution.market_id, text, EVERYWHERE)

    def _say(self, market_id: str, text: str, where: Sequence[Platform]) -> list[Post]:
        now = self.platforms.now
        return [
            Post(now, platform, PRICE_AUTHOR, text, market_id=market_id, origin="synthetic")
            for platform in where
            if self.platforms.carries(platform)
        ]

    def _mention(self, post: Post) -> Mention:
        price = self.prices[post.market_id]
        return Mention(post, post.market_id, 1.0, 2 * price - 1, price)

    def _question(self, market_id: str) -> str:
        return self.platforms.markets[self.platforms.topics[market_id]].question

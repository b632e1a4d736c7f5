"""A venue that matches limit orders by price and then by time, as Polymarket does."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from swarmdesk.core.times import Time
from swarmdesk.market.book import Book, Resting, wanted
from swarmdesk.market.depth import Ladder, Supply, book_of, spell_side
from swarmdesk.market.fees import FeeSchedule, fee_schedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.makers import Makers, fund_makers
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, Micros, micros
from swarmdesk.market.orders import Fill, Order, OrderRefused, Side, Token, fill_of, other, price_of
from swarmdesk.market.rules import LOT, Rules, lapsed
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.venue import check_order

EXCHANGE = "exchange"  # stands between the two sides of a match, and keeps nothing
REACH = ONE // 5  # how far past the best offer a book is recorded
BIDS_THEN_ASKS: tuple[Token, Token] = ("no", "yes")
FINE_TICK = ONE // 1_000
FINE_WITHIN = 40_000  # of 0 or 1, where the tick becomes the fine one


@dataclass
class BookVenue:
    ledger: Ledger
    settings: VenueSettings
    liquidity: Micros = 0  # the shares that move a price by one in log-odds; 0: no market makers
    now: Time = 0
    markets: dict[str, Market] = field(default_factory=dict)
    closed: dict[str, Time] = field(default_factory=dict)
    books: dict[str, Book] = field(default_factory=dict)
    makers: dict[str, Makers] = field(default_factory=dict)
    final: dict[str, Quote] = field(default_factory=dict)  # as each closed market last stood
    set_aside: Counter[str] = field(default_factory=Counter)  # by account, for its resting bids
    owned: defaultdict[str, list[Resting]] = field(default_factory=lambda: defaultdict(list))
    hit: list[Fill] = field(default_factory=list)  # of resting orders, and not yet reported

    def list_market(self, market: Market, opening: Quote) -> None:
        market_id, settings = market.market_id, self.settings
        rules = Rules(micros(settings.tick), LOT, micros(settings.min_size), min_value=ONE)
        self.markets[market_id] = market
        self.books[market_id] = Book(rules, opening.price)
        self._refine_tick(market_id, opening.price)
        if self.liquidity:
            makers = fund_makers(self.ledger, opening, self.liquidity, settings.spread)
            self.makers[market_id] = makers
            makers.requote(self)

    def relist(self, market: Market, opening: Quote, last: Quote) -> None:
        self.list_market(market, last)

    def advance(self, now: Time, quotes: Sequence[Quote]) -> list[Fill]:
        self.now = now
        for book in self.books.values():
            for resting in book:
                if lapsed(resting.order, now):
                    self._reduce(resting, resting.left)
        return self._report()

    def react(self) -> list[Fill]:
        for makers in self.makers.values():
            makers.requote(self)
        return self._report()

    def quote(self, market_id: str) -> Quote:
        if market_id in self.final:
            return self.final[market_id]
        book = self.books[market_id]
        return Quote(
            market_id, self.now, book.shown_price(), ONE - book.best("no"), book.best("yes")
        )

    def fees(self, market_id: str) -> FeeSchedule:
        return fee_schedule(self.markets[market_id], self.now, self.settings.fee_rate)

    def rules(self, market_id: str) -> Rules:
        return self.books[market_id].rules

    def depth(self, market_id: str, side: Side, token: Token, limit: Micros) -> Micros:
        if side == "sell":
            token, limit = other(token), ONE - limit
        return sum(resting.left for resting in self.books[market_id].within(token, limit))

    def supply(self, market_id: str, token: Token) -> Supply:
        return Ladder(
            tuple((each.price, each.left) for each in self.books[market_id].offers[token])
        )

    def offers(self, market_id: str, besides: str) -> Quote:
        book, sides = self.books[market_id], []
        for token in BIDS_THEN_ASKS:
            levels = Counter[Micros]()
            for resting in book.within(token, book.best(token) + REACH):
                if resting.order.account != besides:
                    levels[price_of(token, resting.price)] += resting.left
            sides.append(spell_side(levels.items()))
        return replace(self.quote(market_id), book=book_of(sides[0], sides[1]))

    def submit(self, order: Order) -> list[Fill]:
        check_order(self, order, self.now)
        book = self.books[order.market_id]
        matches = book.matches(order)
        if matches:
            book.rules.check_taker(order)
        if any(resting.order.account == order.account for resting, _ in matches):
            raise OrderRefused("it would trade with itself")
        left = order.shares - sum(shares for _, shares in matches)
        if left and order.kind == "FOK":
            return []
        fills = [self._trade(order, resting, shares) for resting, shares in matches]
        if left and order.may_rest:
            self.owned[order.account].append(book.add(order, left))
            self._set_aside(order, left)
        return fills

    def waiting(self, account: str) -> list[Order]:
        """As they now stand: for the shares that are left, and never again to take."""
        return [
            replace(resting.order, shares=resting.left, post_only=True)
            for resting in self.owned.get(account, ())
        ]

    def reserved(self, account: str) -> Micros:
        return self.set_aside[account]

    def cancel(self, account: str, market_id: str, label: str | None = None) -> None:
        for resting in list(self.owned.get(account, ())):
            if resting.order.market_id == market_id and label in (None, resting.order.label):
                self._reduce(resting, resting.left)

    def close(self, market_id: str) -> None:
        self.final[market_id] = self.quote(market_id)
        self.closed.setdefault(market_id, self.now)
        self.makers.pop(market_id, None)
        for resting in self.books[market_id]:
            self._reduce(resting, resting.left)

    def settle(self, resolution: Resolution) -> dict[str, Micros]:
        market_id = resolution.market_id
        self.close(market_id)
        for by_market in (self.markets, self.closed, self.books, self.final):
            del by_market[market_id]
        return self.ledger.settle(market_id, resolution.payout)

    def _trade(self, order: Order, resting: Resting, shares: Micros) -> Fill:
        """At the resting order's price. Two buyers mint a pair, and two sellers merge one."""
        market_id = order.market_id
        yes_price = price_of(wanted(order)[0], resting.price)
        price = price_of(order.token, yes_price)
        fee = self.fees(market_id).on(shares, price)
        # Lots and ticks are coarse enough that neither amount is ever rounded.
        taker = fill_of(order, self.now, shares, shares * price // ONE, fee)
        cash = shares * resting.order.limit // ONE
        maker = fill_of(resting.order, self.now, shares, cash, 0, maker=True)
        self._reduce(resting, shares)
        self.ledger.record(taker, EXCHANGE)
        self.ledger.record(maker, EXCHANGE)
        self.ledger.merge_pairs(EXCHANGE, market_id)
        self.hit.append(maker)
        self.books[market_id].last_trade = yes_price
        self._refine_tick(market_id, yes_price)
        return taker

    def _reduce(self, resting: Resting, shares: Micros) -> None:
        order = resting.order
        resting.left -= shares
        self._set_aside(order, -shares)
        if not resting.left:
            self.books[order.market_id].remove(resting)
            self.owned[order.account].remove(resting)
            if not self.owned[order.account]:
                del self.owned[order.account], self.set_aside[order.account]

    def _set_aside(self, order: Order, shares: Micros) -> None:
        if order.side == "buy":
            self.set_aside[order.account] += shares * order.limit // ONE

    def _refine_tick(self, market_id: str, price: Micros) -> None:
        book = self.books[market_id]
        if min(price, ONE - price) < FINE_WITHIN and book.rules.tick > FINE_TICK:
            book.rules = replace(book.rules, tick=FINE_TICK)

    def _report(self) -> list[Fill]:
        fills, self.hit = self.hit, []
        return fills

"""Random orders, cancels, closings and resolutions, thrown at each venue."""

import copy
from collections import Counter
from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from swarmdesk.market.book_venue import BookVenue
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE
from swarmdesk.market.orders import Order, OrderRefused
from swarmdesk.market.pool_venue import PoolVenue
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.venue import free_cash

ACCOUNTS = ("ann", "bob", "cat")
CENT = ONE // 100
VENUES = {
    "pool": lambda: PoolVenue(Ledger(), 1_000 * ONE, None),
    "book": lambda: BookVenue(Ledger(), VenueSettings()),
    "quoted book": lambda: BookVenue(Ledger(), VenueSettings(spread=0), 1_000 * ONE),
    "replay": lambda: ReplayVenue(Ledger(), VenueSettings(depth=50, spread=0, impact=0)),
}
QUICK = settings(max_examples=25, stateful_step_count=50, deadline=None, derandomize=True)

accounts, tokens = st.sampled_from(ACCOUNTS), st.sampled_from(["yes", "no"])
orders = st.builds(
    Order,
    account=accounts,
    market_id=st.just(""),
    side=st.sampled_from(["buy", "sell"]),
    token=tokens,
    shares=st.sampled_from([500, 1_234, 2_000, 4_001, 9_000, 25_000, 499]).map(lambda n: n * CENT),
    limit=st.sampled_from(
        [50 * CENT, 48 * CENT, 52 * CENT, 40 * CENT, 60 * CENT, 15 * CENT, 5_001]
    ),
    expires_at=st.sampled_from([400, 200, 100]),
    kind=st.sampled_from(["GTC", "GTD", "FAK", "FOK"]),
    post_only=st.sampled_from([False, False, False, True]),
    label=st.sampled_from("ab"),
)


class Exchange(RuleBasedStateMachine):
    name = ""

    def __init__(self):
        super().__init__()
        self.venue, self.listed = VENUES[self.name](), 0
        self.cash, self.shares = Counter(), Counter()  # as the fills and payouts tell it
        self.list_market()

    def list_market(self):
        self.listed += 1
        self.market = f"m{self.listed}"
        opening = Quote(self.market, self.venue.now, ONE // 2)
        self.venue.list_market(Market(self.market, "?", fee_rate=0.05), opening)
        for account in ACCOUNTS:
            self.venue.ledger.issue(account, 300 * ONE)
            self.venue.ledger.mint(account, self.market, 200 * ONE)
            self.cash[account] += 100 * ONE
            self.shares[account, "yes"] = self.shares[account, "no"] = 200 * ONE

    def book(self, fills):
        for fill in fills:
            assert not (fill.maker and fill.fee)
            self.cash[fill.account] += fill.cash_change
            self.shares[fill.account, fill.token] += fill.shares * (1 if fill.side == "buy" else -1)

    def send(self, order):
        """The fills, or None if it is refused."""
        before = copy.deepcopy((self.venue.ledger, self.state()))
        try:
            fills = self.venue.submit(order)
        except OrderRefused:
            assert (self.venue.ledger, self.state()) == before
            return None
        assert self.market not in self.venue.closed
        filled = sum(fill.shares for fill in fills)
        assert filled in (0, order.shares) if order.kind == "FOK" else filled <= order.shares
        for fill in fills:
            overpaid = fill.cash * ONE - fill.shares * order.limit
            assert overpaid * (1 if order.side == "buy" else -1) < ONE
        self.book(fills)
        return fills

    def state(self):
        return self.venue.quote(self.market), [self.venue.waiting(each) for each in ACCOUNTS]

    @rule(batch=st.lists(orders, min_size=1, max_size=4))
    def submit(self, batch):
        for order in batch:
            expiry = self.venue.now + order.expires_at
            self.send(replace(order, market_id=self.market, expires_at=expiry))
        self.book(self.venue.react())

    @rule(account=accounts, label=st.sampled_from(["a", "b", None]))
    def cancel(self, account, label):
        kept = [each for each in self.venue.waiting(account) if label not in (None, each.label)]
        self.venue.cancel(account, self.market, label)
        assert self.venue.waiting(account) == kept

    @rule(seconds=st.sampled_from([1, 70, 140]), cents=st.integers(35, 65))
    def wait(self, seconds, cents):
        now = self.venue.now + seconds
        self.book(self.venue.advance(now, [Quote(self.market, now, cents * CENT)]))

    @precondition(lambda self: self.venue.now > 200 * self.listed)
    @rule()
    def close(self):
        self.venue.close(self.market)
        assert not any(self.venue.waiting(account) for account in ACCOUNTS)

    @precondition(lambda self: self.venue.now > 200 * self.listed)
    @rule(payout=st.sampled_from([0, ONE, ONE // 2, 333_333]))
    def resolve(self, payout):
        paid = self.venue.settle(Resolution(self.market, self.venue.now, payout))
        for account in ACCOUNTS:
            due = self.shares[account, "yes"] * payout + self.shares[account, "no"] * (ONE - payout)
            assert paid[account] == due // ONE
            self.cash[account] += due // ONE
        assert self.venue.ledger.settle(self.market, payout) == {}
        self.list_market()

    @invariant()
    def money_is_conserved(self):
        self.venue.ledger.audit()
        for account in ACCOUNTS:
            assert self.venue.ledger.cash[account] == self.cash[account]
            assert free_cash(self.venue, account) >= 0

    @invariant()
    def the_quote_is_not_crossed(self):
        quote = self.venue.quote(self.market)
        assert quote.bid < quote.ask if "book" in self.name else quote.bid <= quote.ask


@dataclass
class Entry:
    """An order as one for YES."""

    order: Order
    left: int

    @property
    def buys(self):
        return (self.order.side == "buy") == (self.order.token == "yes")

    @property
    def price(self):
        return self.order.limit if self.order.token == "yes" else ONE - self.order.limit


class MatchedNaively(Exchange):
    """The reference is one list in order of arrival, searched afresh for every order."""

    name = "book"

    def list_market(self):
        super().list_market()
        self.entries = []

    def send(self, order):
        expected, fills = self.match(order), super().send(order)
        assert (fills is None) == (expected is None)
        makers = self.venue.react()
        self.book(makers)
        assert [
            (maker.account, fill.shares, fill.cash, fill.fee)
            for fill, maker in zip(fills or [], makers, strict=True)
        ] == (expected or [])

    def match(self, order):
        new = Entry(order, order.shares)
        if not self.is_valid(order):
            return None
        sign, plan = 1 if new.buys else -1, []
        for old in sorted(self.entries, key=lambda entry: sign * entry.price):
            if new.left and old.buys != new.buys and sign * old.price <= sign * new.price:
                plan.append((old, min(old.left, new.left)))
                new.left -= plan[-1][1]
        if plan and (order.post_only or order.shares * order.limit < ONE * ONE):
            return None
        if any(old.order.account == order.account for old, _ in plan):
            return None
        if order.kind == "FOK" and new.left:
            return []
        trades = []
        for old, shares in plan:
            old.left -= shares
            price = old.price if order.token == "yes" else ONE - old.price
            trades.append((old.order.account, shares, shares * price // ONE, fee(shares, price)))
        self.entries += [new] if order.kind in ("GTC", "GTD") else []
        self.keep(lambda entry: entry.left)
        return trades

    def is_valid(self, order):
        own = [
            entry
            for entry in self.entries
            if (entry.order.account, entry.order.side) == (order.account, order.side)
        ]
        if order.side == "buy":
            need = sum(entry.left * entry.order.limit for entry in own) + order.shares * order.limit
            need += 0 if order.post_only else ONE * fee(order.shares, min(order.limit, ONE // 2))
            funded = need <= ONE * self.cash[order.account]
        else:
            need = order.shares + sum(each.left for each in own if each.order.token == order.token)
            funded = need <= self.shares[order.account, order.token]
        return (
            funded
            and self.market not in self.venue.closed
            and order.shares >= 5 * ONE
            and order.limit % CENT == 0
            and not (order.post_only and order.kind in ("FAK", "FOK"))
            and not (order.kind == "GTD" and order.expires_at < self.venue.now + 180)
        )

    def keep(self, test):
        self.entries = [entry for entry in self.entries if test(entry)]

    @rule(account=accounts, label=st.sampled_from(["a", "b", None]))
    def cancel(self, account, label):
        self.venue.cancel(account, self.market, label)
        self.keep(lambda e: e.order.account != account or label not in (None, e.order.label))

    @invariant()
    def the_same_orders_rest(self):
        self.keep(lambda e: e.order.kind != "GTD" or self.venue.now < e.order.expires_at - 60)
        self.keep(lambda _: self.market not in self.venue.closed)
        for account in ACCOUNTS:
            assert [(each.limit, each.shares) for each in self.venue.waiting(account)] == [
                (each.order.limit, each.left)
                for each in self.entries
                if each.order.account == account
            ]


def fee(shares, price):
    return shares * price * (ONE - price) // (20 * ONE * ONE) // 10 * 10


def machine(base, name):
    case = type(name, (base,), {"name": name}).TestCase
    case.settings = QUICK
    return case


TestPool = machine(Exchange, "pool")
TestReplay = machine(Exchange, "replay")
TestQuotedBook = machine(Exchange, "quoted book")
TestBook = machine(MatchedNaively, "book")


@pytest.mark.parametrize("name", ["pool", "quoted book", "replay"])
@QUICK
@given(
    price=st.integers(21 * CENT, 79 * CENT),
    token=tokens,
    lots=st.lists(st.integers(500, 1_000), min_size=1, max_size=5),
    odd=st.integers(0, CENT - 1),
    sell_whole=st.booleans(),
)
def test_no_round_trip_makes_money_from_rounding(name, price, token, lots, odd, sell_whole):
    venue = VENUES[name]()
    venue.list_market(Market("m", "?", fee_rate=0), Quote("m", 0, price))
    venue.ledger.issue("ann", 100 * ONE)
    pieces = [count * CENT + (0 if "book" in name else odd) for count in lots]
    buys, sales = (pieces, [sum(pieces)]) if sell_whole else ([sum(pieces)], pieces)
    for side, limit, sizes in (("buy", 99 * CENT, buys), ("sell", 20 * CENT, sales)):
        for shares in sizes:
            venue.submit(Order("ann", "m", side, token, shares, limit))
    left = venue.ledger.holding("ann", "m").worth(venue.quote("m").price)
    assert venue.ledger.cash["ann"] + left <= 100 * ONE

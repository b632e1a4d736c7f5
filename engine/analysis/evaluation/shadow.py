"""A shadow trader: it meets the desk's venue and limits, but its trades move no price."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmdesk.agents.trading.kelly import best_bet
from swarmdesk.core.odds import clip
from swarmdesk.core.times import DAY, Time
from swarmdesk.engine.analysis.evaluation.moments import (
    Moment,
    Terms,
    replayed_terms,
    scratch_venue,
)
from swarmdesk.engine.analysis.evaluation.trades import Trade
from swarmdesk.engine.analysis.history import History, known_by
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, micros
from swarmdesk.market.orders import Fill, Side, Token, other, price_of

SHADOW = "shadow"
LOT = ONE // 100
FLAT_PAYOUT = 0.02  # of the bankroll: what a bet without a forecast pays if it wins
FLAT_SLIPPAGE = 50_000  # how far past the best offer it will go


class Intent(NamedTuple):
    side: Side
    token: Token
    shares: Micros
    limit: Micros  # on the token that is taken: for a sale, the other one


class Waiting(NamedTuple):
    intent: Intent
    reserved: Micros
    expires_at: Time
    place: int  # of the market's next quote


@dataclass(slots=True)
class Stake:
    token: Token
    shares: Micros = 0
    cost: Micros = 0


@dataclass
class Shadow:
    history: History
    trades: list[Trade] = field(default_factory=list)
    curve: list[Micros] = field(default_factory=list)  # equity at the end of each tick
    stakes: dict[str, Stake] = field(default_factory=dict)
    waiting: dict[str, Waiting] = field(default_factory=dict)
    at_risk: Counter[str] = field(default_factory=Counter)  # by event, and "" for all
    reserved: Micros = 0
    taken: Counter[tuple[str, Time, Token]] = field(default_factory=Counter)  # from each quote

    def __post_init__(self) -> None:
        self.desk = self.history.settings.desk
        self.min_stake = micros(self.desk.min_stake)
        self.cash = self.equity = self.peak = self.bankroll = self.history.bankroll
        self.venue = scratch_venue(self.history.settings.venue)

    def open_tick(self, now: Time) -> None:
        """Fill the orders whose quote has come, and collect payouts."""
        for market_id, order in list(self.waiting.items()):
            market, quotes = self.history.markets[market_id], self.history.quotes[market_id]
            quote = quotes[order.place] if order.place < len(quotes) else None
            if quote and quote.known_at <= min(now, order.expires_at):
                self._withdraw(market)
                terms = replayed_terms(self.venue, market, quote, quote.known_at)
                self._fill(market, order.intent, terms)
            elif order.expires_at <= now or self._resolved(market_id, now):
                self._withdraw(market)
        for market_id in [each for each in self.stakes if self._resolved(each, now)]:
            stake = self.stakes.pop(market_id)
            self.cash += _worth(stake, self.history.final_price(market_id))
            self._risk(self.history.markets[market_id], -stake.cost)

    def close_tick(self, prices: dict[str, Micros]) -> None:
        held = sum(_worth(stake, prices[market_id]) for market_id, stake in self.stakes.items())
        self.equity = self.cash + held
        self.peak = max(self.peak, self.equity)
        self.curve.append(self.equity)

    def act_on(self, moment: Moment, probability: float, evidence_at: Time) -> None:
        """Stake the desk's usual fraction of Kelly, or sell what the forecast has turned on."""
        market, terms, desk = moment.market, moment.terms, self.desk
        bet = best_bet(probability, terms.quote, terms.fees)
        stake = self.stakes.get(market.market_id)
        if bet.edge <= 0:
            return
        if stake and stake.token != bet.token:
            limit = _limit(bet.chance, terms)
            shares = min(stake.shares, self._share_of_depth(terms, bet.token, limit))
            if shares == stake.shares or shares * (1 - bet.cost) >= self.min_stake:
                self._place(moment, Intent("sell", stake.token, shares, limit), evidence_at)
        elif bet.edge >= desk.min_edge:
            limit = _limit(bet.chance - desk.min_edge / 2, terms)
            wanted = desk.kelly * bet.kelly * self.equity / bet.cost - (
                stake.shares if stake else 0
            )
            if shares := self._allowed(moment, bet.token, wanted, limit):
                self._place(moment, Intent("buy", bet.token, shares, limit), evidence_at)

    def bet_flat(self, moment: Moment, token: Token, either_way: bool) -> None:
        """Buy once and hold. `either_way`: only as many shares as it could buy of each token."""
        if moment.market.market_id in self.stakes:
            return
        shares, quote = int(FLAT_PAYOUT * self.bankroll), moment.terms.quote
        tokens = (token, other(token)) if either_way else (token,)
        limits = [min(quote.offer(each) + FLAT_SLIPPAGE, ONE - 1) for each in tokens]
        for each, limit in zip(tokens, limits, strict=True):
            shares = self._allowed(moment, each, shares, limit)
        if shares * min(quote.offer(each) for each in tokens) >= self.min_stake * ONE:
            self._place(moment, Intent("buy", token, shares, limits[0]), 0)

    def _allowed(self, moment: Moment, token: Token, wanted: float, limit: Micros) -> Micros:
        """The shares that the hard limits leave, or none if they come to too small a stake."""
        market, terms, limits = moment.market, moment.terms, self.desk.limits
        fewest = self.min_stake * ONE / max(1, terms.quote.offer(token))
        if wanted < fewest or 1 - self.equity / self.peak >= limits.drawdown:
            return 0
        stake = self.stakes.get(market.market_id)
        room = min(
            limits.market * self.equity - (stake.cost if stake else 0),
            limits.event * self.equity - self.at_risk[market.event],
            limits.total * self.equity - self.at_risk[""],
            self.cash - self.reserved,
        )
        shares = int(min(wanted, room * ONE / _worst_price(limit, terms))) // LOT * LOT
        if shares >= fewest:
            shares = min(shares, self._share_of_depth(terms, token, limit))
        return shares if shares >= fewest else 0

    def _share_of_depth(self, terms: Terms, token: Token, limit: Micros) -> Micros:
        return int(self._depth(terms, token, limit) * self.desk.limits.depth) // LOT * LOT

    def _depth(self, terms: Terms, token: Token, limit: Micros) -> Micros:
        """An order that waited for this quote may have had some of it already."""
        return max(0, terms.offers.depth(token, limit) - self.taken[_supply(terms, token)])

    def _place(self, moment: Moment, intent: Intent, evidence_at: Time) -> None:
        market, terms = moment.market, moment.terms
        if terms.quote.known_at >= evidence_at:
            self._fill(market, intent, terms)
            return
        reserved = 0
        if intent.side == "buy":
            reserved = intent.shares * _worst_price(intent.limit, terms) // ONE
        expires_at = terms.time + round(self.desk.patience_days * DAY)
        place = known_by(self.history.quotes[market.market_id], terms.time)
        self.waiting[market.market_id] = Waiting(intent, reserved, expires_at, place)
        self.reserved += reserved
        self._risk(market, reserved)

    def _withdraw(self, market: Market) -> None:
        reserved = self.waiting.pop(market.market_id).reserved
        self.reserved -= reserved
        self._risk(market, -reserved)

    def _fill(self, market: Market, intent: Intent, terms: Terms) -> None:
        market_id, buying = market.market_id, intent.side == "buy"
        taken = intent.token if buying else other(intent.token)
        shares = min(intent.shares, self._depth(terms, taken, intent.limit))
        if not shares:
            return
        before = self.taken[_supply(terms, taken)]
        cost = terms.offers.cost(taken, before + shares)
        cost -= terms.offers.cost(taken, before) if before else 0
        cash = cost if buying else shares - cost
        fee = terms.fees.on(shares, cash * ONE // shares)
        fill = Fill(terms.time, SHADOW, market_id, intent.side, intent.token, shares, cash, fee)
        if self.cash + fill.cash_change < 0:  # the rate may have risen while the order waited
            return
        self.cash += fill.cash_change
        self.taken[_supply(terms, taken)] += shares
        self.trades.append(Trade(fill, terms.quote.price))
        stake = self.stakes.setdefault(market_id, Stake(intent.token))
        added = -fill.cash_change if buying else -(stake.cost * shares // stake.shares)
        stake.cost += added
        stake.shares += shares if buying else -shares
        self._risk(market, added)
        if not stake.shares:
            del self.stakes[market_id]

    def _risk(self, market: Market, amount: Micros) -> None:
        self.at_risk[market.event] += amount
        self.at_risk[""] += amount

    def _resolved(self, market_id: str, now: Time) -> bool:
        end = self.history.resolutions.get(market_id)
        return end is not None and end.known_at <= now


def _supply(terms: Terms, token: Token) -> tuple[str, Time, Token]:
    return terms.quote.market_id, terms.quote.known_at, token


def _worth(stake: Stake, yes_price: Micros) -> Micros:
    return stake.shares * price_of(stake.token, yes_price) // ONE


def _limit(chance: float, terms: Terms) -> Micros:
    """The highest price that is still worth paying after the fee."""
    worth = int(clip(chance * ONE, 1, ONE - 1))
    return max(1, worth - terms.fees.on(ONE, worth))


def _worst_price(limit: Micros, terms: Terms) -> Micros:
    """The fee peaks at 50¢, and is cut to five decimals."""
    return limit + terms.fees.on(ONE, min(limit, ONE // 2)) + 10

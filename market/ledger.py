"""Who holds what. Money only moves: it is made in `issue` and nowhere else."""

from collections import defaultdict
from dataclasses import dataclass, field

from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.orders import Fill, Token, price_of

FEES = "fees"
EARLIER = "earlier counterparties"


class LedgerError(RuntimeError):
    """The books do not balance. That is a bug, never the user's doing."""


@dataclass
class Holding:
    yes: Micros = 0
    no: Micros = 0

    def of(self, token: Token) -> Micros:
        return self.yes if token == "yes" else self.no

    def add(self, token: Token, shares: Micros) -> None:
        if token == "yes":
            self.yes += shares
        else:
            self.no += shares

    def worth(self, yes_price: Micros) -> Micros:
        return (self.yes * yes_price + self.no * price_of("no", yes_price)) // ONE


@dataclass
class Ledger:
    issued: Micros = 0
    cash: defaultdict[str, Micros] = field(default_factory=lambda: defaultdict(int))
    collateral: defaultdict[str, Micros] = field(default_factory=lambda: defaultdict(int))
    holdings: dict[str, dict[str, Holding]] = field(default_factory=dict)  # by market, account
    touched: set[str] = field(default_factory=set)  # the markets whose shares moved since the audit

    def issue(self, account: str, amount: Micros) -> None:
        self.issued += amount
        self.cash[account] += amount

    def holding(self, account: str, market_id: str) -> Holding:
        return self.holdings.get(market_id, {}).get(account) or Holding()

    def pay(self, payer: str, payee: str, amount: Micros) -> None:
        self.cash[payer] -= amount
        self.cash[payee] += amount

    def give(self, giver: str, taker: str, market_id: str, token: Token, shares: Micros) -> None:
        self._open(giver, market_id).add(token, -shares)
        self._open(taker, market_id).add(token, shares)

    def mint(self, account: str, market_id: str, pairs: Micros) -> None:
        """Turn dollars into pairs of YES and NO. A negative count merges pairs back."""
        self.cash[account] -= pairs
        self.collateral[market_id] += pairs
        holding = self._open(account, market_id)
        holding.yes += pairs
        holding.no += pairs

    def grant(self, account: str, market_id: str, token: Token, shares: Micros) -> None:
        """Shares from before these books were opened. The other halves of their pairs back them."""
        self.issue(EARLIER, shares)
        self.mint(EARLIER, market_id, shares)
        self.give(EARLIER, account, market_id, token, shares)

    def merge_pairs(self, account: str, market_id: str) -> None:
        """Leave the account holding one token only, minting to cover a token that it owes."""
        holding = self.holding(account, market_id)
        self.mint(account, market_id, -min(holding.yes, holding.no))

    def record(self, fill: Fill, counterparty: str) -> None:
        buyer, seller = (fill.account, counterparty)
        if fill.side == "sell":
            buyer, seller = seller, buyer
        self.pay(buyer, seller, fill.cash)
        self.pay(fill.account, FEES, fill.fee)
        self.give(seller, buyer, fill.market_id, fill.token, fill.shares)

    def settle(self, market_id: str, payout: Micros) -> dict[str, Micros]:
        """Redeem every share, once. Returns what each account was paid."""
        paid = {
            account: holding.worth(payout)
            for account, holding in self.holdings.pop(market_id, {}).items()
        }
        for account, amount in paid.items():
            self.cash[account] += amount
        # Payouts round down, so a few millionths of a split ruling may be left.
        self.cash[FEES] += self.collateral.pop(market_id, 0) - sum(paid.values())
        return paid

    def audit(self) -> None:
        total = sum(self.cash.values()) + sum(self.collateral.values())
        if total != self.issued:
            raise LedgerError(f"{self.issued} was issued, but {total} is held")
        for account, cash in self.cash.items():
            if cash < 0:
                raise LedgerError(f"{account} has {cash} in cash")
        touched, self.touched = self.touched, set()
        for market_id in touched & self.holdings.keys():
            accounts = self.holdings[market_id]
            yes = [holding.yes for holding in accounts.values()]
            no = [holding.no for holding in accounts.values()]
            if min(yes + no) < 0 or not sum(yes) == sum(no) == self.collateral[market_id]:
                raise LedgerError(f"The shares of {market_id} are not backed: {accounts}")

    def _open(self, account: str, market_id: str) -> Holding:
        self.touched.add(market_id)
        return self.holdings.setdefault(market_id, {}).setdefault(account, Holding())

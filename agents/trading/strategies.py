"""Ready strategies. Each uses only what `ctx` gives yours, so copy one to begin."""

from swarmdesk.agents.trading.context import Context


def fade(ctx: Context, below: float = 0.10, stake: float = 20) -> None:
    """Bet against long shots."""
    for market in ctx.markets:
        if market.price < below and not market.position:
            ctx.buy(market, "no", dollars=stake)


def favourites(ctx: Context, above: float = 0.80, days: float = 7, stake: float = 20) -> None:
    """Buy the favourite shortly before the close, and hold it."""
    for market in ctx.markets:
        if market.position or not market.closes_at:
            continue
        days_left = (market.closes_at - ctx.now).total_seconds() / 86_400
        if 0 <= days_left <= days and above <= max(market.price, 1 - market.price) < 0.99:
            ctx.buy(market, "yes" if market.price > 0.5 else "no", dollars=stake)


def momentum(
    ctx: Context, quotes: int = 5, move: float = 0.05, stop: float = 0.08, stake: float = 20
) -> None:
    """Follow a move, once a market, and sell if the price falls `stop` below the entry."""
    stopped = ctx.state.setdefault("stopped", set())
    for market in ctx.markets:
        if position := market.position:
            price = market.price if position.token == "yes" else 1 - market.price
            if price <= position.entry_price - stop:
                ctx.sell(market)
                stopped.add(market.market_id)
        elif market.market_id not in stopped and len(history := market.history) > quotes:
            change = history[-1] - history[-1 - quotes]
            if abs(change) >= move and 0.05 < market.price < 0.95:
                ctx.buy(market, "yes" if change > 0 else "no", dollars=stake)


def arbitrage(ctx: Context, margin: float = 0.03, shares: float = 100) -> None:
    """At most one market of an exclusive event ends YES, so NO in all n of them pays n − 1.

    `margin` is the least gain on a set before fees and impact, so it must cover them.
    """
    events = {market.event_id: market for market in ctx.markets if market.exclusive}
    for market in events.values():
        rivals = market.siblings
        if rivals.bid.sum() - 1 >= margin and not any(rival.position for rival in rivals):
            with ctx.together():
                for rival in rivals[rivals.bid > 0]:
                    ctx.buy(rival, "no", shares=shares)


def signal(ctx: Context, name: str = "", edge: float = 0.05, stake: float = 20) -> None:
    """Follow the latest value of a signal in the pack: the one of this name, or else any."""
    for market in ctx.markets:
        values = [each.probability for each in market.signals if name in ("", each.name)]
        if values:
            ctx.forecast(market, values[-1])
        if values and not market.position:
            if values[-1] - market.ask >= edge:
                ctx.buy(market, "yes", dollars=stake)
            elif market.bid - values[-1] >= edge:
                ctx.buy(market, "no", dollars=stake)


def filtered(ctx: Context, low: float = 0.15, high: float = 0.85) -> None:
    """Trade as the desk would, but buy only where the price lies between `low` and `high`."""
    for market in ctx.markets:
        if market.position or low <= market.price <= high:
            view = ctx.desk(market)
            side, _, token = view.action.partition("_")
            if side == "sell":
                ctx.sell(market)
            elif side == "buy" and low <= market.price <= high:
                ctx.buy(market, token, dollars=view.stake)


READY = {each.__name__: each for each in (fade, favourites, momentum, arbitrage, signal, filtered)}

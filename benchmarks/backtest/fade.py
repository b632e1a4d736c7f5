"""The strategy that both systems run: Python is called for every quote."""


def fade(ctx, below=0.10, stake=20):
    for market in ctx.markets:
        if market.price < below and not market.position:
            ctx.buy(market, "no", dollars=stake)

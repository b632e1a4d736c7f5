"""Rows that can be read and are hard to believe: stray dates, and prices that disagree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from swarmdesk.core.times import DAY, Time, iso
from swarmdesk.engine.packs.findings import EXAMPLES, Finding, Series, finding
from swarmdesk.engine.packs.leakage import cited
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.market.money import ONE, units
from swarmdesk.market.quotes import MISSING, Quotes

YEAR = 365 * DAY
FAR = 10 * YEAR  # however many rows lie so far out, they are of no one history with the rest
USUAL = 55 * YEAR  # 2025: of two lone dates, the nearer to it is believed
SLACK = ONE // 10  # a last trade may lie a little outside the book
FEWEST = 5  # cases, to see a pattern in them


class Strays(NamedTuple):
    """The rows of each table that lie a year or more from all the rest."""

    first: Time  # of the rest
    last: Time
    times: np.ndarray
    examples: list[tuple[Time, str]]  # the earliest and latest of each table


def stray_dates(pack: Pack) -> Strays:
    quotes = Quotes.of(pack.quotes)
    others = [row.known_at for rows in (pack.resolutions, pack.posts) for row in rows]
    times = np.sort(np.append(quotes.time, np.array(others, np.int64)), kind="stable")
    spells = np.split(times, np.flatnonzero(np.diff(times) > YEAR) + 1)
    # Old posts may outnumber the prices, but a pack is about its markets.
    priced = (each for each in spells if quotes.known_by(each[-1]) > quotes.known_by(each[0] - 1))
    main = max(
        priced, key=lambda each: (abs(each[0] - USUAL) < 3 * FAR, len(each), -abs(each[0] - USUAL))
    )
    few = max(2, len(times) // 100)
    kept = [
        each
        for each in spells
        if each is main or (len(each) > few and max(each[0] - main[-1], main[0] - each[-1]) < FAR)
    ]
    first, last = kept[0].item(0), kept[-1].item(-1)
    prices = quotes[(quotes.time < first) | (quotes.time > last)]
    named = [
        *(
            (each.known_at, f"prices: {each.market_id} at {iso(each.known_at)}")
            for each in (*prices[:EXAMPLES], *prices[EXAMPLES:][-1:])
        ),
        *(
            (end.known_at, f"markets: {end.market_id} has the resolved_at {iso(end.known_at)}")
            for end in pack.resolutions
            if not first <= end.known_at <= last
        ),
        *(
            (e.known_at, f"posts: {cited(e)}")
            for e in pack.posts
            if not first <= e.known_at <= last
        ),
    ]
    named.sort(key=lambda each: -max(first - each[0], each[0] - last))
    return Strays(first, last, times[(times < first) | (times > last)], named)


def outside_the_book(quotes: Quotes) -> Finding:
    beyond = np.zeros(len(quotes), np.int32)
    for side, sign in ((quotes.bid, 1), (quotes.ask, -1)):
        if side is not None:
            beyond = np.maximum(beyond, (side - quotes.price) * sign * (side != MISSING))
    rows = np.flatnonzero(beyond > SLACK)
    examples = [
        f"{each.market_id} at {iso(each.known_at)}: {units(each.price):g}, beside "
        + " and ".join(
            f"{name} of {units(side):g}"
            for name, side in (("a bid", each.bid), ("an ask", each.ask))
            if side is not None
        )
        for each in quotes[rows[np.argsort(-beyond[rows], kind="stable")[:EXAMPLES]]]
    ]
    message = (
        "Prices over 10¢ below their bid or above their ask. Forecasts start from the price and "
        "orders fill at the book, which makes up an edge. One may be NO's, or an old trade's."
    )
    return Finding("other", "price-outside-book", len(rows), message, examples)


def oddities(pack: Pack, series: Series) -> Iterator[Finding]:
    strays = stray_dates(pack)
    yield Finding(
        "other",
        "stray-dates",
        len(strays.times),
        f"Times over a year from all the rest, which run from {iso(strays.first)} to "
        f"{iso(strays.last)}. A backtest would tick through the years between.",
        [text for _, text in strays.examples[:EXAMPLES]],
    )
    yield outside_the_book(Quotes.of(pack.quotes))
    yield finding(
        "other",
        "both-tokens",
        [market_id for market_id, quotes in series.items() if _flips(quotes)],
        "Markets whose price keeps jumping from p to about 1 − p. The prices of YES and NO may be "
        "mixed; `import` parts them by a column that names the token.",
    )
    sure = [
        (end, price)
        for end in pack.resolutions
        if end.market_id in series and end.payout in (0, ONE)
        if not SLACK < (price := series[end.market_id].price.item(-1)) < ONE - SLACK
    ]
    upsets = [
        f"{end.market_id}: {units(price):g}, and then {'yes' if end.payout else 'no'}"
        for end, price in sure
        if abs(end.payout - price) > ONE // 2
    ]
    yield finding(
        "other",
        "outcomes-reversed",
        upsets if len(upsets) >= max(FEWEST, len(sure) / 2) else [],
        "Markets that ended against a last price of 90¢ or more, as most such did. The prices may "
        "be NO's, or the outcomes the wrong way round.",
    )


def _flips(quotes: Quotes) -> bool:
    before, after = quotes.price[:-1], quotes.price[1:]
    flips = ((abs(after - before) > 2 * SLACK) & (abs(after + before - ONE) < SLACK // 2)).sum()
    return bool(flips >= max(FEWEST, len(before) / 4))

"""What would make a backtest of a pack mislead: gaps, stale prices and signs of look-ahead."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swarmdesk.core.times import DAY, HOUR, iso, span
from swarmdesk.engine.packs import leakage
from swarmdesk.engine.packs.findings import Finding, Series, finding
from swarmdesk.engine.packs.oddities import oddities
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.market.money import ONE, units
from swarmdesk.market.quotes import Column, Quotes

GAP = 3  # times a market's usual interval
STALE_DAYS, STALE_QUOTES = 7, 5
NEAR_AN_END = ONE // 50  # a long shot can rightly sit still for months


@dataclass(frozen=True)
class PackCheck:
    """A pack's counts, and what looks wrong in it."""

    pack: str
    markets: int
    resolved: int
    prices: int
    books: int
    posts: int
    signals: int
    first: str  # the times of the first and the last price
    last: str
    findings: list[Finding]


def check_pack(folder: str | Path) -> PackCheck:
    """Look for gaps, stale prices and look-ahead.

    A pack that cannot be read is an error. All else is a finding, for the user to judge.
    """
    pack = read_pack(Path(folder))
    stopped = {end.market_id: end.known_at for end in pack.resolutions} | pack.closings()
    quotes = Quotes.of(pack.quotes)
    ends = np.array([stopped.get(each, quotes.time[-1] + 1) for each in quotes.ids])
    in_time = quotes.time < ends[quotes.market]
    series: Series = quotes[in_time].by_market()
    found = (
        *oddities(pack, series),
        *leakage.signs(pack, series, quotes[~in_time]),
        *_gaps(pack, series),
        *_staleness(pack, series, stopped),
        *_omissions(pack, series, stopped),
    )
    return PackCheck(
        str(folder),
        len(pack.markets),
        len(pack.resolutions),
        len(pack.quotes),
        len(quotes.booked()),
        len(pack.posts),
        len(pack.signals),
        iso(pack.quotes[0].known_at),
        iso(pack.quotes[-1].known_at),
        [each for each in found if each.count],
    )


def _gaps(pack: Pack, series: Series) -> Iterator[Finding]:
    # Quotes of one second count as one, or a busy market's usual interval would be nothing.
    times = {
        name: each.time[np.append(True, np.diff(each.time) > 0)] for name, each in series.items()
    }
    steps = {market_id: np.diff(each) for market_id, each in times.items() if len(each) > 1}
    overall = float(np.median(np.concatenate(list(steps.values()) or [np.array([DAY])])))
    gaps = []
    for market_id, each in steps.items():
        usual = float(np.median(each)) if len(each) > 2 else min(overall, DAY)
        place = _last_largest(each)
        longest, since = each.item(place), times[market_id].item(place)
        if longest > max(GAP * usual, 6 * HOUR):
            gaps.append((longest, f"{market_id}: {span(longest)} from {iso(since)}"))
    yield finding(
        "gap",
        "gaps",
        _worst_first(gaps),
        f"Markets with a gap of over {GAP} times their usual interval. Nothing trades in a gap, "
        "and equity looks steadier than it was.",
    )
    yield finding(
        "gap",
        "no-prices",
        [each.market_id for each in pack.markets if each.market_id not in series],
        "Markets with no price from before they ended. A backtest leaves them out.",
    )


def _staleness(pack: Pack, series: Series, stopped: dict[str, int]) -> Iterator[Finding]:
    flat, ended_early = [], []
    for market_id, quotes in series.items():
        length, since, price = _longest_still(quotes)
        if length >= STALE_DAYS * DAY:
            flat.append(
                (length, f"{market_id}: {units(price):g} for {span(length)} from {iso(since)}")
            )
        end = stopped.get(market_id, pack.quotes[-1].known_at)
        if (age := end - quotes[-1].known_at) > STALE_DAYS * DAY:
            ended_early.append((age, f"{market_id}: none in its last {span(age)}"))
    yield finding(
        "stale",
        "flat-prices",
        _worst_first(flat),
        f"Markets whose price, between 2¢ and 98¢, stood still for {STALE_DAYS} days or more. It "
        "may be a copy of an old one, at which nobody would have traded.",
    )
    yield finding(
        "stale",
        "old-last-price",
        _worst_first(ended_early),
        f"Markets whose prices stop over {STALE_DAYS} days before they or the pack end. Positions "
        "are valued at the last one.",
    )


def _longest_still(quotes: Quotes) -> tuple[int, int, int]:
    """Its length, start and price."""
    starts = np.flatnonzero(np.append(True, np.diff(quotes.price) != 0))
    ends, prices = np.append(starts[1:], len(quotes)), quotes.price[starts]
    counts = (ends - starts >= STALE_QUOTES) & (prices > NEAR_AN_END) & (prices < ONE - NEAR_AN_END)
    lengths = (quotes.time[ends - 1] - quotes.time[starts]) * counts
    run = _last_largest(lengths)
    return lengths.item(run), quotes.time.item(starts[run]), prices.item(run)


def _last_largest(values: Column) -> int:
    return len(values) - 1 - int(values[::-1].argmax())


def _omissions(pack: Pack, series: Series, stopped: dict[str, int]) -> Iterator[Finding]:
    first, last = pack.quotes[0].known_at, pack.quotes[-1].known_at
    resolved = {end.market_id for end in pack.resolutions}
    ended, overdue = max([last, *stopped.values()]), []
    for market in pack.markets:
        end = stopped.get(market.market_id, market.closes_at)
        if end is not None and market.market_id in series and market.market_id not in resolved:
            since = max(end, series[market.market_id][-1].known_at)
            if last - since > STALE_DAYS * DAY:
                overdue.append((last - since, f"{market.market_id}: closed {iso(end)}"))
    yield finding(
        "other",
        "no-outcome",
        _worst_first(overdue),
        f"Markets with no outcome, and no price, {STALE_DAYS} days past their close. They are "
        "not scored.",
    )
    yield finding(
        "other",
        "nothing-resolved",
        [] if resolved else list(series),
        "Open markets, in a pack with no outcome at all. A backtest has nothing to score.",
    )
    yield finding(
        "other",
        "posts-out-of-range",
        [
            leakage.cited(post)
            for post in pack.posts
            if not first - 30 * DAY <= post.known_at <= ended + 30 * DAY
        ],
        "Posts over 30 days before the first price or after the end. Check their dates.",
    )
    copies = Counter(pack.posts)
    yield finding(
        "other",
        "repeated-posts",
        [f"{leakage.cited(post)} ×{count}" for post, count in copies.most_common() if count > 1],
        "Posts that are in the pack more than once. The crowd reads every copy.",
    )


def _worst_first(cases: Sequence[tuple[int, str]]) -> list[str]:
    return [text for _, text in sorted(cases, key=lambda case: -case[0])]

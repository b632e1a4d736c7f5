"""Signs that a pack knows things too early. None is proof, and each says what to look at."""

import re
from collections import defaultdict
from collections.abc import Iterator

from swarmdesk.core.cells import shown
from swarmdesk.core.times import DAY, iso, span
from swarmdesk.engine.packs.findings import EXAMPLES, Finding, Series, finding
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Resolution
from swarmdesk.market.money import ONE, units
from swarmdesk.market.quotes import Quotes

MANY_LIKES = 100
FEWEST_MARKETS = 10  # to call a signal too good
TOO_GOOD = 0.25  # of the market's squared error
_EDITED = re.compile(r"(?im)^\W{0,3}(?:edit|eta|update) ?\d?\W{0,2}:")
_ANNOUNCED = re.compile(
    r"(?i)\b(?:has |have |was |just |officially )(?:resolved|settled)\b"
    r"|\bresolved (?:to |as )?[\"“']?(?:yes|no)\b"
)


def signs(pack: Pack, series: Series, late: Quotes) -> Iterator[Finding]:
    """`late` has the prices from after their market ended."""
    ends = {end.market_id: end for end in pack.resolutions}
    yield from _in_prices(pack, series, late, ends)
    yield from _in_posts(pack, ends)
    yield from _in_signals(pack, series, ends)


def cited(post: Post) -> str:
    return f"{iso(post.known_at)} {shown(post.text)}"


def _in_prices(
    pack: Pack, series: Series, late: Quotes, ends: dict[str, Resolution]
) -> Iterator[Finding]:
    yield Finding(
        "look-ahead",
        "prices-after-the-end",
        len(late),
        "Prices from after their market's close or outcome. A backtest ignores them; if they were "
        "real, resolved_at or closed_at is too early.",
        [f"{quote.market_id}: {iso(quote.known_at)}" for quote in late[:EXAMPLES]],
    )
    early = []
    for market_id, quotes in series.items():
        end = ends.get(market_id)
        if end and end.payout in (0, ONE) and quotes[-1].price == end.payout:
            since = quotes.time.item((quotes.price == end.payout).argmax())
            early.append(
                f"{market_id}: {units(end.payout):g} from {span(end.known_at - since)} before"
            )
    yield finding(
        "look-ahead",
        "payout-as-price",
        early,
        "Markets priced at exactly their payout before resolved_at. No trade is at 0 or 1: the "
        "payout may have been saved as a price, or resolved_at may be late.",
    )
    dated = [market for market in pack.markets if market.market_id in ends]
    copied = [each.market_id for each in dated if each.closes_at == ends[each.market_id].known_at]
    yield finding(
        "look-ahead",
        "close-is-resolution",
        copied if len(copied) >= max(FEWEST_MARKETS, 0.9 * len(dated)) else [],
        "Markets whose closes_at equals resolved_at, as nearly all do. If the plan was filled in "
        "afterwards, it tells the desk when each will end.",
    )


def _in_posts(pack: Pack, ends: dict[str, Resolution]) -> Iterator[Finding]:
    liked = sorted(
        (post for post in pack.posts if post.likes >= MANY_LIKES), key=lambda post: -post.likes
    )
    yield finding(
        "look-ahead",
        "late-likes",
        [f"{cited(post)} has {post.likes:,}" for post in liked],
        f"Posts with {MANY_LIKES} likes or more at the moment they appear. A count that was read "
        "later shows what readers came to think.",
    )
    yield finding(
        "look-ahead",
        "edited-posts",
        [cited(post) for post in pack.posts if _EDITED.search(post.text)],
        'Posts with an "Edit:" or "Update:" line. Their time must be that of the edit.',
    )
    yield finding(
        "look-ahead",
        "outcome-in-post",
        [
            f"{post.market_id}: {cited(post)}"
            for post in pack.posts
            if post.market_id in ends
            and post.known_at < ends[post.market_id].known_at
            and _ANNOUNCED.search(post.text)
        ],
        "Posts that say that their market has resolved, dated before it did.",
    )
    midnight = [cited(post) for post in pack.posts if post.known_at % DAY == 0]
    yield finding(
        "look-ahead",
        "posts-without-a-time",
        midnight if 2 * len(midnight) > len(pack.posts) else [],
        "Posts dated at midnight, as most are. If that is the start of the day on which they were "
        "written, the desk reads them early: date them a day later.",
    )


def _in_signals(pack: Pack, series: Series, ends: dict[str, Resolution]) -> Iterator[Finding]:
    errors: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for signal in pack.signals:
        end, quotes = ends.get(signal.market_id), series.get(signal.market_id)
        if end and quotes and not end.void and signal.known_at < end.known_at:
            place = quotes.known_by(signal.known_at)
            price, outcome = units(quotes[max(0, place - 1)].price), units(end.payout)
            pair = (signal.probability - outcome) ** 2, (price - outcome) ** 2
            errors[signal.name][signal.market_id].append(pair)
    suspects = []
    for name, markets in sorted(errors.items()):
        own, market = (
            sum(sum(pair[side] for pair in pairs) / len(pairs) for pairs in markets.values())
            for side in (0, 1)
        )
        if len(markets) >= FEWEST_MARKETS and own < TOO_GOOD * market:
            suspects.append(f"{name}: {own / market:.0%} of its error over {len(markets)} markets")
    yield finding(
        "look-ahead",
        "signal-too-good",
        suspects,
        "Signals with under a quarter of the market's squared error. Check that they were made "
        "without the outcomes.",
    )

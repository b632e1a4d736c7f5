"""Analysts: each reads a dossier and reports what it finds, without weighing it."""

import re
import textwrap
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log10
from typing import TYPE_CHECKING

from swarmdesk.agents.desk.research.brief import Evidence
from swarmdesk.agents.desk.research.dossier import RECENT, Call, Dossier, call_of, gap
from swarmdesk.agents.desk.research.stakeholders import read_stakeholders
from swarmdesk.core.odds import cents, clip, logit, percent
from swarmdesk.core.records import quick_init
from swarmdesk.core.times import DAY, Time, span
from swarmdesk.feeds.posts import Origin, Post
from swarmdesk.market.money import ONE, units
from swarmdesk.memory.patterns import WALLET, Recalled

if TYPE_CHECKING:  # reading a stored run need not load the compiler
    from swarmdesk.memory.recall import Recall

MOMENTUM_SPAN = 3 * DAY
NOTICEABLE = 0.1  # smaller pushes are not worth a line
DEADLINE_DAYS = 7
HALF_CREDIBLE = 5  # the number of voices at which a platform's lean counts half
POSTS_CITED = 4
TRADES_CITED = 2
PROVEN = 0.2  # the chance that an author's edge is real; the record is shrunk by it too
EXCERPT = 220
REPOST_MARK = re.compile(r"^RT @\w+: ")
SAME_OPENING = 120  # reposts are often cut short

Leans = dict[str, tuple[float, str]]  # by platform: the push, and the words for it


@quick_init
@dataclass(frozen=True, slots=True)
class View:
    dossier: Dossier
    now: Time
    price: float
    origin: Origin  # of this world's prices
    siblings: Sequence[Dossier]  # the open markets of the same event, this one among them
    recall: "Recall"


def price_action(view: View) -> Iterator[Evidence]:
    before = view.dossier.price_at(view.now - MOMENTUM_SPAN)
    move = gap(view.price, before)
    if abs(move) >= NOTICEABLE:
        verb = "risen" if move > 0 else "fallen"
        sentence = f"The price has {verb} from {cents(before)} to {cents(view.price)}."
        yield Evidence("momentum", view.origin, "the price action", sentence, move)


def time_left(view: View) -> Iterator[Evidence]:
    days = view.dossier.days_left(view.now)
    if days is not None and 0 <= days < DEADLINE_DAYS and view.price != 0.5:
        favourite, side = ("YES", 1) if view.price > 0.5 else ("NO", -1)
        sentence = f"It closes in {span(days * DAY)}, with {favourite} ahead."
        push = side * (1 - days / DEADLINE_DAYS)
        yield Evidence("deadline", view.origin, "the time left", sentence, push)


def related_markets(view: View) -> Iterator[Evidence]:
    if not view.dossier.market.exclusive:  # then its event's prices may add up to anything
        return
    total = sum(units(sibling.quotes[-1].price) for sibling in view.siblings)
    # Far from a dollar, an outcome is missing. Near it, the rest is mispricing.
    if len(view.siblings) > 1 and 0.02 <= abs(total - 1) <= 0.2:
        sentence = f"The event's {len(view.siblings)} markets add up to {cents(total)}."
        push = gap(view.price / total, view.price)
        yield Evidence("related", view.origin, "the related markets", sentence, push)


def sentiment(view: View) -> Iterator[Evidence]:
    """Each platform's lean, and the gap between the two. Real posts and the crowd's never mix."""
    marks: tuple[Origin, ...] = ("recorded", "synthetic")
    for mark in marks:
        found = _recorded_leans(view) if mark == "recorded" else _crowd_leans(view)
        for platform, (push, summary) in found.items():
            if abs(push) >= NOTICEABLE:
                name = platform.title()
                yield Evidence("sentiment", mark, f"the mood on {name}", f"{name}: {summary}", push)
        if "reddit" not in found or "twitter" not in found:
            continue
        lead = found["reddit"][0] - found["twitter"][0]
        if abs(lead) >= 3 * NOTICEABLE:
            sentence = f"Reddit is {'warmer' if lead > 0 else 'cooler'} on YES than Twitter."
            yield Evidence("gap", mark, "the gap between platforms", sentence, lead)


def notable_posts(view: View) -> Iterator[Evidence]:
    """The strongest recent posts, news first. Proven authors are another analyst's."""
    calls = view.dossier.recent
    if view.recall.judged:
        calls = [call for call in calls if not _proven(view, call)]
    calls = sorted(
        calls, key=lambda call: -call.prominence / (1 + (view.now - call.known_at) / DAY)
    )
    for call in calls[:POSTS_CITED]:
        post, stated = call.mention.post, call.mention.odds is not None
        kind = "post" if post.platform != "news" else "report" if stated else "news"
        item = _cite(view, call, kind, call.push)
        if call.first_hand and call.known_at < view.dossier.odds_at:
            item.variant = "earlier"
        elif call.first_hand and kind == "post":
            item.variant = "tip"
        yield item


def proven_authors(view: View) -> Iterator[Evidence]:
    """A proven author counts at their record, less the price's move since, however old the post."""
    found = []
    for call in view.dossier.last_calls.values():
        if record := _proven(view, call):
            worth = record.estimate.mean * call.wager
            moved = logit(view.price) - call.log_odds
            if unpriced := clip(1 - moved / worth, 0.0, 1.0):
                found.append((worth * unpriced, call))
    for push, call in sorted(found, key=lambda each: -abs(each[0]))[:POSTS_CITED]:
        item = _cite(view, call, "record", push)
        if record := item.record:
            item.sentence += (
                f" (Right in {record.right} of {record.markets:.0f} markets, where the odds "
                f"implied {record.expected:.0f}.)"
            )
        yield item


def large_trades(view: View) -> Iterator[Evidence]:
    """One counts half at the threshold, and in full at a hundred times that."""
    if flow := view.dossier.flow:
        for trade in flow.recent.largest(TRADES_CITED, flow.large):
            if not _proven(view, call := call_of(trade)):
                size = min(1.0, 0.5 + log10(trade.stake / flow.large) / 4)
                yield _cite(view, call, "trade", call.push * size)


def order_flow(view: View) -> Iterator[Evidence]:
    """The takers' imbalance. In shares, since dollars would lean toward the favourite."""
    if not (flow := view.dossier.flow) or (count := len(trades := flow.recent)) < 2:
        return
    bought, sold = (
        trades.shares[side].sum(dtype=float).item() / ONE for side in (trades.buy, ~trades.buy)
    )
    push = (bought - sold) / (bought + sold or 1) * count / (count + HALF_CREDIBLE)
    if abs(push) >= NOTICEABLE:
        sentence = (
            f"In a day's {count:,} trades, takers bought {bought:,.0f} YES and sold {sold:,.0f}."
        )
        yield Evidence("flow", view.origin, "the order flow", sentence, push)


def stakeholders(view: View) -> Iterator[Evidence]:
    return read_stakeholders(view.dossier.ties, view.dossier.last_calls, view.price)


def user_signals(view: View) -> Iterator[Evidence]:
    for name, signal in sorted(view.dossier.signals.items()):
        then = view.dossier.price_at(signal.known_at)
        if push := gap(signal.probability, then):
            sentence = f"Signal “{name}” said {percent(signal.probability)} at {cents(then)}."
            yield Evidence(
                f"signal:{name}",
                "recorded",
                f"the signal “{name}”",
                sentence,
                push,
                known_at=signal.known_at,
                moved=logit(view.price) - logit(then),
                claim=abs(push),
            )


ANALYSTS: tuple[Callable[[View], Iterator[Evidence]], ...] = (
    price_action,
    time_left,
    related_markets,
    sentiment,
    proven_authors,  # before the others, so that it is they who repeat, if they use the same words
    notable_posts,
    large_trades,
    order_flow,
    stakeholders,
    user_signals,
)


def _recorded_leans(view: View) -> Leans:
    voices: dict[str, dict[str, float]] = {}  # one voice per author
    for call in view.dossier.recent:
        post = call.mention.post
        if post.origin == "recorded" and post.platform != "news" and not _proven(view, call):
            voices.setdefault(post.platform, {})[post.author] = call.push
    leans = {}
    for platform, pushes in sorted(voices.items()):
        yes = sum(push > 0 for push in pushes.values())
        summary = f"of the recent authors, {yes} for YES and {len(pushes) - yes} for NO."
        leans[platform] = sum(pushes.values()) / (len(pushes) + HALF_CREDIBLE), summary
    return leans


def _crowd_leans(view: View) -> Leans:
    leans = {}
    for platform, pulse in sorted(view.dossier.pulses.items()):
        if pulse.known_at >= view.now - RECENT:
            push = gap(pulse.odds, view.price) * pulse.posts / (pulse.posts + HALF_CREDIBLE)
            leans[platform] = push, _summary(pulse.posts, pulse.odds)
    return leans


@lru_cache(maxsize=4_096)  # a pulse stands until the crowd writes again
def _summary(posts: int, odds: float) -> str:
    return f"{'the latest post says' if posts == 1 else f'{posts} posts average'} {percent(odds)}."


def _record(view: View, call: Call) -> Recalled | None:
    post = call.mention.post
    return view.recall.record(post.author) if post.origin == view.origin else None


def _proven(view: View, call: Call) -> Recalled | None:
    """The author's record, if it proves an edge."""
    record = _record(view, call) if call.mention.post.author in view.recall.judged else None
    return record if record and record.estimate.chance >= PROVEN and record.estimate.mean else None


def words_of(post: Post, question: str) -> int:
    """The checksum that a post shares with its reposts."""
    return _citation("", "", post.text, 0.0, question)[2]


def _cite(view: View, call: Call, kind: str, push: float) -> Evidence:
    post = call.mention.post
    label, sentence, words = _citation(
        post.author, post.platform, post.text, call.price, view.dossier.market.question
    )
    moved = logit(view.price) - call.log_odds
    claim = 0.0 if call.mention.odds is None else abs(call.push)
    item = Evidence(
        kind, post.origin, label, sentence, push, post.author, words, post.known_at, moved, claim
    )
    if kind == "trade" or post.author.startswith(WALLET):
        item.label, item.words = f"{post.author}'s trade", zlib.crc32(sentence.encode())
    item.record = _record(view, call)
    if (odds := call.mention.odds) is not None and percent(odds) not in sentence:
        item.sentence += f" (That puts YES at {percent(odds)}.)"
    return item


@lru_cache(maxsize=8_192)  # a strong post is cited for days
def _citation(
    author: str, platform: str, text: str, price: float, question: str
) -> tuple[str, str, int]:
    """A post's label and sentence, and the checksum that its reposts share."""
    excerpt = " ".join(text.replace(f"“{question}”", "…")[: 2 * EXCERPT].split())
    if len(excerpt) > EXCERPT:
        excerpt = textwrap.shorten(excerpt, EXCERPT, placeholder=" …")
    return (
        f"{author}'s {'report' if platform == 'news' else 'post'}",
        f"{author} ({platform}, at {cents(price)}): {excerpt}",
        zlib.crc32(REPOST_MARK.sub("", excerpt)[:SAME_OPENING].casefold().encode()),
    )

"""What a model reads of a market, within its budget of tokens.

Nothing here names the run, so that a replay asks exactly the same.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log1p
from typing import TYPE_CHECKING, Any

from swarmdesk.agents.desk.debate.risk import Proposal
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.research.analysts import REPOST_MARK
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.research.dossier import Dossier
from swarmdesk.agents.desk.turns import LESSONS
from swarmdesk.agents.models.replies import quoted, shortened, tokens_in
from swarmdesk.agents.trading.account import Account
from swarmdesk.core.times import DAY, HOUR, Time, iso
from swarmdesk.feeds.posts import Mention
from swarmdesk.market.money import units
from swarmdesk.memory.patterns import AUTHOR, kind_in_words

if TYPE_CHECKING:  # a run without the desk need not load the compiler
    from swarmdesk.memory.recall import Recall

Entry = dict[str, Any]

LESSONS_SHOWN = 3
LONGEST_POST = 0.25  # of the budget
SIBLING_TOKENS = 100
HOURS_BACK = (1, 6, 24, 48, 72, 120, 168, 336, 720, 1_440, 2_160, 4_320)
FROM_PRICES = ("momentum", "deadline", "related", "graph")  # kinds of evidence
_PRICE = re.compile(r",? at [\d.]+¢")
_LINK = re.compile(r"https?://\S+")


@dataclass(frozen=True, slots=True)
class Background:
    """What a model may read beside the brief, at one tick."""

    settings: DebateSettings
    track_records: TrackRecords
    recall: "Recall"
    dossiers: Mapping[str, Dossier]
    events: Mapping[str, Sequence[Dossier]]
    account: Account
    posts: dict[str, list[Entry]] = field(default_factory=dict)  # by market: ranked once


def market_for(role: str, brief: Brief, background: Background, budget: int, blind: bool) -> Entry:
    """The question and the rules are whole. Posts have half of the budget, and what the rest leaves
    of its half."""
    dossier = background.dossiers[brief.market_id]
    if brief.market_id not in background.posts:
        background.posts[brief.market_id] = _ranked(dossier.remembered(brief.now), brief.now)
    sections = {
        "evidence": _evidence(brief, blind),
        "base_rates": list(_base_rates(brief, blind)),
        "price_history": [] if blind else _history(dossier, brief.now),
        "same_event": _siblings(dossier, background, blind),
        "your_lessons": [] if blind else _lessons(role, brief, background.recall),
    }
    shown, left_out, room = {}, {}, budget // 2
    for name, entries in (*sections.items(), ("posts", background.posts[brief.market_id])):
        room += budget // 2 * (name == "posts")
        shown[name], room = _fitting(entries, room, int(LONGEST_POST * budget))
        if count := len(entries) - len(shown[name]):
            left_out[name] = count
    return {
        "question": brief.question,
        "rules": dossier.market.description,
        "now": iso(brief.now),
        "days_left": None if brief.days_left is None else round(brief.days_left, 1),
        "price": None if blind else round(brief.price, 6),
        "only_one_of_the_event_wins": dossier.market.exclusive or None,
        **shown,
        "left_out_for_length": left_out or None,
    }


def stake_for(proposal: Proposal, background: Background) -> Entry:
    bet, account = proposal.bet, background.account
    market = background.dossiers[proposal.brief.market_id].market
    lots = position.lots if (position := account.positions.get(market.market_id)) else {}
    return {
        "bet": {
            "buy": bet.token.upper(),
            "cost": round(bet.cost, 4),
            "worth": round(bet.chance, 4),
            "kelly_stake_as_share_of_equity": round(bet.kelly, 4),
            "proven_by_a_record": bet.proven,
            "usual_fraction": proposal.usual_fraction,
            "share_of_evidence_against": round(proposal.opposed, 2),
            "drawdown": round(proposal.drawdown, 3),
        },
        "held": {
            "in_this_market": {
                token.upper(): {"shares": round(units(lot.shares), 2), "cost": _dollars(lot.cost)}
                for token, lot in lots.items()
            },
            "cost_in_this_event": _dollars(account.by_event[market.event]),
            "cost_in_all_markets": _dollars(account.invested),
            "equity": _dollars(account.equity),
        },
    }


def _dollars(amount: int) -> float:
    return round(units(amount), 2)


def _fitting(entries: Sequence[Entry], room: int, longest: int) -> tuple[list[Entry], int]:
    """The first that fit, and the tokens that are then left."""
    kept = []
    for entry in entries:
        if "text" in entry:
            entry = entry | {"text": shortened(entry["text"], longest)}
        if (size := tokens_in(quoted(entry)) + 1) > room:
            break
        kept.append(entry)
        room -= size
    return kept, room


def _ranked(mentions: Sequence[Mention], now: Time) -> list[Entry]:
    """Best first, by all that is known of a post but its stance, which may have been misread."""
    by_words: dict[str, list[Mention]] = {}
    for mention in mentions:
        words = _LINK.sub("", REPOST_MARK.sub("", mention.post.text)).casefold().split()
        by_words.setdefault(" ".join(words), []).append(mention)

    def worth(copies: Sequence[Mention]) -> tuple[bool, float]:
        first, likes = copies[0].post, sum(max(0, each.post.likes) for each in copies)
        standing = 8 if first.platform == "news" else 1 + log1p(likes + len(copies) - 1) / 2
        age = (now - first.known_at) / DAY
        return first.origin == "recorded", copies[0].relevance * standing / (1 + age / 2)

    return [_post(each) for each in sorted(by_words.values(), key=worth, reverse=True)]


def _post(copies: Sequence[Mention]) -> Entry:
    post, likes = copies[0].post, sum(each.post.likes for each in copies)
    extra = {"likes": likes, "repeats": len(copies) - 1, "simulated": post.origin == "synthetic"}
    return {
        "time": iso(post.known_at),
        "platform": post.platform,
        "author": shortened(post.author, 40),
        "text": post.text,
    } | {name: value for name, value in extra.items() if value}


def _evidence(brief: Brief, blind: bool) -> list[Entry]:
    """A strength is a distance from the price, so it would give the price away."""
    found = [
        {
            "id": item.evidence_id,
            "origin": item.origin,
            "finding": _PRICE.sub("", item.sentence, count=1) if blind else item.sentence,
            **({} if blind else {"strength": round(item.shift, 3)}),
            **({} if item.known_at is None else {"as_of": iso(item.known_at)}),
            **({"repeats": item.repeats} if item.repeats else {}),
        }
        for item in sorted(brief.evidence, key=lambda item: -round(abs(item.shift), 6))
        if not (blind and _echoes_the_price(item))
    ]
    if brief.precedent and (strength := brief.precedent.estimate.mean) and not blind:
        finding = f"How {brief.precedent.pattern} ended, against their prices."
        found.insert(0, {"id": LESSONS, "finding": finding, "strength": round(strength, 3)})
    return found


def _echoes_the_price(item: Evidence) -> bool:
    crowd = item.origin == "synthetic" and item.kind in ("sentiment", "gap")
    return crowd or item.kind in FROM_PRICES or item.label.startswith("the analyst")


def _base_rates(brief: Brief, blind: bool) -> Iterator[Entry]:
    """The journal's rules that bear on this market, each with its record."""
    like = brief.precedent
    if like and like.markets and not (blind and "¢" in like.pattern):
        yield {"of": like.pattern, "markets": like.markets, "won": like.right} | (
            {} if blind else {"prices_implied": like.expected}
        )
    for each in {each.cue: each for each in brief.recalled}.values():
        author = each.cue.removeprefix(AUTHOR)
        yield {
            "of": f"calls by {author}" if author != each.cue else kind_in_words(each.cue),
            "markets": each.markets,
            "right": each.right,
            "prices_implied": each.expected,
            "rule": f"give it {'more' if each.estimate.mean > 0 else 'less'} weight than usual",
        }


def _history(dossier: Dossier, now: Time) -> list[Entry]:
    """Back to the listing in widening steps, the latest first."""
    listed = dossier.quotes[0].known_at
    times = [time for hours in HOURS_BACK if (time := now - hours * HOUR) > listed]
    prices = [(time, dossier.price_at(time)) for time in (*times, listed) if time < now]
    earlier = [price for _, price in prices[1:]] + [None]
    return [
        {"time": iso(time), "price": round(price, 4)}
        for (time, price), before in zip(prices, earlier, strict=False)
        if price != before
    ]


def _siblings(dossier: Dossier, background: Background, blind: bool) -> list[Entry]:
    others = [each for each in background.events[dossier.market.event] if each is not dossier]
    if not blind:  # the favourites matter most
        others.sort(key=lambda each: -each.quotes[-1].price * dossier.market.exclusive)
    return [
        {"question": shortened(each.market.question, SIBLING_TOKENS)}
        | ({} if blind else {"price": round(units(each.quotes[-1].price), 4)})
        for each in others
    ]


def _lessons(role: str, brief: Brief, recall: "Recall") -> list[Entry]:
    if recall.settings.mode == "shuffled":
        return []  # their words would tell a control run the true outcomes
    mine = (each for each in brief.recalled if each.role == role)
    recalls = [*sorted(mine, key=lambda each: -abs(each.shift)), brief.precedent]
    ids = dict.fromkeys(each for found in recalls if found for each in found.lesson_ids)
    words = recall.words_of(role, list(ids)[:LESSONS_SHOWN])
    return [{"situation": situation, "lesson": lesson} for situation, lesson in words]

"""An agent's post in words: a sentence for each of a few facts, in its platform's voice.

Every post states its writer's odds, since those are all that the desk may take from it. None tells
of a private tip or of a position's size, which would give away the writer's type.
"""

import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from swarmdesk.core.odds import cents, percent
from swarmdesk.feeds.posts import PRICE_AUTHOR, Platform

NOTICED_MOVE = 0.02  # of the price
FAIR = 0.03  # odds this near a price of 50¢ agree with it; the margin narrows toward the ends
SAME, FAR = 0.04, 0.2  # likewise, between a reply's odds and its parent's
EXCERPT = 70
_percent = lru_cache(maxsize=4_096)(percent)  # odds lie on a grid
_WILL = re.compile(r"Will (?!there\b|it\b)([^?]{3,90})\?")
_PASSIVE = re.compile(r" be(?= \w+ed\b)")
_SENTENCE = re.compile(rf"(?:“[^”]*” )?([^.!?“”%\n]{{12,{EXCERPT}}})\.(?: |$)")


class Source(NamedTuple):
    """Another's post, as the writer read it."""

    author: str
    platform: Platform
    stance: float
    odds: float | None  # if it stated any
    text: str = ""  # only of a post from outside the crowd


class Verdict(NamedTuple):
    """How someone's last post on a market turned out."""

    question: str
    right: bool


@dataclass(slots=True)
class Facts:
    """What the writer knew and had done. Anything left out goes unmentioned."""

    question: str
    platform: Platform
    odds: float
    holds: int = 0  # 1 for YES, −1 for NO
    price: float | None = None
    price_before: float | None = None  # a tick earlier
    parent: Source | None = None
    quotes: bool = False  # its parent, and does not reply to it
    cause: Source | None = None  # what moved the writer most in this round
    moved: float = 0  # the writer's odds, in this round
    verdict: Verdict | None = None
    parents_verdict: Verdict | None = None


Line = tuple[str, dict[str, str]]  # a key of phrases.toml, and what fills its blanks


def compose(facts: Facts, luck: int) -> str:
    """`luck`, of 63 bits, chooses among the facts and among the ways to say each."""
    phrases, sentences = _phrases(facts.platform), []
    for key, blanks in _lines(facts, luck & 0xFF):
        luck, choice = divmod(luck, 61)
        options = phrases[key]
        sentences.append(options[choice % len(options)].format_map(blanks))
    return " ".join(sentences)


def _lines(facts: Facts, luck: int) -> Iterator[Line]:
    """A tweet has room for fewer facts than a post on Reddit."""
    parent, roomy = facts.parent, facts.platform == "reddit"
    yield _answer(facts, parent) if parent else _lean(facts, luck & 3)
    if facts.cause and not (facts.cause is parent and _agrees(facts.odds, parent)):
        yield _cause(facts, facts.cause)
    if facts.price is not None and not (parent and parent.author == PRICE_AUTHOR):
        price, before = facts.price, facts.price_before
        blanks, worth = {"price": spoken_price(price)}, _worth(facts.odds, price)
        if before is not None and abs(price - before) >= NOTICED_MOVE:
            blanks["before"] = spoken_price(before)
            yield "move.up" if price > before else "move.down", blanks
            yield f"moved.{worth}", blanks
        elif not facts.cause or (roomy and luck & 4):
            yield f"price.{worth}", blanks
    yield "odds", {"odds": _percent(facts.odds)}
    theirs = facts.parents_verdict  # people bring up a record only when it suits them
    if parent and theirs and luck & 8 and theirs.right == _agrees(facts.odds, parent):
        blanks = {"who": _name(parent, facts.platform), "other": theirs.question}
        yield "their_record.right" if theirs.right else "their_record.wrong", blanks
    elif facts.verdict and not luck & 48:
        key = "record.right" if facts.verdict.right else "record.wrong"
        yield key, {"other": facts.verdict.question}
    elif facts.holds and luck & (192 if roomy else 64):
        yield f"holds.{_comfort(facts)}", {"token": "YES" if facts.holds > 0 else "NO"}


def _lean(facts: Facts, luck: int) -> Line:
    odds = facts.odds
    lean = "sure" if odds > 0.88 else "likely" if odds > 0.58 else "torn"
    lean = "dismissive" if odds < 0.12 else "doubtful" if odds < 0.42 else lean
    if luck and (event := _event(facts.question)):
        return f"lean.{lean}", {"event": event}
    return f"asked.{lean}", {"question": f"“{facts.question}”"}


def _answer(facts: Facts, parent: Source) -> Line:
    blanks = {"who": _name(parent, facts.platform)}
    kind = "on_price" if parent.author == PRICE_AUTHOR else "quote" if facts.quotes else "reply"
    if parent.odds is not None:
        blanks["theirs"] = (spoken_price if kind == "on_price" else _percent)(parent.odds)
    elif kind == "on_price":  # a recorded author of that name
        kind = "reply"
    return f"{kind}.{_relation(facts.odds, parent)}", blanks


def _relation(odds: float, parent: Source) -> str:
    """By the two posts' odds, and not by the vote, which may only follow the score."""
    if parent.odds is None:
        if 0.42 <= odds <= 0.58:
            return "unsure"
        return "with" if (odds > 0.5) == (parent.stance > 0) else "against"
    gap = odds - parent.odds
    if abs(gap) <= _margin(SAME, parent.odds):
        return "same"
    return f"{'far_' * (abs(gap) >= FAR)}{'higher' if gap > 0 else 'lower'}"


def _cause(facts: Facts, cause: Source) -> Line:
    way, blanks = "up" if facts.moved > 0 else "down", {"who": _name(cause, facts.platform)}
    if cause.author == PRICE_AUTHOR:
        return f"tape.{way}", blanks
    if cause is facts.parent:
        return f"parent.{way}", blanks
    # Bad news may still raise a doubter, so an excerpt comes with the figure that did it.
    if cause.odds is not None and (words := _excerpt(cause.text)):
        return f"excerpt.{way}", blanks | {"words": words, "theirs": _percent(cause.odds)}
    return f"{'news' if cause.platform == 'news' else 'post'}.{way}", blanks


def _worth(odds: float, price: float) -> str:
    if abs(odds - price) <= _margin(FAIR, price):
        return "fair"
    return "cheap" if odds > price else "rich"


def _comfort(facts: Facts) -> str:
    against = "rich" if facts.holds > 0 else "cheap"
    if facts.price is not None and _worth(facts.odds, facts.price) == against:
        return "uneasy"
    return "contrary" if facts.holds * (facts.odds - 0.5) < -0.08 else "content"


def _agrees(odds: float, parent: Source) -> bool:
    return _relation(odds, parent) in ("same", "with")


def _margin(at_even: float, probability: float) -> float:
    return at_even * 2 * math.sqrt(probability * (1 - probability))


@lru_cache(maxsize=4_096)
def spoken_price(price: float) -> str:
    return cents(round(price, 2 if 0.05 <= price <= 0.95 else 3 if 0.005 <= price <= 0.995 else 4))


def _name(source: Source, platform: Platform) -> str:
    if source.platform == "news" and platform == "reddit":
        return source.author
    return f"u/{source.author}" if source.platform == "reddit" else f"@{source.author}"


@lru_cache(maxsize=4_096)
def _event(question: str) -> str:
    """What follows "Will" also follows "to see", so no verb has to be found."""
    return _PASSIVE.sub("", match[1]) if (match := _WILL.fullmatch(question)) else ""


@lru_cache(maxsize=1_024)
def _excerpt(text: str) -> str:
    """Its first sentence, if that is short."""
    return match[1] if (match := _SENTENCE.match(text)) else ""


@cache
def _phrases(platform: Platform) -> dict[str, list[str]]:
    source = files("swarmdesk.feeds").joinpath("phrases.toml").read_text("utf-8")
    voice: dict[str, Any] = tomllib.loads(source)[platform]
    flat = {key: lines for key, lines in voice.items() if isinstance(lines, list)}
    for group in voice.keys() - flat.keys():
        flat |= {f"{group}.{key}": lines for key, lines in voice[group].items()}
    return flat

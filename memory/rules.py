"""A rule is one of the model's weights in words: when it applies, what to do, and its record."""

from dataclasses import dataclass
from typing import Literal

from swarmdesk.core.odds import shifted
from swarmdesk.core.times import Time

Subject = Literal[
    "topic", "prices", "author", "wallet", "signal", "model", "evidence", "rebuttal", "note"
]
# For a topic or prices, `up` says that YES is underpriced. Otherwise it says to follow the cue.
Verdict = Literal["up", "down", "fair", "unproven"]

SOURCES: tuple[Subject, ...] = ("author", "wallet", "signal", "model")
EXAMPLE_PRICE = 0.6


@dataclass(frozen=True)
class Record:
    """Each market counts once, at the first of its sampled decisions that the rule applied to."""

    markets: int
    right: float  # how often YES won, or the side that the cue pointed to
    expected: float  # how often the prices implied

    def __str__(self) -> str:
        return f"{self.right:,g} of {self.markets:,} where prices implied {self.expected:,.0f}"


@dataclass(frozen=True)
class Rule:
    subject: Subject
    cue: str
    name: str
    verdict: Verdict
    record: Record
    weight: float  # what the desk applies: log-odds for a group or a call, else per unit of push
    deviation: float
    chance: float  # that it is not zero
    lesson_ids: tuple[str, ...]  # its best examples
    known_at: Time
    price: float = EXAMPLE_PRICE  # a typical one, to put the weight in points
    push: float = 1.0  # likewise
    favourite: bool = False  # the record and the weight are the favourite's, not YES's
    vector: tuple[float, ...] = ()  # a topic's mean question
    pattern: str = ""  # the model's name for its group of prices

    @property
    def proven(self) -> bool:
        return self.verdict in ("up", "down")

    @property
    def points(self) -> int:
        return round(100 * (shifted(self.price, self.weight * self.push) - self.price))

    @property
    def situation(self) -> str:
        return {
            "topic": f"Questions on this topic: {self.name}.",
            "prices": f"{self.name}.",
            "author": f"A post by {self.name}.",
            "wallet": f"A trade by the wallet {self.name}.",
            "signal": f"A forecast from the signal {self.name}.",
            "model": f"A forecast from the language model {self.name}.",
            "evidence": f"Evidence from {self.name}.",
            "rebuttal": f"A debate in which evidence is rebutted as {self.name}.",
            "note": f"Your note: {self.name}",
        }[self.subject]

    @property
    def text(self) -> str:
        if self.subject in ("topic", "prices"):
            return _of_prices(self)
        return _of_rebuttal(self) if self.subject == "rebuttal" else _of_cue(self)


def _of_prices(rule: Rule) -> str:
    side = "the favourite" if rule.favourite else "YES"
    finding = {
        "up": f"{side} is underpriced. It",
        "down": f"{side} is overpriced. It",
        "fair": f"prices were fair, and {side}",
        "unproven": f"nothing is proven yet; {side}",
    }[rule.verdict]
    price, points = f"a {100 * rule.price:.0f}¢ price", _points(rule.points)
    advice = (
        f"Add about {points} to {price}" if rule.points > 0 else f"Take about {points} off {price}"
    )
    if not rule.points:
        advice = "Keep to the price"
    elif not rule.proven:
        advice = f"Stay near the price: the desk moves {price} by {points}"
    return f"{rule.name}: {finding} won {rule.record}. {advice}."


def _of_cue(rule: Rule) -> str:
    name = {
        "signal": f"The signal {rule.name}",
        "model": f"The own view of {rule.name}",
        "note": f"Your note “{rule.name}”",
        "author": rule.name,
        "wallet": f"The wallet {rule.name}",
    }.get(rule.subject, rule.name[:1].upper() + rule.name[1:])
    finding = {"up": "reliable", "down": "misleading", "fair": "worth nothing beyond the price"}
    each = {"author": "one call", "wallet": "one trade"}.get(rule.subject, "typically it")
    move = f"{each} moves a {100 * rule.price:.0f}¢ price by about {_points(rule.points)}"
    advice = {
        "up": f"Follow it: {move}",
        "down": f"Go against it: {move}",
        "fair": "Give it next to no weight",
    }.get(rule.verdict, f"Stake little on it: {move}" if rule.points else "Give it no weight")
    return f"{name}: {finding.get(rule.verdict, 'unproven')}. Right in {rule.record}. {advice}."


def _of_rebuttal(rule: Rule) -> str:
    finding = {"up": "deserves more weight", "down": "deserves less weight"}.get(
        rule.verdict, "nothing is proven yet"
    )
    return (
        f"The rebuttal that evidence is {rule.name}: {finding}. The side that raised it won "
        f"{rule.record}. Cut by {rule.weight:.0%} of the usual amount."
    )


def _points(points: int) -> str:
    return f"{abs(points)} point{'s' * (abs(points) != 1)}"

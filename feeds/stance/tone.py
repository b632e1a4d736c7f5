"""Whether a financial text is bullish or bearish, by a linear model.

The weights were fitted on zeroshot/twitter-financial-news-sentiment (Ricky Costa, MIT) by
benchmarks/stance/fit.py.
"""

import gzip
import math
import re
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

from swarmdesk.feeds.stance.clauses import parse

WEIGHTS = "tone.tsv.gz"
BIAS = "<bias>"
SCALE = 100  # weights are stored as whole hundredths
MAX_CHARACTERS = 600  # it was fitted on tweets

_LINK = re.compile(r"https?://\S+")
_TOKEN = re.compile(r"\$[a-z]+|[a-z]+|[+-]?\d[\d.,]*%?|[?:%$]")
_DIGITS = re.compile(r"\d[\d.,]*")
_KINDS = (
    "level.up",
    "level.down",
    "level.flat",
    "well",
    "ill",
    "stop",
    "contest.up",
    "contest.down",
    "economy.up",
    "economy.down",
    "good_news",
    "bad_news",
)


@lru_cache(maxsize=20_000)
def tone(text: str) -> float:
    """From −1, bearish, to 1, bullish; 0 where neutral is likelier than either."""
    return weigh(features(text), _weights())


def weigh(present: set[str], weights: dict[str, tuple[int, int]]) -> float:
    rows = [weights[feature] for feature in present if feature in weights]
    length = math.sqrt(len(present) or 1)
    bull, bear = (
        (sum(row[side] for row in rows) / length + weights[BIAS][side]) / SCALE for side in (0, 1)
    )
    best = max(bull, bear)
    if best <= 0:
        return 0.0
    confidence = 1 / (math.exp(-best) + math.exp(bull - best) + math.exp(bear - best))
    return confidence if bull > bear else -confidence


def features(text: str) -> set[str]:
    text = text[:MAX_CHARACTERS]
    tokens = [
        "$ticker" if token[0] == "$" and token[1:] else _DIGITS.sub("0", token)
        for token in _TOKEN.findall(_LINK.sub(" ", text).lower())
    ]
    found = {f"{a} {b}" for a, b in pairwise(["^", *tokens, "^"])}
    for token in tokens:
        found.update(_pieces(token))
    return found | _directions(text)


def _directions(text: str) -> set[str]:
    """Features of the word lists, which carry over to words that the tweets lack."""
    found, sides = set[str](), ""
    for clause in parse(text).clauses:
        negated = ""
        stems = ["^", *(_DIGITS.sub("0", "_".join(term.stems)) for term in clause.terms), "^"]
        for at, term in enumerate(clause.terms):
            kinds = [negated + kind for kind in _KINDS if kind in term.tags]
            for kind in kinds:
                found.update((f"#{kind}", f"#{kind} {clause.weight > 0}"))
            side = term.has("level.up", "good_news") - term.has("level.down", "bad_news")
            if side:
                mark = "+" if (side > 0) != bool(negated) else "-"
                sides += mark
                found.update((f"{stems[at]} {mark}", f"{mark} {stems[at + 2]}"))
                found.update(f"{mark}~{stem}" for stem in stems)
            negated = "!" if term.has("not", "unlikely") else negated
    net = max(-2, min(2, sides.count("+") - sides.count("-")))
    return found | {f"#net{net}", f"#first{sides[:1]}", f"#last{sides[-1:]}", f"#all{sides[:3]}"}


@lru_cache(maxsize=20_000)
def _pieces(token: str) -> tuple[str, ...]:
    padded = f"<{token}>"
    parts = (padded[at : at + size] for size in (4, 5) for at in range(len(padded) - size + 1))
    return (f"={token}", *(f"*{part}" for part in parts))


@cache
def _weights() -> dict[str, tuple[int, int]]:
    """By feature, the log-odds of bullish and of bearish against neutral."""
    packed = (files("swarmdesk.feeds.stance") / WEIGHTS).read_bytes()
    rows = (line.split("\t") for line in gzip.decompress(packed).decode().splitlines())
    return {feature: (int(bull), int(bear)) for feature, bull, bear in rows}

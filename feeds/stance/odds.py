"""Probabilities that a sentence states in figures."""

import re

MARK = " § "  # stands where the figure stood

# What comes before such a verb is where the odds are from, and not what they are of.
QUOTES = re.compile(
    r"impl(?:y|ies|ied|ying)|pric(?:es?|ed|ing)|shows?|showed|showing|g[ia]ves?|giving|puts?|sees?"
    r"|(?:suggest|assign|reflect|forecast|signal|peg)(?:s|g?ed|ing)?|(?:indicat|estimat)(?:e[sd]?|ing)"
)

_NUMBER = r"(?<![\d.,])(?<!\s-)(\d{1,3}(?:\.\d{1,6})?)"
_UNIT = r" ?(?:%|percent\b|per cent\b|pct\b)"
_PERCENT = rf"(?:{_NUMBER}%? ?(?:-|–|to) ?)?{_NUMBER}{_UNIT}"
_CHANCE = r"(?:chances?|odds|probability|likelihood)"
_ABOUT = (
    r"(?:(?:about|around|roughly|only|just|now|maybe|near|nearly|at|still|like|approximately"
    r"|currently|probably|close to|under|over|below|above|a) ){0,3}[~<>]?"
)
_MOVED = (
    r"(?:have |has |are )?(?:fell|fall|drop|rose|rise|jump|climb|slip|surge|sank|up|down)[a-z]{0,4}"
)
_NOT_A_SHARE = r"(?! (?:higher|lower|more|less|better|worse|up|down|of (?!it\b|this\b))\b)"
_PRICE = re.compile(
    rf"(?i)\b(yes|no|resolved)(?: shares)?(?: (?:is|are|now|trades|trading|sits)){{0,2}} (?:at|@) "
    rf"{_NUMBER} ?(?:¢|%|c\b|cents?\b)"
)
# Group `about` is what the chance is of, where that comes before the figure.
_PERCENTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<about>){_PERCENT} (?:implied )?(?:{_CHANCE}|likely|shot)\b",
        rf"(?P<about>){_PERCENT} (?:sure|certain|confident)\b"
        r"(?=.{0,60}\b(?:will|going to|yes)\b)",
        rf"\b{_CHANCE}\b(?P<about>[^,;%]{{0,80}}?)(?: {_MOVED})?(?: from \d{{1,3}}{_UNIT})?"
        rf"(?: (?:at|is|are|of|to|around|near)|:| =) {_ABOUT}{_PERCENT}{_NOT_A_SHARE}",
        rf"(?:^[\w ]{{0,40}} (?:has|have) it|\b(?:give|put|rate|price|peg)s? (?:it|this|that)"
        rf"|\bI(?: would)? (?:say|guess)|\bI are at)"
        rf"(?P<about>) {_ABOUT}{_PERCENT}(?=[.!,]|$| (?:now|tops|at best|at most)\b)",
        rf"^(?!100)(?P<about>){_ABOUT}{_PERCENT}[.! ]*$",  # a bare "100%" only agrees
    )
]
_SPELLED = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {word: number for number, word in enumerate(_SPELLED, 1)}
_COUNT = rf"(\d{{1,7}}|{'|'.join(_COUNTS)})"
_RATIO = re.compile(rf"(?i)\b{_COUNT}[ -](?:in|out of)[ -]{_COUNT} (?:chance|shot|odds)\b")
_AGAINST = re.compile(rf"(?i)\b{_COUNT}(?: to |-to-|[/-]){_COUNT} against\b")
_EVEN = re.compile(r"(?i)(?:\b(?:is|it|about|resolved|are) |^)(?:50[/-]50|fifty-fifty)(?=[.!,]|$)")
_FIGURE = re.compile(r"(?i)%|¢|\d ?(?:c|per|pct)|50|fifty|chance|shot|odds|against")


def quoted_price(sentence: str) -> float | None:
    """The probability of YES in a quote such as "NO is at 88¢"."""
    match = _PRICE.search(sentence)
    if not match or float(match[2]) > 100:
        return None
    share = float(match[2]) / 100
    return round(1 - share if match[1].lower() == "no" else share, 8)


def stated_chance(sentence: str) -> tuple[str, float] | None:
    """The sentence with a mark in place of the probability it states, and that probability."""
    if not _FIGURE.search(sentence):
        return None
    for pattern in _PERCENTS:
        if match := pattern.search(sentence):
            figures = [float(figure) for figure in match.groups()[1:] if figure]
            if max(figures) <= 100:
                chance = round(sum(figures) / len(figures) / 100, 8)
                return _marked(match, match["about"]), chance
    if match := _RATIO.search(sentence):
        some, every = (_COUNTS.get(count.lower()) or int(count) for count in match.groups())
        if 0 < some <= every:
            return _marked(match), some / every
    if match := _AGAINST.search(sentence):
        fails, wins = (_COUNTS.get(count.lower()) or int(count) for count in match.groups())
        if fails >= wins > 0 and QUOTES.search(sentence):  # and not a score, "won 3-1 against"
            return _marked(match), round(wins / (wins + fails), 8)
    if match := _EVEN.search(sentence):
        return _marked(match), 0.5
    return None


def _marked(match: re.Match[str], about: str = "") -> str:
    return match.string[: match.start()] + MARK + about + " " + match.string[match.end() :]

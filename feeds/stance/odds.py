"""Probabilities that a text states in figures."""

import re

_NUMBER = r"(?<![\d.,-])(\d{1,3}(?:\.\d{1,4})?)"
_PERCENT = _NUMBER + r" ?(?:%|percent|per cent)"
_CHANCE = r"(?:chances?|odds|probability|likelihood)"
_ABOUT = r"(?:(?:about|around|roughly|only|just|now|maybe|near|nearly) ){0,2}~?"
_STATED = re.compile(
    rf"{_PERCENT} (?:{_CHANCE}|likely)"
    rf"|\b{_CHANCE}(?: (?:at|is|are|of)|:) {_ABOUT}{_PERCENT}"
    rf"|\b(?:yes|no) is at {_NUMBER} ?(?:¢|%|cents)"
)


def stated_odds(text: str) -> float | None:
    odds = None
    for match in _STATED.finditer(text):
        share = float(next(group for group in match.groups() if group)) / 100
        if share <= 1:
            odds = round(1 - share if match[0].startswith("no ") else share, 6)
    return odds

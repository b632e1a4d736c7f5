"""Which markets are one bet, as far as a question's wording can tell.

The event depends on the question alone, so no other market, listed or still to come, changes it.
"""

import re
from dataclasses import replace

from swarmdesk.core.streams import fingerprint
from swarmdesk.market.markets import Market

BY_WORDING = "wording:"  # starts an event id that is our guess, not the pack's
LONGEST = 300  # characters; a longer question groups only with its copies

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    r"(?:\b(?:by|before|after|in|on|at|through|until|during|for|of|the|end)\s+)*"
    rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d?/\d\d?(?:/\d{{2,4}})?"
    rf"|(?:{_DAY} )?{_MONTH}(?: {_DAY}(?:(?: ?[-–] ?| to )(?:{_MONTH} )?{_DAY})?)?|Q[1-4]\b"
    r"|20\d\d(?:[-–/]\d{2,4})?\b)(?: \(ET\))?"
)
_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_UNIT = r"(?:[kmbt]\b|%|\+|°[CF]?| ?(?:bps|percent|million|billion|trillion)\b)"
_COMPARISON = (
    r"\b(?:above|below|over|under|between|(?:more|less|fewer) than|at (?:least|most)|exactly"
    r"|exceeds?|reach(?:es)?|hits?|(?:dip|fall|drop|rise)s?(?: to)?)\s+(?:\((?:high|low)\) )?"
)
_OR_BEYOND = r" or (?:more|fewer|less|higher|lower|above|below)\b"
# A bare number may be a name, as in "Will flight 7 land?", so only a marked one is a threshold.
_THRESHOLD = re.compile(
    rf"(?:(?:{_COMPARISON})+[$€£]?{_NUMBER}|[$€£<>≥≤]+{_NUMBER}|(?<=^will ){_NUMBER}\b"
    rf"|\b{_NUMBER}(?=[-–]\d|{_UNIT}|{_OR_BEYOND}| straight\b))"
    rf"{_UNIT}*(?:(?:[-–]| and | to )[$€£]?{_NUMBER}{_UNIT}*)?(?:{_OR_BEYOND})?",
    re.IGNORECASE,
)
_TITLE = r"(?:election|nomination|primary|championship|tournament|award|prize)\b"
_NAMED = r"(?=.*\b[A-Z])"
# Rivals for one named prize or place. The group is what is left without the rival.
_CONTESTS = [
    re.compile(pattern)
    for pattern in (
        r". (win)s? (?!(?:an?|their|its|his|her|against|vs|on|in|at|by|re-?election)\b|#)"
        rf"((?:{_NAMED}|(?=.*{_TITLE})).+)",
        r". (be|become|have|finish with) "
        r"(the (?:best|worst|top|most|first|next|(?:larg|bigg|high|rich)est)\b.+)",
        rf". (be nominated for) ({_NAMED}.+)",
        rf". (be|become|lead|make|control|finish in) ((?:the|\w+['’]s) {_NAMED}.+)",
        r"^(.+ (?:nominate|appoint|announce|pick|name)) .+ (as .+)",
        r"^(Will the next .+) (be) .",
    )
]


def with_event(market: Market) -> Market:
    """The market, in the event that its wording suggests unless it has one."""
    if market.event_id:
        return market
    return replace(market, event_id=BY_WORDING + _subject(market.question))


def _subject(question: str) -> str:
    if len(question) > LONGEST:
        return fingerprint(question)
    text = " ".join(question.split())
    # A mark takes the place of "the 2026" and the like, which a contest's pattern may need.
    text = _DATE.sub(lambda date: "the" if re.match(r"the 20", date[0]) else "", text)
    text = " ".join(_THRESHOLD.sub("#", text).split())
    for pattern in _CONTESTS:
        if contest := pattern.search(text):
            text = " ".join(contest.groups())
            break
    words = re.findall(r"\w+|#", text.casefold())
    return " ".join(word for word in words if word not in ("will", "the")) or fingerprint(question)

"""What comes out of the model: weights, each with its doubt and the record behind it."""

from dataclasses import dataclass

from swarmdesk.core.records import quick_init

CITED = 3
FAINT = 0.001  # in log-odds: not worth a word
PRICE = "price"  # the cue of a topic, a price range or a time left
AUTHOR = "author:"
WALLET = "wallet "  # starts the name of an author whose calls are trades
NOTE = "note"
REBUTTAL = "rebuttal"
VIEW = "view"  # what a language model sees beyond the evidence
SEATS_VIEW = f"{VIEW}:seats/debate"  # the same, of seats that are no model
FAULTS = {"repeat": "a repeat", "record": "weakly sourced", "old": "old", "priced": "priced in"}
GROUNDS = tuple(FAULTS)  # of a rebuttal
KINDS = {
    "momentum": "price action",
    "deadline": "the time left",
    "related": "related markets",
    "graph": "the stakeholders' ties",
    "sentiment": "platform sentiment",
    "gap": "the gap between platforms",
    "trade": "large trades",
    "flow": "the order flow",
    "news": "the news",
    "report": "reported odds",
    "report:earlier": "reported odds that later ones replaced",
    "post:earlier": "tips that later ones replaced",
    "post": "single posts",
    "post:tip": "tips that nobody has liked yet",
}


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float  # the correction: the weight less its prior mean
    deviation: float
    chance: float  # that the weight is not zero


@quick_init
@dataclass(frozen=True, slots=True)
class Recalled:
    """What the lessons say about one cue."""

    role: str
    cue: str
    pattern: str
    markets: float  # how many stand behind it
    estimate: Estimate
    lesson_ids: tuple[str, ...]  # the nearest few
    right: int = 0  # how often the cue pointed to the outcome; for a price, how often YES won
    expected: float = 0.0  # how often it would have, were the prices right
    shift: float = 0.0  # the log-odds that it adds to the forecast, before any rebuttal
    shares: tuple[float, ...] = ()  # what each of `lesson_ids` adds to that, to first order


def rebuttal_cue(ground: str) -> str:
    return f"{REBUTTAL}:{ground}/debate"


def kind_in_words(cue: str) -> str:
    kind, _, origin = cue.rpartition("/")
    family, _, name = kind.partition(":")
    named = {
        NOTE: "your note",
        "signal": f"the signal “{name}”",
        VIEW: f"the own view of {'the ' * (name == 'seats')}{name}",
        REBUTTAL: f"the rebuttal “{name}”",
    }
    invented = origin == "synthetic" and family in ("sentiment", "gap", "post")
    return (named.get(family) or KINDS.get(kind, kind)) + " (synthetic)" * invented


def note_id(cue: str) -> str:
    """Empty for a cue that is not a note's."""
    return cue[len(NOTE) + 1 : cue.rindex("/")] if cue.startswith(f"{NOTE}:") else ""

"""Figures, times and names, as the pages write them."""

import re
from datetime import datetime
from functools import lru_cache
from pathlib import PurePath

from rich.cells import cell_len, set_cell_size

from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.odds import percent
from swarmdesk.engine.schedules.slots import Slot
from swarmdesk.report.views.influence import Flow

SEATS = {"manager": "Research manager", "portfolio": "Portfolio manager"}
SIDES = {"bear": "right", "conservative": "right", "neutral": "centre"}  # of a conversation
METRICS = {"pnl": "Profit"}
GROUPS = {
    "informed": "Informed",
    "momentum": "Momentum",
    "news": "Other news",
    "prices": "Price posts",
    "outside": "Other outsiders",
}
CUES = {"price": "the price", "edge": "the size of the edge"}
SLOTS = {
    "missed": "Nothing was serving when it fell due, so it has no run.",
    "skipped": "Another slot was running when it fell due, so it has no run.",
    "interrupted": "The service stopped. It goes on once the schedule is being served again.",
}
WITHOUT_RUN = {"running": "Its run is starting.", "failed": "It has no run."}
CITATION = re.compile(r"\((E\d+)\)|\b(E\d+)\b")
# XML forbids most of these. The last two ranges would reverse the figures that follow a name.
CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)


def legible(text: str) -> str:
    return text if text.isprintable() else CONTROLS.sub(" ", text)


def money(amount: float, digits: int = 2) -> str:
    return f"{'−' if round(amount, digits) < 0 else ''}${abs(amount):,.{digits}f}"


def rough_money(amount: float) -> str:
    """For a sentence, which gives the sign in words."""
    return money(abs(amount), 0 if abs(amount) >= 10 else 2)


def signed_money(amount: float, digits: int = 2) -> str:
    return f"{'+' if round(amount, digits) > 0 else ''}{money(amount, digits)}"


def signed(value: float, digits: int = 2) -> str:
    rounded = round(value, digits)
    return f"{rounded:+.{digits}f}".replace("-", "−") if rounded else "0"


def signed_percent(share: float) -> str:
    return f"{signed(100 * share, 1)}%"


def between(bounds: tuple[float, float]) -> str:
    return " to ".join(map(signed_percent, bounds))


def tone(amount: float) -> str:
    return "good" if amount >= 0.005 else "bad" if amount <= -0.005 else "plain"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


@lru_cache(maxsize=10_000)  # a report's tables repeat the times of a few ticks
def date(time: str) -> str:
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%b %Y}"


def moment(time: str, seconds: bool = False) -> str:
    clock = time[11:19].removesuffix(":00") if seconds else time[11:16]
    return f"{date(time)}, {clock}"


def source_name(source: str) -> str:
    """A report is passed around, and the folders of its author are nobody's business."""
    return PurePath(source).name or source


def action(name: str) -> str:
    side, _, token = name.partition("_")
    return f"{side.capitalize()} {token.upper()}".strip()


def outcome(payout: float, void: bool) -> str:
    return "Void" if void else {0.0: "NO", 1.0: "YES"}.get(payout, f"Paid {money(payout)}")


def seat(name: str) -> str:
    return SEATS.get(name, name[:1].upper() + name[1:].replace("_", " "))


def cue(name: str) -> str:
    kind, _, origin = name.partition("/")
    return CUES.get(name) or f"{origin} {kind}".replace("author:", "the record of ").strip()


def group(name: str) -> str:
    return GROUPS.get(name, f"{name.capitalize()}s")


def speaker(flow: Flow) -> str:
    return flow.author or group(flow.source)


def metric(name: str) -> str:
    return METRICS.get(name, name.replace("_", " ").capitalize())


def shortened(name: str, longest: int) -> str:
    """To one line of `longest` letters, of which a Chinese or Japanese one counts as two."""
    line = " ".join(legible(name).split())
    return line if cell_len(line) <= longest else f"{set_cell_size(line, longest - 1).rstrip()}…"


def on_slot(slot: Slot, has_run: bool) -> str:
    """Why it failed, or has no run."""
    gone = "Its run has been deleted." if slot.run_id else ""
    lacking = "" if has_run else WITHOUT_RUN.get(slot.status, gone)
    return " ".join(filter(None, (SLOTS.get(slot.status, lacking), slot.error)))


def stand(turn: Turn) -> str:
    """Where a turn came down, and the model that spoke it."""
    words = ""
    if turn.fraction is not None:
        words = f"{turn.fraction:.0%} of Kelly"
    elif turn.probability is not None:
        words = f"{percent(turn.probability)} YES"
    elif turn.choice:
        words = f"upholds {seat(turn.choice)}"
    return " · ".join(filter(None, (turn.model, words)))


def citations(text: str) -> list[str]:
    """Words and ids of evidence, in turn. An id loses its brackets."""
    return [piece for piece in CITATION.split(text) if piece is not None]

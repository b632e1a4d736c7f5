"""A market's two outcomes under the names that a venue gives them, of which one is our YES."""

import re
from collections.abc import Sequence

from swarmdesk.engine.packs.saved.sheet import Sheet

YES, NO = ("yes", "token1"), ("no", "token2")
OTHER_VENUES = ("kalshi", "manifold")


def yes_place(labels: Sequence[str]) -> int:
    """As `fetch` has it: the outcome labelled Yes, or else the first."""
    return next((at for at, label in enumerate(labels) if label.casefold() in YES), 0)


def worded(question: str, yes: str) -> str:
    return question if yes.casefold() in (*YES, "") else f"{question} (YES = {yes})"


def yes_in(question: str) -> str:
    return found[1] if (found := re.search(r"\(YES = (.+)\)$", question)) else ""


def venue_of(sheet: Sheet) -> str:
    """Empty for Polymarket. Another venue's markets would otherwise pay Polymarket's fees."""
    links = (name for name in sheet.table.cells if re.search("url|link", name, re.IGNORECASE))
    clues = [sheet.path.name, *(link for name in links for link in sheet.sample(name)[:1])]
    if "ticker" in sheet.taken.get("market_id", "").casefold():
        clues.append("kalshi")
    venue = next((name for name in OTHER_VENUES if name in " ".join(clues).casefold()), "")
    if venue:
        sheet.note(f"It looks like {venue.title()}'s, so its markets have that venue's fees.")
    return venue

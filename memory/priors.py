"""What the model believes of each weight before any market has resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmdesk.memory.patterns import NOTE, REBUTTAL, SEATS_VIEW, VIEW

# On real markets most public evidence is in the price already. These kinds have the best odds.
REAL_CHANCES = {"report": 0.6, "related": 0.5, "signal": 0.4, "news": 0.3}
OTHER_CHANCE = 0.1
WIDTHS = {"report": 0.4, "related": 0.5, "signal": 0.4}
OTHER_WIDTH = 0.25
# A simulated world is built to hold flaws, so its evidence is likelier to count, and for more,
# and the odds that a group of its markets is mispriced are so many times as high.
SIMULATED_CHANCE, SIMULATED_WIDTH, SIMULATED_ODDS = 0.7, 0.5, 4


class Prior(NamedTuple):
    """A spike and slab: the weight is zero, or with this chance it is drawn from a normal."""

    mean: float  # of the two together
    chance: float
    width: float  # of the slab


INVENTED = Prior(0.0, 0.03, OTHER_WIDTH)  # our crowd's words about a real market
FIXED = {REBUTTAL: Prior(0.0, 0.7, 0.5), NOTE: Prior(1.0, 0.7, 0.8)}
VIEW_CHANCE, VIEW_WIDTH = 0.7, 0.6


@dataclass(frozen=True)
class Priors:
    weights: Mapping[str, float]  # by kind of evidence
    simulated: bool
    known: dict[str, Prior] = field(default_factory=dict, compare=False)

    def of(self, cue: str) -> Prior:
        return self.known.get(cue) or self.known.setdefault(cue, self._work_out(cue))

    def of_groups(self, openness: float) -> float:
        """The chance that any group of markets is mispriced."""
        odds = openness / (1 - openness) * (SIMULATED_ODDS if self.simulated else 1)
        return odds / (1 + odds)

    def _work_out(self, cue: str) -> Prior:
        kind = cue.rpartition("/")[0].partition(":")[0]
        if kind in FIXED:
            return FIXED[kind]
        if cue == SEATS_VIEW:
            return Prior(0.5, 0.5, 0.4)
        if kind == VIEW:
            return Prior(self.weights.get(VIEW, 0.0), VIEW_CHANCE, VIEW_WIDTH)
        if cue.endswith("/synthetic") and not self.simulated:
            return INVENTED
        mean = self.weights.get(kind, 0.0)
        chance, width = REAL_CHANCES.get(kind, OTHER_CHANCE), WIDTHS.get(kind, OTHER_WIDTH)
        if self.simulated:
            chance, width = SIMULATED_CHANCE, SIMULATED_WIDTH
        # Whoever sets a large weight is fairly sure that the evidence is real.
        return Prior(mean, max(chance, min(abs(mean), 0.95)), width)

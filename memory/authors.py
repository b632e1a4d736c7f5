"""Every author's record. It picks the few whom the model then fits with the other weights."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from swarmdesk.memory.cases import Case, Floats, Rows
from swarmdesk.memory.design import Author
from swarmdesk.memory.patterns import CITED, WALLET
from swarmdesk.memory.posterior import Slabs, screened

WIDTH = 1.2  # the likely worth of a real tipster's call, in log-odds
# To be followed: the chance of an edge, and how far the author's own calls have raised its odds.
LEAST_CHANCE, LEAST_FACTOR = 0.2, 3.0
MAX_FOLLOWED = 50
# Many wallets share a few markets, where those who took the same side all have the same streak.
FEWEST_MARKETS = 20


@dataclass
class Authors:
    places: dict[Author, int] = field(default_factory=dict)
    # By author: the precision and the shift of the likelihood; markets, right and expected.
    sums: Floats = field(default_factory=lambda: np.zeros((0, 5)))
    newest: list[deque[tuple[str, float]]] = field(default_factory=list)  # lessons, and their pull
    wallets: list[int] = field(default_factory=list)  # their places

    def add(self, cases: Sequence[Case], weights: Floats, first: Rows, corrections: Floats) -> None:
        """Calls are tried against the price as its groups correct it, or an author who merely
        leans the way that a topic is mispriced would get the credit a second time."""
        calls = [(place, call) for place, case in enumerate(cases) for call in case.calls]
        if not calls:
            return
        case = np.array([place for place, _ in calls])
        row, wager, log_odds, weighs = np.array([call[1:] for _, call in calls]).T
        last = np.array([len(each.log_odds) - 1 for each in cases])[case]
        chance = expit(log_odds + corrections[first[case] + np.minimum(row.astype(int), last)])
        outcome, weight = np.array([each.outcome for each in cases])[case], weights[case] * weighs
        pulls = weight * wager * (outcome - chance)
        places = []
        for (place, call), pull in zip(calls, pulls.tolist(), strict=True):
            filed = cases[place].filed
            places.append(self.places.setdefault((filed.world_id, call.author), len(self.places)))
            if places[-1] == len(self.newest):
                self.newest.append(deque(maxlen=CITED))
                self.wallets += [places[-1]] * call.author.startswith(WALLET)
            self.newest[places[-1]].appendleft((filed.lesson_id, pull))
        self.sums = np.pad(self.sums, ((0, len(self.places) - len(self.sums)), (0, 0)))
        right = np.where(wager > 0, outcome, 1 - outcome)
        expected = expit(np.sign(wager) * log_odds)
        told = weight * wager**2 * chance * (1 - chance)
        np.add.at(self.sums, places, np.c_[told, pulls, np.ones(len(case)), right, expected])

    def judge(self, openness: float) -> dict[Author, float]:
        """Those worth following, each with the worth of a call."""
        wallet, found = np.zeros(len(self.sums), bool), np.zeros((4, len(self.sums)))
        wallet[self.wallets] = True
        for kind in (wallet, ~wallet):  # how rare skill is among one says nothing of the other
            prior, slabs = screened(self.sums[kind, 0], self.sums[kind, 1], WIDTH, openness)
            found[:, kind] = prior, slabs.log_odds, slabs.centre, slabs.variance
        self.prior, self.posterior = found[0], Slabs(*found[1:])
        chance = self.posterior.chance
        earned = self.posterior.log_odds - self.prior >= np.log(LEAST_FACTOR)
        earned &= ~wallet | (self.sums[:, 2] >= FEWEST_MARKETS)
        likely = np.flatnonzero(earned & (chance >= LEAST_CHANCE))
        best = np.sort(likely[np.argsort(-chance[likely], kind="stable")][:MAX_FOLLOWED])
        authors = list(self.places) if len(best) else []
        return {authors[place]: self.posterior.centre.item(place) for place in best.tolist()}

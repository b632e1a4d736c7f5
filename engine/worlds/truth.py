"""A market's hidden truth: a random walk whose sign at the close is the outcome."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from swarmdesk.market.quotes import Column

OPENING_SPREAD = 0.7
LAST_STEP = 0.15  # the share of the walk's variance that only the close reveals
QUIET_STEP = 0.01  # the variance of a step without news, against one with
SPELL_TICKS = 4  # how long a spell lasts, on average
BUSY_SHARE = 0.3  # of spells; the last before the close is always busy
BUSY = 3.0  # the rate of news in a busy spell, against the average
CALM = (1 - BUSY * BUSY_SHARE) / (1 - BUSY_SHARE)


@dataclass(frozen=True)
class Truth:
    """Each array has an entry per tick from listing, up to but without the close."""

    chance: Column  # of YES, for one who knew the walk; a martingale
    has_news: Column
    reported: Column  # the chance as the news would have it
    outcome: bool


def draw_truth(luck: np.random.Generator, ticks: int, news_rate: float, noise: float) -> Truth:
    spell = np.cumsum(luck.random(ticks) < 1 / SPELL_TICKS)
    busy = (luck.random(ticks + 1)[spell] < BUSY_SHARE) | (spell == spell[-1])
    has_news = luck.random(ticks) < news_rate * np.where(busy, BUSY, CALM)
    has_news[0] = False
    # The sizes of the steps are drawn apart from their signs, which keeps the walk fair.
    variances = np.where(has_news, luck.lognormal(0, 0.8, ticks + 1)[spell], QUIET_STEP)
    variances *= (1 - LAST_STEP) / max(variances.sum(), 1)
    steps = luck.standard_normal(ticks) * np.sqrt(variances)
    walk = luck.normal(0, OPENING_SPREAD) + np.cumsum(steps)
    to_come = np.sqrt(1 - np.cumsum(variances))
    heard = walk / to_come + noise * luck.standard_normal(ticks)
    outcome = walk[-1] + to_come[-1] * luck.standard_normal() > 0
    return Truth(ndtr(walk / to_come), has_news, ndtr(heard / np.hypot(1, noise)), bool(outcome))

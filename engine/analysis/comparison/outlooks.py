"""Two what-ifs, seed for seed."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtrit

from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.outlook import SeedPath, seed_paths
from swarmdesk.engine.store.tables import RunRow

Pair = tuple[float, float]  # the first run's, and the second's


class Standing(BaseModel, frozen=True):
    price: Pair
    opinion: Pair | None  # None if no agent follows the market


class Shift(BaseModel, frozen=True):
    """The second less the first, on average over the seeds."""

    difference: float
    interval: tuple[float, float] | None  # 95%, by Student's t


class PairedOutlook(BaseModel, frozen=True):
    """On the seeds that both played, up to the last tick that both reached."""

    seeds: dict[int, Standing]  # at that tick
    path: dict[str, Standing]  # by time, on average over the seeds
    price: Shift
    opinion: Shift | None


def paired_outlook(first: RunRow, second: RunRow) -> PairedOutlook | None:
    ours, theirs = seed_paths(first), seed_paths(second)
    pairs = {seed: (ours[seed], theirs[seed]) for seed in ours if seed in theirs}
    paths = [path for pair in pairs.values() for path in pair]
    times = sorted(set.intersection(*(set(path.prices) for path in paths))) if paths else []
    if not times:
        return None
    ends = {seed: _standing([pair], times[-1]) for seed, pair in pairs.items()}
    opinions = [each.opinion for each in ends.values() if each.opinion]
    return PairedOutlook(
        seeds=ends,
        path={iso(time): _standing([*pairs.values()], time) for time in times},
        price=_shift([each.price for each in ends.values()]),
        opinion=_shift(opinions) if opinions else None,
    )


def _standing(pairs: Sequence[tuple[SeedPath, SeedPath]], time: Time) -> Standing:
    prices = [[path.prices[time] for path in pair] for pair in pairs]
    followed = [pair for pair in pairs if all(time in path.opinions for path in pair)]
    opinions = [[path.opinions[time] for path in pair] for pair in followed]
    return Standing(price=_mean(prices), opinion=_mean(opinions) if opinions else None)


def _mean(pairs: Sequence[Sequence[float]]) -> Pair:
    first, second = np.mean(pairs, axis=0).round(6).tolist()
    return first, second


def _shift(pairs: Sequence[Pair]) -> Shift:
    gaps = np.array([second - first for first, second in pairs])
    mean, count = float(gaps.mean()), len(gaps)
    if count < 2:
        return Shift(difference=mean, interval=None)
    reach = float(stdtrit(count - 1, 0.975) * gaps.std(ddof=1) / np.sqrt(count))
    return Shift(difference=mean, interval=(mean - reach, mean + reach))

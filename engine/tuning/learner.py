"""A Gaussian policy over settings, improved from rewards in whatever order they arrive.

It is a function of its seed and of that order alone, which is what makes a replay exact.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.core.streams import key, stream
from swarmdesk.engine.analysis.scoring import Floats

MAX_AGE = 2  # in policy versions
MAX_WEIGHT = 2.0
RATE = 1.0
FIRST_TRAINING_SEED = 2**40  # every seed below it is unseen


@dataclass(frozen=True)
class Rollout:
    number: int
    version: int  # of the policy that drew it
    seed: int  # of its world, which the rest of its group shares
    centre: Floats  # that policy's mean
    point: Floats


@dataclass
class Learner:
    """Points are measured in each setting's own steps, so the policy's deviation is 1."""

    seed: int
    reach: Floats  # a low and a high per setting
    group: int
    batch: int
    version: int = 0
    proposed: int = 0
    used: int = 0
    dropped: int = 0
    mean: Floats = field(init=False)
    _rewards: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    _waiting: list[tuple[Rollout, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.mean = np.zeros(len(self.reach))

    def propose(self) -> Rollout:
        group, place = divmod(self.proposed, self.group)
        # In mirrored pairs, a difference in reward points straight along the slope.
        noise = stream(self.seed, "tune.noise", group, place // 2).standard_normal(len(self.mean))
        seed = FIRST_TRAINING_SEED + key(self.seed, "tune.world", group) % FIRST_TRAINING_SEED
        point = self.mean + (-noise if place % 2 else noise)
        self.proposed += 1
        return Rollout(self.proposed - 1, self.version, seed, self.mean, point)

    def accept(self, rollout: Rollout, reward: float) -> None:
        """Update as soon as a batch is in. A group counts from its second result: none waits."""
        if self._too_old(rollout):
            self.dropped += 1
            return
        self._rewards[rollout.seed].append(reward)
        self._waiting.append((rollout, reward))
        ready = [each for each in self._waiting if len(self._rewards[each[0].seed]) > 1]
        if len(ready) >= self.batch:
            alone = [each for each in self._waiting if len(self._rewards[each[0].seed]) == 1]
            self._update(ready)
            self._waiting = [each for each in alone if not self._too_old(each[0])]
            self.dropped += len(alone) - len(self._waiting)

    def _too_old(self, rollout: Rollout) -> bool:
        return self.version - rollout.version > MAX_AGE

    def _update(self, batch: list[tuple[Rollout, float]]) -> None:
        # A seed's luck dwarfs any setting, so a reward counts only against its own group's.
        relative = np.array([_standard(reward, self._rewards[each.seed]) for each, reward in batch])
        advantages = _standard(relative, relative)
        offsets = np.array([each.point - self.mean for each, _ in batch])
        noise = np.array([each.point - each.centre for each, _ in batch])
        # An older policy drew some of them: weigh each by how likely it is under this one.
        ratios = np.exp(((noise**2).sum(axis=1) - (offsets**2).sum(axis=1)) / 2)
        weights = np.minimum(ratios, MAX_WEIGHT) * advantages
        self.mean = np.clip(self.mean + RATE * (weights[:, None] * offsets).mean(0), *self.reach.T)
        self.version += 1
        self.used += len(batch)


def _standard(values: Floats | float, among: Floats | list[float]) -> Floats:
    """Zero where all are alike. The floor keeps rounding from passing for a difference."""
    return np.asarray((values - np.mean(among)) / max(float(np.std(among)), 1e-9))

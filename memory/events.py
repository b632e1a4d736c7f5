"""How much a market adds to what the other markets of its event have already told."""

from dataclasses import dataclass, field

from swarmdesk.core.odds import clip


@dataclass
class Events:
    """A ladder of thresholds surprises as one, while matches that merely share a wording do not.

    So the correlation between an event's surprises is measured. It starts at a half, with the
    weight of about five pairs of markets.
    """

    covariance: float = 0.5
    variance: float = 1.0
    sums: dict[tuple[str, str], tuple[int, float, float]] = field(default_factory=dict)

    @property
    def correlation(self) -> float:
        return clip(self.covariance / self.variance, 0.0, 1.0)

    def weigh(self, event: tuple[str, str], surprise: float) -> float:
        """The rise in the event's effective number of markets. It is 1 for its first."""
        count, total, squares = self.sums.get(event, (0, 0.0, 0.0))
        self.sums[event] = (count + 1, total + surprise, squares + surprise**2)
        if not count:
            return 1.0
        correlation = self.correlation
        self.covariance += surprise * total / count
        self.variance += (surprise**2 + squares / count) / 2
        return (count + 1) / (1 + count * correlation) - count / (1 + (count - 1) * correlation)

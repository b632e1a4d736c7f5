"""Intervals, tables and plots for the page."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.stats import sem, t

from swarmdesk.core.compiled import Array

PLOTS = "plots"  # the folder beside the page


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    def shown(self, form: str = ".2f") -> str:
        return f"{self.mean:{form}} ({self.low:{form}} to {self.high:{form}})".replace("-", "−")


class Section(NamedTuple):
    title: str
    claims: dict[str, bool]  # and whether each held
    text: str


def estimate(by_seed: ArrayLike) -> Estimate:
    """The mean, with Student's 95% interval."""
    values = np.asarray(by_seed, np.float64)
    mean, margin = values.mean(), t.ppf(0.975, len(values) - 1) * sem(values)
    return Estimate(float(mean), float(mean - margin), float(mean + margin))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


@contextmanager
def plot(docs: Path, name: str, panels: int = 1, **options: Any) -> Iterator[list[Axes]]:
    figure = Figure(figsize=(max(5.5, 2.2 + 1.8 * panels), 2.7), layout="constrained")
    axes = list(figure.subplots(1, panels, squeeze=False, **options)[0])
    yield axes
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.title.set_fontsize("medium")
    if axes[0].get_legend_handles_labels()[0]:
        figure.legend(
            *axes[0].get_legend_handles_labels(),
            loc="outside right center",
            frameon=False,
            fontsize="small",
        )
    (docs / PLOTS).mkdir(exist_ok=True)
    figure.savefig(docs / PLOTS / f"{name}.png", dpi=90, metadata={"Software": None})


def image(name: str, shows: str) -> str:
    return f"![{shows}]({PLOTS}/{name}.png)"


def band(axes: Axes, by_seed: Array, label: str, at: ArrayLike | None = None, **style: Any) -> None:
    """A line of means inside its interval. A row is a seed."""
    mean, low, high = np.array([estimate(column) for column in by_seed.T]).T
    at = np.arange(len(mean)) if at is None else at
    (line,) = axes.plot(at, mean, label=label, **style)
    axes.fill_between(at, low, high, color=line.get_color(), alpha=0.2, linewidth=0)

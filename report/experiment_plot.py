"""An experiment's differences and their intervals, as a picture."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swarmdesk.core import files
from swarmdesk.core.errors import InputError
from swarmdesk.engine.experiments.results import Experiment, figure

CLEAR, UNCLEAR = "#0b6bcb", "#7a828a"
FORMATS = (".png", ".svg", ".pdf")


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a plot's name ends in {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def save_plot(experiment: Experiment, path: Path) -> None:
    check_plot_path(path)
    if experiment.status != "done":
        raise InputError(f"Experiment {experiment.experiment_id} is unfinished, so it has no plot.")
    metrics, names = experiment.metrics, experiment.arm_names
    width = 4.2 * len(metrics) + 0.08 * max(map(len, names)) + 1
    picture = Figure((width, 1.6 + 0.4 * len(names)), dpi=150, layout="constrained")
    panels = picture.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        draw_differences(axes, experiment, metric)
    world = f"{experiment.world} world {Path(experiment.source).name}"
    picture.suptitle(
        f"Against {names[0]}, in the {world}\n95% intervals over {experiment.unit}s, "
        f"corrected for {len(experiment.comparisons)} comparisons",
        fontsize=10,
        parse_math=False,
    )
    with files.replacing(path) as draft:
        picture.savefig(draft)


def draw_differences(axes: Axes, experiment: Experiment, metric: str) -> None:
    """A row per arm: its difference from the baseline, the interval, and each seed's own."""
    found = [each for each in experiment.comparisons if each.metric == metric]
    baseline, *arms = experiment.arms
    for row, (comparison, arm) in enumerate(zip(found, arms, strict=True)):
        colour = CLEAR if comparison.verdict in ("higher", "lower") else UNCLEAR
        if experiment.unit == "seed":
            pairs = zip(arm.runs, baseline.runs, strict=True)
            values = [(ours.values[metric], theirs.values[metric]) for ours, theirs in pairs]
            gaps = [a - b for a, b in values if a is not None and b is not None]
            axes.plot(gaps, [row + 0.2] * len(gaps), "|", color=UNCLEAR, alpha=0.5, markersize=5)
        if comparison.interval:
            axes.plot(comparison.interval, [row, row], color=colour, linewidth=2.5)
        if comparison.difference is not None:
            axes.plot(comparison.difference, row, "o", color=colour)
    axes.axvline(0, color=UNCLEAR, linewidth=0.8, linestyle=":")
    axes.set_yticks(range(len(found)), [each.arm for each in found], parse_math=False)
    axes.set_ylim(len(found) - 0.4, -0.6)
    axes.set_xlabel(f"difference in {metric}")
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(lambda value, _: figure(metric, value, signed=True))
    axes.spines[["top", "right"]].set_visible(False)

"""An experiment's holdout in words, for the terminal and the report alike."""

from swarmdesk.engine.experiments.results import Holdout, HoldoutResult, figure, figure_within

NAMES = {"pnl": "profit", "skill": "skill", "brier": "Brier score"}
READINGS = {
    "better": "a gain beyond luck",
    "worse": "a loss beyond luck",
    "luck": "within luck",
    "few": "too few events to judge by",
}


def holdout_columns(holdout: Holdout, metrics: list[str]) -> list[str]:
    """The metrics that have something to show."""
    wanted = dict.fromkeys((holdout.metric, *metrics, "trades"))
    sides = [side for arm in holdout.arms for side in (arm.in_sample, arm.out_of_sample)]
    return [name for name in wanted if any(side.get(name) is not None for side in sides)]


def on_the_split(holdout: Holdout) -> str:
    return (
        f"In sample is what was known at {holdout.split_at}, with open shares at the prices then. "
        "Out of sample is what came after."
    )


def on_the_best(holdout: Holdout) -> list[str]:
    name, before, after = NAMES[holdout.metric], holdout.in_sample, holdout.out_of_sample
    if not (before and after):
        return [f"No arm was best in sample: all had the same {name}."]
    later = [each.out_of_sample[holdout.metric] for each in holdout.arms]
    sign = -1 if holdout.metric == "brier" else 1
    rank = ""
    if after.value is not None:
        ahead = sum(each is not None and sign * each > sign * after.value for each in later)
        rank = f" It ranks {ahead + 1} of {holdout.tries} there."
    return [
        f"Best in sample: {holdout.best}, with a {name} of {_told(holdout.metric, before)}, "
        f"allowing for {holdout.tries} tries ({holdout.method}).",
        f"Out of sample its {name} was {_told(holdout.metric, after)}.{rank}",
    ]


def holdout_headline(holdout: Holdout) -> str | None:
    if not (after := holdout.out_of_sample) or after.value is None:
        return None
    return (
        f"The best arm in sample then had a {NAMES[holdout.metric]} of "
        f"{figure(holdout.metric, after.value)}: {READINGS[after.verdict]}."
    )


def _told(metric: str, result: HoldoutResult) -> str:
    figures = figure_within(metric, result.value, result.interval)
    events = f"{result.events:,} event{'s' * (result.events != 1)}"
    return f"{figures} over {events}: {READINGS[result.verdict]}"

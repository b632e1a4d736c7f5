"""Pages that set things side by side: two runs, or the arms of an experiment."""

from markupsafe import Markup

from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.engine.analysis.comparison.compare import compare_runs
from swarmdesk.engine.analysis.comparison.words import roles
from swarmdesk.engine.config.change_words import change_in_words
from swarmdesk.engine.config.changes import differences
from swarmdesk.engine.experiments import store
from swarmdesk.engine.experiments import wording as holdout_wording
from swarmdesk.engine.experiments.plan import Plan
from swarmdesk.engine.experiments.results import Experiment, figure
from swarmdesk.market.money import units
from swarmdesk.report.charts import results, what_if
from swarmdesk.report.site import Site
from swarmdesk.report.verdict import experiment_headline, verdict
from swarmdesk.report.views.listing import runs_by_digest
from swarmdesk.report.views.record import Record
from swarmdesk.report.views.runs import equity_curve
from swarmdesk.report.wording import metric

SEEDS = 200  # rows of an arm's page


def comparison(site: Site, first: Record, second: Record) -> Markup:
    compared = compare_runs(first.run.run_id, second.run.run_id)
    curves = [(equity_curve(record), units(record.bankroll)) for record in (first, second)]
    scored = not (compared.first.what_if or compared.second.what_if)
    return site.render(
        "comparison",
        comparison=compared,
        runs=(first.run, second.run),
        names=roles(first.run, second.run),
        verdicts=[verdict(compared.first, first.profit), verdict(compared.second, second.profit)],
        profits=results.profits(*curves) if scored and all(each for each, _ in curves) else None,
        charts=what_if,
    )


def experiment_page(site: Site, experiment: Experiment) -> Markup:
    return site.render(
        "experiment",
        experiment=experiment,
        headline=experiment_headline(experiment),
        columns=["Arm", *(f">{metric(name)}" for name in experiment.metrics)],
        figure=_figure,
        charts=results,
        words=holdout_wording,
    )


def arm_page(site: Site, experiment: Experiment, place: int) -> Markup:
    """An arm beside the baseline, whose place is 0."""
    if not 0 < place < len(experiment.arms):
        raise InputError(f"Experiment {experiment.experiment_id} has no result for an arm {place}.")
    plan = revive(Plan, store.find(experiment.experiment_id).plan)
    changes = differences(plan.arms[0].recipe.settings, plan.arms[place].recipe.settings)
    baseline, arm = experiment.arms[0], experiment.arms[place]
    pairs = [*zip(baseline.runs, arm.runs, strict=True)][:SEEDS]
    return site.render(
        "arm",
        experiment=experiment,
        baseline=baseline,
        arm=arm,
        differing=[{"key": key, "words": change_in_words(a, b)} for key, a, b in changes],
        pairs=pairs,
        stored=runs_by_digest([run.digest for pair in pairs for run in pair]),
        figure=_figure,
    )


def _figure(name: str, value: float | None, signed: bool = False) -> str:
    return figure(name, value, signed).replace("-", "−")

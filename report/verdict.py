"""What a run shows, in plain words."""

from dataclasses import dataclass

from swarmdesk.engine.analysis.significance import BASELINES, Reading, reading
from swarmdesk.engine.analysis.summary import Summary
from swarmdesk.engine.analysis.telling import is_desk
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.wording import holdout_headline
from swarmdesk.report.wording import (
    between,
    counted,
    metric,
    rough_money,
    signed_money,
    signed_percent,
)

Interval = tuple[float, float]
TONES: dict[Reading, str] = {"better": "good", "worse": "bad", "luck": "plain", "few": "plain"}


@dataclass(frozen=True)
class Answer:
    question: str
    answer: str
    detail: str
    figure: str = ""
    unit: str = ""
    tone: str = "plain"
    estimate: tuple[float, Interval] | None = None


@dataclass(frozen=True)
class Verdict:
    headline: tuple[str, ...]  # its sentences
    answers: tuple[Answer, ...]


def verdict(summary: Summary) -> Verdict:
    answers = [_skill(summary)] if is_desk(summary) or summary.scored else []
    answers.append(_profit(summary))
    if summary.evaluation.baselines if summary.evaluation else is_desk(summary):
        answers.append(_rivals(summary))
    return Verdict(_headline(summary), tuple(answers))


def _who(summary: Summary) -> str:
    return "desk" if is_desk(summary) else "strategy"


def _headline(summary: Summary) -> tuple[str, ...]:
    if summary.what_if:
        return ("A what-if, which has no score.",)
    who, forecasts = _who(summary), "No forecast could be scored"
    if summary.skill_interval:
        forecasts = {
            "better": f"The {who} forecast better than the market",
            "worse": f"The {who} forecast worse than the market",
            "luck": f"The {who} forecast about as well as the market",
            "few": f"Too few events resolved to judge the {who}’s forecasts",
        }[reading(summary.skill_interval, summary.scored_events)]
    so_far = "" if summary.evaluation else " so far"
    if is_desk(summary) or summary.scored:
        return f"{forecasts}{so_far}.", f"It {_earnings(summary)}."
    return (f"The strategy {_earnings(summary)}{so_far}.",)


def _earnings(summary: Summary) -> str:
    amount = rough_money(summary.pnl)
    if not summary.evaluation:
        return f"is {amount} {'down' if summary.pnl < 0 else 'up'}"
    desk = summary.evaluation.desk
    if not desk.return_interval:
        return "made no trade"
    beyond = reading(desk.return_interval, desk.events) in ("better", "worse")
    luck = "more than luck explains" if beyond else "which could be luck"
    return f"{'lost' if summary.pnl < 0 else 'made'} {amount}, {luck}"


def _skill(summary: Summary) -> Answer:
    question = "Did it beat the market’s price?"
    if summary.skill is None or summary.skill_interval is None:
        cause = "The market made no error to improve on."
        if not summary.scored:
            cause = "A forecast is scored once its market has resolved, and none counts yet."
        return Answer(question, "Nothing to score", cause)
    found = reading(summary.skill_interval, summary.scored_events)
    answers = {"better": "Yes", "worse": "No", "luck": "No clear difference"}
    return Answer(
        question,
        answers.get(found, "Too few events to tell"),
        f"95% interval {between(summary.skill_interval)}, over "
        f"{counted(summary.scored_events, 'event')}. Skill is the share of the market’s squared "
        f"error that the {_who(summary)} removed.",
        signed_percent(summary.skill),
        "skill",
        TONES[found],
        (summary.skill, summary.skill_interval),
    )


def _profit(summary: Summary) -> Answer:
    question, figure = (
        "Did it make money?",
        signed_money(summary.pnl, 0 if abs(summary.pnl) >= 10 else 2),
    )
    if not summary.evaluation:
        detail = f"After {counted(summary.trades, 'trade')}, with open shares at the last price."
        return Answer(question, "It has not finished", detail, figure, "so far")
    desk = summary.evaluation.desk
    if not desk.return_interval:
        return Answer(question, "It made no trade", "It held its cash from start to finish.")
    found = reading(desk.return_interval, desk.events)
    answer = "Yes" if desk.pnl > 0 else "No"
    ending = "but it could be luck" if found in ("luck", "few") else "and it is more than luck"
    few = " Too few events have resolved to judge by." if found == "few" else ""
    return Answer(
        question,
        f"{answer}, {ending}",
        f"A return of {signed_percent(desk.total_return)}, with a 95% interval of "
        f"{between(desk.return_interval)}, over {counted(desk.trades, 'trade')}.{few}",
        figure,
        "after costs",
        TONES[found],
        (desk.total_return, desk.return_interval),
    )


def _rivals(summary: Summary) -> Answer:
    question = "Did it beat simple rules?"
    if not summary.evaluation:
        return Answer(question, "Not known yet", "The baselines are played after the last tick.")
    desk, baselines = summary.evaluation.desk, summary.evaluation.baselines
    beaten = sum(desk.pnl > each.pnl for each in baselines.values())
    name, best = max(baselines.items(), key=lambda item: item[1].pnl)
    return Answer(
        question,
        "All of them" if beaten == len(baselines) else "Some of them" if beaten else "None of them",
        "Each rule saw the same quotes, and paid the same costs. The best "
        f"of them, “{BASELINES.get(name, name)}”, ended on {signed_money(best.pnl, 0)}. "
        "The order may be luck.",
        f"{beaten} of {len(baselines)}",
        "beaten on profit",
    )


def experiment_headline(experiment: Experiment) -> str:
    if experiment.status != "done":
        return "This experiment has not finished."
    if experiment.holdout and (headline := holdout_headline(experiment.holdout)):
        return headline.replace("-$", "−$")
    baseline, compared = experiment.arm_names[0], experiment.comparisons
    clear = [each for each in compared if each.verdict in ("higher", "lower")]
    if not clear and all(each.verdict == "unknown" for each in compared):
        return "There were too few runs to compare the arms."
    if not clear:
        return f"No arm differs from “{baseline}” by more than luck."
    first, rest = clear[0], len(clear) - 1
    others = f" {counted(rest, 'other difference')} also {'is' if rest == 1 else 'are'} clear."
    return (
        f"“{first.arm}” has a {first.verdict} {metric(first.metric).lower()} than “{baseline}”."
        f"{others if rest else ''}"
    )

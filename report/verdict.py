"""What a run shows, in plain words."""

from dataclasses import dataclass, replace

from swarmdesk.engine.analysis.evaluation.positions import ProfitSplit
from swarmdesk.engine.analysis.significance import BASELINES, Reading, reading
from swarmdesk.engine.analysis.summary import Summary
from swarmdesk.engine.analysis.telling import is_desk, is_invented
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
    parts: tuple[tuple[str, float], ...] = ()  # of the figure, by name


@dataclass(frozen=True)
class Verdict:
    headline: tuple[str, ...]  # its sentences
    answers: tuple[Answer, ...]


def verdict(summary: Summary, split: ProfitSplit | None = None) -> Verdict:
    """`split` is for a run that has not finished, and so has none in its summary."""
    split = summary.evaluation.profit if summary.evaluation else split
    answers = [_skill(summary)] if is_desk(summary) or summary.scored else []
    answers.append(_with_parts(_profit(summary), summary, split))
    if summary.evaluation.baselines if summary.evaluation else is_desk(summary):
        answers.append(_rivals(summary))
    return Verdict(_headline(summary, split), tuple(answers))


def _unrealised(split: ProfitSplit | None) -> float:
    return round(split.open + split.stale, 2) if split else 0


def _with_parts(answer: Answer, summary: Summary, split: ProfitSplit | None) -> Answer:
    if not (split and _unrealised(split)):
        return answer
    parts = ("Realised", split.realised), ("Unrealised, in open shares", _unrealised(split))
    if summary.evaluation and round(split.realised, 2) * summary.pnl <= 0:
        words = f"Not settled: the {'gain' if summary.pnl > 0 else 'loss'} is unrealised"
        answer = replace(answer, answer=words, tone="plain")
    return replace(answer, parts=parts)


def _who(summary: Summary) -> str:
    return "desk" if is_desk(summary) else "strategy"


def _headline(summary: Summary, split: ProfitSplit | None) -> tuple[str, ...]:
    if summary.what_if:
        return ("A what-if, which has no score.",)
    who, forecasts = _who(summary), "no forecast could be scored"
    if summary.skill_interval:
        forecasts = {
            "better": f"the {who} forecast better than the market",
            "worse": f"the {who} forecast worse than the market",
            "luck": f"the {who} forecast about as well as the market",
            "few": f"too few events resolved to judge the {who}’s forecasts",
        }[reading(summary.skill_interval, summary.scored_events)]
    so_far, earnings = "" if summary.evaluation else " so far", _earnings(summary, split)
    first, *rest = (
        (f"{forecasts}{so_far}.", f"It {earnings}.")
        if is_desk(summary) or summary.scored
        else (f"{so_far and 'so far '}the strategy {earnings}.",)
    )
    first = f"on invented data, {first}" if is_invented(summary.provenance) else first
    return first[0].upper() + first[1:], *rest


def _earnings(summary: Summary, split: ProfitSplit | None) -> str:
    amount, luck = rough_money(summary.pnl), ""
    words = f"is {amount} {'down' if summary.pnl < 0 else 'up'}"
    if summary.evaluation:
        desk = summary.evaluation.desk
        if not desk.return_interval:
            return "made no trade"
        beyond = reading(desk.return_interval, desk.events) in ("better", "worse")
        luck = ", more than luck explains" if beyond else ", which could be luck"
    if split and (unrealised := _unrealised(split)):
        return (
            f"{words}{luck}: {_rounded(split.realised)} realised, {_rounded(unrealised)} unrealised"
        )
    return f"{'lost' if summary.pnl < 0 else 'made'} {amount}{luck}" if luck else words


def _rounded(amount: float) -> str:
    return signed_money(amount, 2 if 0.005 <= abs(amount) < 10 else 0)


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
    question, figure = "Did it make money?", _rounded(summary.pnl)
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

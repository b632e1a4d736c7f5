"""The findings page. Every sentence about a result is derived from that result."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from studies import Study, World

from swarmdesk.engine.analysis.evaluation.performance import Performance
from swarmdesk.engine.analysis.summary import Summary
from swarmdesk.engine.experiments.results import Comparison, Experiment, figure, figure_within

NAMES = {"skill": "skill", "pnl": "profit"}
WORLDS = {"simulated": "Simulated world", "planted": "Planted pack", "real": "Real pack"}
MEASURED_APART = ("The desk beside a regression", "Reading implicit evidence")
ELSEWHERE = """More

[Every arm of every study](../benchmarks/findings/README.md) has its figures and intervals.
[Validation](../benchmarks/validation/README.md) tests the crowd's behaviour, and
[benchmarks](../benchmarks/README.md) measures speed, memory and learning.
"""


@dataclass(frozen=True)
class Finding:
    study: Study
    world: World
    result: Experiment
    against_default: Experiment  # the same runs, with the default settings as the first arm


def write_page(findings: Sequence[Finding], backtest: Summary, command: str, method: str) -> str:
    blocks = [
        "# Findings",
        "What each mechanism adds, measured by [experiments](../../docs/results.md#experiments). "
        "One command writes their results here, and goes on where it stopped if it is interrupted:",
        f"```shell\n{command}\n```",
        "## Method",
        method,
        "Brackets hold 95% intervals. Differences are paired, and the intervals of one table hold "
        "together. Nothing is corrected across tables, so about one table in twenty may show a "
        "difference that is only luck. An interval that holds zero does not show that two arms are "
        "equal: its width says how large a difference could have been missed.",
        "## The defaults",
        *_defaults(findings),
    ]
    for number, finding in enumerate(findings):
        if not number or finding.study != findings[number - 1].study:
            blocks += [f"## {finding.study.title}", finding.study.about]
        blocks += [f"### {WORLDS[finding.world]}", _verdicts(finding.result), _arms(finding.result)]
    blocks += ["## The desk against the baselines", *_baselines(backtest)]
    return "\n\n".join(map(_wrapped, blocks)) + "\n"


def summarise(page: str, before: str) -> str:
    """The manual's page: the write-up without each study's tables. The sections that have commands
    of their own stay as they were `before`."""
    opening, *sections = page.strip().split("\n\n## ")
    kept = [each for each in sections if "\n### " not in each]
    kept += [each for each in before.split("\n\n## ") if each.startswith(MEASURED_APART)]
    return "\n\n## ".join([opening, *kept, ELSEWHERE]).replace("../../docs/", "")


def _defaults(findings: Sequence[Finding]) -> Iterator[str]:
    def arms(finding: Finding, verdict: str) -> str:
        found = [each for each in finding.against_default.comparisons if each.verdict == verdict]
        return "; ".join(f"`{each.arm}` on {NAMES[each.metric]}" for each in found) or "none"

    yield "The arms that differ from the default settings by more than luck, in each study."
    yield _table(
        ("Study", "World", "Better than the default", "Worse"),
        (
            (each.study.title, WORLDS[each.world], arms(each, "higher"), arms(each, "lower"))
            for each in findings
        ),
    )


def _verdicts(result: Experiment) -> str:
    baseline, sentences = f"`{result.arm_names[0]}`", []
    by_arm = {name: _of(result, name) for name in result.arm_names[1:]}
    for name, comparisons in by_arm.items():
        clear = [each for each in comparisons if each.verdict in ("higher", "lower")]
        if clear:
            what = " and ".join(f"{each.verdict} {NAMES[each.metric]}" for each in clear)
            sentences.append(f"`{name}` has {what} than {baseline}.")
        elif all(each.verdict == "same" for each in comparisons):
            sentences.append(f"`{name}` scores exactly as {baseline} does.")
    if any(each.verdict == "unclear" for each in result.comparisons):
        scope = "other " if sentences else ""
        sentences.append(f"No {scope}difference from {baseline} stands out from luck.")
    if any(each.verdict == "unknown" for each in result.comparisons):
        sentences.append("Where an interval is missing, there was too little to make one.")
    return " ".join(sentences)


def _arms(result: Experiment) -> str:
    def cells(name: str) -> Iterator[str]:
        arm = result.arms[result.arm_names.index(name)]
        found = {each.metric: each for each in _of(result, name)}
        for metric in result.metrics:
            yield figure_within(metric, arm.values[metric], arm.intervals[metric])
            yield _difference(found[metric]) if found else ""

    against = f"Against `{result.arm_names[0]}`"
    heads = [head for metric in result.metrics for head in (NAMES[metric].title(), against)]
    return _table(("Arm", *heads), ((f"`{name}`", *cells(name)) for name in result.arm_names))


def _difference(found: Comparison) -> str:
    text = figure_within(found.metric, found.difference, found.interval, signed=True)
    return f"**{text}**" if found.verdict in ("higher", "lower") else text


def _of(result: Experiment, arm: str) -> list[Comparison]:
    return [each for each in result.comparisons if each.arm == arm]


def _baselines(run: Summary) -> Iterator[str]:
    assert run.evaluation
    desk, baselines = run.evaluation.desk, run.evaluation.baselines
    skill = "No market was scored."
    if run.skill_interval:
        low, high = run.skill_interval
        stands = "better than" if low > 0 else "worse than" if high < 0 else "within luck of"
        skill = (
            f"Over {run.scored} scored markets in {run.scored_events} events, its forecasts are "
            f"{stands} the market's prices."
        )
    ahead = sum(desk.pnl > each.pnl for each in baselines.values())
    yield (
        f"One backtest of the default desk on the real pack, with seed {run.seed}. {skill} Its "
        f"profit is above that of {ahead} of the {len(baselines)} "
        "[baselines](../../docs/results.md#scoring-and-baselines). These "
        "intervals are each strategy's own, neither paired nor corrected."
    )
    strategies = {"**the desk**": desk} | {f"`{name}`": each for name, each in baselines.items()}
    yield _table(
        ("Strategy", "Skill", "Return", "Profit", "Trades"),
        ((name, *_performance(each)) for name, each in strategies.items()),
    )


def _performance(found: Performance) -> tuple[str, ...]:
    score = found.score
    return (
        figure_within("skill", score.skill, score.skill_interval) if score else "–",
        figure_within("skill", found.total_return, found.return_interval),
        figure("pnl", found.pnl),
        f"{found.trades:,}",
    )


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def _wrapped(block: str) -> str:
    if "\n" in block:
        return block.replace("$", r"\$") if block.startswith("|") else block
    return textwrap.fill(block, 100, break_on_hyphens=False)

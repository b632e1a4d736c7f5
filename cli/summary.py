"""A run's summary, for reading."""

from swarmdesk import engine
from swarmdesk.cli.output import dollars, say, table

WORLDS = {
    "simulated": "A simulated world: its results say nothing of real markets.",
    "recorded": "A recorded world: paper fills against a pack's prices.",
}
FEW_EVENTS = 10


def print_summary(summary: "engine.Summary") -> None:
    say(f"Run {summary.run_id}: {summary.source}, seed {summary.seed}, {summary.status}", "bold")
    say(WORLDS[summary.world])
    rows = [
        ("Ticks", f"{summary.ticks:,} in {summary.seconds:.1f} s"),
        ("Crowd", f"{summary.agents:,} agents took {summary.agent_rounds:,} rounds"),
        (
            "Markets",
            f"{summary.markets:,}: {summary.resolved:,} resolved, {summary.scored:,} scored",
        ),
        ("Desk", f"{summary.decisions:,} decisions, {summary.trades:,} trades"),
        ("Profit", f"{dollars(summary.pnl)} after {dollars(summary.fees)} in fees"),
    ]
    if summary.brier is not None:
        rows.append(("Brier", f"{summary.brier:.5f}; the market's is {summary.market_brier:.5f}"))
    rows.append(("Skill", f"{skill(summary.skill, summary.skill_interval)}: {_verdict(summary)}"))
    rows += [
        (
            "Signal",
            f"{name}: {skill(score.skill, score.skill_interval)} on {score.scored:,} markets",
        )
        for name, score in summary.signals.items()
    ]
    rows += [
        ("Lessons", f"{summary.lessons:,} in the journal {summary.journal}"),
        ("Digest", summary.digest),
    ]
    table(("", ""), [*rows, *([("Error", summary.error)] if summary.error else [])])


def skill(value: float | None, interval: tuple[float, float] | None) -> str:
    if value is None or interval is None:
        return "none"
    return f"{value:+.1%} (95%: {interval[0]:+.1%} to {interval[1]:+.1%})"


def _verdict(summary: "engine.Summary") -> str:
    if summary.skill_interval is None:
        return "the market made no error" if summary.scored else "no market could be scored"
    low, high = summary.skill_interval
    if summary.scored_events < FEW_EVENTS:
        return f"too few events ({summary.scored_events}) to judge by"
    if low <= 0 <= high:
        return "no different from the market, within luck"
    return f"{'better' if low > 0 else 'worse'} than the market"

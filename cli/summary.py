"""A run's summary, for reading: the verdict, the strategy beside its baselines, then the rest."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from swarmdesk.cli.output import dollars, estimate, print_error, say, show, table
from swarmdesk.cli.what_if import print_outlook
from swarmdesk.engine.analysis.significance import BASELINES, Reading, reading
from swarmdesk.engine.analysis.telling import is_desk, obstacles, strategy_label, world_in_words

if TYPE_CHECKING:
    from swarmdesk.engine import Summary
    from swarmdesk.engine.analysis.evaluation.assumptions import Assumptions
    from swarmdesk.engine.analysis.evaluation.evaluate import Evaluation
    from swarmdesk.engine.analysis.evaluation.performance import Performance
    from swarmdesk.engine.analysis.learning_curve import LearningCurve, Standing
    from swarmdesk.engine.analysis.model_use import ModelUse
    from swarmdesk.engine.analysis.scoring import Score

OVERDUE_SHOWN = 3
MILESTONES_SHOWN = 4

Line = tuple[str, str]


def show_ended(summary: "Summary", as_json: bool) -> None:
    """For the command that ran it. A run can reach its last tick and still have failed."""
    show(summary, as_json, print_summary)
    if summary.status == "failed":
        print_error(summary.error)
        raise typer.Exit(1)


def print_summary(summary: "Summary") -> None:
    evaluation = summary.evaluation
    named = f"{summary.run_id} ({summary.name})" if summary.name else summary.run_id
    say(f"Run {named}: {summary.source}, seed {summary.seed}, {summary.status}", "bold")
    if not is_desk(summary):
        say(f"Strategy {strategy_label(summary)}", "bold")
    if summary.what_if:
        print_outlook(summary.what_if)
        table(("", ""), list(_counts(summary)))
        return
    say(f"{world_in_words(summary.world, summary.provenance)}\n")
    for caveat in _caveats(summary):
        say(caveat, "bold")
    if summary.learning:
        _print_learning(summary.learning)
    if is_desk(summary) or summary.scored:
        say(f"{_skill(summary).capitalize()}: {_on_skill(summary)}.", "bold")
    if evaluation:
        say(f"{_on_profit(summary, evaluation)}\n", "bold")
        _print_baselines(summary, evaluation)
    else:
        say(f"Profit {dollars(summary.pnl)} so far. The verdict comes with the last tick.", "bold")
    say()
    findings = _findings(summary, evaluation) if evaluation else ()
    table(("", ""), [*obstacles(summary), *findings, *_counts(summary)])


def _print_learning(curve: "LearningCurve") -> None:
    def cells(standing: "Standing") -> tuple[str | None, str]:
        return None if standing.skill is None else f"{standing.skill:+.1%}", dollars(standing.pnl)

    shown = curve.milestones[:: -max(1, len(curve.milestones) // MILESTONES_SHOWN)][::-1]
    rows = [(f"{each.markets:,}", *cells(each.desk), *cells(each.control)) for each in shown]
    table(("Markets resolved", "Skill", "Profit", "Skill, memory off", "Profit, memory off"), rows)
    say()


def _caveats(summary: "Summary") -> Iterator[str]:
    """What must be known before the verdict is read."""
    if summary.strategy.changed:
        yield f"{summary.strategy.file} has changed since this run. `runs export` writes what ran."
    if failed := summary.failed_decisions:
        meetings = failed + summary.decisions
        yield f"{failed:,} of {meetings:,} meetings failed, and were neither traded nor scored."
    if summary.llm and summary.world == "recorded":
        if not (before := summary.llm.before_cutoff):
            yield "A model may have known how these markets ended: no cutoff was given."
        elif before.scored:
            yield (
                f"A model may have known how {before.scored:,} of the {summary.scored:,} scored "
                "markets ended: see Cutoff below."
            )


def _skill(score: "Score | Summary") -> str:
    if score.skill is None:
        return "no skill to measure"
    return f"skill {estimate(score.skill, score.skill_interval)}"


def _on_skill(summary: "Summary") -> str:
    if summary.skill_interval is None:
        return "the market made no error" if summary.scored else "no market could be scored"
    events = summary.scored_events
    return against_the_market(reading(summary.skill_interval, events), f"events ({events})")


def against_the_market(found: Reading, counted: str) -> str:
    return {
        "better": "better than the market",
        "worse": "worse than the market",
        "luck": "no different from the market, within luck",
        "few": f"too few {counted} to judge by",
    }[found]


def _on_profit(summary: "Summary", evaluation: "Evaluation") -> str:
    desk, baselines = evaluation.desk, evaluation.baselines.values()
    if desk.return_interval is None:
        return f"The {'desk' if is_desk(summary) else 'strategy'} made no trade."
    doubts = {"luck": "within luck", "few": f"too few resolved events ({desk.events}) to judge by"}
    verdict = doubts.get(reading(desk.return_interval, desk.events), "more than luck")
    beaten = sum(desk.pnl > baseline.pnl for baseline in baselines)
    rivals = f" Ahead of {beaten} of {len(baselines)} baselines." if baselines else ""
    return f"Return {estimate(desk.total_return, desk.return_interval)}: {verdict}.{rivals}"


def _print_baselines(summary: "Summary", evaluation: "Evaluation") -> None:
    def row(name: str, played: "Performance") -> tuple[str | None, ...]:
        score = played.score
        skill = (
            estimate(score.skill, score.skill_interval)
            if score and score.skill is not None
            else None
        )
        return name, dollars(played.pnl), f"{played.trades:,}", dollars(played.costs), skill

    rows = [row(BASELINES.get(name, name), each) for name, each in evaluation.baselines.items()]
    ours = "The desk" if is_desk(summary) else summary.strategy.name
    rows.insert(0, row(ours, evaluation.desk))
    columns = ("Strategy", "Profit", "Trades", "Costs", "Skill (95% interval)")
    width = len(columns) - all(each[-1] is None for each in rows)
    table(columns[:width], [each[:width] for each in rows])


def _findings(summary: "Summary", evaluation: "Evaluation") -> Iterator[Line]:
    desk, profit, fragility = evaluation.desk, evaluation.profit, evaluation.fragility
    if desk.trades:
        yield (
            "Profit",
            (
                f"{dollars(profit.realised)} realised, {dollars(profit.open)} open, "
                f"{dollars(profit.stale)} on stale quotes, after {dollars(summary.fees)} in fees"
            ),
        )
        sharpe = "" if desk.sharpe is None else f" Sharpe {desk.sharpe:.1f},"
        yield "Risk", f"drawdown {desk.max_drawdown:.1%},{sharpe} turnover {desk.turnover:.2f}×"
        yield (
            "What if",
            (
                f"half the costs {dollars(fragility.pnl_half_costs)}, double "
                f"{dollars(fragility.pnl_double_costs)}, one quote later "
                f"{dollars(fragility.pnl_one_quote_later)}"
            ),
        )
    if desk.trades or summary.scored:
        rest = fragility.without_biggest
        skill = "" if rest.score.skill is None else f" and {_skill(rest.score)}"
        yield "Breadth", f"{dollars(rest.pnl)}{skill} without its five biggest markets"
    if (ours := evaluation.accuracy) and (theirs := evaluation.market_accuracy):
        yield (
            "Errors",
            (
                f"Brier {summary.brier:.4f} (market {summary.market_brier:.4f}), "
                f"log {ours.log_score:.3f} ({theirs.log_score:.3f}), "
                f"calibration {ours.calibration_error:.1%} ({theirs.calibration_error:.1%})"
            ),
        )
    if overdue := evaluation.overdue:
        locked = dollars(sum(market.locked for market in overdue))
        yield "Overdue", f"{len(overdue):,} past the close with no outcome, locking {locked}"
        for market in overdue[:OVERDUE_SHOWN]:
            if market.locked:
                yield (
                    "",
                    f"{dollars(market.locked)} since {market.closes_at[:10]}: {market.question}",
                )
    for place, assumed in enumerate(_assumed(evaluation.assumptions)):
        yield "" if place else "Assumed", assumed


def _assumed(assumptions: "Assumptions") -> Iterator[str]:
    fees = assumptions.fees
    for each in fees.venues if fees else ():
        rates = " to ".join(f"{rate:g}" for rate in sorted({each.lowest_rate, each.highest_rate}))
        assumed = f"a fee rate of {rates}" if each.known else "no fee, for want of a known rate,"
        yield f"{assumed} in {each.markets:,} markets on {each.venue}"
    if fees and not fees.venues:
        rates = " to ".join(f"{rate:g}" for rate in sorted({fees.lowest_rate, fees.highest_rate}))
        source = "Polymarket's, by date" if fees.source == "date" else "venue.fee_rate"
        yield f"a fee rate of {rates} ({source}) in {fees.markets:,} markets"
    if spread := assumptions.spread:
        yield f"a spread of {100 * spread.spread:g}¢ at 50¢ on {spread.quotes:,} quotes" + (
            ", or the pack's own mean so far if wider" if spread.widens else ""
        )
    if depth := assumptions.depth:
        yield f"a depth of {dollars(depth.depth)} a quote, with {100 * depth.impact:g}¢ of impact"
    if grouped := assumptions.grouped_by_wording:
        yield f"events by wording, for {grouped:,} markets without an event_id"


def _counts(summary: "Summary") -> Iterator[Line]:
    desk = is_desk(summary)
    scored = f", {summary.scored:,} scored" if desk or summary.scored else ""
    markets = f"{summary.markets:,}: {summary.resolved:,} resolved{scored}"
    yield "Markets", f"{markets}; {summary.decisions:,} decisions"
    crowd = f"; {summary.agents:,} agents took {summary.agent_rounds:,} rounds"
    crowd = crowd if desk or summary.agent_rounds else ""
    yield "Ticks", f"{summary.ticks:,} in {summary.seconds:.1f} s{crowd}"
    if desk or summary.lessons:
        yield "Lessons", f"{summary.lessons:,} in the journal {summary.journal}"
    if summary.llm:
        yield from _models(summary.llm)
    if summary.failed_turns or summary.failed_decisions:
        yield "Failed", f"turns: {summary.failed_turns:,}; meetings: {summary.failed_decisions:,}"
    if summary.parent:
        yield "Forked", f"from run {summary.parent} after {summary.forked_at} ticks"
    for each in summary.upgrades:
        change = f"after tick {each.tick:,} ({each.after}), from {each.old} to {each.new}"
        yield "Upgraded" if is_desk(summary) else "Code changed", change
    yield "Digest", summary.digest
    if summary.error:
        yield "Error", summary.error


def _models(use: "ModelUse") -> Iterator[Line]:
    spent = f"{use.calls:,} calls, {use.tokens:,} tokens, {dollars(use.dollars)}"
    yield "Models", f"{', '.join(use.models)}: {spent}"
    if (before := use.before_cutoff) and (after := use.after_cutoff):
        yield "Cutoff", f"{after.scored:,} markets ended after {use.cutoff}: {_skill(after)}"
        yield "", f"{before.scored:,} by then, which a model may have known: {_skill(before)}"

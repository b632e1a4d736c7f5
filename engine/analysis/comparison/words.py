"""What a comparison shows, in sentences for the terminal and the report alike."""

from collections.abc import Iterator

from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.comparison.outlooks import Shift
from swarmdesk.engine.analysis.comparison.results import Comparison
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.significance import reading
from swarmdesk.engine.analysis.telling import is_desk
from swarmdesk.engine.config.change_words import as_planned
from swarmdesk.engine.config.interventions import Intervention, Silence, Story
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.market.money import units

STOPS = {"running": "is still running,", "interrupted": "was interrupted", "failed": "failed"}
READINGS = {"luck": "which could be luck", "few": "too few to judge by"}


def roles(first: RunRow, second: RunRow) -> tuple[str, str]:
    if second.parent == first.run_id:
        return "parent", "fork"
    return ("fork", "parent") if first.parent == second.run_id else ("first run", "second run")


def findings(found: Comparison, first: History, second: History) -> Iterator[str]:
    """What limits the comparison comes first."""
    names, runs = roles(first.run, second.run), (first.run, second.run)
    for name, run in zip(names, runs, strict=True):
        if stop := STOPS.get(run.status):
            yield f"The {name} {stop} after {run.ticks:,} of {run.planned_ticks:,} ticks."
        if run.pruned:
            yield f"The {name} was pruned to its summary, so its record cannot be paired."
    what_ifs = [each.what_if for each in (found.first, found.second) if each.what_if]
    if found.same_digest and len(getattr(found.paired_outlook, "seeds", ())) < 2:
        yield "They are the same run: every decision, price and lesson agrees."
    elif len(what_ifs) == 1:
        yield "Only one is a what-if, which has no score: they have no figure in common."
    elif what_ifs:
        if what_ifs[0].question != what_ifs[1].question:
            yield "They ask different questions."
        yield from _on_outlooks(found, names[1], runs)
    else:
        yield _on_profit(found, first, second, names[1])
        yield from _on_skill(found, runs)


def as_played(history: History, plan: Intervention) -> str:
    """When an intervention fell and on what question, as far as the run's record tells."""
    if plan.tick >= len(history.equity):
        return as_planned(plan)
    time = [*history.equity][plan.tick]
    when = f"at tick {plan.tick} ({iso(time)[:16].replace('T', ' ')} UTC)"
    if not isinstance(plan, Silence):
        aim = plan.market or (isinstance(plan, Story) and _posted_on(history, plan, time))
        if market := history.markets.get(aim or ""):
            return f"{when}, on “{market.question}”"
    return as_planned(plan).replace(f"at tick {plan.tick}", when, 1)


def _posted_on(history: History, story: Story, time: Time) -> str | None:
    from swarmdesk.engine.worlds.interventions import STOCK  # it loads the crowd

    words = story.text or STOCK[story.kind][2]
    posts = reader.rows(tables.PostRow, history.run, "text", "market_id", known_at=time)
    markets = {post.market_id for post in posts if words in post.text}
    return str(markets.pop()) if len(markets) == 1 else None


def _on_profit(found: Comparison, first: History, second: History, name: str) -> str:
    runs = first.run, second.run
    starts = {next(iter(each.equity)) for each in (first, second) if each.equity}
    end, finished = min(first.end, second.end), all(run.ticks == run.planned_ticks for run in runs)
    if len(starts) > 1 or not finished or first.end != second.end:
        if len(starts) > 1 or end not in first.equity or end not in second.equity:
            return "Their profits cover different times, and are not compared."
        ours, theirs = (each.equity[end] - each.bankroll for each in (first, second))
        ticks, lead = min(run.ticks for run in runs), _lead(units(theirs - ours))
        return f"After the {ticks:,} ticks that both played, the {name} was {lead}."
    worlds = {(run.source, run.seed if first.simulated else 0) for run in runs}
    apart = ", in another world" if len(worlds) > 1 else ""
    return f"The {name} ended {_lead(found.pnl_difference)}{apart}."


def _lead(dollars: float) -> str:
    if not round(dollars, 2):
        return "level on profit"
    amount = f"${abs(dollars):,.{0 if abs(dollars) >= 10 else 2}f}"
    return f"{amount} {'behind' if dollars < 0 else 'ahead'}"


def _on_skill(found: Comparison, runs: tuple[RunRow, RunRow]) -> Iterator[str]:
    forecasting = any(is_desk(each) or each.scored for each in (found.first, found.second))
    if paired := found.paired_skill:
        verdict = reading(paired.interval or (0, 0), paired.events)
        markets = f"{paired.markets:,} market{'s' * (paired.markets != 1)}"
        yield (
            f"On the {markets} that both scored, the {roles(*runs)[1]}’s skill differs by "
            f"{_signed(paired.difference)}%{_within(paired.interval, '%')}, "
            f"{READINGS.get(verdict, 'more than luck explains')}."
        )
    elif forecasting and not any(run.pruned for run in runs):
        yet = " yet" * any(run.ticks < run.planned_ticks for run in runs)
        yield f"They share no scored market{yet}, so their skill cannot be paired."


def _on_outlooks(found: Comparison, name: str, runs: tuple[RunRow, RunRow]) -> Iterator[str]:
    if not (paired := found.paired_outlook):
        if all(run.ticks and not run.pruned for run in runs):
            yield "They share no seed, so they cannot be paired."
        return
    seeds, ticks = [*paired.seeds], min(run.ticks for run in runs)
    over = f"Over the {len(seeds)} seeds that both played" if seeds[1:] else f"On seed {seeds[0]}"
    yield f"{over}, after {ticks:,} ticks the {name}’s price {_moved(paired.price, '¢')}."
    if paired.opinion:
        yield f"Its crowd’s opinion {_moved(paired.opinion, ' points')}."
    if not seeds[1:]:
        yield "One seed cannot tell a difference from luck."


def _moved(shift: Shift, unit: str) -> str:
    if not round(shift.difference, 6) and not any(shift.interval or ()):
        return "was the same"
    way = "lower" if shift.difference < 0 else "higher"
    words = f"was {abs(100 * shift.difference):.1f}{unit} {way}{_within(shift.interval)}"
    if not shift.interval:
        return words
    low, high = shift.interval
    return f"{words}, {READINGS['luck'] if low <= 0 <= high else 'more than luck explains'}"


def _within(interval: tuple[float, float] | None, unit: str = "") -> str:
    return f" ({' to '.join(_signed(end) + unit for end in interval)})" if interval else ""


def _signed(share: float) -> str:
    return f"{100 * share:+z.1f}".replace("-", "−")

"""What differs between two runs."""

from functools import partial

import numpy as np

from swarmdesk.core.database import snapshot
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.comparison.outlooks import paired_outlook
from swarmdesk.engine.analysis.comparison.results import Comparison, PairedSkill, SettingChange
from swarmdesk.engine.analysis.comparison.words import as_played, findings
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import errors_by_event, interval, resampled_sums, tabulate
from swarmdesk.engine.analysis.summary import summarise
from swarmdesk.engine.config.change_words import change_in_words
from swarmdesk.engine.config.changes import differences
from swarmdesk.engine.store import reader


@snapshot()
def compare_runs(first: str, second: str) -> Comparison:
    """Find what differs between two runs, and whether it is more than luck."""
    ours, theirs = History(reader.find_run(first)), History(reader.find_run(second))
    one, other = summarise(ours.run), summarise(theirs.run)
    whole = not (ours.run.pruned or theirs.run.pruned)
    diverged_at = _divergence(ours, theirs) if whole else None
    placings = partial(as_played, ours), partial(as_played, theirs)
    found = Comparison(
        first=one,
        second=other,
        same_digest=one.digest == other.digest,
        settings=[
            SettingChange(
                key=key, first=before, second=after, words=change_in_words(before, after, *placings)
            )
            for key, before, after in differences(ours.settings, theirs.settings)
        ],
        diverged_at=None if diverged_at is None else iso(diverged_at),
        pnl_difference=round(other.pnl - one.pnl, 6),
        paired_skill=_paired_skill(ours, theirs) if whole else None,
        paired_outlook=paired_outlook(ours.run, theirs.run),
        findings=[],
    )
    return found.model_copy(update={"findings": [*findings(found, ours, theirs)]})


def _divergence(first: History, second: History) -> Time | None:
    pairs = zip(first.decisions, second.decisions, strict=False)
    times = [min(one.time, other.time) for one, other in pairs if one != other][:1]
    both = first.equity.keys() & second.equity.keys()  # the same forecast may be sized otherwise
    times += [time for time in both if first.equity[time] != second.equity[time]]
    return min(times, default=None)


def _paired_skill(first: History, second: History) -> PairedSkill | None:
    if first.simulated and first.run.seed != second.run.seed:
        return None  # markets of two worlds have nothing in common but their numbers
    shared = {
        market_id: result
        for market_id, result in first.results.items()
        if second.results.get(market_id) == result
        and first.markets[market_id].question == second.markets[market_id].question
    }
    if not shared:
        return None
    errors = np.vstack(
        [errors_by_event(tabulate(run.forecasts, shared)) for run in (first, second)]
    )
    sums = np.column_stack([errors.sum(axis=1), resampled_sums(errors)])
    if not sums[[1, 3], 0].all():
        return None
    ours, our_market, theirs, their_market = sums[:, sums[[1, 3]].all(axis=0)]
    gains, events = ours / our_market - theirs / their_market, errors.shape[1]
    bounds = interval(gains[1:]) if events > 1 else None
    return PairedSkill(markets=len(shared), events=events, difference=gains[0], interval=bounds)

"""The report: one HTML file that needs nothing else.

Its first page is plain HTML. The others are stored compressed, and a small script unpacks each
when it is visited, so that thousands of debates cost little space and no time to open.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from heapq import nsmallest
from itertools import chain, islice
from pathlib import Path

from markupsafe import Markup

from swarmdesk.core import files
from swarmdesk.core.database import snapshot
from swarmdesk.core.errors import InputError
from swarmdesk.engine.analysis.explanation import explain_many
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.store import get_experiment, list_experiments
from swarmdesk.report.comparisons import arm_page, comparison, experiment_page
from swarmdesk.report.pages import Charted, RunPages, lesson_page, nearest_lessons
from swarmdesk.report.site import Site, asset, path
from swarmdesk.report.views.record import Record, open_record
from swarmdesk.report.wording import counted, source_name

TRADED = 1_500  # decisions: those that moved the profit most
DECISIONS = 1_200  # the rest go in up to this
MARKETS = 1_000
ORDERS = 300  # in place of each of the above, for a strategy, which may trade without end
LESSONS = 2_000  # and those that the decisions recalled
CHARTED = 48  # markets: drawing is the slowest part of writing
MAPPED = 12  # of those, the ones whose beliefs, rumour and one agent are drawn too
POSTS = 150  # of each feed
BUNDLE = 100  # pages that are compressed together

Pages = dict[str, Callable[[], Markup]]


@dataclass(frozen=True)
class Written:
    path: Path
    bytes: int
    left_out: tuple[str, ...]


@snapshot()
def write_report(run: str, out: str | Path, other: str | None = None) -> Written:
    """`run` may name an experiment. Given `other`, it opens with both runs side by side."""
    _check_destination(Path(out))
    pages: Pages = {}
    site = Site(pages)
    if other is None and (experiment := _experiment(run)):
        base = path("experiments", experiment.experiment_id)
        pages[base] = partial(experiment_page, site, experiment)
        for place in range(1, len(experiment.arms)):
            pages[base + path("arms", place)] = partial(arm_page, site, experiment, place)
        html = _document(site, pages, f"Experiment {experiment.experiment_id}")
        return Written(Path(out), _write(Path(out), html), ())
    records = [open_record(name) for name in (run, other) if name is not None]
    if len({record.run.run_id for record in records}) < len(records):
        raise InputError(f"Both names stand for run {records[0].run.run_id}. Give two runs.")
    if other is not None:
        pages["/"] = lambda: site.render("compare", body=comparison(site, *records))
    left_out = [note for each in records for note in _add_run(pages, site, each, len(records))]
    title = " and ".join(
        f"{source_name(each.run.source)} {each.run.name or each.run.run_id}" for each in records
    )
    return Written(Path(out), _write(Path(out), _document(site, pages, title)), tuple(left_out))


def _experiment(name: str) -> Experiment | None:
    """A name that could be either is a run's."""
    try:
        open_record(name)
    except InputError:
        if name and any(each.experiment_id.startswith(name) for each in list_experiments()):
            return get_experiment(name)
    return None


def _add_run(pages: Pages, site: Site, record: Record, sharing: int) -> tuple[str, ...]:
    """Returns what was left out. `sharing` runs divide the room between them."""
    run = RunPages(site, record)
    room = (TRADED, DECISIONS, MARKETS) if record.by_desk else (ORDERS,) * 3
    traded, decisions, listed = (each // sharing for each in room)
    chosen, markets = _choose_decisions(run, traded, decisions), [*run.markets.items()][:listed]
    run.paged.update(chosen)
    base, charted = run.base, CHARTED // sharing
    notes = tuple(_left_out(run, len(chosen), len(markets), charted))
    pages[base] = partial(run.overview, notes)
    if record.learns:
        pages[f"{base}/lessons"] = run.lesson_list
    if not record.run.pruned:
        pages[f"{base}/markets"] = run.market_list
        pages[f"{base}/trades"] = run.trade_list
        if record.has_posts:
            pages[f"{base}/feeds"] = partial(run.feeds, POSTS)
        for place, (market_id, line) in enumerate(markets):
            charts: Charted = "" if place >= charted else "all" if place < MAPPED else "timeline"
            pages[base + path("markets", market_id)] = partial(run.market, line, charts)
    ranked = (each for name in run.markets for each in record.lessons_by_market.get(name, ()))
    lessons = [*islice(ranked, LESSONS // sharing)]
    for decision in explain_many(record.run, chosen + record.failures):
        pages[base + path("decisions", decision.decision_id)] = partial(run.decision, decision)
        lessons += [each for each in nearest_lessons(decision) if not each.forgotten]
    for lesson in lessons:
        page, own = path("lessons", lesson.lesson_id), lesson.run_id == record.run.run_id
        if own or page not in pages:
            pages[page] = partial(lesson_page, site, lesson, run if own else None)
    return notes


def _left_out(run: RunPages, decisions: int, markets: int, charted: int) -> Iterator[str]:
    record, run_id = run.record, run.record.run.run_id
    if decisions < len(record.debated):
        yield (
            f"It holds {'the debates of' if record.by_desk else 'pages for'} {decisions:,} of "
            f"{len(record.debated):,} decisions: trades first, from the best and the worst inward, "
            f"then {'those that lessons cite, then ' * record.learns}the boldest forecasts. "
            f"`swarmdesk explain {run_id} NUMBER` prints any other."
        )
    if len(run.markets) > charted and not record.run.pruned:
        paged = f", and has pages for {markets:,}" * (markets < len(run.markets))
        yield (
            f"It draws {charted} of {counted(len(run.markets), 'market')}{paged}: those that moved "
            "the profit most, then those that resolved. `swarmdesk serve` draws every one."
        )
    if run.graded and run.graded.left_out:
        yield (
            f"It does not grade the first {run.graded.left_out:,} decisions. "
            f"`swarmdesk diagnose {run_id}` grades them all."
        )


def _choose_decisions(run: RunPages, most_traded: int, room: int) -> list[int]:
    """In the order of their markets, since pages that are alike compress well together."""
    record, steps = run.record, run.graded.diagnosis.steps if run.graded else ()
    by_profit = [each.decision_id for each in sorted(run.trades, key=lambda trade: trade.pnl)]
    ends = chain.from_iterable(zip(by_profit, reversed(by_profit), strict=True))
    traded = set(islice(dict.fromkeys(ends), most_traded))
    cited = {lesson.decision_id for lesson in record.lessons}
    rows = [row for rows in record.meetings.values() for row in rows]
    stored = [row for row in rows if row.decision_id in record.debated]
    first = nsmallest(
        room,
        stored,
        key=lambda row: (
            row.decision_id not in traded,
            row.decision_id not in cited,
            -abs(row.probability - row.price),
        ),
    )
    examples = {number for step in steps for number in step.examples}
    chosen = {row.decision_id for row in first} | traded | examples
    return [row.decision_id for row in stored if row.decision_id in chosen]


def _document(site: Site, pages: Pages, title: str) -> str:
    first, *rest = pages
    style, script = asset("style.css"), "".join(map(asset, ("pages.js", "report.js", "feeds.js")))
    return site.render(
        "report",
        title=title,
        first=first,
        body=pages[first](),
        bundles=_bundles(pages, rest),
        style=Markup(style),
        script=Markup(script),
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )


def _bundles(pages: Pages, paths: list[str]) -> Iterator[tuple[str, Markup]]:
    for start in range(0, len(paths), BUNDLE):
        bundle = {each: pages[each]() for each in paths[start : start + BUNDLE]}
        packed = gzip.compress(json.dumps(bundle).encode(), compresslevel=6, mtime=0)
        yield " ".join(bundle), Markup(base64.b64encode(packed).decode())


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _check_destination(out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file, such as {out / 'report.html'}.")
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")


def _write(out: Path, html: str) -> int:
    with files.replacing(out) as draft:
        return draft.write_bytes(html.encode())

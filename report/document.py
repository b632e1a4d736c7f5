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
from itertools import chain
from pathlib import Path

from markupsafe import Markup

from swarmdesk.core import files
from swarmdesk.core.database import snapshot
from swarmdesk.core.errors import InputError
from swarmdesk.engine.analysis.explanation import explain_many
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.store import get_experiment, list_experiments
from swarmdesk.report.pages import Charted, RunPages, comparison, experiment_page, lesson_page
from swarmdesk.report.site import Site, asset, path
from swarmdesk.report.views.record import Record, open_record
from swarmdesk.report.wording import counted, source_name

DECISIONS = 1_200  # those that traded go in however many there are, and the rest up to this
ORDERS = 300  # of a strategy, which may trade without end: those that moved the profit most
MARKETS = 300  # likewise
CHARTED = 48  # markets: drawing is the slowest part of writing
MAPPED = 12  # of those, the ones whose spread of beliefs is drawn too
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
        pages["/"] = partial(experiment_page, site, experiment)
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
    chosen = (
        _choose_decisions(run, DECISIONS // sharing)
        if record.by_desk
        else _choose_orders(run, ORDERS // sharing)
    )
    markets = list(run.markets.items())[: None if record.by_desk else MARKETS // sharing]
    base, charted, notes = run.base, CHARTED // sharing, []
    if not record.by_desk:
        if len(chosen) < len(record.debated) or len(markets) < len(run.markets):
            notes.append(
                f"It has pages for {len(chosen):,} of {counted(len(record.debated), 'decision')} "
                f"and {len(markets):,} of {counted(len(run.markets), 'market')}. "
                f"`swarmdesk runs export {record.run.run_id} DIR` writes them all."
            )
    elif len(chosen) < len(record.debated):
        notes.append(
            f"It holds the debates of {len(chosen):,} of {len(record.debated):,} decisions: all "
            "that traded, then those that lessons cite, then the boldest forecasts. "
            f"`swarmdesk explain {record.run.run_id} NUMBER` prints any other."
        )
    if len(run.markets) > charted and not record.run.pruned:
        notes.append(
            f"It draws {charted} of {counted(len(run.markets), 'market')}: those that moved the "
            "profit most, then those that resolved. `swarmdesk serve` draws every one."
        )
    pages[base] = partial(run.overview, tuple(notes))
    if record.learns:
        pages[f"{base}/lessons"] = run.lesson_list
    if not record.run.pruned:
        pages[f"{base}/markets"] = run.market_list
        pages[f"{base}/trades"] = run.trade_list
        if record.has_posts:
            pages[f"{base}/feeds"] = partial(run.feeds, POSTS)
        for place, (market_id, line) in enumerate(markets):
            charts: Charted = "all" if place < MAPPED else "timeline" if place < charted else ""
            pages[base + path("markets", market_id)] = partial(run.market, line, charts)
    for lesson in record.lessons:
        pages[path("lessons", lesson.lesson_id)] = partial(lesson_page, site, lesson, run)
    for decision in explain_many(record.run, chosen + record.failures):
        pages[base + path("decisions", decision.decision_id)] = partial(run.decision, decision)
        for lesson in (each for recalled in decision.recalled for each in recalled.lessons):
            inherited = partial(lesson_page, site, lesson, None)
            pages.setdefault(path("lessons", lesson.lesson_id), inherited)
    return tuple(notes)


def _choose_decisions(run: RunPages, room: int) -> list[int]:
    """In the order of their markets, since pages that are alike compress well together."""
    record, steps = run.record, run.graded.diagnosis.steps if run.graded else ()
    examples = {number for step in steps for number in step.examples}
    traded = {fill.decision_id for fill in record.fills}
    cited = {lesson.decision_id for lesson in record.lessons}
    rows = [row for rows in record.meetings.values() for row in rows]
    stored = [row for row in rows if row.decision_id in record.debated]
    ranked = sorted(
        stored,
        key=lambda row: (
            row.decision_id not in traded,
            row.decision_id not in cited,
            -abs(row.probability - row.price),
        ),
    )
    chosen = {row.decision_id for row in ranked[:room]} | traded | examples
    return [row.decision_id for row in stored if row.decision_id in chosen]


def _choose_orders(run: RunPages, room: int) -> list[int]:
    """The best trades and the worst, and then the first of the other decisions."""
    ranked = sorted(run.trades, key=lambda trade: trade.pnl)
    ends = chain.from_iterable(zip(ranked, reversed(ranked), strict=True))
    stored = run.record.debated
    traded = (each.decision_id for each in ends if each.decision_id in stored)
    return list(dict.fromkeys(chain(filter(None, traded), nsmallest(room, stored))))[:room]


def _document(site: Site, pages: Pages, title: str) -> str:
    first, *rest = pages
    style, script = asset("style.css"), asset("pages.js") + asset("report.js")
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

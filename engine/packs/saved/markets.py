"""A saved list of markets, such as a venue's API gives."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from swarmdesk.core.columns import Table
from swarmdesk.core.tables import column_key, read_table
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.packs.layout import MARKETS
from swarmdesk.engine.packs.markets import VOID, YES_OR_NO, markets_of
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.saved import roles
from swarmdesk.engine.packs.saved.roles import Role, filled, numbers_in
from swarmdesk.engine.packs.saved.sheet import Sheet, as_id
from swarmdesk.engine.packs.saved.tokens import venue_of, worded, yes_place

ROLES = {
    "market_id": roles.LISTED,
    "question": roles.QUESTION,
    "description": roles.DESCRIPTION,
    "event_id": roles.EVENT,
    "closes_at": roles.CLOSES,
    "closed_at": roles.CLOSED,
    "resolved_at": roles.RESOLVED,
    "outcome": roles.OUTCOME,
    "outcomes": roles.OUTCOMES,
}
COLUMNS = (*MARKETS.columns, "outcomes", "payouts", "token")
TIMES = ("closes_at", "closed_at", "resolved_at")
CALLED_OFF = ("cancel", "cancelled", "canceled", "invalid", "voided")


def take_markets(sheet: Sheet) -> bool:
    for ours in (*MARKETS.columns, "outcomes"):
        sheet.take(ours, ROLES.get(ours, Role(ours)))
    sheet.take("token", roles.SUBTITLE)
    if "outcome" not in sheet.taken:
        sheet.take("payouts", roles.PAYOUTS)
    if not sheet.taken.keys() >= {"market_id", "question"}:
        return False
    # Reddit's posts have an id and a title too.
    plain = [column_key(sheet.taken[ours]) for ours in MARKETS.required] == ["id", "title"]
    return not plain or bool(sheet.taken.keys() & {*TIMES, "outcome", "payouts"})


def read_saved_markets(sheet: Sheet, resolved_at: Time | None) -> Pack:
    """`resolved_at` dates the outcomes that the file does not."""
    theirs = read_table(sheet.path, list(dict.fromkeys(sheet.taken.values())))
    empty = [""] * len(theirs)
    cells = {ours: list(theirs.cells.get(sheet.taken.get(ours, ""), empty)) for ours in COLUMNS}
    for ours in ("market_id", "event_id"):
        cells[ours] = list(map(as_id, cells[ours]))
    for ours in TIMES:
        cells[ours] = ["" if time is None else iso(time) for time in sheet.times(theirs, ours)]
    # Kalshi asks an event's markets one question, and names each one's candidate apart.
    asked = Counter(
        question for question, _ in {*zip(cells["question"], cells["token"], strict=True)}
    )
    cells["question"] = [
        worded(question, label) if asked[question] > 1 else question
        for question, label in zip(cells["question"], cells["token"], strict=True)
    ]
    if "venue" not in sheet.taken:
        cells["venue"] = [venue_of(sheet)] * len(theirs)
    ours_alone = all(column_key(ours) == column_key(name) for ours, name in sheet.taken.items())
    if resolved_at is not None or not (ours_alone and "resolved_at" in sheet.taken):
        _settle_outcomes(sheet, cells, "" if resolved_at is None else iso(resolved_at))
    table = _without_repeats(replace(theirs, cells={**cells}, names=sheet.taken))
    markets, resolutions, closings = markets_of(table)
    return Pack(tuple(markets), (), tuple(resolutions), unresolved=tuple(closings))


def _settle_outcomes(sheet: Sheet, cells: dict[str, list[str]], resolved_at: str) -> None:
    """Leaves only the outcomes that a pack can hold, and says which it cannot."""
    undated, unknown = [], []
    name = sheet.taken.get("outcome") or sheet.taken.get("payouts", "")
    # A winner of 0 may be the first outcome, which is YES, or a payout of nothing.
    placed = "outcomes" in sheet.taken and "win" in name.casefold() and not sheet.given("outcome")
    for row, market_id in enumerate(cells["market_id"]):
        labels, written = _items(cells["outcomes"][row]), cells["outcome"][row]
        if len(labels) == 2:
            cells["question"][row] = worded(cells["question"][row], labels[yes_place(labels)])
        outcome = _outcome(written, labels, numbers_in(_items(cells["payouts"][row])))
        outcome = "" if placed and numbers_in([outcome]) else outcome
        time = cells["resolved_at"][row] or resolved_at
        if outcome and not time:
            undated.append(f"{market_id} {outcome}")
        elif not outcome and filled([written]):
            unknown.append(f"{market_id} {written[:40]}")
        cells["outcome"][row], cells["resolved_at"][row] = (
            (outcome, time) if outcome and time else ("", "")
        )
        if cells["resolved_at"][row] and cells["closed_at"][row] > time:
            cells["closed_at"][row] = time
    if undated:
        sheet.note(
            f"{name} ({_some(undated)}) needs a time of resolution, so {len(undated):,} outcomes "
            "were left out. Import it again with --column resolved_at=NAME or --resolved-at T."
        )
    if unknown:
        sheet.note(
            f"{name} ({_some(unknown)}) is not surely yes, no or a payout, so {len(unknown):,} "
            "outcomes were left out. Fill them in in markets.csv."
        )


def _outcome(written: str, labels: Sequence[str], payouts: Sequence[object]) -> str:
    word, names = written.casefold(), [label.casefold() for label in labels]
    if word in YES_OR_NO or word == VOID or word in CALLED_OFF:
        return VOID if word in CALLED_OFF else word
    if len(names) == 2 and word in names:
        return "yes" if names.index(word) == yes_place(labels) else "no"
    if list(payouts) in ([1, 0], [0, 1]):
        return "yes" if payouts[yes_place(labels)] else "no"
    return written if any(0 <= each <= 1 for each in numbers_in([written])) else ""


def _items(cell: str) -> list[str]:
    """Of a list as JSON or Python writes it, or parted by bars."""
    if cell.startswith("[") and (quoted := re.findall(r"""(["'])(.*?)\1(?=,|\])""", cell[:1_000])):
        return [item for _, item in quoted]
    return [item.strip() for item in re.split(r"[|;,]", cell.strip("[]")) if item.strip()]


def _without_repeats(table: Table) -> Table:
    """Pages that overlap list a market twice."""
    rows = dict(zip(zip(*table.cells.values(), strict=True), table.lines, strict=True))
    cells = {name: [row[at] for row in rows] for at, name in enumerate(table.cells)}
    return replace(table, lines=list(rows.values()), cells={**cells})


def _some(cases: Sequence[str]) -> str:
    return ", ".join(cases[:5]) + (", …" if len(cases) > 5 else "")

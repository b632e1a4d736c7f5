"""Which market, and which of its tokens, each row of saved prices or trades is of."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from swarmdesk.core.arrays import EMPTY, Array
from swarmdesk.core.cells import shown
from swarmdesk.core.columns import cell_error
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import column_key
from swarmdesk.engine.packs.charts import id_of
from swarmdesk.engine.packs.saved.roles import parsed
from swarmdesk.engine.packs.saved.rows import LABELS, Rows, groups, of_yes
from swarmdesk.engine.packs.saved.sheet import as_id
from swarmdesk.engine.packs.saved.tokens import NO, YES, venue_of, worded, yes_in
from swarmdesk.market.markets import Market

FIRST_OF_TWO = ("up", "over", "long")


@dataclass
class Catalogue:
    """The pack's markets, and those that this import has met."""

    markets: dict[str, Market]
    market_id: str | None  # from --market and --question, for a file that names no market
    question: str | None
    new: list[Market] = field(default_factory=list)

    def add(self, market: Market) -> None:
        if self.markets.setdefault(market.market_id, market) is market:
            self.new.append(market)


def place_markets(rows: Rows, catalogue: Catalogue, traded: bool) -> tuple[list[str], Array, Array]:
    """The markets' ids, each row's place in them, and whether it is of the NO token."""
    key = next((ours for ours in ("market_id", "slug", "question") if ours in rows.columns), None)
    rows.need(*filter(None, [key]))
    keys = [name for name in (key, "token", "token_index", "token_id") if name in rows.columns]
    firsts, group = groups([rows.columns[name] for name in keys], len(rows.lines))
    by_market: dict[str, list[dict[str, str]]] = defaultdict(list)
    described = {
        ours: _texts(rows, ours, firsts, group)
        for ours in (*LABELS, "market_id")
        if ours in rows.labels and ours != "closes_at"
    }
    for number, row in enumerate(firsts.tolist()):
        cells = {ours: texts[number] for ours, texts in described.items()}
        by_market[cells.get(key or "", "")].append(cells | {"group": str(number), "row": str(row)})
    paired = traded or "token_id" in keys or bool(rows.sheet.given("token"))
    paired = paired or bool({"token", "side"} & {*parsed(rows.sheet.taken.get("token", "")).words})
    paired = paired or any(len(each) > 1 for each in by_market.values())
    if not paired and "token" in keys and rows.where("token", *NO).any():
        name = rows.sheet.taken.pop("token")
        rows.sheet.note(
            f"{name} has one value in each market, so it may be the result, and every price was "
            f"read as YES's. If it names the token that is priced, give --column token={name}."
        )
    ids: dict[str, int] = {}
    places, against = np.zeros(len(firsts), np.int32), np.zeros(len(firsts), bool)
    finder = _Finder(rows, catalogue, set(by_market))
    for name, tokens in by_market.items():
        market = finder.market(name, max(tokens, key=lambda cells: bool(cells.get("question"))))
        sides = _sides(rows, market, tokens) if paired else [(market, False)] * len(tokens)
        for cells, (found, is_no) in zip(tokens, sides, strict=True):
            catalogue.add(found)
            places[int(cells["group"])] = ids.setdefault(found.market_id, len(ids))
            against[int(cells["group"])] = is_no
    finder.say()
    turned = of_yes(rows.sheet) and not traded
    return list(ids), places[group], against[group] & (not turned)


def _texts(rows: Rows, ours: str, firsts: Array, group: Array) -> list[str]:
    """For each group, its first row's, or else that of any row that has one."""
    column = rows.columns[ours]
    places = column[firsts]
    if (lacking := places == EMPTY).any():
        others = lacking[group] & (column != EMPTY)
        places[group[others]] = column[others]
    labels = [*rows.labels[ours], ""]
    return [as_id(labels[place]).replace("\xa0", " ") for place in places.tolist()]


class _Finder:
    """Finds the market that a file names in the pack, or else describes it."""

    def __init__(self, rows: Rows, catalogue: Catalogue, names: set[str]) -> None:
        self.rows, self.catalogue = rows, catalogue
        self.venue: str | None = None
        self.only = catalogue.question if len(names) == 1 else None
        self.how: Counter[str] = Counter()
        self.by_words = defaultdict(list)
        for market in catalogue.markets.values():
            if market.market_id not in names:
                self.by_words[_letters(market.question)].append(market)

    def market(self, name: str, cells: Mapping[str, str]) -> Market:
        sheet, known = self.rows.sheet, self.catalogue.markets
        question = cells.get("question") or _unslugged(
            cells.get("slug", ""), cells.get("token", "")
        )
        if not name:  # the whole file is of one market
            question = self.catalogue.question or sheet.path.stem
            name = self.catalogue.market_id or id_of(question)
        elif "market_id" not in cells and "slug" not in cells:
            name = id_of(question)
        elif " " in name and column_key(sheet.taken.get("market_id", "")) == "market":
            name, question = id_of(name), question or name
        if name in known:
            return known[name]
        if column_key(sheet.taken.get("market_id", "")) != "marketid":  # there, it may be a typo
            question = question or _unslugged(name, cells.get("token", ""))
        if not (question := question or self.only or ""):
            line, theirs = self.rows.lines.item(int(cells["row"])), sheet.taken.get("market_id", "")
            cause = f"{shown(name)} is not in markets.csv. Import a table of markets with it."
            raise cell_error(sheet.path, line, theirs, cause)
        # A venue has several kinds of id for one market, and may ask one question twice.
        alike = self.by_words[_letters(question)]
        if len(alike) == 1 and _kind_of_id(alike[0].market_id) != _kind_of_id(name):
            self.how["matched"] += 1
            return alike.pop()
        self.how["slug"] += question not in (
            *cells.values(),
            self.catalogue.question,
            sheet.path.stem,
        )
        self.venue = venue_of(sheet) if self.venue is None else self.venue
        closes = self.rows.columns.get("closes_at")
        time = EMPTY if closes is None else closes.item(int(cells["row"]))
        event_id, closes_at = cells.get("event_id", ""), None if time == EMPTY else time
        return Market(name, question, event_id=event_id, closes_at=closes_at, venue=self.venue)

    def say(self) -> None:
        if count := self.how["matched"]:
            self.rows.sheet.note(f"{count:,} of its markets were found in the pack by question.")
        if self.how["slug"]:
            self.rows.sheet.note("Its questions were made from slugs. Edit them in markets.csv.")


def _sides(
    rows: Rows, market: Market, tokens: Sequence[Mapping[str, str]]
) -> list[tuple[Market, bool]]:
    """For each token, its market and whether it is that market's NO."""
    labels = [each.get("token", "") for each in tokens]
    words = [label.casefold() for label in labels]
    indexes = [each.get("token_index", "").removesuffix(".0") for each in tokens]
    if set(words) <= {*YES, *NO}:
        return [(market, word in NO) for word in words]
    if len(set(words) - {""}) > 2:  # the id is an event's
        rival = replace(market, event_id=market.event_id or market.market_id)
        return [
            (replace(rival, market_id=id_of(text), question=text), False)
            for text in (worded(market.question, label) for label in labels)
        ]
    if set(indexes) <= {"0", "1"}:
        yes = labels[indexes.index("0")] if "0" in indexes else ""
        against = [index == "1" for index in indexes]
    elif all(words):
        first = min(labels, key=lambda label: (label.casefold() not in FIRST_OF_TWO, label))
        yes = yes_in(market.question) or first
        against = [word != yes.casefold() for word in words]
    elif len(tokens) == 1:
        if "token_id" in rows.columns and not of_yes(rows.sheet):
            rows.sheet.note(
                f"Nothing says which token {rows.sheet.taken['token_id']} names, and it was read "
                "as YES. Name a column of Yes and No with --column token=NAME."
            )
        return [(market, False)]
    else:
        raise InputError(
            f"{rows.sheet.path}: {shown(market.market_id)} has rows of two tokens, and nothing "
            "says which is YES. Name a column of Yes and No with --column token=NAME."
        )
    if yes_in(market.question) or (
        not any(against) and yes.casefold() in market.question.casefold()
    ):
        return [(market, is_no) for is_no in against]
    question = worded(market.question, yes or (labels[0] and f"not {labels[0]}"))
    return [(replace(market, question=question), is_no) for is_no in against]


def _unslugged(slug: str, name: str) -> str:
    """Nothing for an id that is no slug. `name` gets its capitals back."""
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)+", slug) or not re.search(
        "[g-z]{1}.*-|-.*[g-z]", slug
    ):
        return ""
    words = slug.replace("-", " ")
    words = words.replace(name.casefold(), name, 1) if name.casefold() not in (*YES, *NO) else words
    return f"{words[0].upper()}{words[1:]}?"


def _letters(question: str) -> str:
    return re.sub(r"[^\w<>]|_", "", re.sub(r" \(YES = .+\)$", "", question).casefold())


def _kind_of_id(market_id: str) -> str:
    return "number" if market_id.isdigit() else "hash" if market_id.startswith("0x") else "words"

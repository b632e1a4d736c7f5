"""A change of settings, in words."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import TypeGuard

from pydantic import BaseModel

from swarmdesk.core.odds import percent
from swarmdesk.engine.config.changes import differences
from swarmdesk.engine.config.interventions import Campaign, Intervention, Silence, Story

SHORT, LONGEST = 80, 400  # characters of a value that is shown whole, and of one that is cut
MOST_LINES = 8
NAMING = ("name", "id", "category", "text")  # the first that an item has tells it from the others

Placing = Callable[[Intervention], str]  # when it falls, and on what market


def as_planned(plan: Intervention) -> str:
    if isinstance(plan, Silence):
        return f"at tick {plan.tick}"
    market = f"market {plan.market}" if plan.market else "the open market that closes last"
    return f"at tick {plan.tick}, on {market}"


def change_in_words(
    before: object, after: object, first: Placing = as_planned, second: Placing = as_planned
) -> list[str]:
    """A line for each thing that was changed, removed or added."""
    lines = []
    if isinstance(before, str) and isinstance(after, str) and "\n" in before + after:
        lines = [*_edits(before.splitlines(), after.splitlines())]
    elif _are_sections(before) and _are_sections(after):
        lines = [*_items(before, after, first, second)] or ["The same, in another order"]
    if len(lines) > MOST_LINES:
        return [*lines[: MOST_LINES - 1], f"And {len(lines) - MOST_LINES + 1:,} more changes"]
    return lines or [f"From {_value(before)} to {_value(after)}"]


def _are_sections(value: object) -> TypeGuard[list[BaseModel]]:
    return isinstance(value, list) and all(isinstance(each, BaseModel) for each in value)


def _edits(before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield from (f"Removes {_quoted(line)}" for line in before[start:end] if line)
            yield from (f"Adds {_quoted(line)}" for line in after[new_start:new_end] if line)


def _items(
    before: Sequence[BaseModel], after: Sequence[BaseModel], first: Placing, second: Placing
) -> Iterator[str]:
    gone, new = _lacking(after, before), _lacking(before, after)
    for old in gone:
        name = _name(old)
        if name and (twin := next((each for each in new if _name(each) == name), None)):
            new.remove(twin)
            changes = (
                f"{key} from {_value(was)} to {_value(now)}"
                for key, was, now in differences(old, twin)
            )
            yield f"For {_quoted(name)}: {', '.join(changes)}"
        else:
            yield f"Removes {_item(old, first)}"
    yield from (f"Adds {_item(each, second)}" for each in new)


def _lacking(held: Sequence[BaseModel], items: Sequence[BaseModel]) -> list[BaseModel]:
    """Two equal rumours are more than one."""
    counts = Counter(each.model_dump_json() for each in held)
    lacking = []
    for each in items:
        counts[key := each.model_dump_json()] -= 1
        if counts[key] < 0:
            lacking.append(each)
    return lacking


def _name(item: BaseModel) -> str | None:
    named = (getattr(item, field, None) for field in NAMING)
    return None if isinstance(item, Story) else next(filter(None, named), None)


def _item(item: BaseModel, placing: Placing) -> str:
    if isinstance(item, Campaign):
        return (
            f"a campaign of bots {placing(item)}: {percent(item.share)} of accounts push a chance "
            f"of {percent(item.probability)} for {item.ticks} ticks"
        )
    if isinstance(item, Silence):
        length = f"for {item.ticks} ticks" if item.ticks else "for good"
        return f"the silencing of {item.account} {placing(item)}, {length}"
    if isinstance(item, Story):
        what = f"{'a rumour' if item.kind == 'rumour' else 'news'} {placing(item)}"
        what += f": {_quoted(item.text)}" if item.text else ", in stock words"
        return _with_fields(what, item, {"kind", "tick", "market", "text"})
    name = _name(item)
    told = {field for field in NAMING if getattr(item, field, None) == name}
    return _with_fields(_quoted(name) if name else "one", item, told)


def _with_fields(what: str, item: BaseModel, told: set[str]) -> str:
    fields = item.model_dump(exclude=told, exclude_defaults=True)
    return f"{what} ({_value(fields)})" if fields else what


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, BaseModel):
        return _value(value.model_dump(exclude_defaults=True))
    if isinstance(value, dict):
        return ", ".join(f"{key} {_value(each)}" for key, each in value.items()) or "none"
    if isinstance(value, list):
        return _cut(", ".join(map(_value, value))) or "none"
    if isinstance(value, int | float):
        return f"{value:,}".removesuffix(".0")
    if isinstance(value, str) and (len(value.split()) != 1 or len(value) > SHORT):
        return _quoted(value)
    return "unset" if value is None else str(value)


def _quoted(text: str) -> str:
    return f"“{_cut(text)}”"


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}…"

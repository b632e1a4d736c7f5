"""Reads the rules off a fitted model."""

from collections.abc import Iterator, Mapping, Sequence
from math import sqrt
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from swarmdesk.memory.cases import Case, Rows
from swarmdesk.memory.design import EVERYTHING
from swarmdesk.memory.patterns import (
    CITED,
    FAULTS,
    NOTE,
    PRICE,
    REBUTTAL,
    SEATS_VIEW,
    VIEW,
    WALLET,
    Recalled,
    kind_in_words,
)
from swarmdesk.memory.readings import ANALYSTS, REAL, Readings
from swarmdesk.memory.rules import Record, Rule, Subject, Verdict
from swarmdesk.memory.similarity import CELLS, PRICE_WORDS, TILT_UNIT
from swarmdesk.memory.subjects import name_topic

FEWEST = 15  # markets, for a rule on a group
SURE, NOTHING = 2.0, 0.15  # standard deviations from zero; and a chance of being real
ENOUGH = 60  # markets, before prices are called fair
SAME_SUBJECT = 0.9  # halves of a topic that are closer than this are not told apart
SAME_MARKETS = 0.7  # the overlap at which two groups are one
RANGES = ("Long shots", "Underdogs", "Toss-ups", "Favourites", "Near certainties")
TYPICAL_PRICES = (0.05, 0.2, 0.5, 0.8, 0.95)


def rules_of(readings: Readings, notes: Mapping[str, str]) -> list[Rule]:
    """`notes` has the text of each, by id."""
    placed = [
        (leaf, case) for leaf, cases in enumerate(readings.model.by_leaf) for case, _ in cases
    ]
    cases = [case for _, case in placed]
    known_at = max(case.filed.known_at for case in cases)
    return [
        *_topics(readings, cases, np.array([leaf for leaf, _ in placed]), known_at),
        *_prices(readings, known_at),
        *_cues(readings, cases, notes, known_at),
        *_authors(readings, known_at),
    ]


def _topics(readings: Readings, cases: list[Case], leaves: Rows, known_at: int) -> Iterator[Rule]:
    """The pack's categories, the groups that stand apart by wording, and any that is mispriced."""
    model, topics = readings.model, readings.model.columns.topics
    nodes, first_category = len(topics.centres), -len(model.columns.categories)
    inputs = np.zeros((len(cases), len(model.groups.names)))
    inputs[:, :nodes] = model.groups.members[leaves, :nodes]
    for row, case in enumerate(cases):
        if (place := model.columns.categories.get(case.category)) is not None:
            inputs[row, first_category + place] = 1
    named = {first_category + place: name for name, place in model.columns.categories.items()}
    chiefs = [int(each.argmax()) for each in model.effects.chances if each.sum() > 0.5]
    groups = [
        *named,
        *(each for each in chiefs if each < nodes),
        *([] if named else _cut(readings)),
    ]
    told: list[NDArray[np.bool_]] = []
    for group in groups:
        within = inputs[:, group] > 0
        overlaps = ((within & each).sum() / (within | each).sum() for each in told)
        if within.sum() < FEWEST or max(overlaps, default=0) >= SAME_MARKETS:
            continue
        told.append(within)
        members = [case for case, belongs in zip(cases, within.tolist(), strict=True) if belongs]
        others = [case for case, belongs in zip(cases, within.tolist(), strict=True) if not belongs]
        name = name_topic(*([case.filed.question for case in each] for each in (members, others)))
        if group in named:
            name = f"{named[group]} ({name[0].lower() + name[1:] if name[1:2].islower() else name})"
        belonging = inputs[within].mean(axis=0)
        mean, variance = readings.moments(belonging)
        yield _topic(name, members, mean, sqrt(variance), belonging @ readings.chances, known_at)


def _cut(readings: Readings) -> Iterator[int]:
    topics = readings.model.columns.topics
    leaves, nodes = len(topics.paths), [len(topics.centres) - 1]
    while nodes:
        node = nodes.pop()
        if node >= leaves and topics.gaps[node - leaves] >= SAME_SUBJECT:
            nodes += topics.children[node - leaves]
        else:
            yield node


def _topic(
    name: str, cases: Sequence[Case], mean: float, deviation: float, chance: float, known_at: int
) -> Rule:
    outcomes = np.array([case.outcome for case in cases])
    prices = expit([case.log_odds[0] for case in cases])
    record = Record(len(cases), float(outcomes.sum()), round(float(prices.sum()), 1))
    questions = np.array([case.question for case in cases])
    centre = questions.mean(axis=0) / np.linalg.norm(questions.mean(axis=0))
    verdict = _verdict(mean, deviation, record)
    # The best examples are typical of the topic, and show what the rule warns of.
    telling = questions @ centre + (outcomes - prices) * {"up": 1, "down": -1}.get(verdict, 0)
    best = np.argsort(-telling, kind="stable")[:CITED].tolist()
    return Rule(
        "topic",
        PRICE,
        name,
        verdict,
        record,
        mean,
        round(deviation, 3),
        round(min(1.0, float(chance)), 3),
        tuple(cases[each].filed.lesson_id for each in best),
        known_at,
        vector=tuple(centre.round(3).tolist()),
    )


def _prices(readings: Readings, known_at: int) -> Iterator[Rule]:
    """Each price range, the favourite's side, and any narrower cell that is mispriced."""
    model, nodes = readings.model, len(readings.model.columns.topics.centres)
    chiefs = {int(each.argmax()) for each in model.effects.chances if each.sum() > 0.5}
    tilts = {2 * nodes - 1} | {each for each in chiefs if nodes <= each < 2 * nodes}
    cells = {2 * nodes + each for each in range(len(RANGES))}
    cells |= {each for each in chiefs if 0 <= each - 2 * nodes < len(CELLS)}
    newest = tuple(cases[-1][0].filed.lesson_id for cases in model.by_leaf if cases)[:CITED]
    for group in sorted(tilts | cells):
        inputs, price = np.zeros(len(model.groups.names)), 0.8
        name = model.groups.names[group].replace(EVERYTHING, "markets").capitalize()
        if group in cells:
            ranges = (n for n, words in enumerate(PRICE_WORDS) if words in name)
            price, inputs[group] = TYPICAL_PRICES[next(ranges, 2)], 1
        if 0 <= (place := group - 2 * nodes) < len(RANGES):
            name = f"{RANGES[place]}, {PRICE_WORDS[place]}"
        inputs[group if group in tilts else 2 * nodes - 1] = np.log(price / (1 - price)) / TILT_UNIT
        markets, right, expected = readings.records[group].tolist()
        if markets >= FEWEST:
            record = Record(round(markets), round(right, 2), round(expected, 1))
            mean, variance = readings.moments(inputs)
            doubt = round(sqrt(variance), 3), round(min(1.0, readings.chances @ (inputs != 0)), 3)
            verdict = _verdict(mean, sqrt(variance), record)
            yield Rule(
                "prices",
                PRICE,
                name,
                verdict,
                record,
                mean,
                *doubt,
                newest,
                known_at,
                price,
                favourite=group in tilts,
                pattern=model.groups.names[group],
            )


def _cues(
    readings: Readings, cases: Sequence[Case], notes: Mapping[str, str], known_at: int
) -> Iterator[Rule]:
    model, sizes = readings.model, dict[str, list[float]]()
    for case in cases[-500:]:
        for cue, size in zip(case.cues, abs(case.inputs).max(axis=1).tolist(), strict=True):
            sizes.setdefault(cue, []).append(size)
    for cue in model.columns.cues:
        family, _, name = cue.rpartition("/")[0].partition(":")
        if not (found := readings.of_cue(ANALYSTS, cue)):
            continue
        kinds: dict[str, tuple[Subject, str]] = {
            "signal": ("signal", name),
            VIEW: ("model", "the seats" if cue == SEATS_VIEW else name),
            REBUTTAL: ("rebuttal", FAULTS.get(name, name)),
            NOTE: ("note", notes.get(name, "")),
        }
        subject, name = kinds.get(family, ("evidence", kind_in_words(cue)))
        weight = found.estimate.mean + model.priors.of(cue).mean
        column = model.columns.cues[cue]
        markets, right, expected = model.records[column].tolist()
        record = Record(round(markets), round(right, 2), round(expected, 1))
        verdict = _cue_verdict(
            found, weight, model.weights.told[column - model.columns.grouped] > 1
        )
        if subject == "rebuttal":
            weight = readings.rebuttal_weights[cue.rpartition("/")[0].partition(":")[2]]
        push = round(median(sizes.get(cue, [1.0])), 3)
        yield _rule(subject, name, found, verdict, record, weight, known_at, push)


def _authors(readings: Readings, known_at: int) -> Iterator[Rule]:
    authors, followed = readings.model.authors, readings.model.columns.followed
    for author, place in authors.places.items():
        if found := readings.of_author(author):
            markets, right, expected = authors.sums[place, 2:].tolist()
            record = Record(round(markets), round(right, 2), round(expected, 1))
            weight = found.estimate.mean if author in followed else 0.0
            verdict = _cue_verdict(found, weight, tested=False)
            name = author[1].removeprefix(WALLET)
            subject: Subject = "author" if name == author[1] else "wallet"
            yield _rule(subject, name, found, verdict, record, weight, known_at, 1.0)


def _rule(
    subject: Subject,
    name: str,
    found: Recalled,
    verdict: Verdict,
    record: Record,
    weight: float,
    known_at: int,
    push: float,
) -> Rule:
    doubt = found.estimate.deviation, found.estimate.chance
    cited = found.lesson_ids, known_at
    return Rule(
        subject, found.cue, name, verdict, record, round(weight, 4), *doubt, *cited, 0.5, push
    )


def _verdict(mean: float, deviation: float, record: Record) -> Verdict:
    """A bias is claimed only where the plain counts show it too."""
    surplus = record.right - record.expected
    if abs(mean) > SURE * deviation and mean * surplus > 0 and abs(mean) > 0.05:
        return "up" if mean > 0 else "down"
    spread = sqrt(record.expected * (1 - record.expected / record.markets))
    return "fair" if record.markets >= ENOUGH and abs(surplus) <= SURE * spread else "unproven"


def _cue_verdict(found: Recalled, weight: float, tested: bool) -> Verdict:
    if abs(weight) > SURE * found.estimate.deviation and found.estimate.chance >= REAL:
        return "up" if weight > 0 else "down"
    enough = tested and found.markets >= ENOUGH
    return "fair" if enough and found.estimate.chance < NOTHING else "unproven"

"""Lessons made by hand, and a model that has taken them in."""

from dataclasses import replace

import numpy as np

from swarmdesk.core.embeddings import embed
from swarmdesk.core.odds import expit
from swarmdesk.engine.packs.generated import NAMES, TOPICS
from swarmdesk.memory.lessons import Lesson, Numbers, Observation, Samples
from swarmdesk.memory.priors import Priors
from swarmdesk.memory.recall import Recall
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import Situation

QUESTIONS = {
    topic: [form.format(name) for name in NAMES for form in forms]
    for topic, forms in TOPICS.items()
}


def lesson(
    number, question, outcome, base=0.0, days=4, inputs=None, call=None, event="", decisions=1
):
    """The research manager's. Every decision saw the same. `call` is an author and a wager."""
    name = f"m{number:04}"
    samples = Samples(
        tuple(range(1, decisions + 1)),
        (base,) * decisions,
        (days,) * decisions,
        (0.0,) * decisions,
        {cue: (push,) * decisions for cue, push in (inputs or {}).items()},
        "",
    )
    calls = (Observation(f"author:{call[0]}", base, call[1], decision_id=1),) if call else ()
    return Lesson(
        lesson_id=name,
        journal="journal",
        run_id="run",
        world="recorded",
        world_id="world",
        market_key=name,
        market_id=name,
        event=event or name,
        question=question,
        role="manager",
        occasion="resolution",
        known_at=number,
        counts_from=number,
        situation="",
        lesson="",
        gist="",
        decision_id=1,
        numbers=Numbers(expit(base), expit(base), outcome, calls, samples),
    )


def history(count, flaw, seed=0, topics=tuple(TOPICS)):
    """`flaw` gives the truth less the price, from the topic, the price and the days left."""
    luck = np.random.default_rng(seed)
    for number in range(count):
        topic, base, days = topics[number % len(topics)], luck.normal(0, 1.2), luck.choice([1, 30])
        outcome = float(luck.random() < expit(base + flaw(topic, base, days)))
        yield lesson(number, str(luck.choice(QUESTIONS[topic])), outcome, base, float(days))


def calls(rights, author="ann", first=0):
    """YES and NO in turn, so that no bias of the price can account for them."""
    for number, right in enumerate(rights, first):
        yes = number % 2 == 0
        yield lesson(number, "Q?", float(yes == right), call=(author, 1.0 if yes else -1.0))


def stormy(topic, base, days):
    return 1.5 * (topic == "weather")


def as_released(each):
    """No samples: the manager kept the price at each decision, and bull or bear each other cue."""
    samples = each.numbers.samples
    seen = {"base": samples.log_odds[0], "days_left": samples.days_left[0], "decision_id": 1}
    cues = [Observation(cue, push=pushes[0], **seen) for cue, pushes in samples.inputs.items()]
    cues += each.numbers.observations
    kept = {
        "bull": [cue for cue in cues if cue.push > 0],
        "bear": [cue for cue in cues if cue.push < 0],
        "manager": [Observation("price", push=1.0, **seen)],
        "neutral": [Observation("edge", push=1.0, **seen)],
    }
    for role, observations in kept.items():
        numbers = replace(each.numbers, observations=tuple(observations), samples=None)
        yield replace(each, lesson_id=each.lesson_id + role, role=role, numbers=numbers)


def taught(lessons, weights=None, **settings):
    recall = Recall(0, MemorySettings(**settings), "world", Priors(weights or {}, False))
    recall.add(lessons)
    recall.advance(10**9)
    return recall


def ask(recall, question, base=0.0, days=4):
    return recall.similar(Situation(embed([question])[0], base, days))

"""Lessons that are found by how like the present their situation was."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from swarmdesk.core.embeddings import Vectors
from swarmdesk.memory.inference import Floats
from swarmdesk.memory.lessons import Lesson, Observation

# How wide a topic is cannot be known ahead, so several widths compete on the evidence.
TOPIC_FLOORS = np.array([[0.2], [0.35], [0.5], [0.65]])
TOPIC_RAMP = 0.15  # the cosine above its floor at which a lesson counts in full
PATTERNS = (
    "loosely related questions",
    "related questions",
    "closely related questions",
    "near-identical questions",
    "related questions at a similar price and time left",
    "any question at a similar price and time left",
)
PRICE_WIDTH = 1.0  # in log-odds
TIME_WIDTH = 1.5  # in the log of days
USUAL_DAYS = 30  # stands in where a market has no planned close


class Situation(NamedTuple):
    question: Vectors
    log_odds: float
    days_left: float | None


class _Stacked(NamedTuple):
    questions: Vectors  # a row per lesson
    lesson: np.ndarray[tuple[int], np.dtype[np.intp]]  # the rest, a row per observation
    places: Floats
    ratios: Floats


@dataclass
class Shelf:
    """One role's lessons, in the order in which they came to count."""

    lessons: list[Lesson] = field(default_factory=list)
    questions: list[Vectors] = field(default_factory=list)
    places: list[Floats] = field(default_factory=list)
    ratios: list[Floats] = field(default_factory=list)
    stacked: _Stacked | None = None

    def add(
        self, lesson: Lesson, question: Vectors, observations: list[Observation], ratios: Floats
    ) -> None:
        self.lessons.append(lesson)
        self.questions.append(question)
        self.places.append(np.array([_place(seen.base, seen.days_left) for seen in observations]))
        self.ratios.append(ratios)
        self.stacked = None

    def weigh(self, situation: Situation) -> tuple[Floats, Floats]:
        """For each of `PATTERNS`: its summed likelihood ratios, and each observation's weight."""
        stacked = self._stack()
        cosines = stacked.questions @ situation.question
        by_text = np.clip((cosines - TOPIC_FLOORS) / TOPIC_RAMP, 0, 1)[:, stacked.lesson]
        price, time = _place(situation.log_odds, situation.days_left)
        distance = (stacked.places[0] - price) ** 2 + (stacked.places[1] - time) ** 2
        by_numbers = np.exp(-0.5 * distance)
        weights = np.vstack([by_text, by_text[1] * by_numbers, by_numbers])
        return weights @ stacked.ratios, weights

    def nearest(self, weights: Floats, count: int) -> tuple[list[Lesson], float]:
        """The lessons that weigh most, newest first among equals, and how many markets count."""
        owners = self._stack().lesson
        per_lesson = np.bincount(owners, weights) / np.bincount(owners)
        best = np.argsort(per_lesson, kind="stable")[: -count - 1 : -1]
        lessons = [self.lessons[index] for index in best.tolist() if per_lesson[index] > 0]
        return lessons, float(per_lesson.sum())

    def _stack(self) -> _Stacked:
        if self.stacked is None:
            self.stacked = _Stacked(
                np.array(self.questions),
                np.repeat(np.arange(len(self.lessons)), [len(rows) for rows in self.ratios]),
                np.concatenate(self.places).T.copy(),
                np.concatenate(self.ratios),
            )
        return self.stacked


def _place(log_odds: float, days_left: float | None) -> tuple[float, float]:
    days = USUAL_DAYS if days_left is None else max(days_left, 0)
    return log_odds / PRICE_WIDTH, math.log1p(days) / TIME_WIDTH

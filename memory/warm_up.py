"""Loads what recall needs ahead of a run, its kernels and SciPy, so that no tick waits."""

import numpy as np

from swarmdesk.memory.lessons import Observation
from swarmdesk.memory.patterns import PRICE, Trial
from swarmdesk.memory.precedents import Precedents
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import Situation, locate
from swarmdesk.memory.tallies import Tallies
from swarmdesk.memory.topics import find_topics


def compile_recall() -> None:
    question, precedents = np.ones(1), Precedents("manager", PRICE)
    trial = Trial("", [Observation(PRICE, 0.0, 1.0)], [0.0], 1.0, 1.0)
    precedents.add(trial, question)
    topics = find_topics({"": question})
    place = locate(Situation(question, 0.0, None), topics, by_text=True)
    precedents.recall(place, topics, MemorySettings())
    tallies = Tallies("", 1.0)
    tallies.add("", "", "", trial)
    tallies.recall("", "", "", 0.5)

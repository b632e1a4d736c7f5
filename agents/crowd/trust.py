"""An agent's table of trust in authors."""

import numpy as np

from swarmdesk.agents.crowd.layout import TRUSTED
from swarmdesk.core.compiled import Array, Record, helper, lean_kernel
from swarmdesk.core.vectors import find
from swarmdesk.feeds.layout import NOBODY


@helper
def trust_in(mind: Record, author: int, rule: Record) -> float:
    entry = find(mind.author, author)
    known = mind.trust[entry & (TRUSTED - 1)]  # read either way, so that it needs no branch
    return float(rule.stranger_trust if entry == NOBODY else known)


@helper
def shift_trust(mind: Record, author: int, change: float, rule: Record) -> None:
    entry = find(mind.author, author)
    if entry == NOBODY:  # forget the author who is most like a stranger
        weakest, usual = np.int32(1 << 30), np.float32(rule.stranger_trust)
        for other in range(TRUSTED):  # in 32 bits, so that it takes one vector
            strength = np.float32(abs(mind.trust[other] - usual)).view(np.int32)
            weakest = min(weakest, np.int32(strength & -TRUSTED | other))
        entry = int(weakest) & (TRUSTED - 1)
        mind.author[entry], mind.trust[entry] = author, rule.stranger_trust
    mind.trust[entry] = bounded(mind.trust[entry] + change, 0.0, 1.0)


@lean_kernel
def judge_authors(minds: Array, topic: int, verdicts: Array, rules: Array) -> None:
    """Those who followed the topic trust its authors by their verdict: 1 right, −1 wrong."""
    for mind in minds:
        if find(mind.topic, topic) == NOBODY:
            continue
        for entry in range(TRUSTED):
            if mind.author[entry] != NOBODY:
                change = rules[0].outcome_trust * verdicts[mind.author[entry]]
                mind.trust[entry] = bounded(mind.trust[entry] + change, 0.0, 1.0)


@helper
def bounded(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)

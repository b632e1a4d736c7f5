"""An agent's table of trust in authors."""

from swarmdesk.agents.crowd.layout import AHEAD, TRUST_BYTES, TRUSTED
from swarmdesk.core.compiled import Array, Record, helper, lean_kernel
from swarmdesk.core.vectors import fetch, find, nearest
from swarmdesk.feeds.layout import NOBODY


@helper
def shift_trust(mind: Record, author: int, change: float, rule: Record) -> None:
    entry = find(mind.author, author)
    if entry == NOBODY:  # forget the author who is most like a stranger
        entry = nearest(mind.trust, rule.stranger_trust)
        mind.author[entry], mind.trust[entry] = author, rule.stranger_trust
    mind.trust[entry] = bounded(mind.trust[entry] + change, 0.0, 1.0)


@lean_kernel
def judge_authors(minds: Array, topic: int, verdicts: Array, rules: Array) -> None:
    """Those who followed the topic trust its authors by their verdict: 1 right, −1 wrong."""
    authors = minds["author"]
    for agent, mind in enumerate(minds):
        fetch(minds, agent + AHEAD, 1)
        fetch(authors, agent + AHEAD, TRUST_BYTES)
        if find(mind.topic, topic) == NOBODY:
            continue
        for entry in range(TRUSTED):
            if mind.author[entry] != NOBODY:
                change = rules[0].outcome_trust * verdicts[mind.author[entry]]
                mind.trust[entry] = bounded(mind.trust[entry] + change, 0.0, 1.0)


@helper
def bounded(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)

"""The kernel against a plain scalar statement of the rule."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmdesk.agents.crowd import rounds
from swarmdesk.agents.crowd.crowd import gather_crowd
from swarmdesk.agents.crowd.layout import VOTE
from swarmdesk.agents.crowd.reacting import count_votes
from swarmdesk.agents.crowd.settings import TYPE_NAMES, CrowdSettings
from swarmdesk.feeds.layout import CARD, POST, REDDIT, TWITTER
from swarmdesk.feeds.posts import Mention, Post
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.money import ONE

QUIET = dict.fromkeys(
    ("votes", "comments", "quotes", "follows", "unfollows", "mutes", "reposts"), 0
)
EAGER = {"votes": 1, "conformity": 0}


def oracle(position, confidence, trust, posts):
    seen = set()
    for author, argument, stance, score in posts:
        novelty = 0.5 if argument in seen else 1.5
        seen.add(argument)
        proof = min(1, 0.3 + 0.07 * max(0, score))
        nudge = (stance - position) * trust.get(author, 0.5) * proof * novelty * 0.08
        position = min(1, max(-1, position + nudge / (0.3 + 0.7 * confidence)))
    return position


def reader(position=0.0, confidence=0.5, trust=None, **settings):
    settings = CrowdSettings(agents=1, interest=1, one_platform=0, **QUIET | settings)
    crowd = gather_crowd(0, settings, FeedSettings(), Ledger(), trades=False)
    crowd.take_up(Market("m", "?"), 0.5)
    mind = crowd.minds[0]
    mind["type"] = TYPE_NAMES.index("follower")
    mind["position"], mind["confidence"] = position, confidence
    for entry, (author, value) in enumerate((trust or {}).items()):
        mind["author"][entry], mind["trust"][entry] = author, value
    crowd.platforms.accounts["reads"] = True
    return crowd


def read(crowd, posts, platform=REDDIT):
    cards, live = np.zeros(len(posts), CARD), np.zeros(len(posts), POST)
    cards["author"], cards["argument"], cards["stance"], cards["score"] = zip(*posts, strict=True)
    cards["post"], cards["platform"], cards["has_view"] = range(len(posts)), platform, True
    live["platform"] = platform
    tables = (crowd.topics, crowd.types, crowd.rules)
    stage = rounds.Stage(crowd.minds, crowd.platforms.accounts, live, cards, *tables, 0, 1)
    return rounds.take_round(np.arange(1), np.arange(len(posts), dtype=np.int32)[None], stage)


def position_of(crowd):
    return float(crowd.minds["position"][0, 0])


def trust_of(crowd, author):
    (value,) = crowd.minds["trust"][0][crowd.minds["author"][0] == author]
    return round(float(value), 4)


def test_the_worked_numbers():
    crowd = reader()
    read(crowd, [(9, 1, 1.0, 5)])
    assert position_of(crowd) == pytest.approx(0.06)
    read(crowd, [(9, 1, 1.0, 5)])
    assert position_of(crowd) == pytest.approx(0.0788)


stances = st.floats(-1, 1, width=32)
posts = st.tuples(st.integers(1, 6), st.integers(0, 30), stances, st.integers(-20, 40))
trusts = st.dictionaries(st.integers(1, 4), st.floats(0, 1))


@given(stances, st.floats(0.1, 1), trusts, st.lists(posts, min_size=1, max_size=20))
def test_the_kernel_agrees_with_the_oracle(position, confidence, trust, feed):
    crowd = reader(position, confidence, trust)
    read(crowd, feed)
    assert position_of(crowd) == pytest.approx(oracle(position, confidence, trust, feed), abs=1e-5)


@pytest.mark.parametrize(("net", "confidence"), [(2, 0.56), (9, 0.65), (-9, 0.35)])
def test_net_likes_move_confidence_and_never_position(net, confidence):
    crowd = reader(0.25)
    votes = np.array([(0, net > 0, net < 0)] * abs(net), VOTE)
    count_votes(votes, np.zeros(1, POST), crowd.minds, crowd.rules)
    assert crowd.minds["confidence"][0, 0] == pytest.approx(confidence)
    assert position_of(crowd) == 0.25


def test_a_vote_is_cast_once_and_undone_by_a_changed_mind():
    crowd, post = reader(1.0, **EAGER), [(9, 1, 1.0, 0)]
    assert read(crowd, post).votes.tolist() == [(0, 1, 0)]
    assert trust_of(crowd, 9) == 0.55
    assert read(crowd, post).votes.tolist() == []
    crowd.minds["position"] = -1
    assert read(crowd, post).votes.tolist() == [(0, -1, 0)]
    assert read(crowd, post).votes.tolist() == [(0, 0, 1)]
    assert trust_of(crowd, 9) == 0.45


def test_following_unfollowing_and_muting_move_trust():
    crowd, tweet = reader(1.0, **EAGER, follows=1, unfollows=1), [(9, 1, 1.0, 0)]
    account = crowd.platforms.accounts[0]
    read(crowd, tweet, TWITTER)
    assert (9 in account["follows"], trust_of(crowd, 9)) == (True, 0.65)
    crowd.minds["position"] = -1
    read(crowd, tweet, TWITTER)
    assert (9 in account["follows"], trust_of(crowd, 9)) == (False, 0.5)
    crowd.rules["mutes"] = 1
    read(crowd, tweet, TWITTER)
    assert (9 in account["muted"], trust_of(crowd, 9)) == (True, 0.3)


def test_an_outcome_proves_authors_right_and_wrong():
    crowd = reader(trust={1: 0.5, 2: 0.5})
    calls = [(Post(0, "twitter", name, name), stance) for name, stance in (("yes", 1), ("no", -1))]
    crowd.hear([Mention(post, "m", 1, stance) for post, stance in calls], {})
    crowd.settle(Resolution("m", 0, ONE), announced=True)
    assert (trust_of(crowd, 1), trust_of(crowd, 2)) == (0.6, 0.4)

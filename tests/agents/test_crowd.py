from collections import Counter

import numpy as np
import pytest
from builders import beliefs, play, read_csv, simulation

from swarmdesk import engine
from swarmdesk.agents.crowd.layout import ACTIONS
from swarmdesk.engine.tick import tick
from swarmdesk.feeds.layout import AGREEMENT, NOBODY, PLATFORMS
from swarmdesk.feeds.ranking import rank_posts
from swarmdesk.feeds.selection import pick_feeds

SHORT = {"run.ticks": 10, "crowd.agents": 1000}


def followed(run):
    follows = run.crowd.platforms.accounts["follows"]
    readers, places = np.nonzero((follows != NOBODY) & (follows < len(follows)))
    return readers, follows[readers, places]


@pytest.fixture(scope="module")
def played():
    run = simulation(SHORT | {"crowd.activity": 1}, scenario="rumour-mill")
    return run, play(run)


def test_agents_take_every_action(played):
    totals = sum((Counter(record.actions) for record in played[1]), Counter())
    assert set(totals) == set(ACTIONS)
    assert {record.agent_rounds for record in played[1]} == {1000}


def test_comments_hang_under_a_post_of_their_topic_and_some_answer_comments(played):
    platforms = played[0].crowd.platforms
    posts = platforms.posts
    comments = posts[(posts["form"] >= AGREEMENT) & (posts["thread"] >= platforms.retired)]
    roots = posts[comments["thread"] - platforms.retired]
    assert (roots["topic"] == comments["topic"]).all()
    assert (roots["form"] < AGREEMENT).all()
    assert (comments["parent"] != comments["thread"]).any()
    assert comments["up"].any()


def test_a_feed_holds_distinct_posts_that_its_reader_may_see(played):
    minds, platforms = played[0].crowd.minds, played[0].crowd.platforms
    listings, readers = rank_posts(platforms), np.arange(len(minds))
    feeds = pick_feeds(
        readers, (readers % 3).astype(np.int8), minds["topic"], minds["position"],
        platforms.accounts, listings, platforms.settings, 5,
    )  # fmt: skip
    for reader, (feed, account) in enumerate(zip(feeds, platforms.accounts, strict=True)):
        cards = listings.cards[feed[feed != NOBODY]]
        assert len(set(cards["post"])) == len(cards)
        assert not {reader, *account["muted"]} & set(cards["author"])
        if not account["reads"][PLATFORMS.index("twitter")]:
            assert account["reads"][cards["platform"]].all()
    assert (feeds != NOBODY).mean() > 0.95


@pytest.mark.parametrize(("homophily", "within"), [(0, 0.5), (0.6, 0.8), (1, 1)])
def test_the_follow_graph_is_heavy_tailed_and_as_insular_as_asked(homophily, within):
    readers, authors = followed(simulation({"crowd.agents": 5000, "feeds.homophily": homophily}))
    assert np.mean(readers % 2 == authors % 2) == pytest.approx(within, abs=0.03)
    assert np.sort(np.bincount(authors))[-50:].sum() > 0.2 * len(authors)


def test_activity_follows_the_day_and_keeps_its_mean():
    rounds = [record.agent_rounds for record in play(simulation(SHORT | {"run.ticks": 8}))]
    assert max(rounds) > 1.5 * min(rounds)
    assert np.mean(rounds) == pytest.approx(500, abs=20)


def test_each_recommender_leads_to_other_beliefs():
    names = ("hot", "best", "controversial", "chronological", "random", "interest")
    ends = [
        beliefs(play(simulation({"run.ticks": 8, "feeds.recommender": name}))) for name in names
    ]
    assert len({tuple(np.round(end, 3)) for end in ends}) == len(names)


def test_a_recorded_trace_replays_to_the_same_run(tmp_path):
    size = {"agents": 100, "ticks": 8}
    kept = engine.simulate(
        **size, overrides={"feeds.keep_trace": True, "feeds.recommender": "random"}
    )
    engine.export_run("last", tmp_path / "out")
    assert len(read_csv(tmp_path / "out/trace.csv")) == kept.posts_read
    replay = {"feeds.recommender": "trace", "feeds.trace": str(tmp_path / "out/trace.csv")}
    assert engine.simulate(**size, overrides=replay).digest == kept.digest
    assert engine.simulate(**size).digest != kept.digest


def test_what_is_kept_does_not_grow_with_the_crowd():
    def kept(agents):
        run = simulation({"crowd.agents": agents})
        record = [tick(run) for _ in range(6)][-1]
        return len(record.posts) + len(record.agents) + len(record.beliefs)

    assert kept(20_000) < 1.3 * kept(2_000)


def test_a_crowd_too_large_for_the_limit_or_the_machine_is_refused(monkeypatch):
    with pytest.raises(engine.InputError, match="10000000"):
        engine.simulate(agents=10**9)
    monkeypatch.setattr("swarmdesk.engine.capacity._free_memory", lambda: 2e9)
    with pytest.raises(engine.InputError, match=r"2\.0 GB is free"):
        engine.simulate(agents=5_000_000)
    assert engine.list_runs() == []
